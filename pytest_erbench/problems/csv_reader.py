"""Read a suite in ERBench's columns, as spreadsheets and people save it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import UsageError, did_you_mean
from .domain import Range, Variable
from .equation import Equation
from .suite_file import Row, SuiteFile, gather
from .validation import BadRow, checked, safe_id

_REQUIRED = ("expression", "support")
_COLUMNS = (*_REQUIRED, "task_ID", "dtype", "collection", "name", "description", "scientific_field")
_ALIASES = {"id": "task_ID", "formula": "expression", "field": "scientific_field"}
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50
_INTEGER_DTYPES = re.compile(r"int(eger|32|64)?")
_FLOAT_DTYPES = re.compile(r"float(32|64)?|double|real|")
_PAIR = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_NUMBER_SIGNS = str.maketrans("−–,", "--.")


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    columns: list[str | None]
    """Our name for each cell; None for a column that we do not use."""


class _Record(NamedTuple):
    line: int
    values: dict[str, str]
    has_extra_cells: bool


def read_csv(path: Path, text: str, skip_bad_rows: bool = False) -> SuiteFile:
    rows = (
        Row(record.line, record.values.get("task_ID", ""), partial(_equation, record))
        for record in _read_records(path, text)
    )
    return gather(path, rows, skip_bad_rows)


def row_collections(path: Path, text: str) -> list[str]:
    """The collection of each row, with no formula parsed."""
    return [record.values.get("collection", "") for record in _read_records(path, text)]


def _read_records(path: Path, text: str) -> list[_Record]:
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        header = _find_header(path, text)
        _check_header(path, header)
        return list(_records(path, text, header))
    finally:
        csv.field_size_limit(limit)


def _fold(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


_BY_FOLDED = {_fold(column): column for column in _COLUMNS}


def _name_columns(cells: list[str]) -> list[str | None]:
    folded = [_fold(cell) for cell in cells]
    aliases = {alias: name for alias, name in _ALIASES.items() if _fold(name) not in folded}
    return [(_BY_FOLDED | aliases).get(cell) for cell in folded]


def _find_header(path: Path, text: str) -> _Header:
    """The first line that names both required columns, or else the one that comes nearest."""
    best = _Header(0, ",", [], [])
    for number, line in enumerate(islice(io.StringIO(text), _TITLE_LINES), start=1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = _Header(number, delimiter, cells, _name_columns(cells))
            if all(column in header.columns for column in _REQUIRED):
                return header
            best = max(best, header, key=lambda found: sum(map(bool, found.columns)))
    if not best.line:
        raise UsageError(
            f"{path} has no header row. It needs the columns expression and support, "
            "and may have task_ID, dtype, collection, name, description and scientific_field."
        )
    return best


def _check_header(path: Path, header: _Header) -> None:
    place = f"{path}, line {header.line}"
    unused = [c.strip() for c, name in zip(header.cells, header.columns, strict=True) if not name]
    for column in _COLUMNS:
        count = header.columns.count(column)
        if count > 1:
            raise UsageError(f"{place}: the column {column} appears {count} times. Keep one.")
        # A misspelt dtype would silently turn integer laws into real ones.
        misspelt = column == "dtype" and did_you_mean(column, unused)
        if not count and (column in _REQUIRED or misspelt):
            near = [cell for cell in unused if did_you_mean(cell, [column])]
            fix = f"Rename {near[0]!r}." if near else "Add it."
            raise UsageError(f"{place}: the header has no column {column!r}. {fix}")


def _records(path: Path, text: str, header: _Header) -> Iterator[_Record]:
    count = 0
    for line, cells in _split_rows(path, text, header):
        if _is_filler(cells, header):
            continue
        count += 1
        values = {name: cell for name, cell in zip(header.columns, cells, strict=False) if name}
        if "task_ID" not in header.columns:
            values["task_ID"] = values.get("name") or f"row-{count}"
        yield _Record(line, values, any(cells[len(header.columns) :]))


def _split_rows(path: Path, text: str, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header, each with the line on which it starts."""
    text = re.sub(rf'" +(?=[{header.delimiter}\n]|$)', '"', text)  # padding after a closing quote
    lines = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"{path}, line {line}: the quotes in this row do not pair up ({error}). "
            'Close each quoted cell, and write a quote inside one as "".'
        ) from None


def _is_filler(cells: list[str], header: _Header) -> bool:
    """Whether a row is blank, a comment, or the header again, as in files that were joined."""
    if not any(cells) or (cells[0].startswith("#") and not any(map(_PAIR.search, cells))):
        return True
    return all(_fold(a) == _fold(b) for a, b in zip(cells, header.cells, strict=False))


def _equation(record: _Record) -> Equation:
    values = record.values
    if record.has_extra_cells:
        raise BadRow("the row has more cells than the header. Quote each cell that holds a comma.")
    for column in ("task_ID", *_REQUIRED):
        if not values.get(column):
            raise BadRow(f"the {column} is missing.")
    if re.fullmatch(r"#\w+[?!]", values["expression"]):
        raise BadRow(
            f"a spreadsheet replaced the expression with {values['expression']}. "
            "Format the column as text, and enter it again."
        )
    integer = _is_integer(values.get("dtype", ""))
    equation = Equation(
        id=safe_id(values["task_ID"]),
        formula=values["expression"].lstrip("'="),  # what spreadsheets put before a leading sign
        variables=tuple(
            Variable(f"x_{column}", low, high, integer=integer)
            for column, (low, high) in enumerate(_support(values["support"]))
        ),
        description=values.get("description") or values.get("name", ""),
        field=values.get("scientific_field", ""),
        source=values.get("collection", ""),
    )
    return checked(equation)


def _is_integer(dtype: str) -> bool:
    if _INTEGER_DTYPES.fullmatch(dtype.lower()):
        return True
    if _FLOAT_DTYPES.fullmatch(dtype.lower()):
        return False
    raise BadRow(f"dtype cannot be {dtype!r}. Choose from: float, int.")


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
