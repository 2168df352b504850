"""The result of one test for harm, and how the chance of a false alarm is shared out."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

FALSE_ALARMS = 0.05
"""The most that the chance of failing an unchanged method may be, for all tests together."""

# Each test's part of that chance. A test is charged only for what it could have used, and the
# test on recovery has the rest.
FAULT_SHARE = 0.32
COLLAPSE_SHARE = 0.2
SLOWER_SHARE = 0.1


@dataclass(frozen=True)
class Evidence:
    topic: str
    harm: str = ""
    """What the method did, if this is significant, as in "regressed overall"."""
    p: float = 1.0
    threshold: float = 0.0
    """0 if there was no test: then `p` is 1, or 0 for harm that needs no statistics."""
    spent: float = 0.0
    """The chance that it had of a false alarm. Counts are whole, so this is under the threshold."""

    @property
    def is_significant(self) -> bool:
        return self.p <= self.threshold


def left_over(false_alarms: float, others: Iterable[Evidence]) -> float:
    return false_alarms - sum(each.spent for each in others)


def upper_tail(parts: Iterable[ArrayLike], seen: int, threshold: float) -> tuple[float, float]:
    """The exact chance of a total of `seen` or more, and of any total that is significant.

    Each part has its chances of 0, 1, 2 and so on.
    """
    chances: NDArray[np.floating] = np.ones(1)
    for part in parts:
        chances = np.convolve(chances, np.asarray(part, float))
    tails = np.round(np.cumsum(chances[::-1])[::-1], 12)
    return float(tails[seen]), float(tails[tails <= threshold].max(initial=0))


@functools.lru_cache(maxsize=256)
def hypergeometric(events: int, here: int, there: int) -> list[float]:
    """The chances that 0, 1, 2, ... events fall among the fits `here`, if both sides are alike.

    `scipy.stats` has this too, but takes longer to import than a small gate takes to run.
    """
    whole = _log_choose(here + there, events)
    return [
        math.exp(_log_choose(here, count) + _log_choose(there, events - count) - whole)
        for count in range(min(events, here) + 1)
    ]


def _log_choose(size: int, chosen: int) -> float:
    if chosen > size:
        return -math.inf
    return math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)
