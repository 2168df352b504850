"""Tell a weakness from bad luck: the same perturbation on fresh seeds, beside clean controls."""

from __future__ import annotations

from collections.abc import Iterable
from math import comb

from ..results.search_record import Confirmation

FEWEST_SEEDS = 6
MOST_SEEDS = 12
LEAST_FITS = 2 + 2 * FEWEST_SEEDS
"""The clean problem, one perturbation, and the shortest confirmation."""
_SIGNIFICANT = 0.01
_MOST_PASSES = 2
"""A perturbation that the method survives more often is not worth reporting."""


def fisher_p(counts: Confirmation) -> float:
    """Fisher's exact test, one-sided: the chance of so uneven a split of the failures."""
    n, failures = counts.seeds, counts.failed + counts.controls_failed
    uneven = range(counts.failed, min(n, failures) + 1)
    return sum(comb(n, k) * comb(n, failures - k) for k in uneven) / comb(2 * n, failures)


def is_confirmed(counts: Confirmation) -> bool:
    is_survived = counts.seeds - counts.failed > _MOST_PASSES
    return counts.seeds >= FEWEST_SEEDS and fisher_p(counts) <= _SIGNIFICANT and not is_survived


def confirm(pairs: Iterable[tuple[bool, bool]]) -> Confirmation:
    """Each pair says if a seed's control and its perturbed fit failed. Takes as few as it can."""
    counts = Confirmation(0, 0, 0)
    for control_failed, failed in pairs:
        counts = Confirmation(
            counts.seeds + 1, counts.failed + failed, counts.controls_failed + control_failed
        )
        left = MOST_SEEDS - counts.seeds
        at_best = Confirmation(MOST_SEEDS, counts.failed + left, counts.controls_failed)
        if is_confirmed(counts) or not is_confirmed(at_best):
            break
    return counts
