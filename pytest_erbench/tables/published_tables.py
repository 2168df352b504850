"""Read a table with SRBench's columns: which case each row answers, and which cases have no row."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..engine.export import Selection
from ..errors import UsageError
from ..options import Settings
from ..problems.case import Case
from ..problems.conditions import AXES, Condition, normalized
from ..problems.equation import Suite
from ..suites.catalog import load_suites
from ..suites.formats.spreadsheet import CsvTable, TableRow
from ..suites.selection import coverage
from .answer_tables import (
    Answer,
    AnswerTable,
    answer_of,
    grouped,
    read_answer_table,
    refuse_repeats,
    required_text,
)
from .published_names import PUBLISHED_SUITES, EquationIndex, published_variables

_NOISE_AXES = {"target_noise": "noise", "feature_noise": "input-noise"}
_FULL_GRID = 0.9
"""With this share of every equation, noise and seed, a method was meant to run them all."""
_MOST_NAMED = 20


def read_published(
    path: Path, suite_specs: Sequence[str], column: str | None, label: str, skip_unknown: bool
) -> AnswerTable:
    column = column or "symbolic_model"
    others = ("random_state", "case", *_NOISE_AXES)
    table = read_answer_table(path, ["dataset", "problem"], column, others)
    key = "dataset" if "dataset" in table.columns else "problem"
    suites = load_suites(suite_specs or PUBLISHED_SUITES)
    index = EquationIndex(suites)
    given: list[Answer] = []
    unknown: dict[str, str] = {}
    for row in table.rows:
        name = required_text(table, row, key)
        if found := index.find(name):
            case = Case(found[0].name, found[1], _condition(table, row))
            namings = (published_variables(case.suite, case.equation), case.equation.names)
            given.append(replace(answer_of(table, row, column, label, case), namings=namings))
        else:
            unknown.setdefault(name, f"{name!r} (line {row.line})")
    warnings = []
    if unknown:
        listed = ", ".join(list(unknown.values())[:_MOST_NAMED])
        more = f" and {len(unknown) - _MOST_NAMED} more" if len(unknown) > _MOST_NAMED else ""
        if not (skip_unknown and given):
            raise UsageError(
                f"{path}: unknown equation {listed}{more}.{index.hint(next(iter(unknown)))}"
                " Name its suite with --suite, or leave such rows out with --skip-bad-rows."
            )
        warnings = [f"left out the unknown equation {each}" for each in unknown.values()]
    answers = []
    for own in grouped(given, lambda answer: answer.regressor):
        numbered = _with_repeats(own)
        refuse_repeats(path, numbered)
        answers += numbered
        absent = list(_absent(numbered))
        if len(own) >= _FULL_GRID * (len(own) + len(absent)):
            answers += absent
        else:
            warnings.append(
                f"{own[0].regressor} has a row for only {len(own):,} of the"
                f" {len(own) + len(absent):,} combinations of its equations, noise levels and"
                " seeds, so the others are taken as never run, and are no misses"
            )
    return AnswerTable(answers, _selection(answers, suites), warnings)


def _selection(answers: list[Answer], suites: Sequence[Suite]) -> Selection:
    """The settings of a run that would have these cases."""
    used = {(answer.case.suite, answer.case.equation.id) for answer in answers}
    whole = [suite for suite in suites if any(suite.name == name for name, _ in used)]
    chosen = [
        replace(suite, equations=tuple(e for e in suite.equations if (suite.name, e.id) in used))
        for suite in whole
    ]
    settings = Settings(
        suites=tuple(suite.spec for suite in whole),
        axes=_axes(answer.case.condition for answer in answers),
        seeds=1 + max(answer.case.repeat for answer in answers),
    )
    specs = {suite.name: suite.spec for suite in whole}
    return Selection(settings, specs, coverage(whole, chosen, chosen))


def _condition(table: CsvTable, row: TableRow) -> Condition:
    condition = {}
    for column in _NOISE_AXES.keys() & table.columns.keys():
        axis, level = AXES[_NOISE_AXES[column]], table.number(row, column)
        try:
            condition[axis.name] = axis.read_level(repr(level))
        except UsageError as error:
            raise UsageError(f"{table.place(row)}: {error}") from None
    return normalized(condition)


def _axes(conditions: Iterable[Condition]) -> tuple[str, ...]:
    moved = sorted({pair for condition in conditions for pair in condition.items()})
    by_axis = itertools.groupby(moved, key=lambda pair: pair[0])
    axes = [f"{axis}={','.join(str(level) for _, level in pairs)}" for axis, pairs in by_axis]
    return tuple(axes or ["none"])


def _with_repeats(answers: list[Answer]) -> list[Answer]:
    """Number one regressor's seeds from 0, so that its cases pair with those of other runs."""

    def seeds(group: list[Answer]) -> list[float]:
        return sorted({seed_of(answer) for answer in group})

    def seed_of(answer: Answer) -> float:
        return answer.source.get("random_state", answer.source["line"])

    groups, shared = grouped(answers, lambda answer: answer.case.id), seeds(answers)
    shares_seeds = len(shared) == max(len(seeds(group)) for group in groups)
    numbered = []
    for group in groups:
        ranks = {seed: rank for rank, seed in enumerate(shared if shares_seeds else seeds(group))}
        numbered += [replace(a, case=replace(a.case, repeat=ranks[seed_of(a)])) for a in group]
    return numbered


def _absent(answers: list[Answer]) -> Iterator[Answer]:
    """Empty answers for the combinations of one regressor's equations and runs that have no row."""
    present = {answer.case.id for answer in answers}
    equations = {(a.case.suite, a.case.equation.id): a.case for a in answers}
    runs = {answer.case.name: answer.case for answer in answers}
    for own, run in itertools.product(equations.values(), runs.values()):
        case = replace(own, condition=run.condition, repeat=run.repeat)
        if case.id not in present:
            yield Answer(case, answers[0].regressor)
