"""Read a table with SRBench's columns: which case each row answers, and which cases have no row."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..engine.export import Selection
from ..errors import UsageError
from ..grouping import grouped
from ..options import Settings
from ..problems.case import Case
from ..problems.conditions import AXES, Condition, normalized
from ..problems.equation import Suite
from ..suites.formats.spreadsheet import CsvTable, TableRow
from ..suites.selection import coverage
from ..text import listed
from .answer_tables import (
    Answer,
    AnswerTable,
    TableOptions,
    answer_of,
    read_answer_table,
    refuse_repeats,
    required_text,
    without_silent_methods,
)
from .published_names import EquationIndex, variable_namings

_HEADINGS = {
    "dataset": ("dataset", "problem", "equation_id"),
    "formula": ("symbolic_model", "discovered_program", "discovered_equation"),
    "random_state": ("random_state", "seed"),
    "target_noise": ("target_noise", "noise_level", "noise"),
    "feature_noise": ("feature_noise",),
    "case": ("case",),
}
_NOISE_AXES = {"target_noise": "noise", "feature_noise": "input-noise"}
_FULL_GRID = 0.9
"""With this share of every equation, noise and seed, a method was meant to run them all."""
_MOST_NAMED = 20


def read_published(
    options: TableOptions, suite_specs: Sequence[str], skip_unknown: bool
) -> AnswerTable:
    path, table = options.path, read_answer_table(options, "dataset", _HEADINGS)
    _refuse_unread_conditions(table)
    index = EquationIndex(suite_specs, [table.text(row, "formula") for row in table.rows])
    given: list[Answer] = []
    unknown: dict[str, str] = {}
    for row in table.rows:
        name = required_text(table, row, "dataset")
        if found := index.find(name):
            case = Case(found[0].name, found[1], _condition(table, row))
            namings = variable_namings(case.suite, case.equation)
            given.append(replace(answer_of(table, row, options.label, case), namings=namings))
        else:
            unknown.setdefault(name, f"{name!r} (line {row.line})")
    if unknown and not (skip_unknown and given):
        names = listed(list(unknown.values()), _MOST_NAMED)
        raise UsageError(
            f"{path}: unknown equation {names}.{index.hint(next(iter(unknown)))}"
            " Name its suite with --suite, or leave such rows out with --skip-bad-rows."
        )
    given, warnings = without_silent_methods(path, given)
    warnings += [f"left out the unknown equation {each}" for each in unknown.values()]
    answers = []
    for own in grouped(given, lambda answer: answer.regressor).values():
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
    return AnswerTable(answers, _selection(answers, index.suites), warnings)


def _refuse_unread_conditions(table: CsvTable) -> None:
    """A column of methods or of noise levels must not pass for repeats because of its name."""
    read = table.columns.values()
    unread = {i: name for i, name in enumerate(table.header.cells) if i not in read}
    suspects = []
    if not table.columns.keys() & _NOISE_AXES.keys():
        suspects += [name for name in unread.values() if "noise" in name.lower()]
    if "random_state" not in table.columns:
        suspects += [name for position, name in unread.items() if _splits_repeats(table, position)]
    if suspects:
        raise UsageError(
            f"{table.path}: the column {suspects[0]!r} is not read, but may tell methods, noise or"
            " repeats apart. Rename it to algorithm, target_noise or random_state, or delete it."
        )


def _splits_repeats(table: CsvTable, position: int) -> bool:
    """Whether a column varies within a case and, unlike a score, has the same values in all."""
    by_case = defaultdict(set)
    for row in table.rows:
        case = tuple(table.text(row, name) for name in ("algorithm", "dataset", *_NOISE_AXES))
        by_case[case].add(row.cells[position])
    return 1 < max(map(len, by_case.values())) == len(set().union(*by_case.values()))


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

    def ranks(group: list[Answer]) -> dict[float, int]:
        seeds = sorted({answer.source["random_state"] for answer in group})
        return {seed: rank for rank, seed in enumerate(seeds)}

    groups = grouped(answers, lambda answer: answer.case.id).values()
    if "random_state" not in answers[0].source:
        return [_as_repeat(a, repeat) for group in groups for repeat, a in enumerate(group)]
    shared = ranks(answers)
    shares_seeds = len(shared) == max(len(ranks(group)) for group in groups)
    numbered = []
    for group in groups:
        own = shared if shares_seeds else ranks(group)
        numbered += [_as_repeat(answer, own[answer.source["random_state"]]) for answer in group]
    return numbered


def _as_repeat(answer: Answer, repeat: int) -> Answer:
    return replace(answer, case=replace(answer.case, repeat=repeat))


def _absent(answers: list[Answer]) -> Iterator[Answer]:
    """Empty answers for the combinations of one regressor's equations and runs that have no row."""
    present = {answer.case.id for answer in answers}
    equations = {(a.case.suite, a.case.equation.id): a.case for a in answers}
    runs = {answer.case.name: answer.case for answer in answers}
    for own, run in itertools.product(equations.values(), runs.values()):
        case = replace(own, condition=run.condition, repeat=run.repeat)
        if case.id not in present:
            yield Answer(case, answers[0].regressor)
