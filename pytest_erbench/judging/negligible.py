"""Which of a formula's terms are negligible: by their effect, against the law's size."""

from __future__ import annotations

from collections.abc import Collection
from operator import mul
from typing import NamedTuple

import numpy as np
from flint import arb

from .balls import ONE, ZERO
from .distance import largest_share, share_at_end_scales
from .gap import MULTIPLIER, Leeway, factor_of, scaled_difference
from .program import Constants, Program
from .steps import Key
from .surfaces import is_tame, landmarks
from .trial import Trial
from .verdict import Match
from .work import rounding_level

MEASURED_SINGLY = 16
"""More terms than this must be negligible together, which bounds the work."""
_LOOKS_SMALL = 2
"""A term is worth dropping if its effect at a few probes is below this many times the bound."""
_DUST = 1e-7
"""An added term below this share of the size is float32's rounding, at any scale of the domain."""


class SmallTerms(NamedTuple):
    all: list[Key]
    foreign: list[Key]
    """Those that have no twin in the law."""
    shifts: list[Key]
    """The small added constants at any depth, if the law has small terms that they may hide in."""


def small_terms(trial: Trial, factor: arb) -> SmallTerms:
    """The outermost terms that look negligible at a few probes, beside `factor` times the law."""
    formula, law = trial.formula, trial.law
    terms = formula.terms - _visible_offsets(trial, abs(factor))
    if not terms:
        return SmallTerms([], [], [])
    table = trial.as_written
    results = table[formula.root]
    rows = [row for row, result in enumerate(results) if result.is_finite()]
    weights = [weight / factor for weight in law.few_weights]
    slopes = formula.slopes(table, terms, weights, trial.budget)
    limit = arb(_LOOKS_SMALL * trial.negligible)

    def looks_small(key: Key) -> bool:
        slope, values = slopes[key], table[key]
        if any(abs(slope[row] * values[row]) > limit for row in rows):
            return False
        return not all(map(arb.is_zero, values))

    def is_small(key: Key) -> bool:
        """The slope misleads where a function has levelled off, as tanh(50*x) has."""
        trial.budget.spend_on_bookkeeping(len(formula.steps) // 4)
        values = formula.without([key]).values(law.few_probes, {}, trial.budget)
        return all(abs((values[row] - results[row]) * weights[row]) < limit for row in rows)

    def has_twin(key: Key) -> bool:
        effect = list(map(mul, slopes[key], table[key]))
        return any(_are_twins(effect, twin) for twin in law.term_effects)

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
        shifts = [key for key in added if key in terms and looks_small(key) and not has_twin(key)]
    return SmallTerms(small, [key for key in small if not has_twin(key)], shifts)


def reference_factor(trial: Trial, match: Match) -> arb:
    """How many times the law a term is measured against.

    For a miss it is at most one, and less if the whole formula is smaller than the law.
    """
    factor = abs(factor_of(Leeway.guess(trial, ["scale"]).constants))
    return factor if match == "scale" else ONE if match == "offset" else factor.min(ONE)


def negligible_terms(trial: Trial, match: Match) -> list[Key]:
    """The terms that the law lacks, and that are negligible together or else one by one."""
    factor = reference_factor(trial, match)
    terms = small_terms(trial, factor).foreign

    def are_negligible(some: list[Key]) -> bool:
        return share_of_terms(trial, some, factor, singly=False) <= trial.negligible

    if are_negligible(terms):
        return terms
    return [term for term in terms[:MEASURED_SINGLY] if are_negligible([term])]


def _are_twins(effect: list[arb], other: list[arb]) -> bool:
    return not any(abs(a - b) > abs(b) / 2 for a, b in zip(effect, other, strict=True))


def _visible_offsets(trial: Trial, factor: arb) -> set[Key]:
    """Added constants that swamp a steep law on much of its domain, however large its median."""
    formula, law = trial.formula, trial.law
    if law.low_magnitude == law.magnitude:
        return set()
    limit = trial.negligible * factor * law.low_magnitude
    return {key for key in formula.outer_terms if abs(formula.constants.get(key, ZERO)) > limit}


def keeps_faint_terms(trial: Trial, dropped: list[Key], constants: Constants) -> bool:
    """Whether each term of the law that is too small to show in any sum has a twin."""
    law, level = trial.law, rounding_level()
    if not law.is_too_faint:
        return True
    factor = factor_of(constants)
    effects = law.effects(trial.formula.without(dropped), constants, trial.budget)
    kept = [[share / factor for share in effect] for effect in effects]
    faint = (effect for effect in law.term_effects if all(abs(share) < level for share in effect))
    return all(any(_are_twins(ours, effect) for ours in kept) for effect in faint)


def share_of_terms(trial: Trial, terms: Collection[Key], factor: arb, singly: bool) -> float:
    """The effect of dropping the terms together or, if that is too much, of the largest alone."""
    if not terms:
        return 0.0
    formula = trial.formula
    is_added = formula.outer_terms.issuperset(terms)
    share = share_of_change(trial, formula, formula.without(terms), {}, factor, is_added)
    if share <= trial.negligible or not singly or not 1 < len(terms) <= MEASURED_SINGLY:
        return share
    share = 0.0
    for term in terms:
        share = max(share, share_of_terms(trial, [term], factor, singly))
        if share > trial.negligible:
            break
    return share


def share_of_change(
    trial: Trial,
    before: Program,
    after: Program,
    constants: Constants,
    factor: arb,
    is_added: bool = False,
) -> float:
    """How far apart two formulas are, as a share of `factor` times the law's size.

    `constants` are those of `after`. `is_added` says that the change is a term of the outer sum.
    """
    law = trial.law
    trial.budget.spend_on_bookkeeping(len(before.steps))
    gap, changed = scaled_difference(before, after, constants)
    changed[MULTIPLIER] = 1 / factor
    extra, has_foreign_piece = [law.outskirts], False
    if not is_tame(before, law.variables):  # A term may be large on a narrow piece only.
        marks = landmarks(before.expression(), law.reach, trial.budget)
        extra.append(law.cloud_at(np.vstack([marks.beside_switches, marks.others])))
        has_foreign_piece = marks.has_pieces and not law.landmarks.has_pieces
    share = largest_share(
        trial, gap, changed, trial.negligible, extra, excusing=not has_foreign_piece
    )
    if share > trial.negligible or (is_added and share < _DUST):
        return share
    return max(share, share_at_end_scales(trial, gap, changed))
