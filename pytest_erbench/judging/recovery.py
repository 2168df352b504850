"""The search for the terms to drop and the constants to adjust that make a formula the law."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeAlias

from flint import arb

from .balls import ONE
from .cancelling import without_cancelled
from .definition import allowed_distance
from .distance import largest_share
from .fit import ConstantFit
from .gap import MULTIPLIER, OFFSET, Leeway, factor_of, forgives_something, gap_between, gate_key
from .negligible import SmallTerms, keeps_faint_terms, share_of_change, share_of_terms, small_terms
from .polish import CLOSE
from .program import Constants, Program
from .reasons import too_far, too_large
from .starts import other_starts, stiffened
from .steps import Key
from .trial import Finding, Trial
from .verdict import Match
from .work import Unsettled

Fits: TypeAlias = Iterator[tuple[ConstantFit, Constants]]
"""Fits to try in turn, each with its start."""
_TRIED_SINGLY = 6
_PLAINLY = 0.01
"""If the whole distance is below this share of what is negligible, nothing large has cancelled."""
_SHUT = 0.5
"""A gate that a fit has brought from one to below this marks a term to drop."""


def find_recovery(
    trial: Trial, matches: list[Match], spellings: Sequence[Program]
) -> Finding | None:
    """The first of these senses in which some spelling of the formula recovers the law.

    In the first spelling like terms are combined, so only there may they be negligible one by one.
    """
    searches = [
        _Search(trial._replace(formula=spelling), trial, matches, singly=index == 0)
        for index, spelling in enumerate(spellings)
    ]
    for match in matches:
        for search in searches:
            if finding := search.find(match):
                if finding.distance <= allowed_distance(trial.tolerance):
                    return finding
                trial.objections.append(too_far(trial, finding.distance))
                break  # Every spelling is as far from the law.
    for search in searches:
        if search.unsettled:
            raise search.unsettled
    return None


class _Search:
    def __init__(self, trial: Trial, original: Trial, matches: list[Match], singly: bool) -> None:
        self._trial, self._original, self._matches, self._singly = trial, original, matches, singly
        self._small: dict[bool, SmallTerms] = {}
        self._hope: dict[tuple[Key, ...], bool] = {}
        self._came_close = False
        self.unsettled: Unsettled | None = None

    def find(self, match: Match) -> Finding | None:
        """Changes that give this match, unless they drop too much. The distance is unchecked."""
        trial = self._trial
        allowance = Leeway.guess(trial, [match])
        for dropped, fits in self._attempts(allowance, is_first=match == self._matches[0]):
            solved = self._solve(fits)
            if solved is None:
                continue
            fitted, constants = solved
            factor = abs(factor_of(constants))
            if self._is_too_large(share_of_terms(trial, dropped, factor, self._singly), "drop"):
                continue
            distance = self._distance(dropped, constants, allowance)
            if distance > _PLAINLY * trial.negligible:
                rest = without_cancelled(trial, fitted, constants, trial.tolerance)
                share = share_of_change(trial, fitted, *rest, factor) if rest else 0.0
                if self._is_too_large(share, "cancel"):
                    continue
            if keeps_faint_terms(trial, dropped, constants):
                return Finding(match, trial.formula, dropped, constants, distance)
            self.unsettled = Unsettled("a term of the law is below the limit on precision")
        return None

    def _is_too_large(self, share: float, verb: str) -> bool:
        if share <= self._trial.negligible:
            return False
        self._trial.objections.append(too_large(self._trial, share, verb))
        return True

    def _distance(self, dropped: list[Key], constants: Constants, guess: Leeway) -> float:
        """Of the formula as written, after the factor or offset that the match forgives."""
        trial = self._original
        forgiven: Constants = {k: constants[k] for k in (MULTIPLIER, OFFSET) if k in constants}
        if not dropped and len(forgiven) == len(constants) and trial.formula is self._trial.formula:
            return 0.0
        gap = gap_between(trial.formula, len(trial.law.variables), forgiven)
        limit = allowed_distance(trial.tolerance)
        distance = largest_share(trial, gap, forgiven, limit)
        if distance > limit and forgives_something(trial, constants):
            # The factor that suits the adjusted formula may not be the best for it as written.
            return min(distance, largest_share(trial, gap, guess.constants, limit))
        return distance

    def _attempts(self, allowance: Leeway, is_first: bool) -> Iterator[tuple[list[Key], Fits]]:
        """Terms to drop, each with its fits. Most recoveries end at the first."""
        if not allowance.constants and self._agrees_as_written():
            yield [], self._stiff_fit([], allowance)
        is_scaled = allowance.multiplier is not None
        if is_scaled not in self._small:
            self._small[is_scaled] = small_terms(self._trial, factor_of(allowance.constants))
        small, foreign, shifts = self._small[is_scaled]
        if is_first and (foreign or allowance.constants or self._trial.formula.decimals):
            yield foreign, self._stiff_fit(foreign, allowance)
        if shifts and shifts != foreign:
            yield shifts, self._free_fits(shifts, allowance, [])
        if not self._has_hope(small):
            return
        tried = []
        for dropped in self._choices(small, foreign, allowance):
            if dropped not in tried:
                tried.append(dropped)
                stiff = self._stiff_fit(dropped, allowance)
                yield dropped, chain(stiff, self._free_fits(dropped, allowance, []))

    def _choices(
        self, small: list[Key], foreign: list[Key], allowance: Leeway
    ) -> Iterator[list[Key]]:
        """Not every small term may go: the law may have them too, in another shape."""
        yield from (foreign, small, [])
        gated = self._solve(self._free_fits([], allowance, small)) if len(small) > 1 else None
        if gated is not None:
            yield [key for key in small if abs(gated[1].get(gate_key(key), ONE)) < _SHUT]
            if len(small) <= _TRIED_SINGLY:  # Gates on like terms share the move between them.
                yield from ([key] for key in small)

    def _agrees_as_written(self) -> bool:
        values = self._trial.as_written[self._trial.formula.root]
        pairs = zip(values, self._trial.law.few_probes, strict=True)
        return any(map(arb.is_finite, values)) and all(v.overlaps(p[-1]) for v, p in pairs)

    def _has_hope(self, small: list[Key]) -> bool:
        """Run the least constrained fit once. If it stays far off, skip the stricter ones."""
        if tuple(small) not in self._hope:
            before, widest = self.unsettled, Leeway.guess(self._trial, self._matches)
            found = self._solve(self._free_fits([], widest, small))
            self._hope[tuple(small)] = found is not None or self._came_close
            self.unsettled = before
        return self._hope[tuple(small)]

    def _solve(self, fits: Fits) -> tuple[Program, Constants] | None:
        """The formula of the first fit that succeeds, and its constants."""
        for fit, start in fits:
            try:
                if (constants := fit.solve(start)) is not None:
                    return fit.formula, constants
            except Unsettled as limit:
                self.unsettled, self._came_close = limit, True
            self._came_close |= fit.closest < CLOSE
        return None

    def _stiff_fit(self, dropped: list[Key], allowance: Leeway) -> Fits:
        trial = self._trial
        yield (
            ConstantFit(trial, stiffened(trial.formula.without(dropped), trial.law), allowance),
            {},
        )

    def _free_fits(self, dropped: list[Key], allowance: Leeway, gated: list[Key]) -> Fits:
        trial, formula = self._trial, self._trial.formula.without(dropped)
        truth_moves = bool(trial.law.program.decimals)
        fit = ConstantFit(trial, formula, allowance, gated=gated, truth_moves=truth_moves)
        yield fit, {}
        for start in other_starts(trial, formula, fit.closest < CLOSE):
            yield fit, start
