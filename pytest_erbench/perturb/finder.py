"""Spend a budget of fits on finding a failure, making it mild, and confirming it.

Hypothesis's own shrinker takes no budget and needs a test that never fails by chance. Here each try
costs a fit and any fit may be unlucky, so a failure is shrunk down the ladders instead.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import comb
from typing import NamedTuple, Protocol

from ..results.record import Confirmation
from .perturbation import CLEAN, Perturbation
from .space import Space

_SEARCH_SEEDS = 3
"""A failure is followed up only if it repeats on each of these. All later seeds are fresh."""
_SHRINKING_SHARE = 0.2

FEWEST_SEEDS = 6
MOST_SEEDS = 12
LEAST_FITS = 2 + 2 * FEWEST_SEEDS
"""The clean problem, one perturbation, and the shortest confirmation."""
_SIGNIFICANT = 0.01
_MOST_PASSES = 2
"""A perturbation that the method survives more often is not worth reporting."""


class Fits(Protocol):
    @property
    def used(self) -> int: ...

    def cost(self, perturbation: Perturbation, seed: int) -> int:
        """1, or 0 if the answer is known."""

    def fails(self, perturbation: Perturbation, seed: int) -> bool | None:
        """None where the perturbation is not fair on this seed's data."""


class Suspect(NamedTuple):
    perturbation: Perturbation
    counts: Confirmation


class Finder:
    def __init__(self, fits: Fits, space: Space, budget: int) -> None:
        self._fits, self._space, self._budget = fits, space, budget
        reserved = 2 * min(max(budget // 12, FEWEST_SEEDS), MOST_SEEDS)
        self._search_limit = budget - reserved
        self._drawing_limit = self._search_limit - round(_SHRINKING_SHARE * budget)
        self.ran_out = False
        """Whether the budget cut short the extremes, a shrink or a confirmation."""
        self.unconfirmed: list[Suspect] = []

    def run(self, seed: int) -> Suspect | None:
        """The confirmed finding, if there is one."""
        for start in self._starts(seed):
            # A mild form that is not confirmed was bad luck; the failure behind it may be real.
            while self._breaks(start):
                mildest = self._shrink(start)
                suspect = Suspect(mildest, confirm(self._fresh_pairs(mildest)))
                if is_confirmed(suspect.counts):
                    return suspect
                self.unconfirmed.append(suspect)
                if self._budget - self._fits.used < FEWEST_SEEDS:
                    self.ran_out = True
                    return None
            if self.ran_out:
                break
        return None

    def _starts(self, seed: int) -> Iterator[Perturbation]:
        yield from self._space.extremes(self._search_limit - self._fits.used)
        room = self._drawing_limit - self._fits.used
        if room > 0:
            from .drawing import draw_combinations  # Hypothesis is slow to import

            for perturbation in draw_combinations(self._space, room + room // 2, seed):
                if self._fits.used < self._drawing_limit:
                    yield perturbation

    def _breaks(self, perturbation: Perturbation) -> bool:
        if any(perturbation == suspect.perturbation for suspect in self.unconfirmed):
            return False
        for seed in range(_SEARCH_SEEDS):
            if not self._can_pay(self._fits.cost(perturbation, seed), self._search_limit):
                return seed > 0
            failed = self._fits.fails(perturbation, seed)
            if failed is False or (failed is None and seed == 0):
                return False
        return True

    def _shrink(self, perturbation: Perturbation) -> Perturbation:
        while milder := next(filter(self._breaks, self._space.milder(perturbation)), None):
            perturbation = milder
        return perturbation

    def _fresh_pairs(self, perturbation: Perturbation) -> Iterator[tuple[bool, bool]]:
        for seed in range(_SEARCH_SEEDS, _SEARCH_SEEDS + 2 * MOST_SEEDS):
            cost = self._fits.cost(CLEAN, seed) + self._fits.cost(perturbation, seed)
            if not self._can_pay(cost, self._budget):
                return
            control = self._fits.fails(CLEAN, seed)
            failed = self._fits.fails(perturbation, seed)
            if control is not None and failed is not None:
                yield control, failed

    def _can_pay(self, cost: int, limit: int) -> bool:
        is_short = cost > 0 and self._fits.used + cost > limit
        self.ran_out |= is_short
        return not is_short


def fisher_p(counts: Confirmation) -> float:
    """Fisher's exact test, one-sided: the chance of so uneven a split of the failures."""
    n, failures = counts.seeds, counts.failed + counts.controls_failed
    uneven = range(counts.failed, min(n, failures) + 1)
    return sum(comb(n, k) * comb(n, failures - k) for k in uneven) / comb(2 * n, failures)


def is_confirmed(counts: Confirmation) -> bool:
    is_survived = counts.seeds - counts.failed > _MOST_PASSES
    return counts.seeds >= FEWEST_SEEDS and fisher_p(counts) <= _SIGNIFICANT and not is_survived


def confirm(pairs: Iterable[tuple[bool, bool]]) -> Confirmation:
    """Tell a weakness from bad luck, on as few seeds as will do.

    Each pair says whether a fresh seed's clean fit failed, and whether its perturbed fit did.
    """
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
