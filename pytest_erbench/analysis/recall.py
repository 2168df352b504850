"""Whether a method recovers famous laws more often than their twins. See docs/recall.md."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..problems.conditions import TWIN
from ..results.record import Record
from .pairing import Pair, net_changes, pairs_by_level
from .statistics import Rate, equation_of, rate


@dataclass(frozen=True)
class Recall:
    laws: Rate
    """Over the pairs, so a law's case counts once for each of its twins."""
    twins: Rate
    low: float
    high: float
    """The ends of the gap's 95% interval."""
    recalled: int
    """How many answers to a twin were the law itself."""

    @property
    def gap(self) -> float:
        return self.laws.value - self.twins.value

    @property
    def is_real(self) -> bool:
        return self.low > 0


def recall_of(records: Iterable[Record]) -> Recall | None:
    """From one regressor's records. None if no twin has its law's case beside it."""
    cases = [record for record in records if record.counts]
    if not any(record.twin_of for record in cases):
        return None
    pairs = [pair for level in pairs_by_level(cases).get(TWIN, {}).values() for pair in level]
    if not pairs:
        return None
    return Recall(
        rate(law for law, _ in pairs),
        rate(twin for _, twin in pairs),
        *_interval(pairs),
        recalled=sum(bool(twin.recalled) for _, twin in pairs),
    )


def _interval(pairs: Sequence[Pair]) -> tuple[float, float]:
    """A t interval with the equation as the unit, after Bonett and Price's for paired shares.

    Two made-up equations, one all lost and one all gained, keep a few like outcomes from
    looking certain.
    """
    from scipy.special import stdtrit

    sizes = Counter(equation_of(twin) for _, twin in pairs)
    usual = len(pairs) / len(sizes)
    lost = -np.array([*net_changes(pairs, "recovered"), usual, -usual])
    cases = np.array([*sizes.values(), usual, usual])
    centre = lost.sum() / cases.sum()
    error = np.linalg.norm(lost - centre * cases) / cases.sum()
    reach = float(stdtrit(max(len(sizes) - 1, 1), 0.975) * error)
    return max(float(centre) - reach, -1.0), min(float(centre) + reach, 1.0)
