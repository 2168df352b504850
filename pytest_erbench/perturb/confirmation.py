"""Tell a weakness from bad luck: the same perturbation on fresh seeds, beside clean controls."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from math import comb

FEWEST_SEEDS = 6
MOST_SEEDS = 12
LEAST_FITS = 2 + 2 * FEWEST_SEEDS
"""The clean problem, one perturbation, and the shortest confirmation."""
_SIGNIFICANT = 0.01
_MOST_PASSES = 2
"""A perturbation that the method survives more often is not worth reporting."""


@dataclass
class Confirmation:
    seeds: int = 0
    failed: int = 0
    controls_failed: int = 0

    @property
    def p(self) -> float:
        """Fisher's exact test, one-sided: the chance of so uneven a split of the failures."""
        n, failures = self.seeds, self.failed + self.controls_failed
        uneven = range(self.failed, min(n, failures) + 1)
        return sum(comb(n, k) * comb(n, failures - k) for k in uneven) / comb(2 * n, failures)

    @property
    def is_confirmed(self) -> bool:
        return self.seeds >= FEWEST_SEEDS and self.p <= _SIGNIFICANT and not self._is_survived

    @property
    def is_settled(self) -> bool:
        left = MOST_SEEDS - self.seeds
        at_best = Confirmation(MOST_SEEDS, self.failed + left, self.controls_failed)
        return self.is_confirmed or not at_best.is_confirmed

    @property
    def _is_survived(self) -> bool:
        return self.seeds - self.failed > _MOST_PASSES


def confirm(pairs: Iterable[tuple[bool, bool]]) -> Confirmation:
    """Each pair says if a seed's control and its perturbed fit failed. Takes as few as it can."""
    counts = Confirmation()
    for control_failed, failed in pairs:
        counts.seeds += 1
        counts.failed += failed
        counts.controls_failed += control_failed
        if counts.is_settled:
            break
    return counts
