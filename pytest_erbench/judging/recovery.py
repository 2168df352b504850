"""The search for the terms to drop and the constants to adjust that make a formula the law."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, TypeAlias

from .balls import ONE
from .fit import Fit
from .gap import Allowance, factor_of, gate_key
from .law import Trial
from .negligible import SmallTerms, are_negligible, keeps_faint_terms, small_terms
from .polish import CLOSE
from .program import Constants, Key
from .screen import possible_matches
from .starts import other_starts, stiffened
from .verdict import Match
from .work import Unsettled

Fits: TypeAlias = Iterator[tuple[Fit, Constants]]
"""Fits to try in turn, each with its start."""
_TRIED_SINGLY = 6


class Finding(NamedTuple):
    match: Match
    dropped: list[Key]
    constants: Constants
    """Those of the formula and of the truth that moved, and any factor or offset."""


def find_recovery(trial: Trial) -> Finding | None:
    """The best sense in which the formula recovers the law, if there is one."""
    matches = possible_matches(trial)
    return _Search(trial, matches).run() if matches else None


class _Search:
    def __init__(self, trial: Trial, matches: list[Match]) -> None:
        self._trial, self._matches = trial, matches
        self._small: dict[bool, SmallTerms] = {}
        self._hope: dict[tuple[Key, ...], bool] = {}
        self._came_close = False
        self._unsettled: Unsettled | None = None

    def run(self) -> Finding | None:
        for match in self._matches:
            allowance = Allowance.guess(self._trial, [match])
            for dropped, fits in self._attempts(allowance, is_first=match == self._matches[0]):
                constants = self._solve(fits)
                if constants is None:
                    continue
                if not are_negligible(self._trial, dropped, abs(factor_of(constants))):
                    continue
                if keeps_faint_terms(self._trial, dropped, constants):
                    return Finding(match, dropped, constants)
                self._unsettled = Unsettled("a term of the law is below the limit on precision")
        if self._unsettled:
            raise self._unsettled
        return None

    def _attempts(self, allowance: Allowance, is_first: bool) -> Iterator[tuple[list[Key], Fits]]:
        """Terms to drop, each with its fits. Most recoveries end at the first."""
        if not allowance.constants and self._agrees_as_written():
            yield [], self._stiff_fit([], allowance)
        is_scaled = allowance.multiplier is not None
        if is_scaled not in self._small:
            self._small[is_scaled] = small_terms(self._trial, factor_of(allowance.constants))
        small, foreign = self._small[is_scaled]
        if is_first:
            yield foreign, self._stiff_fit(foreign, allowance)
        if not self._has_hope(small):
            return
        tried = []
        for dropped in self._choices(small, foreign, allowance):
            if dropped not in tried:
                tried.append(dropped)
                stiff = self._stiff_fit(dropped, allowance)
                yield dropped, chain(stiff, self._free_fits(dropped, allowance, []))

    def _choices(
        self, small: list[Key], foreign: list[Key], allowance: Allowance
    ) -> Iterator[list[Key]]:
        """Not every small term may go: the law may have them too, in another shape."""
        yield from (foreign, small, [])
        gates = self._solve(self._free_fits([], allowance, small)) if len(small) > 1 else None
        if gates is not None:
            yield [key for key in small if abs(gates.get(gate_key(key), ONE)) < 0.5]
            if len(small) <= _TRIED_SINGLY:  # gates on like terms share the move between them
                yield from ([key] for key in small)

    def _agrees_as_written(self) -> bool:
        formula, probe = self._trial.formula, self._trial.law.few_probes[0]
        value = self._trial.as_written[formula.root][0]
        return bool(value.is_finite() and value.overlaps(probe[-1]))

    def _has_hope(self, small: list[Key]) -> bool:
        """One fit with all that any attempt may do; if it stays far off, so would they."""
        if tuple(small) not in self._hope:
            before, widest = self._unsettled, Allowance.guess(self._trial, self._matches)
            found = self._solve(self._free_fits([], widest, small))
            self._hope[tuple(small)] = found is not None or self._came_close
            self._unsettled = before
        return self._hope[tuple(small)]

    def _solve(self, fits: Fits) -> Constants | None:
        for fit, start in fits:
            try:
                if (constants := fit.solve(start)) is not None:
                    return constants
            except Unsettled as limit:
                self._unsettled, self._came_close = limit, True
            self._came_close |= fit.closest < CLOSE
        return None

    def _stiff_fit(self, dropped: list[Key], allowance: Allowance) -> Fits:
        trial = self._trial
        yield Fit(trial, stiffened(trial.formula.without(dropped), trial.law), allowance), {}

    def _free_fits(self, dropped: list[Key], allowance: Allowance, gated: list[Key]) -> Fits:
        trial, formula = self._trial, self._trial.formula.without(dropped)
        truth_moves = bool(trial.law.program.decimals)
        fit = Fit(trial, formula, allowance, gated=gated, truth_moves=truth_moves)
        yield fit, {}
        for start in other_starts(trial, formula, fit.closest < CLOSE):
            yield fit, start
