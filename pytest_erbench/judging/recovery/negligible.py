"""Which of a formula's terms are negligible: by their effect, against the law's size."""

from __future__ import annotations

from collections.abc import Collection
from operator import mul
from typing import NamedTuple

import numpy as np
from flint import arb

from ..fit.gap import MULTIPLIER, Affine, factor_of, scaled_difference
from ..numeric.balls import ONE, ZERO
from ..numeric.context import Context
from ..numeric.graph import Constants, Graph, Key
from ..numeric.limits import rounding_level
from ..numeric.switches import is_smooth, switch_points
from ..verdict import Match
from .distance import largest_share, share_at_end_scales

MEASURED_SINGLY = 16
"""More terms than this must be negligible together, which bounds the work."""
_LOOKS_SMALL = 2
"""A term is worth dropping if its effect at a few probes is below this many times the bound."""
_FLOAT32_NOISE = 1e-7
"""An added term below this share of the size is float32's rounding, at any scale of the domain."""


class SmallTerms(NamedTuple):
    all: list[Key]
    surplus: list[Key]
    """Those that are like no term of the law."""
    shifts: list[Key]
    """The small added constants at any depth, if the law has small terms that they may hide in."""


def small_terms(context: Context, factor: arb) -> SmallTerms:
    """The outermost terms that look negligible at a few probes, beside `factor` times the law."""
    formula, law = context.formula, context.law
    terms = formula.terms - _visible_offsets(context, abs(factor))
    if not terms:
        return SmallTerms([], [], [])
    table = context.as_written
    results = table[formula.root]
    rows = [row for row, result in enumerate(results) if result.is_finite()]
    weights = [weight / factor for weight in law.few_weights]
    slopes = formula.slopes(table, terms, weights, context.work)
    limit = arb(_LOOKS_SMALL * context.negligible)

    def looks_small(key: Key) -> bool:
        slope, values = slopes[key], table[key]
        if any(abs(slope[row] * values[row]) > limit for row in rows):
            return False
        return not all(map(arb.is_zero, values))

    def is_small(key: Key) -> bool:
        """Evaluate without it, since the derivative misleads where tanh(50*x) is flat."""
        context.work.spend_on_rewriting(len(formula.steps) // 4)
        values = formula.without([key]).values(law.few_probes, {}, context.work)
        return all(abs((values[row] - results[row]) * weights[row]) < limit for row in rows)

    def is_in_law(key: Key) -> bool:
        effect = list(map(mul, slopes[key], table[key]))
        return any(_are_alike(effect, theirs) for theirs in law.term_effects)

    small: list[Key] = []
    covered: set[Key] = set()
    for key, step in reversed(formula.steps.items()):
        if key not in covered:
            if not (rows and key in terms and looks_small(key)):
                continue
            slope_is_exact = key in formula.outer_terms
            if not slope_is_exact and len(small) < MEASURED_SINGLY and not is_small(key):
                continue
            small.insert(0, key)
        covered.update(step.operands)
    shifts = []
    if covered and any(all(abs(share) < limit for share in each) for each in law.term_effects):
        sums = (step for step in formula.steps.values() if step.node.op in ("add", "sub"))
        added = (key for step in sums for key in step.operands if key in formula.decimals)
        shifts = [key for key in added if key in terms and looks_small(key) and not is_in_law(key)]
    return SmallTerms(small, [key for key in small if not is_in_law(key)], shifts)


def reference_factor(context: Context, match: Match) -> arb:
    """How many times the law a term is measured against.

    For a miss it is at most one, and less if the whole formula is smaller than the law.
    """
    factor = abs(factor_of(Affine.guess(context, ["scale"]).constants))
    return factor if match == "scale" else ONE if match == "offset" else factor.min(ONE)


def negligible_terms(context: Context, match: Match) -> list[Key]:
    """The terms that the law lacks, and that are negligible together or else one by one."""
    factor = reference_factor(context, match)
    terms = small_terms(context, factor).surplus

    def are_negligible(some: list[Key]) -> bool:
        return share_of_terms(context, some, factor, singly=False) <= context.negligible

    if are_negligible(terms):
        return terms
    return [term for term in terms[:MEASURED_SINGLY] if are_negligible([term])]


def _are_alike(effect: list[arb], other: list[arb]) -> bool:
    return not any(abs(a - b) > abs(b) / 2 for a, b in zip(effect, other, strict=True))


def _visible_offsets(context: Context, factor: arb) -> set[Key]:
    """Added constants that swamp a steep law on much of its domain, however large its median."""
    formula, law = context.formula, context.law
    if law.low_magnitude == law.magnitude:
        return set()
    limit = context.negligible * factor * law.low_magnitude
    return {key for key in formula.outer_terms if abs(formula.constants.get(key, ZERO)) > limit}


def keeps_tiny_terms(context: Context, dropped: list[Key], constants: Constants) -> bool:
    """Whether the formula has each term of the law that is too small to show in any sum."""
    law, level = context.law, rounding_level()
    if not law.has_tiny_term:
        return True
    factor = factor_of(constants)
    effects = law.effects(context.formula.without(dropped), constants, context.work)
    kept = [[share / factor for share in effect] for effect in effects]
    tiny = (effect for effect in law.term_effects if all(abs(share) < level for share in effect))
    return all(any(_are_alike(ours, effect) for ours in kept) for effect in tiny)


def share_of_terms(context: Context, terms: Collection[Key], factor: arb, singly: bool) -> float:
    """The effect of dropping the terms together or, if that is too much, of the largest alone."""
    if not terms:
        return 0.0
    formula = context.formula
    is_added = formula.outer_terms.issuperset(terms)
    share = share_of_change(context, formula, formula.without(terms), {}, factor, is_added)
    if share <= context.negligible or not singly or not 1 < len(terms) <= MEASURED_SINGLY:
        return share
    share = 0.0
    for term in terms:
        share = max(share, share_of_terms(context, [term], factor, singly))
        if share > context.negligible:
            break
    return share


def share_of_change(
    context: Context,
    before: Graph,
    after: Graph,
    constants: Constants,
    factor: arb,
    is_added: bool = False,
) -> float:
    """How far apart two formulas are, as a share of `factor` times the law's size.

    `constants` are those of `after`. `is_added` says that the change is a term of the outer sum.
    """
    law = context.law
    context.work.spend_on_rewriting(len(before.steps))
    gap, changed = scaled_difference(before, after, constants)
    changed[MULTIPLIER] = 1 / factor
    extra, has_surplus_piece = [law.outer_sample], False
    if not is_smooth(before, law.variables):  # A term may be large on a narrow piece only.
        found = switch_points(before.expression(), law.extended, context.work)
        extra.append(law.sample_at(np.vstack([found.beside_switches, found.others])))
        has_surplus_piece = found.has_pieces and not law.switch_points.has_pieces
    share = largest_share(
        context, gap, changed, context.negligible, extra, excusing=not has_surplus_piece
    )
    if share > context.negligible or (is_added and share < _FLOAT32_NOISE):
        return share
    return max(share, share_at_end_scales(context, gap, changed))
