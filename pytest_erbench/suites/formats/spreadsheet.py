"""Read a CSV table as spreadsheets and people save it."""

from __future__ import annotations

import csv
import io
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import UsageError, did_you_mean
from ...problems.domain import Array

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 50
_LONGEST_SYMBOL = 4
_ROWS_PER_BATCH = 500
_UNIT_IN_HEADER = re.compile(r"\s*[(\[].*[)\]]$")
_COMMENT = re.compile(r"#(?!\d|N/A|[\w/]+[?!])")  # `#1` is an id, and `#N/A` a spreadsheet's error
_NUMBER_STARTS = frozenset("-0123456789")
_SIGNS = str.maketrans("−–", "--")
_SWAPPED_MARKS = str.maketrans(".,", ",.")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’\u202f\u2009](?=\d{3}(?!\d))")
_DECIMAL = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")

_IsComment = Callable[[list[str]], bool]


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
                fix = f"Rename {near[0]!r}." if near else f"It has: {self.listed_columns}."
                raise UsageError(
                    f"{self.place(self.header)}: the header has no column {name!r}. {fix}"
                )

    @property
    def listed_columns(self) -> str:
        return ", ".join(filter(None, self.header.cells))[:200] or "nothing"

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
            return read_number(self.text(row, name), name, self.decimal_marks)
        except UsageError as error:
            raise UsageError(f"{self.place(row)}: {error}") from None

    @cached_property
    def decimal_marks(self) -> set[str]:
        return _decimal_marks([row.cells[i] for row in self.rows for i in self.columns.values()])


@dataclass(frozen=True)
class CsvBody:
    """What lies below a table's header, still unread."""

    path: Path
    header: TableRow
    text: str
    """Of the whole file."""
    delimiter: str
    is_comment: _IsComment

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line and cells. A row is longer than the header only if the rest has text."""
        text = re.sub(rf'" +(?=[{self.delimiter}\n]|$)', '"', self.text)  # padding after a quote
        reader = csv.reader(
            self._lines(text), delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        first = line = self.header.line + 1
        width = len(self.header.cells)
        try:
            with _no_limit_on_cells(text):
                for cells in reader:
                    if len(cells) != width and not any(_stripped(cells[width:])):
                        cells = (cells + [""] * width)[:width]
                    if cells[0][:1] in _NUMBER_STARTS or self._holds_data(_stripped(cells)):
                        yield line, cells
                    line = first + reader.line_num
        except csv.Error as error:
            raise UsageError(
                f"{self.path}, line {line}: the quotes in this row do not pair up ({error}). "
                'Close each quoted cell, and write a quote inside one as "".'
            ) from None

    def plain_numbers(self) -> Array | None:
        """The whole table at NumPy's speed, if each line is a full row of plain numbers."""
        text = self.text.rstrip()
        shape = text.count("\n") + 1 - self.header.line, len(self.header.cells)
        if shape[0] > 0:
            with suppress(ValueError):
                table = np.loadtxt(self._lines(text), float, None, self.delimiter, ndmin=2)
                return table if table.shape == shape and np.isfinite(table).all() else None
        return None

    def _lines(self, text: str) -> Iterator[str]:
        lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # a StringIO is 4 times larger
        return islice(lines, self.header.line, None)

    def _holds_data(self, cells: list[str]) -> bool:
        pairs = zip(cells, self.header.cells, strict=False)
        repeats_header = all(_fold(a) == _fold(b) for a, b in pairs)  # as in joined files
        return any(cells) and not repeats_header and not self.is_comment(cells)


class CsvColumns:
    """A table of any size, kept by column so that its numbers are read fast and only once."""

    def __init__(self, body: CsvBody) -> None:
        self.path = body.path
        self.lines: Sequence[int]
        self.texts = [""] * len(body.header.cells)
        """Each column's cells, with a NUL before each; empty if the table is plain numbers."""
        self._numbers: dict[tuple[int, frozenset[str]], Array] = {}
        if (plain := body.plain_numbers()) is None:
            self._read_texts(body.rows())
        else:
            self.lines = range(body.header.line + 1, body.header.line + 1 + len(plain))
            self._numbers = {(i, frozenset()): column for i, column in enumerate(plain.T)}

    def _read_texts(self, rows: Iterator[tuple[int, list[str]]]) -> None:
        self.lines = lines = array("q")
        parts: list[list[str]] = [[] for _ in self.texts]
        while batch := dict(islice(rows, _ROWS_PER_BATCH)):
            lines.extend(batch)
            if max(map(len, batch.values())) > len(parts):
                line = next(line for line, cells in batch.items() if len(cells) > len(parts))
                raise UsageError(
                    f"{self.path}, line {line}: the row has more cells than the header. "
                    "Quote each cell that holds a comma, or write decimals with a point."
                )
            for part, cells in zip(parts, zip(*batch.values(), strict=True), strict=True):
                part.append("\0" + "\0".join(cells))
        self.texts = ["".join(part) for part in parts]

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def numbers(self, positions: dict[str, int]) -> Array:
        """These columns as finite numbers. Otherwise, a UsageError with the line."""
        marks = frozenset(_decimal_marks([self.texts[i] for i in positions.values()]))
        for name, i in positions.items():
            if (i, marks) not in self._numbers:
                self._numbers[i, marks] = self._read_numbers(name, self.texts[i], marks)
        return np.column_stack([self._numbers[i, marks] for i in positions.values()])

    def _read_numbers(self, name: str, text: str, marks: frozenset[str]) -> Array:
        if len(marks) < 2:  # then a cell that `float` takes has only one reading
            with suppress(ValueError):
                plain = text.translate(_SWAPPED_MARKS) if "," in marks else text
                values = np.fromiter(map(float, plain.split("\0")[1:]), float)
                if np.isfinite(values).all():
                    return values
        values = np.empty(len(self.lines))
        for row, cell in enumerate(text.split("\0")[1:]):
            try:
                values[row] = read_number(cell.strip(), name, marks)
            except UsageError as error:
                raise UsageError(f"{self.place(row)}: {error}") from None
        return values


def read_number(cell: str, name: str, decimal_marks: Collection[str]) -> float:
    """`name` is the cell's column. The caller adds the line to a UsageError."""
    if not cell:
        raise UsageError(f"the cell for {name} is empty. Fill it in, or delete the row.")
    text = _SPACED_THOUSANDS.sub("", cell.translate(_SIGNS))
    grouped = _GROUPED.fullmatch(text)
    if grouped and not _DECIMAL.fullmatch(text):
        text = text.replace(grouped[1], "")
    elif grouped and set(decimal_marks or ".") != {grouped[1]}:
        raise UsageError(
            f"the cell for {name} holds {cell!r}, in which {grouped[1]!r} may mark decimals or "
            "thousands. Write every decimal with a point, and no mark for thousands."
        )
    if not _DECIMAL.fullmatch(text) or not math.isfinite(float(text.replace(",", "."))):
        raise UsageError(f"the cell for {name} holds {cell[:80]!r}, which is not a number.")
    return float(text.replace(",", "."))


def _decimal_marks(texts: Collection[str]) -> set[str]:
    """The marks of the numbers that have only one reading. They settle the others, like 1,500."""

    def cells_with(mark: str) -> Iterable[str]:
        found = (cell[0] for text in texts if mark in text for cell in re.finditer("[^\0]+", text))
        return (cell.strip().translate(_SIGNS) for cell in found if mark in cell)

    def is_clear(cell: str) -> bool:
        return bool(_DECIMAL.fullmatch(cell) and not _GROUPED.fullmatch(cell))

    return {mark for mark in ".," if any(map(is_clear, cells_with(mark)))}


def _starts_a_comment(cells: list[str]) -> bool:
    return bool(_COMMENT.match(cells[0]))


def read_table(
    path: Path, columns: Collection[str], text: str, is_comment: _IsComment = _starts_a_comment
) -> CsvTable:
    """The table whose header is the first line that names the most of `columns`.

    A header cell matches whatever its case, its punctuation and a unit in brackets.
    """
    table, body = read_header(path, columns, text, is_comment)
    if not table.columns:
        return table
    return replace(table, rows=[TableRow(line, _stripped(cells)) for line, cells in body.rows()])


def read_header(
    path: Path, columns: Collection[str], text: str, is_comment: _IsComment = _starts_a_comment
) -> tuple[CsvTable, CsvBody]:
    """The table without rows, and the part of the text that holds them."""
    with _no_limit_on_cells(text):
        header, delimiter = _find_header(text, columns)
    matches = match_columns(header.cells, columns)
    for name, found in matches.items():
        if len(found) > 1:
            raise UsageError(
                f"{path}, line {header.line}: the column {name} appears {len(found)} times. "
                "Keep one."
            )
    table = CsvTable(path, header, {name: found[0] for name, found in matches.items()}, [])
    return table, CsvBody(path, header, text, delimiter, is_comment)


@lru_cache(maxsize=1024)
def _fold(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _bare(cell: str) -> str:
    return _UNIT_IN_HEADER.sub("", cell).lstrip("# ")


def match_columns(cells: list[str], names: Collection[str]) -> dict[str, list[int]]:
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
    """With the delimiter. `csv.Sniffer` would be misled by title rows and by commas in formulas."""

    def merit(reading: tuple[TableRow, str]) -> tuple[int, bool]:
        # If no line names a column, the first that splits is the one to quote in the error.
        named = len(match_columns(reading[0].cells, columns))
        return named, not named and len(reading[0].cells) > 1

    lines = enumerate(text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES], start=1)
    readings = [
        (TableRow(number, _stripped(cells)), delimiter)
        for number, line in lines
        if line.strip()
        for delimiter in _DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]
    return max(readings, key=merit, default=(TableRow(1, []), ","))


def _stripped(cells: list[str]) -> list[str]:
    return list(map(str.strip, cells))


@contextmanager
def _no_limit_on_cells(text: str) -> Iterator[None]:
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(limit)
