"""The search for the terms to drop and the constants to adjust that make a formula the law."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeAlias

from flint import arb

from ..definition import TRUTH_TOLERANCE, allowed_distance
from ..fit.constant_fit import ConstantFit
from ..fit.gap import (
    MULTIPLIER,
    OFFSET,
    Affine,
    factor_of,
    gap_between,
    has_factor_or_offset,
    weight_key,
)
from ..fit.solver import NEARLY_SOLVED
from ..fit.starts import other_starts, with_tied_decimals
from ..numeric.balls import ONE
from ..numeric.context import Adjustment, Context
from ..numeric.graph import Constants, Graph, Key
from ..numeric.limits import FitUndecided
from ..verdict import Match
from .cancelling import without_cancelled
from .distance import largest_share
from .negligible import SmallTerms, keeps_tiny_terms, share_of_change, share_of_terms, small_terms
from .reasons import too_far, too_large

Fits: TypeAlias = Iterator[tuple[ConstantFit, Constants]]
"""Fits to try in turn, each with its start."""
_TRIED_SINGLY = 6
_CLEARLY_NEGLIGIBLE = 0.01
"""If the whole distance is below this share of what is negligible, nothing large has cancelled."""
_LAW_MAY_BE_ROUNDED = 10 * TRUTH_TOLERANCE
"""A residual below this may come from the law's own decimals, as in x**0.333333."""
_DROPPED_WEIGHT = 0.5
"""A term is dropped if a fit brings its weight from 1 to below this."""


def find_recovery(
    context: Context, matches: list[Match], spellings: Sequence[Graph]
) -> Adjustment | None:
    """The first of these senses in which some spelling of the formula recovers the law.

    In the first spelling like terms are combined, so only there may they be negligible one by one.
    """
    searches = [
        _Search(context._replace(formula=spelling), context, matches, singly=index == 0)
        for index, spelling in enumerate(spellings)
    ]
    for match in matches:
        for search in searches:
            if adjustment := search.find(match):
                if adjustment.distance <= allowed_distance(context.tolerance):
                    return adjustment
                context.refusals.append(too_far(context, adjustment.distance))
                break  # Every spelling is as far from the law.
    for search in searches:
        if search.undecided:
            raise search.undecided
    return None


class _Search:
    def __init__(
        self, context: Context, original: Context, matches: list[Match], singly: bool
    ) -> None:
        self._context, self._original = context, original
        self._matches, self._singly = matches, singly
        self._small: dict[bool, SmallTerms] = {}
        self._loosest_fits: dict[tuple[Key, ...], bool] = {}
        self._came_close = False
        self.undecided: FitUndecided | None = None

    def find(self, match: Match) -> Adjustment | None:
        """Changes that give this match, unless they drop too much. The distance is unchecked."""
        context = self._context
        affine = Affine.guess(context, [match])
        for dropped, fits in self._attempts(affine, is_first=match == self._matches[0]):
            solved = self._solve(fits)
            if solved is None:
                continue
            fitted, constants = solved
            factor = abs(factor_of(constants))
            if self._is_too_large(share_of_terms(context, dropped, factor, self._singly), "drop"):
                continue
            distance = self._distance(dropped, constants, affine)
            if distance > _CLEARLY_NEGLIGIBLE * context.negligible:
                rest = without_cancelled(context, fitted, constants, context.tolerance)
                share = share_of_change(context, fitted, *rest, factor) if rest else 0.0
                if self._is_too_large(share, "cancel"):
                    continue
            if keeps_tiny_terms(context, dropped, constants):
                return Adjustment(match, context.formula, dropped, constants, distance)
            self.undecided = FitUndecided("a term of the law is below the limit on precision")
        return None

    def _is_too_large(self, share: float, verb: str) -> bool:
        if share <= self._context.negligible:
            return False
        self._context.refusals.append(too_large(self._context, share, verb))
        return True

    def _distance(self, dropped: list[Key], constants: Constants, guess: Affine) -> float:
        """Of the formula as written, after the factor or offset that the match allows."""
        context = self._original
        affine: Constants = {k: constants[k] for k in (MULTIPLIER, OFFSET) if k in constants}
        if (
            not dropped
            and len(affine) == len(constants)
            and context.formula is self._context.formula
        ):
            return 0.0
        gap = gap_between(context.formula, len(context.law.variables), affine)
        limit = allowed_distance(context.tolerance)
        distance = largest_share(context, gap, affine, limit)
        if distance > limit and has_factor_or_offset(context, constants):
            # The factor that suits the adjusted formula may not be the best for it as written.
            return min(distance, largest_share(context, gap, guess.constants, limit))
        return distance

    def _attempts(self, affine: Affine, is_first: bool) -> Iterator[tuple[list[Key], Fits]]:
        """Terms to drop, each with its fits. Most recoveries end at the first."""
        if not affine.constants and self._agrees_as_written():
            yield [], self._tied_fits([], affine)
        is_scaled = affine.multiplier is not None
        if is_scaled not in self._small:
            self._small[is_scaled] = small_terms(self._context, factor_of(affine.constants))
        small, surplus, shifts = self._small[is_scaled]
        if is_first and (surplus or affine.constants or self._context.formula.decimals):
            yield surplus, self._tied_fits(surplus, affine)
        if shifts and shifts != surplus:
            yield shifts, self._free_fits(shifts, affine, [])
        if not self._may_succeed(small):
            return
        tried = []
        for dropped in self._choices(small, surplus, affine):
            if dropped not in tried:
                tried.append(dropped)
                tied = self._tied_fits(dropped, affine)
                yield dropped, chain(tied, self._free_fits(dropped, affine, []))

    def _choices(self, small: list[Key], surplus: list[Key], affine: Affine) -> Iterator[list[Key]]:
        """Not every small term may go: the law may have them too, in another shape."""
        yield from (surplus, small, [])
        weighted = self._solve(self._free_fits([], affine, small)) if len(small) > 1 else None
        if weighted is not None:
            yield [
                key for key in small if abs(weighted[1].get(weight_key(key), ONE)) < _DROPPED_WEIGHT
            ]
            if len(small) <= _TRIED_SINGLY:  # Like terms share a change between their weights.
                yield from ([key] for key in small)

    def _agrees_as_written(self) -> bool:
        values = self._context.as_written[self._context.formula.root]
        pairs = zip(values, self._context.law.few_probes, strict=True)
        return any(map(arb.is_finite, values)) and all(v.overlaps(p[-1]) for v, p in pairs)

    def _may_succeed(self, small: list[Key]) -> bool:
        """Run the least constrained fit once. If it stays far off, skip the stricter ones."""
        if tuple(small) not in self._loosest_fits:
            before, widest = self.undecided, Affine.guess(self._context, self._matches)
            found = self._solve(self._free_fits([], widest, small))
            self._loosest_fits[tuple(small)] = found is not None or self._came_close
            self.undecided = before
        return self._loosest_fits[tuple(small)]

    def _solve(self, fits: Fits) -> tuple[Graph, Constants] | None:
        """The formula of the first fit that succeeds, and its constants."""
        for fit, start in fits:
            try:
                if (constants := fit.solve(start)) is not None:
                    return fit.formula, constants
            except FitUndecided as limit:
                self.undecided, self._came_close = limit, True
            self._came_close |= fit.closest < NEARLY_SOLVED
        return None

    def _tied_fits(self, dropped: list[Key], affine: Affine) -> Fits:
        context = self._context
        formula = with_tied_decimals(context.formula.without(dropped), context.law)
        fit = ConstantFit(context, formula, affine)
        yield fit, {}
        if context.law.graph.decimals and fit.closest < _LAW_MAY_BE_ROUNDED:
            yield ConstantFit(context, formula, affine, truth_moves=True), {}

    def _free_fits(self, dropped: list[Key], affine: Affine, weighted: list[Key]) -> Fits:
        context, formula = self._context, self._context.formula.without(dropped)
        truth_moves = bool(context.law.graph.decimals)
        fit = ConstantFit(context, formula, affine, weighted=weighted, truth_moves=truth_moves)
        yield fit, {}
        for start in other_starts(context, formula, fit.closest < NEARLY_SOLVED):
            yield fit, start
