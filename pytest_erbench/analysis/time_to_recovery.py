"""Recovery against budget, from the moment in each fit at which a candidate was first the law.

A fit that never found the law is censored at the end of the budget, so it stays in the denominator
throughout. Kaplan and Meier's estimate would instead credit a fit that crashed or gave up early
with the later successes of the others.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..options import Settings
from ..results.record import Record
from .statistics import Rate, equation_of, grouped_rate

Unit: TypeAlias = Literal["seconds", "evaluations"]
UNITS: tuple[Unit, ...] = ("seconds", "evaluations")

SCORED_DECADES = 3
"""The score covers a thousandth of the budget up to all of it. It is fixed so that runs compare."""


@dataclass(frozen=True, eq=False)
class RecoveryCurve:
    """For one regressor, the share of cases in which the law was found within each budget."""

    unit: Unit
    limit: float | None
    """The run's budget for a fit, if it set one in this unit."""
    end: float
    """The largest budget about which the run says anything."""
    costs: NDArray[np.float64]
    """What each case had spent when it first found the law; infinite if it never did."""
    equations: NDArray[np.int_]
    """The number of each case's equation."""

    def at(self, budget: float) -> Rate:
        sizes = np.bincount(self.equations)
        found = np.bincount(self.equations[self.costs <= budget], minlength=sizes.size)
        return grouped_rate(list(zip(found.tolist(), sizes.tolist(), strict=True)))

    @property
    def finds(self) -> NDArray[np.float64]:
        """The finite costs, in ascending order."""
        return np.sort(self.costs[np.isfinite(self.costs)])

    @property
    def median(self) -> float | None:
        """The least budget at which half of all cases have found the law; None if they never do."""
        half, finds = math.ceil(len(self.costs) / 2), self.finds
        return float(finds[half - 1]) if len(finds) >= half else None

    @property
    def median_if_found(self) -> float | None:
        """Of the cases that found the law. It flatters a method that finds only the easy ones."""
        return float(np.median(self.finds)) if len(self.finds) else None

    @property
    def score(self) -> float | None:
        """The area under the curve over log budget, from 0 to 1; None where no budget was set."""
        if self.limit is None:
            return None
        with np.errstate(divide="ignore"):
            decades_spared = np.log10(self.limit / self.costs)
        return float(np.clip(decades_spared / SCORED_DECADES, 0, 1).mean())


def recovery_curve(
    records: Iterable[Record], settings: Settings, unit: Unit | None = None
) -> RecoveryCurve | None:
    """The curve of one regressor's records; None if none of them was measured in this unit.

    The default unit is evaluations if the run had a budget of them, and otherwise seconds.
    """
    unit = unit or ("seconds" if settings.evaluations is None else "evaluations")
    cases = [record for record in records if record.counts]
    measured = [amount for r in cases for amount in _amounts(r, unit) if amount is not None]
    if not measured:
        return None
    limit = (settings.seconds or settings.timeout) if unit == "seconds" else settings.evaluations
    if unit == "evaluations":
        end = max(limit or 0, *measured)
    elif settings.seconds and settings.evaluations is None:
        end = settings.seconds
    else:  # its own caps or the evaluations may have ended it long before the time limit
        end = max(measured)
    costs = np.array([_cost(record, unit, end) for record in cases], dtype=float)
    numbers: dict[tuple[str, str], int] = {}
    equations = np.array([numbers.setdefault(equation_of(r), len(numbers)) for r in cases])
    # A fit may overrun its limit a little, and what it finds then is still on the curve.
    end = costs[np.isfinite(costs)].max(initial=end)
    return RecoveryCurve(unit, limit, float(end), costs, equations)


def was_found(record: Record) -> bool:
    """Whether any candidate was the law. The final answer counts as the last one."""
    return record.recovered or record.found_seconds is not None


def is_lost_again(record: Record) -> bool:
    return was_found(record) and not record.recovered


def was_stopped_by_clock(record: Record) -> bool:
    return record.stopped == "clock" or record.status == "timeout"


def _amounts(record: Record, unit: Unit) -> tuple[float | None, float | None]:
    """What was spent until the law was found, and in all."""
    if unit == "seconds":
        return record.found_seconds, record.fit_seconds
    return record.found_evaluations, record.evaluations


def _cost(record: Record, unit: Unit, whole_budget: float) -> float:
    """A find with no measure of its own is charged the whole fit, or else the whole budget."""
    if not was_found(record):
        return math.inf
    return next((amount for amount in _amounts(record, unit) if amount is not None), whole_budget)
