"""Read a table of formulas that were made elsewhere, such as the answers to an export."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..engine.export import Selection, read_export
from ..errors import UsageError, did_you_mean, shorten
from ..formula.parser import with_params
from ..grouping import grouped
from ..problems.case import Case
from ..suites.formats.spreadsheet import CsvTable, TableRow
from .table_file import read_columns

_OPTIONAL = {
    "algorithm": ("algorithm", "method"),
    "r2_test": ("r2_test",),
    "symbolic_solution": ("symbolic_solution",),
    "seconds": ("seconds", "search_time"),
}
_VERDICTS = {"true": True, "yes": True, "false": False, "no": False}
_NO_VALUE = frozenset(["", "nan", "na", "n/a", "#n/a", "none", "null", "inf", "-inf", "-infinity"])
_NUMPY_NUMBER = re.compile(r"np\.float\d+\(([^()]*)\)")
_LIST = re.compile(r"(?:(?:np\.)?array\()?[\[(](.*?)[\])]+", re.DOTALL)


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


class TableOptions(NamedTuple):
    """What the command's options say about a table."""

    path: Path
    label: str
    """The method, if no column names it."""
    formula_column: str | None
    params_column: str | None


def read_exported(options: TableOptions, folder: Path) -> AnswerTable:
    """Every exported case gets an answer from each regressor, empty if the table has none."""
    selection, cases = read_export(folder)
    table = read_answer_table(options, "case", {"case": ("case",), "formula": ("formula",)})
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
        given.append(answer_of(table, row, options.label, case))
    refuse_repeats(options.path, given)
    given, warnings = without_silent_methods(options.path, given)
    answered = {(answer.regressor, answer.case.id): answer for answer in given}
    regressors = dict.fromkeys(answer.regressor for answer in given)
    answers = [answered.get((r, case.id), Answer(case, r)) for r in regressors for case in cases]
    return AnswerTable(answers, selection, warnings)


def read_answer_table(
    options: TableOptions, key: str, headings: Mapping[str, Sequence[str]]
) -> CsvTable:
    """The column `key` says what a row answers. `headings` are the names of each column."""
    named = {"formula": options.formula_column, "params": options.params_column}
    headings = {**_OPTIONAL, **headings, **{c: (name,) for c, name in named.items() if name}}
    table = read_columns(options.path, headings)
    if key not in table.columns and "case" in table.columns:
        raise UsageError(
            f"{options.path} answers exported cases. Name their folder with --export=DIR."
        )
    table.require(key)
    for column in named:
        if column in headings and column not in table.columns:
            raise UsageError(
                f"{table.place(table.header)}: there is no column {headings[column][0]!r}. Name"
                f" the right one with --{column}-column. The table has: {table.listed_columns}."
            )
    if not table.rows:
        raise UsageError(f"{options.path} has no row below its header.")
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


def answer_of(table: CsvTable, row: TableRow, label: str, case: Case) -> Answer:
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
    return Answer(case, label, _formula(table, row), seconds=seconds, source=known)


def _formula(table: CsvTable, row: TableRow) -> str:
    """With the row's params written into it, so that the record can be judged again."""
    formula, cell = table.text(row, "formula"), table.text(row, "params")
    if cell.lower() in _NO_VALUE:
        return formula
    listed = _LIST.fullmatch(_NUMPY_NUMBER.sub(r"\1", cell))
    # Without brackets, 0,5 might be one number or two.
    items = listed[1].strip().rstrip(",").split("," if "," in cell else None) if listed else [cell]
    try:
        values = [float(item.strip(' "').replace("null", "nan")) for item in items]
        return with_params(formula, values)
    except ValueError:
        raise UsageError(
            f"{table.place(row)}: the cell for params holds {shorten(cell)!r}. "
            "Write a list of numbers, such as [0.3, 1.5e-3]."
        ) from None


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
    if 0 <= (share := table.number(row, "symbolic_solution")) <= 1:
        return {0.0: False, 1.0: True}.get(share)  # 0.5 says that the authors did not decide.
    raise UsageError(
        f"{table.place(row)}: the cell for symbolic_solution holds {text[:80]!r}. "
        "Write True or False, or 1 or 0."
    )


def without_silent_methods(path: Path, answers: list[Answer]) -> tuple[list[Answer], list[str]]:
    """Leave out, with a warning, each method that has no formula at all, such as a black box."""
    answering = {a.regressor for a in answers if a.formula.lower() not in _NO_VALUE}
    if not answering:
        raise UsageError(f"{path} holds no formula. Name their column with --formula-column.")
    silent = dict.fromkeys(a.regressor for a in answers if a.regressor not in answering)
    warnings = [f"left out {label}, which has no formula in any row" for label in silent]
    return [answer for answer in answers if answer.regressor in answering], warnings


def refuse_repeats(path: Path, answers: list[Answer]) -> None:
    for first, *others in grouped(answers, lambda a: (a.regressor, a.case.id)).values():
        if others:
            raise UsageError(
                f"{path}: the lines {first.source['line']} and {others[0].source['line']} both "
                f"answer {first.case.id} for {first.regressor}. Keep one, or tell them apart in "
                "the column algorithm."
            )
