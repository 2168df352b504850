"""Read a suite from a table: in ERBench's columns, in AI Feynman's or in DSO's."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...errors import UsageError, did_you_mean
from ...problems.domain import Range, Variable
from ...problems.equation import Equation, Suite
from .spreadsheet import CsvTable, TableRow, read_number, read_table
from .suite_file import BadRow, RawEquation, checked, gather, safe_id

_MOST_VARIABLES = 30  # in AI Feynman's columns, of which the published table has ten
_MOST_DSO_VARIABLES = 1000
_FORMULAS = ("expression", "formula")
_COLUMNS = (
    *_FORMULAS,
    *("support", "task_ID", "id", "name", "dtype", "collection", "description"),
    *("scientific_field", "field"),
    *("Filename", "variables", "train_spec", "test_spec"),
    *(f"v{n}_{part}" for n in range(1, _MOST_VARIABLES + 1) for part in ("name", "low", "high")),
)
_DTYPE = re.compile(r"(?P<integer>int(eger|32|64)?)|float(32|64)?|double|real|", re.IGNORECASE)
_PAIR = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_NUMBER_SIGNS = str.maketrans("−–,", "--.")


class _Layout(NamedTuple):
    ids: tuple[str, ...]
    """The columns that can hold the id, best first."""
    build: Callable[[CsvTable, TableRow, str, str], Equation]
    """Makes the equation of a row, given its id and its formula."""


def read_csv(path: Path, text: str, skip_bad_rows: bool = False) -> Suite:
    table = read_table(path, _COLUMNS, text, _is_comment)
    layout = _layout_of(table)
    ids = _first_of(table, layout.ids)
    entries = []
    for number, row in enumerate(table.rows, start=1):
        label = table.text(row, ids)
        if not label and ids in ("", "name"):
            label = f"row-{number}"
        entries.append(RawEquation(row.line, label, partial(_equation, table, row, layout, label)))
    return gather(path, entries, skip_bad_rows)


def _is_comment(cells: list[str]) -> bool:
    """An id can start with `#` too, so a row that holds a range is no comment."""
    has_number_for_id = re.fullmatch(r"#\d+", cells[0]) and any(cells[1:])
    return cells[0].startswith("#") and not (has_number_for_id or any(map(_PAIR.search, cells)))


def _first_of(table: CsvTable, names: tuple[str, ...]) -> str:
    return next((name for name in names if name in table.columns), "")


def _layout_of(table: CsvTable) -> _Layout:
    marker = _first_of(table, tuple(_LAYOUTS))
    formulas = _first_of(table, _FORMULAS)
    if not (marker or formulas):
        raise UsageError(
            f"{table.place(table.header)}: a suite is TOML, or CSV with the columns expression and "
            f"support, but this header has: {table.listed_columns}. If the file holds "
            f'measurements, name it beside their law in a TOML suite: data = "{table.path.name}".'
        )
    table.require(formulas or "expression", marker or "support")
    # A misspelt dtype would silently turn integer laws into real ones.
    if marker == "support" and did_you_mean("dtype", table.other_columns):
        table.require("dtype")
    return _LAYOUTS[marker]


def _equation(table: CsvTable, row: TableRow, layout: _Layout, label: str) -> Equation:
    if table.overflows(row):
        raise BadRow("the row has more cells than the header. Quote each cell that holds a comma.")
    if not label:
        raise BadRow(f"the {_first_of(table, layout.ids)} is missing.")
    formula = _filled(table, row, _first_of(table, _FORMULAS))
    if re.fullmatch(r"#\w+[?!]", formula):
        raise BadRow(
            f"a spreadsheet replaced the expression with {formula}. "
            "Format the column as text, and enter it again."
        )
    formula = formula.lstrip("'=")  # what spreadsheets put before a leading sign
    return checked(layout.build(table, row, safe_id(label), formula))


def _filled(table: CsvTable, row: TableRow, column: str) -> str:
    if not table.text(row, column):
        raise BadRow(f"the {column} is missing.")
    return table.text(row, column)


def _erbench_equation(table: CsvTable, row: TableRow, id_: str, formula: str) -> Equation:
    support = _support(_filled(table, row, "support"))
    dtype = _DTYPE.fullmatch(table.text(row, "dtype"))
    if dtype is None:
        raise BadRow(f"dtype cannot be {table.text(row, 'dtype')!r}. Choose from: float, int.")
    integer = bool(dtype["integer"])
    return Equation(
        id_,
        formula,
        tuple(Variable(f"x_{i}", *ends, integer=integer) for i, ends in enumerate(support)),
        description=table.text(row, "description") or table.text(row, "name"),
        field=table.text(row, _first_of(table, ("scientific_field", "field"))),
        source=table.text(row, "collection"),
    )


def _support(text: str) -> list[Range]:
    """Read `[[0, 1], [2, 3]]`; round brackets and `[[0,5; 1,5]]` are understood too."""
    pairs = [pair.split(";" if ";" in pair else ",") for pair in _PAIR.findall(text)]
    around = re.sub(r"[\s,;]", "", _PAIR.sub("", text))
    try:
        if pairs and around in ("", "[]", "()"):
            return [(_number(low), _number(high)) for low, high in pairs]
    except ValueError:
        pass
    raise BadRow(
        f"cannot read the support {text[:80]!r}. "
        "Give one range for each variable, as in [[0.5, 10], [-1, 1]]."
    )


def _number(text: str) -> float:
    if re.fullmatch(r"\W*[1-9]\d{0,2},\d{3}\s*", text):
        raise ValueError("a decimal comma, or thousands")
    return float(text.translate(_NUMBER_SIGNS))


def _feynman_equation(table: CsvTable, row: TableRow, id_: str, formula: str) -> Equation:
    """The column `# variables` is not read, because it is wrong in the published table."""
    variables = []
    for number in range(1, _MOST_VARIABLES + 1):
        name, low, high = (f"v{number}_{part}" for part in ("name", "low", "high"))
        if any(table.text(row, column) for column in (name, low, high)):
            ends = (_cell_number(table, row, column) for column in (low, high))
            variables.append(Variable(_filled(table, row, name), next(ends), next(ends)))
    return Equation(id_, formula, tuple(variables), description=table.text(row, "description"))


def _cell_number(table: CsvTable, row: TableRow, column: str) -> float:
    return read_number(table.text(row, column), column, table.decimal_marks)


def _dso_equation(table: CsvTable, row: TableRow, id_: str, formula: str) -> Equation:
    count = _cell_number(table, row, "variables")
    if count not in range(1, _MOST_DSO_VARIABLES + 1):
        raise BadRow(f"variables must be their number, not {count:g}.")
    names = [f"x{number}" for number in range(1, int(count) + 1)]
    variables = _dso_variables(_filled(table, row, "train_spec"), names, "train_spec")
    equation = Equation(id_, formula, variables)
    if table.text(row, "test_spec") in ("", "None"):
        return equation
    tested = _dso_variables(table.text(row, "test_spec"), names, "test_spec")
    if all(v.low <= t.low and t.high <= v.high for v, t in zip(variables, tested, strict=True)):
        return equation
    return replace(equation, extrapolation=tuple((v.low, v.high) for v in tested))


def _dso_variables(text: str, names: list[str], column: str) -> tuple[Variable, ...]:
    """Read `{"all": {"U": [low, high, rows]}}`, or the same with an entry for each name."""
    try:
        spec = json.loads(text)
        variables = []
        for name in names:
            ((kind, (low, high, size)),) = spec.get(name, spec.get("all")).items()
            if kind not in ("U", "E"):
                raise ValueError(kind)
            integer = kind == "E" and size == 1 and float(low).is_integer()
            variables.append(Variable(name, float(low), float(high), integer=integer))
    except (ValueError, TypeError, AttributeError):
        raise BadRow(
            f"cannot read the {column} {text[:80]!r}. Give each of {', '.join(names)}, or all, "
            'a range, as in {"all": {"U": [-1, 1, 20]}}.'
        ) from None
    return tuple(variables)


# Each layout is known by the column that holds its ranges.
_LAYOUTS = {
    "support": _Layout(("task_ID", "id", "name"), _erbench_equation),
    "v1_name": _Layout(("Filename", "id", "name"), _feynman_equation),
    "train_spec": _Layout(("id", "name"), _dso_equation),
}
