"""Read formulas from elsewhere: a table with SRBench's columns, or answers to an export."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..errors import UsageError, did_you_mean
from ..options import Settings
from ..problems.case import Case
from ..problems.catalog import load_suites
from ..problems.conditions import AXES, Condition, normalized
from ..problems.selection import coverage
from ..problems.spreadsheet import CsvTable, TableRow, read_table
from .export import Selection, read_export
from .published_names import PUBLISHED_SUITES, EquationIndex, published_variables

_NOISE_AXES = {"target_noise": "noise", "feature_noise": "input-noise"}
_OPTIONAL = ("algorithm", "r2_test", "symbolic_solution", "seconds")
_VERDICTS = {"true": True, "yes": True, "false": False, "no": False}
_NO_VALUE = frozenset(["", "nan", "na", "n/a", "#n/a", "none", "null", "inf", "-inf"])
_FULL_GRID = 0.9
"""With this share of every equation, noise and seed, a method was meant to run them all."""
_MOST_NAMED = 20


@dataclass(frozen=True)
class Answer:
    case: Case
    regressor: str
    formula: str = ""
    """Empty if there is no answer."""
    namings: Sequence[Sequence[str]] = ()
    """The lists of names that the formula may use for the columns, in place of x0, x1, ..."""
    seconds: float | None = None
    source: dict[str, float] = field(default_factory=dict)
    """The row's `line`, with its `random_state`, `r2_test` and `symbolic_solution` if given."""


class Answers(NamedTuple):
    answers: list[Answer]
    selection: Selection
    warnings: list[str]


def read_exported(path: Path, folder: Path, column: str | None, label: str) -> Answers:
    """Every exported case gets an answer from each regressor, empty if the table has none."""
    selection, cases = read_export(folder)
    column = column or "formula"
    table = _read(path, ["case"], column, _OPTIONAL)
    by_name = {case.id: case for case in cases} | {str(n): c for n, c in enumerate(cases, start=1)}
    given = []
    for row in table.rows:
        name = table.text(row, "case")
        case = by_name.get(name.lstrip("0").removesuffix(".0"))
        if case is None:
            raise UsageError(
                f"{table.place(row)}: {folder} has no case {name!r}.{did_you_mean(name, by_name)}"
                f" Give a case of its index.csv, or its folder's number, from 1 to {len(cases)}."
            )
        given.append(_answer(table, row, column, label, case))
    _refuse_repeats(path, given)
    answered = {(answer.regressor, answer.case.id): answer for answer in given}
    regressors = dict.fromkeys(answer.regressor for answer in given)
    answers = [answered.get((r, case.id), Answer(case, r)) for r in regressors for case in cases]
    return Answers(answers, selection, [])


def read_published(
    path: Path, suite_specs: Sequence[str], column: str | None, label: str, skip_unknown: bool
) -> Answers:
    column = column or "symbolic_model"
    others = ("random_state", "case", *_NOISE_AXES, *_OPTIONAL)
    table = _read(path, ["dataset", "problem"], column, others)
    key = "dataset" if "dataset" in table.columns else "problem"
    suites = load_suites(suite_specs or PUBLISHED_SUITES)
    index = EquationIndex(suites)
    given, unknown = [], {}
    for row in table.rows:
        name = table.text(row, key)
        if found := index.find(name):
            case = Case(found[0].name, found[1], _condition(table, row))
            namings = (published_variables(case.suite, case.equation), case.equation.names)
            given.append(replace(_answer(table, row, column, label, case), namings=namings))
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
    for own in _grouped(given, lambda answer: answer.regressor):
        numbered = _with_repeats(own)
        _refuse_repeats(path, numbered)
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
    return Answers(answers, Selection(settings, specs, coverage(whole, chosen, chosen)), warnings)


def _read(path: Path, keys: Sequence[str], column: str, others: Sequence[str]) -> CsvTable:
    """The table must have one of the `keys`, which say what a row answers."""
    table = read_table(path, list(dict.fromkeys([*keys, column, *others])))
    if not table.columns.keys() & keys:
        if "case" in table.columns:
            raise UsageError(f"{path} answers exported cases. Name their folder with --export=DIR.")
        table.require(keys[0])
    if column not in table.columns:
        raise UsageError(
            f"{table.place(table.header)}: the header has no column {column!r}. Name the one with"
            f" the answers with --formula-column. It has: {', '.join(table.header.cells)[:400]}."
        )
    if not table.rows:
        raise UsageError(f"{path} has no row below its header.")
    for row in filter(table.overflows, table.rows):
        raise UsageError(
            f"{table.place(row)}: the row has more cells than the header. "
            "Put a formula with a comma in double quotes."
        )
    return table


def _answer(table: CsvTable, row: TableRow, column: str, label: str, case: Case) -> Answer:
    if "algorithm" in table.columns:
        label = table.text(row, "algorithm")
        if not label:
            raise UsageError(f"{table.place(row)}: the cell for algorithm is empty. Fill it in.")
    source = {
        "line": row.line,
        "random_state": _seed(table, row),
        "r2_test": _optional_number(table, row, "r2_test"),
        "symbolic_solution": _verdict(table, row),
    }
    known = {name: value for name, value in source.items() if value is not None}
    seconds = _optional_number(table, row, "seconds")
    return Answer(case, label, table.text(row, column), seconds=seconds, source=known)


def _optional_number(table: CsvTable, row: TableRow, name: str) -> float | None:
    return None if table.text(row, name).lower() in _NO_VALUE else table.number(row, name)


def _seed(table: CsvTable, row: TableRow) -> int | None:
    if "random_state" not in table.columns:
        return None
    text = table.text(row, "random_state")
    seed = int(text) if text.isdecimal() else table.number(row, "random_state")
    if seed != int(seed):
        raise UsageError(f"{table.place(row)}: the random_state {text!r} is no whole number.")
    return int(seed)


def _verdict(table: CsvTable, row: TableRow) -> bool | None:
    text = table.text(row, "symbolic_solution")
    if text.lower() in _NO_VALUE or text.lower() in _VERDICTS:
        return _VERDICTS.get(text.lower())
    if text.replace(",", ".").removesuffix(".0") in ("0", "1"):
        return text[0] == "1"
    raise UsageError(
        f"{table.place(row)}: the cell for symbolic_solution holds {text[:80]!r}. "
        "Write True or False, or 1 or 0."
    )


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


def _grouped(answers: Iterable[Answer], key: Callable[[Answer], Hashable]) -> list[list[Answer]]:
    groups = defaultdict(list)
    for answer in answers:
        groups[key(answer)].append(answer)
    return list(groups.values())


def _with_repeats(answers: list[Answer]) -> list[Answer]:
    """Number one regressor's seeds from 0, so that its cases pair with those of other runs."""

    def seeds(group: list[Answer]) -> list[float]:
        return sorted({seed_of(answer) for answer in group})

    def seed_of(answer: Answer) -> float:
        return answer.source.get("random_state", answer.source["line"])

    groups, shared = _grouped(answers, lambda answer: answer.case.id), seeds(answers)
    shares_seeds = len(shared) == max(len(seeds(group)) for group in groups)
    numbered = []
    for group in groups:
        ranks = {seed: rank for rank, seed in enumerate(shared if shares_seeds else seeds(group))}
        numbered += [replace(a, case=replace(a.case, repeat=ranks[seed_of(a)])) for a in group]
    return numbered


def _refuse_repeats(path: Path, answers: list[Answer]) -> None:
    for first, *others in _grouped(answers, lambda answer: (answer.regressor, answer.case.id)):
        if others:
            raise UsageError(
                f"{path}: the lines {first.source['line']} and {others[0].source['line']} both "
                f"answer {first.case.id} for {first.regressor}. Keep one, or tell them apart in "
                "the column algorithm."
            )


def _absent(answers: list[Answer]) -> Iterator[Answer]:
    """Empty answers for the combinations of one regressor's equations and runs that have no row."""
    present = {answer.case.id for answer in answers}
    equations = {(a.case.suite, a.case.equation.id): a.case for a in answers}
    runs = {answer.case.name: answer.case for answer in answers}
    for own, run in itertools.product(equations.values(), runs.values()):
        case = replace(own, condition=run.condition, repeat=run.repeat)
        if case.id not in present:
            yield Answer(case, answers[0].regressor)
