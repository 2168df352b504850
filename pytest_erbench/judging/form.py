"""Telling `form` from `none`: the same fit as for a recovery, with no bound on the constants."""

from __future__ import annotations

import math
from collections.abc import Collection
from contextlib import suppress

from flint import arb

from ..formula.expression import Expression
from .balls import ONE
from .cancelling import without_cancelled
from .fit import ConstantFit
from .folding import folded
from .gap import Leeway, gap_between
from .law import Law
from .negligible import reference_factor, share_of_change, share_of_terms, small_terms
from .program import Constants, Program
from .rough_fit import rough_fit
from .starts import aligned
from .steps import Key
from .trial import Finding, Trial
from .work import Undecided

_IDLE = 1e-12
"""A part that a fit has shrunk by this factor is on its way to zero."""
_POLYNOMIAL = frozenset({"const", "var", "add", "sub", "mul", "neg"})
_FAMILIES = {
    **dict.fromkeys(["sin", "cos", "tan"], "wave"),
    **dict.fromkeys(["exp", "expm1", "sinh", "cosh", "tanh"], "exponential"),
    **dict.fromkeys(["log", "log1p", "guarded_log", "asinh", "acosh", "atanh"], "logarithm"),
    **dict.fromkeys(["asin", "acos", "atan", "atan2"], "angle"),
    **dict.fromkeys(["erf", "erfc"], "error function"),
}
"""No choice of constants turns a function of one family into one of another."""


def find_form(trial: Trial, formula: Expression, shifted: bool) -> Finding | None:
    """Constants, however far off, for which the formula is the law with none of its terms idle.

    If the variables are `shifted`, then constants that cancel are part of the right form.
    """
    if _lacks_something(trial.formula, trial.law):
        return None
    if not shifted and (combined := folded(formula)) is not formula:
        trial = trial._replace(formula=Program.of(combined))
    factor = reference_factor(trial, "form")
    small = small_terms(trial, factor).foreign
    for dropped in [small, []] if small else [small]:
        kept = trial.formula.without(dropped)
        constants = _refit(trial, kept)
        if constants is None or share_of_terms(trial, dropped, factor, True) > trial.negligible:
            continue
        rest = None if shifted else without_cancelled(trial, kept, constants, math.inf)
        if rest and share_of_change(trial, kept, *rest, factor) > trial.negligible:
            return None
        if trial.law.lacks_pieces_of(kept, trial.budget):
            return None
        return Finding("form", trial.formula, dropped, constants)
    return None


def _lacks_something(formula: Program, law: Law) -> bool:
    """The plain cases, which need no fit: a variable or a family of functions is missing."""
    if law.lacks_variables(formula.variables):
        return True
    if _is_polynomial(formula):
        return not _is_polynomial(law.program) and "abs" not in law.program.operators
    return not law.is_discrete and bool(_families(law.program) - _families(formula, generous=True))


def _has_something_more(formula: Program, law: Law) -> bool:
    if not formula.variables <= law.truth.variables:
        return True
    # On integers, cos(pi*n) is (-1)**n.
    return not law.is_discrete and "wave" in _families(formula) - _families(law.program)


def _is_polynomial(program: Program) -> bool:
    constants = program.constants
    for node, operands in program.steps.values():
        if node.op in ("div", "pow"):
            if operands[1] not in constants:
                return False
            power = constants[operands[1]]
            is_whole = operands[1] not in program.decimals and power.is_integer() and power >= 0
            if node.op == "pow" and not is_whole:
                return False
        elif node.op not in _POLYNOMIAL:
            return False
    return True


def _families(program: Program, generous: bool = False) -> set[str]:
    """If `generous`, also those that a power can stand for: x**y is exp(y*log(x))."""
    families = {_FAMILIES[op] for op in program.operators if op in _FAMILIES}
    if generous and not program.exponents <= program.constants.keys():
        families |= {"exponential", "logarithm"}
    return families


def _refit(trial: Trial, formula: Program) -> Constants | None:
    if _lacks_something(formula, trial.law) or _has_something_more(formula, trial.law):
        return None
    free = _coefficients(formula)
    inner = aligned(trial, formula, unbounded=free)
    for start in [inner, {}] if inner else [inner]:
        allowance = Leeway.guess(trial, ["scale"], start)
        closer = _roughly(trial, formula, allowance, free, start)
        if closer is None:
            continue
        if formula.decimals:  # With the decimals alone, the result is easier to read.
            start = {key: start[key] for key in start if key in formula.decimals}
            plain = _roughly(trial, formula, Leeway(), formula.decimals, start)
            with suppress(Undecided):
                if found := _solve(trial, formula, Leeway(), formula.decimals, plain):
                    return found
        if found := _solve(trial, formula, allowance, free, closer):
            return found
    return None


def _coefficients(formula: Program) -> list[Key]:
    """The constants whose value is no part of the form: all but exact exponents."""
    fixed = formula.exponents.difference(formula.decimals)
    return [
        key
        for key, value in formula.constants.items()
        if key not in fixed and value.is_finite() and not value.contains(0)
    ]


def _roughly(
    trial: Trial, formula: Program, allowance: Leeway, free: Collection[Key], start: Constants
) -> Constants | None:
    guess = allowance.constants
    gap = gap_between(formula, len(trial.law.variables), guess)
    return rough_fit(trial, gap, [*free, *guess], guess | start)


def _solve(
    trial: Trial,
    formula: Program,
    allowance: Leeway,
    free: Collection[Key],
    start: Constants | None,
) -> Constants | None:
    found = (
        None
        if start is None
        else ConstantFit(trial, formula, allowance, unbounded=free).solve(start)
    )
    return None if found is None or _has_idle_part(trial, formula, found) else found


def _has_idle_part(trial: Trial, formula: Program, constants: Constants) -> bool:
    """Whether the fit made some part of the formula vanish: that part was an extra term."""
    probes = trial.law.few_probes
    before, after = (formula.run(probes, changed, trial.budget) for changed in ({}, constants))
    return any(_peak(after[key]) < _peak(before[key]) * _IDLE for key in formula.steps)


def _peak(values: list[arb]) -> arb:
    return max((abs(value).mid() for value in values if value.is_finite()), default=ONE)
