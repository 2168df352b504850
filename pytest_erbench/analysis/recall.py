"""Whether a method recovers famous laws more often than their twins. See docs/recall.md."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..problems.conditions import TWIN
from ..results.record import Record
from .pairing import Pair, gain_interval, pairs_by_level
from .statistics import Rate, rate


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
        *gain_interval([Pair(twin, law) for law, twin in pairs]),
        recalled=sum(bool(twin.recalled) for _, twin in pairs),
    )
