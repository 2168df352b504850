"""Read the measurements of an equation, and fit its unknown constants to them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...errors import UsageError
from ...formula.expression import Expression
from ...grouping import grouped
from ...problems.constants import fit_constants, relative_residual, values_with
from ...problems.domain import Array, Variable
from ...problems.equation import Equation, Measurements
from ...problems.windows import outside
from ...text import listed
from .spreadsheet import CsvColumns, CsvTable, read_header
from .suite_file import BadRow, checked
from .text_file import read_text

_FEWEST_SPARE_ROWS = 2  # beyond one for each constant; with fewer, any law would fit
_LOG_SCALE_RATIO = 100
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?![\w.]|\s*\()")
_LEFT_SIDE = re.compile(r"^[^=<>!]*=(?!=)")
_SUMMARY = re.compile(
    r"\0\s*((?:(?:grand |sub)?totals?|sum|mean|average|median|std|stdev):?)\s*(?![^\0])", re.I
)
_MATHEMATICAL = ("pi", "π", "e", "E")

_TRUSTED_SHARE = 0.75
_FEWEST_TRUSTED_SPARE_ROWS = 4
_MOST_TRIMMED_ROWS = 2000
_STARTS_OF_TRIMMED_FITS = (20, 1, 1)
_OUTLIER_RATIO = 12  # of a row's residual to the largest among the trusted rows
_HARMLESS = 1e-4  # residuals below this share of the target widen no tolerance
_MOST_LINES_NAMED = 10


class DataFiles:
    """The data files of one suite. Each is read once, however many equations use it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._text = folder, cache(read_text)
        self._columns: dict[object, CsvColumns] = {}

    def read(self, file: str, names: list[str], target: str) -> tuple[CsvTable, CsvColumns]:
        path = self._folder / Path(file).expanduser()
        table, body = read_header(path, [*names, target], self._text(path))
        table.require(target)
        key = path, table.header.line, *table.header.cells
        if key not in self._columns:
            self._columns[key] = CsvColumns(body)
        return table, self._columns[key]


def with_measurements(
    equation: Equation,
    files: DataFiles,
    file: str,
    names: Sequence[str],
    guesses: Mapping[str, float],
) -> Equation:
    """The checked equation, with the rows of `file`.

    Without `names`, the variables are the columns that the formula mentions. Unless the equation
    has variables already, their ranges are those of the rows.
    """
    mentioned = _NAME.findall(_LEFT_SIDE.sub("", equation.formula))
    others = (*guesses, equation.target)
    wanted = [name for name in dict.fromkeys(names or mentioned) if name not in others]
    table, columns = files.read(file, wanted, equation.target)
    names = names or _variable_columns(table, wanted)
    rows = _numbers(table, columns, [*names, equation.target])
    if len(rows) < len(guesses) + _FEWEST_SPARE_ROWS:
        raise BadRow(
            f"{table.path} has {len(rows)} rows of numbers, and this law needs at least "
            f"{len(guesses) + _FEWEST_SPARE_ROWS}."
        )
    for name, column in zip([*names, equation.target], rows.T, strict=True):
        if not np.ptp(column):
            raise BadRow(f"{name} is {column[0]:g} in every row of {table.path}. It must vary.")
    X = rows[:, :-1]
    measured = Measurements(file, rows.shape[1], Measurements.pack(rows), tuple(guesses.items()))
    variables = equation.variables or tuple(map(_spanning, names, X.T))
    equation = checked(replace(equation, variables=variables, measurements=measured))
    _refuse_rows(columns, outside(variables, X), "this row is outside the variables' ranges")
    equation = replace(equation, measurements=_fitted(measured, equation.law, columns))
    _refuse_rows(columns, np.isnan(equation.truth.evaluate(X)), "the law has no value at this row")
    return equation


def _fitted(measured: Measurements, law: Expression, columns: CsvColumns) -> Measurements:
    """One wild row would decide the constants and the scatter, so it counts for neither."""
    guesses = dict(measured.constants)
    is_outlier = _outliers(law, measured.rows, list(guesses.values()))
    kept = measured.rows[~is_outlier] if is_outlier.any() else measured.rows
    X, y = kept[:, :-1], kept[:, -1]
    values = fit_constants(law, X, y, list(guesses.values()))
    measured = replace(
        measured,
        constants=tuple(zip(guesses, values, strict=True)),
        scatter=float(f"{relative_residual(law, values, X, y):.3g}"),
    )
    lines = [str(columns.lines[row]) for row in np.flatnonzero(is_outlier).tolist()]
    if not lines:
        return measured
    sentence = (
        f"{columns.path}, line {listed(lines, _MOST_LINES_NAMED)}: far off the law that "
        "the other rows follow. Correct or delete each such row, or keep it with flaws = "
        '["outliers"]. A method gets it, but it does not widen the tolerance.'
    )
    return replace(measured, outliers=sentence)


def _outliers(law: Expression, rows: Array, guess: Sequence[float]) -> NDArray[np.bool_]:
    """The rows that are far off the law, once it is fitted by least trimmed squares.

    Errors may be of one size or grow with the target, so a row must be far off by both measures.
    """
    sample = rows[:: math.ceil(len(rows) / _MOST_TRIMMED_ROWS)]
    count = max(math.ceil(_TRUSTED_SHARE * len(sample)), len(guess) + _FEWEST_TRUSTED_SPARE_ROWS)
    if count >= len(sample):
        return np.zeros(len(rows), dtype=bool)
    # The first fit leaves out each column's extremes, since one of them could decide it.
    distances = (np.abs(sample - np.median(sample, axis=0)) / np.ptp(rows, axis=0)).max(axis=1)
    for starts in _STARTS_OF_TRIMMED_FITS:
        trusted = sample[np.argsort(distances)[:count]]
        guess = fit_constants(law, trusted[:, :-1], trusted[:, -1], guess, starts)
        distances = _errors(law, guess, sample)[0]
    usual = np.sort(_errors(law, guess, sample))[:, count - 1]
    absolute, relative = _errors(law, guess, rows)
    least = max(_OUTLIER_RATIO * usual[0], _HARMLESS * np.abs(trusted[:, -1]).max())
    is_far: NDArray[np.bool_] = (absolute > least) & (relative > _OUTLIER_RATIO * usual[1])
    return is_far


def _errors(law: Expression, values: Sequence[float], rows: Array) -> Array:
    """The absolute and the relative error of each row. NaN where the law has no value."""
    y, predicted = rows[:, -1], values_with(law, values, rows[:, :-1])
    with np.errstate(all="ignore"):
        absolute = np.abs(y - predicted)
        smaller = np.minimum(np.abs(y), np.abs(predicted))
        return np.array([absolute, np.where(absolute == 0, 0, absolute / smaller)])


def _variable_columns(table: CsvTable, mentioned: list[str]) -> list[str]:
    """The mentioned columns, in the table's order. A column called `E` is no reason to take `e`."""
    names = [
        name
        for name in mentioned
        if name not in _MATHEMATICAL
        or (name in table.columns and name in table.header.cells[table.columns[name]])
    ]
    try:
        table.require(*names)
    except UsageError as error:
        raise BadRow(f"{error} If it is an unknown constant, list it in constants.") from None
    return sorted(names, key=table.columns.__getitem__)


def _numbers(table: CsvTable, columns: CsvColumns, names: list[str]) -> Array:
    table.require(*names)
    positions = {name: table.columns[name] for name in names}
    if len(set(positions.values())) < len(names):
        raise BadRow(f"{table.path} needs a column of its own for each of {', '.join(names)}.")
    labels = [text for i, text in enumerate(columns.texts) if i not in positions.values()]
    _refuse_summary_rows(columns, labels)
    return columns.numbers(positions)


def _refuse_summary_rows(columns: CsvColumns, texts: list[str]) -> None:
    """A spreadsheet's row of totals would pass for a measurement. Its label occurs only once."""
    labels = (found for text in texts for found in _SUMMARY.finditer(text))
    for label, (found, *others) in grouped(labels, lambda found: found[1]).items():
        if not others:
            row = found.string.count("\0", 0, found.start())
            raise BadRow(
                f"{columns.place(row)}: the row {label!r} seems to sum up the others. "
                "Delete it, or give it another label."
            )


def _spanning(name: str, values: Array) -> Variable:
    low, high = float(values.min()), float(values.max())
    return Variable(name, low, high, "log" if 0 < low * _LOG_SCALE_RATIO <= high else "linear")


def _refuse_rows(columns: CsvColumns, bad: NDArray[np.bool_], fault: str) -> None:
    if bad.any():
        raise BadRow(f"{columns.place(int(bad.argmax()))}: {fault}. Correct or delete it.")
