"""Read the measurements of an equation, and fit its unknown constants to them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import UsageError
from ...problems.constants import fit_constants, relative_residual
from ...problems.domain import Array, Variable
from ...problems.equation import Equation, Measurements
from ...problems.windows import outside
from .spreadsheet import CsvTable, read_table
from .suite_file import BadRow, checked

_FEWEST_SPARE_ROWS = 2  # beyond one for each constant; with fewer, any law would fit
_LOG_SCALE_RATIO = 100
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?![\w.]|\s*\()")
_LEFT_SIDE = re.compile(r"^[^=<>!]*=(?!=)")
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|median|std|stdev):?", re.IGNORECASE)
_MATHEMATICAL = ("pi", "π", "e", "E")


def with_measurements(
    equation: Equation,
    folder: Path,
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
    try:
        table = read_table(folder / Path(file).expanduser(), [*wanted, equation.target])
        table.require(equation.target)
        names = names or _variable_columns(table, wanted)
        rows = _numbers(table, [*names, equation.target])
    except UsageError as error:
        raise BadRow(str(error)) from None
    if len(rows) < len(guesses) + _FEWEST_SPARE_ROWS:
        raise BadRow(
            f"{table.path} has {len(rows)} rows of numbers, and this law needs at least "
            f"{len(guesses) + _FEWEST_SPARE_ROWS}."
        )
    for name, column in zip([*names, equation.target], rows.T, strict=True):
        if not np.ptp(column):
            raise BadRow(f"{name} is {column[0]:g} in every row of {table.path}. It must vary.")
    X, y = rows[:, :-1], rows[:, -1]
    unfitted = Measurements(file, tuple(map(tuple, rows.tolist())), tuple(guesses.items()))
    variables = equation.variables or tuple(map(_spanning, names, X.T))
    equation = checked(replace(equation, variables=variables, measurements=unfitted))
    _refuse_rows(table, outside(variables, X), "this row is outside the variables' ranges")
    values = fit_constants(equation.law, X, y, list(guesses.values()))
    fitted = replace(
        unfitted,
        constants=tuple(zip(guesses, values, strict=True)),
        scatter=float(f"{relative_residual(equation.law, values, X, y):.3g}"),
    )
    equation = replace(equation, measurements=fitted)
    _refuse_rows(table, np.isnan(equation.truth.evaluate(X)), "the law has no value at this row")
    return equation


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


def _numbers(table: CsvTable, names: list[str]) -> Array:
    table.require(*names)
    if len({table.columns[name] for name in names}) < len(names):
        raise BadRow(f"{table.path} needs a column of its own for each of {', '.join(names)}.")
    for row in table.rows:
        if table.overflows(row):
            raise BadRow(
                f"{table.place(row)}: the row has more cells than the header. "
                "Quote each cell that holds a comma, or write decimals with a point."
            )
    _refuse_summary_rows(table)
    cells = [[table.number(row, name) for name in names] for row in table.rows]
    return np.array(cells, dtype=float).reshape(-1, len(names))


def _refuse_summary_rows(table: CsvTable) -> None:
    """A spreadsheet's row of totals would pass for a measurement. Its label occurs only once."""
    counts = Counter(cell for row in table.rows for cell in row.cells if _SUMMARY.fullmatch(cell))
    for row in table.rows:
        for cell in row.cells:
            if counts[cell] == 1:
                raise BadRow(
                    f"{table.place(row)}: the row {cell!r} seems to sum up the others. "
                    "Delete it, or give it another label."
                )


def _spanning(name: str, values: Array) -> Variable:
    low, high = float(values.min()), float(values.max())
    return Variable(name, low, high, "log" if 0 < low * _LOG_SCALE_RATIO <= high else "linear")


def _refuse_rows(table: CsvTable, bad: np.typing.NDArray[np.bool_], fault: str) -> None:
    if bad.any():
        raise BadRow(f"{table.place(table.rows[bad.argmax()])}: {fault}. Correct or delete it.")
