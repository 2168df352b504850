"""Verdicts in words that a person can check."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from flint import arb

from ...errors import shorten
from ..definition import allowed_distance
from ..fit.gap import OFFSET, factor_of, truth_key
from ..numeric.context import Adjustment, Context
from ..numeric.graph import Constants, Graph, Key, Point

_LISTED = 6
_LONGEST_TERM = 80
_COUNTEREXAMPLES = 32
_VISIBLE = 1e-12
"""A smaller relative change is left out, since it would not show in the digits printed."""
_VISIBLE_IN_LAW = 1e-9
_VISIBLE_IN_A_MISS = 1e-40
_VISIBLE_IN_VALUES = 1e-7
_INACCURATE = 1e-10
_UNDEFINED_RANK = 1e-2
"""A point where the formula has no value explains a miss as well as a gap of this share does."""


def explain_adjustment(context: Context, adjustment: Adjustment, names: Sequence[str]) -> str:
    match, formula, dropped, constants, distance = adjustment
    law = context.law.graph
    moved_in_law = {k: constants[truth_key(k)] for k in law.decimals if truth_key(k) in constants}
    # A miss must show its cause, however small.
    moves = _moves(formula, constants) or (
        _moves(formula, constants, _VISIBLE_IN_A_MISS) if match == "form" else ""
    )
    terms = [_term(formula, key, names) for key in dropped[:_LISTED]]
    changes = [
        f"{label} {listed}"
        for label, listed in (
            ("adjusting", moves),
            ("adjusting the law's", _moves(law, moved_in_law, _VISIBLE_IN_LAW)),
            ("dropping the negligible", _listed(terms, len(dropped))),
        )
        if listed
    ]
    claim, factor = "the law", factor_of(constants)
    if match == "scale" or _differ(factor, arb(1), _VISIBLE):
        claim = f"{_beside(factor, arb(1), 10)} times the law"
    if OFFSET in constants:
        sign = "plus" if constants[OFFSET] > 0 else "minus"
        claim = f"the law {sign} {_number(abs(constants[OFFSET]))}"
    reason = f"the formula is {claim}" + (" after " + " and ".join(changes) if changes else "")
    if match == "form":
        rule = f"tolerance {context.tolerance:g}"
        if _moves_only_exact_numbers(formula, constants, context.tolerance):
            rule = "only decimals may be adjusted"
        return (
            f"the form is right, but not the constants ({rule}): "
            f"{reason}; as written, {explain_difference(context, names)}"
        )
    if changes:
        return f"{reason}; as written, it is off by up to {_of_size(distance)}"
    return reason


def explain_params(values: Mapping[int, float], first_column: int) -> str:
    listed = ", ".join(
        f"params[{column - first_column}] = {value:.6g}"
        for column, value in values.items()
        if value
    )
    rest = "" if all(values.values()) else " and the others 0" if listed else "all params 0"
    return f"the form is right, but no params were given: it is the law with {listed}{rest}"


def explain_difference(context: Context, names: Sequence[str]) -> str:
    """The probe where the formula is furthest from the law, with both values."""
    law, formula = context.law, context.formula
    counterexamples = context.counterexamples[:_COUNTEREXAMPLES]
    values = formula.table_at(law.few_inside, context.work)[formula.root]
    if counterexamples:
        values = values + formula.values(counterexamples, {}, context.work)

    def distance(pair: tuple[Point, arb]) -> tuple[bool, arb]:
        probe, value = pair
        if not value.is_finite():  # Unless it is a counterexample, it may be an isolated point.
            return probe in counterexamples, arb(_UNDEFINED_RANK)
        gap = abs(value - probe[-1]).abs_lower()
        return False, (gap / (gap + law.size_at(probe))).mid()

    probe, value = max(zip(law.few_inside + counterexamples, values, strict=True), key=distance)
    columns = sorted(law.truth.variables | formula.variables)
    place = ", ".join(f"{names[column]} = {float(probe[column]):.15g}" for column in columns)
    start = (f"at {place} " if place else "") + f"the law is {_number(probe[-1])} and the formula"
    if not value.is_finite() or value.rad() > abs(value.mid()).max(law.magnitude) * _INACCURATE:
        return f"{start} is undefined, complex or too large to evaluate"
    gap = value - probe[-1]
    told = f"is {_number(value)}"
    if not _differ(value, probe[-1], _VISIBLE_IN_VALUES):
        told = f"differs from it by {_number(gap, 3)}"
    refusal = "".join(f"; {text}" for text in context.refusals[:1])
    return f"{start} {told}, a gap of {_of_size(abs(gap) / law.size_at(probe))}{refusal}"


def too_far(context: Context, distance: float) -> str:
    """Why an adjustment that changes the function too much is refused."""
    if distance == math.inf:
        return "as written, a formula must be real"
    limit = _percent(allowed_distance(context.tolerance))
    return f"as written, a formula may be off by only {limit}"


def too_large(context: Context, share: float, verb: str) -> str:
    """Why a term may not be dropped, or cancel."""
    effect = "is undefined in places" if share == math.inf else f"reaches {_of_size(share)}"
    limit = _percent(context.negligible)
    return f"what would have to {verb} out {effect}, and only {limit} is negligible"


def _of_size(share: arb | float) -> str:
    if share > 10:
        return f"{_number(arb(share).mid(), 2)} times the law's size"
    return f"{_percent(share)} of the law's size"


def _percent(share: arb | float) -> str:
    percent = 100 * arb(share).mid()
    return f"{_number(percent, 2 if percent < 10 else 3)}%"


def _term(formula: Graph, key: Key, names: Sequence[str]) -> str:
    """A term's text, with each constant that has a decimal in it worked out."""
    part = formula.part(key)
    worked_out = {k: part.constants[k] for k in part.decimals}
    return shorten(part.expression(worked_out).text(names), _LONGEST_TERM)


def _moves(graph: Graph, constants: Constants, visible: float = _VISIBLE) -> str:
    moves = dict.fromkeys(
        f"{_beside(value, constants[key], 13)} to {_beside(constants[key], value, 13)}"
        for key, value in graph.constants.items()
        if key in constants and _differ(constants[key], value, visible)
    )
    return _listed(list(moves)[:_LISTED], len(moves))


def _moves_only_exact_numbers(formula: Graph, constants: Constants, tolerance: float) -> bool:
    """Whether the changes would be within the tolerance, if exact numbers were decimals."""
    moved = {key: value for key, value in formula.constants.items() if key in constants}
    is_near = not any(_differ(constants[key], value, tolerance) for key, value in moved.items())
    return is_near and not moved.keys() <= formula.decimals.keys()


def _beside(value: arb, other: arb, digits: int) -> str:
    """With more digits, if these would hardly tell it from the other number."""
    share = float(abs(value / other - 1))
    if _VISIBLE_IN_A_MISS < share < 10.0 ** (1 - digits):
        text: str = value.mid().str(3 - math.floor(math.log10(share)), radius=False)
        return re.sub(r"\.?0*(?=e|$)", "", text, count=1) if "." in text else text
    return _number(value, digits)


def _differ(a: arb, b: arb, share: float) -> bool:
    return bool(abs(a - b) > share * abs(b))


def _number(value: arb, digits: int = 10) -> str:
    size = abs(value.mid())
    if value.contains(0):
        return "0"
    if 1e-300 < size < 1e300:
        return f"{float(value):.{digits}g}"
    return shorten(value.mid().str(digits, radius=False), _LONGEST_TERM)


def _listed(first: list[str], count: int) -> str:
    return ", ".join(first) + (f" (and {count - len(first)} more)" if count > len(first) else "")
