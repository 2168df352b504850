"""How likely a change is to be luck, and how the chance of a false alarm is shared out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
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
# Within a budget, these tests may also end the run early.
EARLY_DROP_SHARE = 0.2
EARLY_COLLAPSE_SHARE = 0.05
EARLY_SLOWER_SHARE = 0.02

_STAKES = np.array([0.2, 0.4, 0.7, 0.9, 1.0])
"""With these, eight losses in a row give odds of over 100."""
_STAKES_ON_NO_DROP = np.array([0.1, 0.2, 0.4, 0.6, 0.8, 0.95])
_ODDS_TO_RULE_OUT = 20
"""For 95% confidence."""
_DROPS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class Chance:
    """The result of one test."""

    p: float = 1.0
    threshold: float = 0.0
    spent: float = 0.0
    """The chance that it had of a false alarm. Counts are whole, so this is under the threshold."""

    @property
    def is_significant(self) -> bool:
        return self.p <= self.threshold


def count_chance(parts: Iterable[ArrayLike], seen: int, threshold: float) -> Chance:
    """The exact chance of a total of `seen` or more. Each part has its chances of 0, 1, 2, ..."""
    chances: NDArray[np.floating] = np.ones(1)
    for part in parts:
        chances = np.convolve(chances, np.asarray(part, float))
    tails = np.round(np.cumsum(chances[::-1])[::-1], 12)
    return Chance(float(tails[seen]), threshold, float(tails[tails <= threshold].max(initial=0)))


class OddsOfDrop:
    """The wealth from betting that each next change, from -1 to 1, is a loss.

    If gains are as likely as losses, the bets are fair. By Ville's inequality the wealth then
    ever reaches 1/p with a chance of at most p, so it can be read after every fit.
    """

    def __init__(self) -> None:
        self._wealth = np.ones_like(_STAKES)

    def add(self, change: float) -> None:
        self._wealth *= 1 - _STAKES * change

    def chance(self, threshold: float) -> Chance:
        return Chance(1 / max(float(self._wealth.mean()), 1.0), threshold, threshold)


def drop_ruled_out(changes: Sequence[int]) -> float | None:
    """The least mean loss that these changes of -1, 0 or 1 rule out; None if they rule out none."""
    drops, stakes = _DROPS[:, None], _STAKES_ON_NO_DROP
    log_wealth = sum(
        changes.count(change) * np.log1p(stakes * (change + drops) / (1 - drops))
        for change in (-1, 0, 1)
    )
    enough = np.log(_ODDS_TO_RULE_OUT * len(stakes))
    ruled_out = _DROPS[np.logaddexp.reduce(log_wealth, axis=1) >= enough]
    return float(ruled_out[0]) if len(ruled_out) else None
