"""Telling `form` from `none`: the same fit as for a recovery, with no bound on the constants."""

from __future__ import annotations

import math
from collections.abc import Collection
from contextlib import suppress

from flint import arb

from ...formula.expression import Expression
from ..fit.constant_fit import ConstantFit
from ..fit.gap import Affine, gap_between
from ..fit.rough_fit import rough_fit
from ..fit.starts import aligned
from ..numeric.balls import ONE
from ..numeric.context import Adjustment, Context
from ..numeric.graph import Constants, Graph, Key
from ..numeric.law import Law
from ..numeric.limits import Undecided
from .cancelling import without_cancelled
from .like_terms import folded
from .negligible import reference_factor, share_of_change, share_of_terms, small_terms

_VANISHED = 1e-12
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


def find_form(context: Context, formula: Expression, shifted: bool) -> Adjustment | None:
    """Constants, however far off, for which the formula is the law and no term vanishes.

    If the variables are `shifted`, then constants that cancel are part of the right form.
    """
    if _lacks_something(context.formula, context.law):
        return None
    if not shifted and (combined := folded(formula)) is not formula:
        context = context._replace(formula=Graph.of(combined))
    factor = reference_factor(context, "form")
    small = small_terms(context, factor).surplus
    for dropped in [small, []] if small else [small]:
        kept = context.formula.without(dropped)
        constants = _refit(context, kept)
        if constants is None or share_of_terms(context, dropped, factor, True) > context.negligible:
            continue
        rest = None if shifted else without_cancelled(context, kept, constants, math.inf)
        if rest and share_of_change(context, kept, *rest, factor) > context.negligible:
            return None
        if context.law.lacks_pieces_of(kept, context.work):
            return None
        return Adjustment("form", context.formula, dropped, constants)
    return None


def _lacks_something(formula: Graph, law: Law) -> bool:
    if _is_polynomial(formula) and not law.lacks_variables(formula.variables):
        return not _is_polynomial(law.graph) and "abs" not in law.graph.operators
    return lacks_parts_of_law(formula, law)


def lacks_parts_of_law(formula: Graph, law: Law) -> bool:
    """The plain cases, which need no fit: a variable or a family of functions is missing."""
    if law.lacks_variables(formula.variables):
        return True
    return not law.is_discrete and bool(_families(law.graph) - _families(formula, with_powers=True))


def _has_something_more(formula: Graph, law: Law) -> bool:
    if not formula.variables <= law.truth.variables:
        return True
    # On integers, cos(pi*n) is (-1)**n.
    return not law.is_discrete and "wave" in _families(formula) - _families(law.graph)


def _is_polynomial(graph: Graph) -> bool:
    constants = graph.constants
    for node, operands in graph.steps.values():
        if node.op in ("div", "pow"):
            if operands[1] not in constants:
                return False
            power = constants[operands[1]]
            is_whole = operands[1] not in graph.decimals and power.is_integer() and power >= 0
            if node.op == "pow" and not is_whole:
                return False
        elif node.op not in _POLYNOMIAL:
            return False
    return True


def _families(graph: Graph, with_powers: bool = False) -> set[str]:
    """If `with_powers`, also those that a power can stand for: x**y is exp(y*log(x))."""
    families = {_FAMILIES[op] for op in graph.operators if op in _FAMILIES}
    if with_powers and not graph.exponents <= graph.constants.keys():
        families |= {"exponential", "logarithm"}
    return families


def _refit(context: Context, formula: Graph) -> Constants | None:
    if _lacks_something(formula, context.law) or _has_something_more(formula, context.law):
        return None
    free = _coefficients(formula)
    inner = aligned(context, formula, unbounded=free)
    for start in [inner, {}] if inner else [inner]:
        affine = Affine.guess(context, ["scale"], start)
        closer = _roughly(context, formula, affine, free, start)
        if closer is None:
            continue
        if formula.decimals:  # With the decimals alone, the result is easier to read.
            start = {key: start[key] for key in start if key in formula.decimals}
            plain = _roughly(context, formula, Affine(), formula.decimals, start)
            with suppress(Undecided):
                if found := _solve(context, formula, Affine(), formula.decimals, plain):
                    return found
        if found := _solve(context, formula, affine, free, closer):
            return found
    return None


def _coefficients(formula: Graph) -> list[Key]:
    """The constants whose value is no part of the form: all but exact exponents."""
    fixed = formula.exponents.difference(formula.decimals)
    return [
        key
        for key, value in formula.constants.items()
        if key not in fixed and value.is_finite() and not value.contains(0)
    ]


def _roughly(
    context: Context, formula: Graph, affine: Affine, free: Collection[Key], start: Constants
) -> Constants | None:
    guess = affine.constants
    gap = gap_between(formula, len(context.law.variables), guess)
    return rough_fit(context, gap, [*free, *guess], guess | start)


def _solve(
    context: Context,
    formula: Graph,
    affine: Affine,
    free: Collection[Key],
    start: Constants | None,
) -> Constants | None:
    if start is None:
        return None
    found = ConstantFit(context, formula, affine, unbounded=free).solve(start)
    return None if found is None or _has_vanished_part(context, formula, found) else found


def _has_vanished_part(context: Context, formula: Graph, constants: Constants) -> bool:
    """Whether the fit made some part of the formula vanish: that part was an extra term."""
    probes = context.law.few_probes
    before, after = (formula.run(probes, changed, context.work) for changed in ({}, constants))
    return any(_peak(after[key]) < _peak(before[key]) * _VANISHED for key in formula.steps)


def _peak(values: list[arb]) -> arb:
    return max((abs(value).mid() for value in values if value.is_finite()), default=ONE)
