"""Read a table of formulas that were made elsewhere, such as the answers to an export."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..engine.export import Selection, read_export
from ..errors import UsageError, did_you_mean
from ..problems.case import Case
from ..suites.formats.spreadsheet import CsvTable, TableRow, read_table

_OPTIONAL = ("algorithm", "r2_test", "symbolic_solution", "seconds")
_VERDICTS = {"true": True, "yes": True, "false": False, "no": False}
_NO_VALUE = frozenset(["", "nan", "na", "n/a", "#n/a", "none", "null", "inf", "-inf"])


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


class AnswerTable(NamedTuple):
    answers: list[Answer]
    selection: Selection
    warnings: list[str]


def read_exported(path: Path, folder: Path, column: str | None, label: str) -> AnswerTable:
    """Every exported case gets an answer from each regressor, empty if the table has none."""
    selection, cases = read_export(folder)
    column = column or "formula"
    table = read_answer_table(path, ["case"], column)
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
        given.append(answer_of(table, row, column, label, case))
    refuse_repeats(path, given)
    answered = {(answer.regressor, answer.case.id): answer for answer in given}
    regressors = dict.fromkeys(answer.regressor for answer in given)
    answers = [answered.get((r, case.id), Answer(case, r)) for r in regressors for case in cases]
    return AnswerTable(answers, selection, [])


def read_answer_table(
    path: Path, keys: Sequence[str], column: str, others: Sequence[str] = ()
) -> CsvTable:
    """The table must have one of the `keys`, which say what a row answers."""
    table = read_table(path, list(dict.fromkeys([*keys, column, *others, *_OPTIONAL])))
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
    spellings: dict[str, str] = {}
    for row in table.rows:
        label = table.text(row, "algorithm")
        folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if spellings.setdefault(folded, label) != label:
            raise UsageError(
                f"{table.place(row)}: the algorithm {label!r} may be {spellings[folded]!r}. "
                "Spell the two alike, or give them names that differ more."
            )
    return table


def answer_of(table: CsvTable, row: TableRow, column: str, label: str, case: Case) -> Answer:
    if "algorithm" in table.columns:
        label = required_text(table, row, "algorithm")
    source = {
        "line": row.line,
        "random_state": _seed(table, row),
        "r2_test": _optional_number(table, row, "r2_test"),
        "symbolic_solution": _verdict(table, row),
    }
    known = {name: value for name, value in source.items() if value is not None}
    seconds = _optional_number(table, row, "seconds")
    return Answer(case, label, table.text(row, column), seconds=seconds, source=known)


def required_text(table: CsvTable, row: TableRow, name: str) -> str:
    if text := table.text(row, name):
        return text
    raise UsageError(
        f"{table.place(row)}: the cell for {name} is empty. Fill it in, or delete the row."
    )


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


def grouped(answers: Iterable[Answer], key: Callable[[Answer], Hashable]) -> list[list[Answer]]:
    groups = defaultdict(list)
    for answer in answers:
        groups[key(answer)].append(answer)
    return list(groups.values())


def refuse_repeats(path: Path, answers: list[Answer]) -> None:
    for first, *others in grouped(answers, lambda answer: (answer.regressor, answer.case.id)):
        if others:
            raise UsageError(
                f"{path}: the lines {first.source['line']} and {others[0].source['line']} both "
                f"answer {first.case.id} for {first.regressor}. Keep one, or tell them apart in "
                "the column algorithm."
            )
