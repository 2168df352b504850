"""Read a CSV table as spreadsheets and people save it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...errors import UsageError, did_you_mean
from .text_file import read_text

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 50
_LONGEST_SYMBOL = 4
_UNIT_IN_HEADER = re.compile(r"\s*[(\[].*[)\]]$")
_COMMENT = re.compile(r"#(?!\d|N/A|[\w/]+[?!])")  # `#1` is an id, and `#N/A` a spreadsheet's error
_SIGNS = str.maketrans("−–", "--")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’\u202f\u2009](?=\d{3}(?!\d))")
_DECIMAL = re.compile(r"[+-]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")


class TableRow(NamedTuple):
    line: int
    """The line of the file on which the row starts."""
    cells: list[str]
    """Without padding, and at least as many as the header has."""


@dataclass(frozen=True)
class CsvTable:
    path: Path
    header: TableRow
    columns: dict[str, int]
    """The position of each column that was asked for and is there."""
    rows: list[TableRow]
    """Without blank rows, comments and repeats of the header."""

    def place(self, row: TableRow) -> str:
        return f"{self.path}, line {row.line}"

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.columns:
                near = [cell for cell in self.other_columns if did_you_mean(cell, [name])]
                found = ", ".join(filter(None, self.header.cells))[:200]
                fix = f"Rename {near[0]!r}." if near else f"It has: {found or 'nothing'}."
                raise UsageError(
                    f"{self.place(self.header)}: the header has no column {name!r}. {fix}"
                )

    @property
    def other_columns(self) -> list[str]:
        return [c for i, c in enumerate(self.header.cells) if i not in self.columns.values()]

    def overflows(self, row: TableRow) -> bool:
        """Whether the row has more cells than the header, as it does after an unquoted comma."""
        return any(row.cells[len(self.header.cells) :])

    def text(self, row: TableRow, name: str) -> str:
        """The cell; empty if the table has no such column."""
        return row.cells[self.columns[name]] if name in self.columns else ""

    def number(self, row: TableRow, name: str) -> float:
        """The cell as a finite number. Otherwise, a UsageError with its line."""
        try:
            return self.read_number(self.text(row, name))
        except ValueError as error:
            raise UsageError(f"{self.place(row)}: the cell for {name} {error}") from None

    def read_number(self, cell: str) -> float:
        """Raises a ValueError whose text completes "the cell ..."."""
        if not cell:
            raise ValueError("is empty. Fill it in, or delete the row.")
        text = _SPACED_THOUSANDS.sub("", cell.translate(_SIGNS))
        grouped = _GROUPED.fullmatch(text)
        if grouped and not _DECIMAL.fullmatch(text):
            text = text.replace(grouped[1], "")
        elif grouped and (self._decimal_marks or {"."}) != {grouped[1]}:
            raise ValueError(
                f"holds {cell!r}, in which {grouped[1]!r} may mark decimals or thousands. "
                "Write every decimal with a point, and no mark for thousands."
            )
        if not _DECIMAL.fullmatch(text) or not math.isfinite(float(text.replace(",", "."))):
            raise ValueError(f"holds {cell[:80]!r}, which is not a number.")
        return float(text.replace(",", "."))

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those of the numbers that have only one reading, which settle the others, like 1,500."""
        cells = (row.cells[i].translate(_SIGNS) for row in self.rows for i in self.columns.values())
        numbers = (_DECIMAL.fullmatch(cell) for cell in cells if not _GROUPED.fullmatch(cell))
        return {mark for number in numbers if number for mark in number.groups() if mark}


def _starts_a_comment(cells: list[str]) -> bool:
    return bool(_COMMENT.match(cells[0]))


def read_table(
    path: Path,
    columns: Collection[str],
    text: str | None = None,
    is_comment: Callable[[list[str]], bool] = _starts_a_comment,
) -> CsvTable:
    """The table whose header is the first line that names the most of `columns`.

    A header cell matches whatever its case, its punctuation and a unit in brackets. Give `text`
    if the file has been read already.
    """
    text = read_text(path) if text is None else text
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        header, delimiter = _find_header(text, columns)
        matches = _match(header.cells, columns)
        for name, found in matches.items():
            if len(found) > 1:
                raise UsageError(
                    f"{path}, line {header.line}: the column {name} appears {len(found)} times. "
                    "Keep one."
                )
        rows = [
            row
            for row in (_rows_below(path, text, header, delimiter) if matches else ())
            if any(row.cells) and not is_comment(row.cells) and not _repeats(header, row)
        ]
    finally:
        csv.field_size_limit(limit)
    return CsvTable(path, header, {name: found[0] for name, found in matches.items()}, rows)


@lru_cache(maxsize=1024)
def _fold(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _bare(cell: str) -> str:
    return _UNIT_IN_HEADER.sub("", cell).lstrip("# ")


def _match(cells: list[str], names: Collection[str]) -> dict[str, list[int]]:
    """The positions of each name. Case tells symbols such as `T` and `t` apart, but not words."""
    bare = [_bare(cell) for cell in cells]
    by_folded = defaultdict(list)
    for position, cell in enumerate(bare):
        for key in {_fold(cell), _fold(cells[position])}:
            by_folded[key].append(position)
    matches = {}
    for name in names:
        key = _fold(name)
        exact = [i for i in by_folded[key] if bare[i] == name and len(key) <= _LONGEST_SYMBOL]
        found = exact or [i for i in by_folded[key] if bare[i] == name or bare[i] not in names]
        if found:
            matches[name] = [i for i in found if _fold(cells[i]) == key] or found
    return matches


def _find_header(text: str, columns: Collection[str]) -> tuple[TableRow, str]:
    lines = enumerate(islice(io.StringIO(text), _MOST_TITLE_LINES), start=1)
    readings = [
        (TableRow(number, _split(line, delimiter)), delimiter)
        for number, line in lines
        if line.strip()
        for delimiter in _DELIMITERS
    ]
    nothing = TableRow(1, []), ","
    return max(readings, key=lambda found: len(_match(found[0].cells, columns)), default=nothing)


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _rows_below(path: Path, text: str, header: TableRow, delimiter: str) -> Iterator[TableRow]:
    text = re.sub(rf'" +(?=[{delimiter}\n]|$)', '"', text)  # padding after a closing quote
    lines = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            missing = [""] * (len(header.cells) - len(cells))
            yield TableRow(line, [cell.strip() for cell in cells] + missing)
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"{path}, line {line}: the quotes in this row do not pair up ({error}). "
            'Close each quoted cell, and write a quote inside one as "".'
        ) from None


def _repeats(header: TableRow, row: TableRow) -> bool:
    """Whether the row is the header again, as in files that were joined."""
    return all(_fold(a) == _fold(b) for a, b in zip(row.cells, header.cells, strict=False))
