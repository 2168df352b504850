"""Telling `form` from `none`: the same fit as for a recovery, with no bound on the constants."""

from __future__ import annotations

from flint import arb

from .balls import ONE
from .fit import Fit
from .gap import Allowance, factor_of
from .law import Trial
from .negligible import are_negligible, small_terms
from .program import Constants, Key, Program
from .recovery import Finding
from .starts import aligned


def find_form(trial: Trial) -> Finding | None:
    """Constants, however far off, for which the formula is the law with none of its terms idle."""
    if not trial.law.active_variables <= trial.formula.variables:
        return None
    allowance = Allowance.guess(trial, ["scale"])
    magnitude = abs(factor_of(allowance.constants)).min(ONE)
    small = small_terms(trial, magnitude).foreign
    for dropped in [small, []] if small else [small]:
        constants = _refit(trial, dropped, allowance)
        if constants is not None and are_negligible(trial, dropped, magnitude):
            return Finding("form", dropped, constants)
    return None


def _refit(trial: Trial, dropped: list[Key], allowance: Allowance) -> Constants | None:
    law, formula = trial.law, trial.formula.without(dropped)
    if not law.active_variables <= formula.variables <= law.truth.variables:
        return None
    fit = Fit(trial, formula, allowance, bounded=False)
    inner = aligned(trial, formula, bounded=False)
    for start in [inner, {}] if inner else [inner]:
        constants = fit.solve(start)
        if constants is not None and not _has_idle_part(trial, formula, constants):
            return constants
    return None


def _has_idle_part(trial: Trial, formula: Program, constants: Constants) -> bool:
    """Whether the fit made some part of the formula vanish: that part was an extra term."""
    probes = trial.law.few_probes
    before, after = (formula.run(probes, changed, trial.budget) for changed in ({}, constants))
    return any(_peak(after[key]) < _peak(before[key]) * 1e-30 for key in formula.steps)


def _peak(values: list[arb]) -> arb:
    return max((abs(value).mid() for value in values if value.is_finite()), default=ONE)
