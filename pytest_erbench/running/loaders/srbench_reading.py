"""What the text from an SRBench method's `model` means.

SRBench asks for SymPy text in the names of the columns, and many methods give something else. Of
the ways to read such a text, the right one gives what the method's own `predict` gives. The law
and the test data play no part in the choice.
"""

from __future__ import annotations

import contextlib
import itertools
import math
from typing import Any, Iterator, NamedTuple, Sequence

import numpy as np

from ...errors import FormulaError
from ...formula.expression import Expression
from ...formula.parser import parse

_SAME = 1e-9  # a mismatch this small is the rounding of float64
_AGREES = 0.1  # some methods print only two decimals
_MOST_NODE_VISITS = 200_000  # about a second of trying other columns

_OPERATORS = {
    "If(condition, a, b)": "where(condition, a, b)",
    "PSQRT(a)": "sqrt(guarded_abs(a))",
    "PLOG(a)": "log(guarded_abs(a))",
    "PLOG10(a)": "log10(guarded_abs(a))",
    "quart(a)": "a**4",
}
_SPELLINGS: dict[str, dict[str, Any]] = {
    "": {},
    "with SRBench's names for operators": {"operators": _OPERATORS},
    "with words as infix operators": {"base": "e2e"},
    "with abs inside log and sqrt": {"base": "bingo", "operators": _OPERATORS},
    "with gplearn's guards": {"base": "gplearn", "operators": _OPERATORS},
}


class Reading(NamedTuple):
    expression: Expression
    how: tuple[str, ...] = ()
    """The ways in which it departs from the text as written."""

    def changed(self, expression: Expression, how: str) -> Reading:
        return Reading(expression, (*self.how, how))


class FittedData(NamedTuple):
    """The data that the method was fitted on, and what it predicts there, if it can."""

    X: Any
    y: Any
    predicted: Any


def choose_reading(text: str, names: Sequence[str] | None, sample: FittedData) -> Reading | None:
    """The first reading that no later one clearly beats, or None if the text has no reading."""
    spelled = _spelled(text, names, sample.X.shape[1])
    if not spelled or sample.predicted is None:
        return spelled[0] if spelled else None
    best, least = spelled[0], _mismatch(spelled[0], sample)
    scaled = (each for reading in spelled for each in _standardised(reading, sample))
    moved = _over_other_columns(spelled[0], sample.X.shape[1])
    # Moving columns has many tries, so it is the last resort.
    for readings, good_enough in ((spelled[1:], _SAME), (scaled, _SAME), (moved, _AGREES)):
        if least < good_enough:
            break
        for reading in readings:
            mismatch = _mismatch(reading, sample)
            if mismatch < min(least / 2 - _SAME, _AGREES):
                best, least = reading, mismatch
    return best


def _spelled(text: str, names: Sequence[str] | None, columns: int) -> list[Reading]:
    """Each different expression that the text can be parsed as, the plainest first."""
    numberings = [("", names, 0), ("with columns counted from 1", None, 1)]
    if names:  # The method may ignore them, and print an x1 that is also the name of a column.
        numberings.insert(1, ("with columns by position", None, 0))
    found: dict[Expression, Reading] = {}
    for (spelling, dialect), (numbering, known, first) in itertools.product(
        _SPELLINGS.items(), numberings
    ):
        with contextlib.suppress(FormulaError):
            expression = parse(text, columns, known, {**dialect, "index_base": first})
            how = tuple(words for words in (numbering, spelling) if words)
            found.setdefault(expression, Reading(expression, how))
    return list(found.values())


def _standardised(reading: Reading, sample: FittedData) -> Iterator[Reading]:
    """The formula in raw units, if the method scaled its data and did not scale it back."""
    for ddof in (0, 1):
        means, deviations = sample.X.mean(axis=0).tolist(), sample.X.std(axis=0, ddof=ddof).tolist()
        with contextlib.suppress(FormulaError):  # The moments of huge values overflow.
            scores = {
                column: parse(f"(x{column} - {means[column]!r})/{deviations[column] or 1.0!r}")
                for column in reading.expression.variables
            }
            raw = reading.expression.substitute(scores)
            yield reading.changed(raw, "over standardised inputs")
            target = parse(f"{float(sample.y.mean())!r} + {float(sample.y.std(ddof=ddof))!r}*x0")
            yield reading.changed(
                target.substitute({0: raw}), "over standardised inputs and target"
            )


def _over_other_columns(reading: Reading, columns: int) -> Iterator[Reading]:
    """The formula over every choice of columns, if the method numbers only those that it kept."""
    used = sorted(reading.expression.variables)
    if math.perm(columns, len(used)) * reading.expression.size > _MOST_NODE_VISITS:
        return
    for chosen in itertools.permutations(range(columns), len(used)):
        moves = {old: parse(f"x{new}") for old, new in zip(used, chosen)}
        yield reading.changed(reading.expression.substitute(moves), "over the columns that it kept")


def _mismatch(reading: Reading, sample: FittedData) -> float:
    """From 0 to 1: the mean difference from `predict`, as a share of how much that varies."""
    values, predicted = reading.expression.evaluate(sample.X), sample.predicted
    finite = np.isfinite(predicted)
    if not finite.any():
        return 1.0
    with np.errstate(all="ignore"):
        distance = np.abs(predicted - np.median(predicted[finite]))
        shares = np.abs(values - predicted) / (distance + np.median(distance[finite]))
    shares[(values == predicted) | (np.isnan(values) & ~finite)] = 0.0
    return float(np.fmin(shares, 1.0).mean())
