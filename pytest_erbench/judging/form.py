"""Telling `form` from `none`: the same fit as for a recovery, with no bound on the constants."""

from __future__ import annotations

import math
from collections.abc import Collection
from contextlib import suppress

from flint import arb

from ..formula.expression import Expression
from .balls import ONE
from .cancelling import without_cancelled
from .fit import Fit
from .folding import folded
from .gap import Allowance, factor_of
from .law import Law
from .negligible import share_of_change, share_of_terms, small_terms
from .program import Constants, Key, Program
from .starts import aligned
from .trial import Finding, Trial
from .work import Undecided

_PROMISING = 0.05
_ARITHMETIC = frozenset({"const", "var", "add", "sub", "mul", "div", "neg"})
_WAVES = frozenset({"sin", "cos", "tan"})


def find_form(trial: Trial, formula: Expression, shifted: bool) -> Finding | None:
    """Constants, however far off, for which the formula is the law with none of its terms idle.

    If the variables are `shifted`, then constants that cancel are part of the right form.
    """
    if _lacks_something(trial.formula, trial.law):
        return None
    if not shifted and (combined := folded(formula)) is not formula:
        trial = trial._replace(formula=Program.of(combined))
    allowance = Allowance.guess(trial, ["scale"])
    factor = abs(factor_of(allowance.constants)).min(ONE)
    small = small_terms(trial, factor).foreign
    for dropped in [small, []] if small else [small]:
        constants = _refit(trial, dropped, allowance)
        if constants is None or share_of_terms(trial, dropped, factor, True) > trial.negligible:
            continue
        kept = trial.formula.without(dropped)
        rest = None if shifted else without_cancelled(trial, kept, constants, math.inf)
        if rest and share_of_change(trial, kept, *rest, factor) > trial.negligible:
            return None
        if trial.law.lacks_pieces_of(kept):
            return None
        return Finding("form", trial.formula, dropped, constants)
    return None


def _lacks_something(formula: Program, law: Law) -> bool:
    """The plain cases, which need no fit: a variable is missing, or every curved function is."""
    if not law.active_variables <= formula.variables:
        return True
    curved = _operators(law.program) - _ARITHMETIC - {"pow", "abs"}
    return bool(curved) and _operators(formula) <= _ARITHMETIC


def _has_something_more(formula: Program, law: Law) -> bool:
    if not formula.variables <= law.truth.variables:
        return True
    is_real = not any(variable.integer for variable in law.variables)  # cos(pi*n) is (-1)**n
    return is_real and bool(_operators(formula) & _WAVES) and not _operators(law.program) & _WAVES


def _operators(program: Program) -> set[str]:
    return {step.node.op for step in program.steps.values()}


def _refit(trial: Trial, dropped: list[Key], allowance: Allowance) -> Constants | None:
    law, formula = trial.law, trial.formula.without(dropped)
    if _lacks_something(formula, law) or _has_something_more(formula, law):
        return None
    free = _coefficients(formula)
    fit = Fit(trial, formula, allowance, unbounded=free)
    constants = _solve(trial, formula, fit, free)
    if formula.decimals and (constants is not None or fit.closest < _PROMISING):
        # With the decimals alone, the fit is better behaved and its result easier to read.
        fit = Fit(trial, formula, Allowance(), unbounded=formula.decimals)
        with suppress(Undecided):
            return _solve(trial, formula, fit, formula.decimals) or constants
    return constants


def _coefficients(formula: Program) -> list[Key]:
    """The constants whose value is no part of the form: all but exact exponents."""
    exponents = {step.operands[1] for step in formula.steps.values() if step.node.op == "pow"}
    fixed = exponents.difference(formula.decimals)
    return [
        key
        for key, value in formula.constants.items()
        if key not in fixed and value.is_finite() and not value.contains(0)
    ]


def _solve(trial: Trial, formula: Program, fit: Fit, free: Collection[Key]) -> Constants | None:
    inner = aligned(trial, formula, unbounded=free)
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
