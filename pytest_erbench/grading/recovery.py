"""The search for the terms to drop and the constants to adjust that make a formula the law."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from flint import arb

from .balls import ONE
from .fit import FACTOR, Allowance, Fit, gate_key
from .law import Trial
from .negligible import are_negligible, small_terms
from .program import Constants, Key, Program
from .screen import possible_matches
from .starts import starts
from .verdict import Match
from .work import Undecided

_TRIED_SINGLY = 6


class Finding(NamedTuple):
    match: Match
    dropped: list[Key]
    constants: Constants
    """Those of the formula and of the truth that moved, and any factor or offset."""


def find_recovery(trial: Trial) -> Finding | None:
    """The best sense in which the formula recovers the law, if there is one."""
    open_question = None
    small: dict[bool, list[Key]] = {}
    for match in possible_matches(trial):
        allowance = Allowance.guess(trial, match)
        scaled = match == "scale"
        if scaled not in small:
            small[scaled] = small_terms(trial, allowance.magnitude)
        for dropped in _choices(trial, small[scaled], allowance):
            try:
                constants = _adjust(trial, trial.formula.without(dropped), allowance)
            except Undecided as limit:
                open_question = limit
                continue
            if constants is None:
                continue
            if are_negligible(trial, dropped, abs(constants.get(FACTOR, ONE))):
                return Finding(match, dropped, constants)
    if open_question:
        raise open_question
    return None


def _adjust(trial: Trial, formula: Program, allowance: Allowance) -> Constants | None:
    fit = Fit(trial, formula, allowance)
    for start in starts(trial, formula):
        if (constants := fit.solve(start)) is not None:
            return constants
    return None


def _choices(trial: Trial, small: list[Key], allowance: Allowance) -> Iterator[list[Key]]:
    """Which small terms to drop: not all, if the law has small terms of its own."""
    yield small
    if not small:
        return
    yield []
    if len(small) == 1:
        return
    try:
        gates = Fit(trial, trial.formula, allowance, gated=small).solve({})
    except Undecided:
        gates = {}
    if gates is None:
        return
    closed = [key for key in small if abs(gates.get(gate_key(key), ONE)) < 0.5]
    if 0 < len(closed) < len(small):
        yield closed
    if len(small) <= _TRIED_SINGLY:  # gates on like terms share the move between them
        yield from ([key] for key in small if [key] != closed)


def find_form(trial: Trial) -> Finding | None:
    """Constants, however far off, for which the formula is the law with none of its terms idle."""
    if not trial.law.active_variables <= trial.formula.variables:
        return None
    allowance = Allowance.guess(trial, "scale")
    small = small_terms(trial, allowance.magnitude.min(ONE))
    for dropped in [small, []] if small else [small]:
        formula = trial.formula.without(dropped)
        if not trial.law.active_variables <= formula.variables <= trial.law.truth.variables:
            continue
        fit = Fit(trial, formula, allowance, bounded=False)
        for start in starts(trial, formula, bounded=False):
            constants = fit.solve(start)
            if constants is None or _has_idle_part(trial, formula, constants):
                continue
            if are_negligible(trial, dropped, allowance.magnitude.min(ONE)):
                return Finding("form", dropped, constants)
    return None


def _has_idle_part(trial: Trial, formula: Program, constants: Constants) -> bool:
    """Whether the fit made some part of the formula vanish: that part was an extra term."""
    probes = trial.law.few_probes
    before, after = (formula.run(probes, changed, trial.budget) for changed in ({}, constants))
    return any(_peak(after[key]) < _peak(before[key]) * 1e-30 for key in formula.steps)


def _peak(values: list[arb]) -> arb:
    return max((abs(value).mid() for value in values if value.is_finite()), default=ONE)
