"""Which of a formula's terms are negligible: by their effect, against the law's size."""

from __future__ import annotations

from collections.abc import Collection
from operator import mul
from typing import NamedTuple

import numpy as np
from flint import arb

from ..problems.domain import bounds
from .balls import ONE, ZERO
from .gap import factor_of
from .law import NEGLIGIBLE, Law, Trial
from .program import Constants, Key, Point, Program
from .surfaces import landmarks
from .work import rounding_level

_SHIFT = 1e-6
_CHECKED_SINGLY = 4


class SmallTerms(NamedTuple):
    all: list[Key]
    foreign: list[Key]
    """Those that have no twin in the law."""


def small_terms(trial: Trial, factor: arb) -> SmallTerms:
    """The outermost terms that look negligible at a few probes, beside `factor` times the law."""
    formula = trial.formula
    terms = formula.terms - _visible_offsets(trial, abs(factor))
    if not terms:
        return SmallTerms([], [])
    table = trial.as_written
    results = table[formula.root]
    rows = [row for row, result in enumerate(results) if result.is_finite()]
    weights = [weight / factor for weight in trial.law.effect_weights]
    slopes = formula.slopes(table, terms, weights, trial.budget)

    def looks_small(key: Key) -> bool:
        slope, values = slopes[key], table[key]
        if any(abs(slope[row] * values[row]) > ONE for row in rows):
            return False
        return not all(map(arb.is_zero, values))

    def is_small(key: Key) -> bool:
        """The slope misleads where a function has levelled off, as tanh(50*x) has."""
        values = formula.without([key]).values(trial.law.few_probes, {}, trial.budget)
        return all(abs((values[row] - results[row]) * weights[row]) < 1 for row in rows)

    def has_twin(key: Key) -> bool:
        effect = list(map(mul, slopes[key], table[key]))
        return any(_are_twins(effect, twin) for twin in trial.law.small_effects)

    small: list[Key] = []
    covered: set[Key] = set()
    outer = _outer_terms(formula)  # for these the slope is exact
    for key, step in reversed(formula.steps.items()):
        if key not in covered:
            if not (rows and key in terms and looks_small(key)):
                continue
            if key not in outer and len(small) < _CHECKED_SINGLY and not is_small(key):
                continue
            small.insert(0, key)
        covered.update(step.operands)
    return SmallTerms(small, [key for key in small if not has_twin(key)])


def _are_twins(effect: list[arb], other: list[arb]) -> bool:
    return not any(abs(a - b) > abs(b) / 2 for a, b in zip(effect, other, strict=True))


def keeps_faint_terms(trial: Trial, dropped: list[Key], constants: Constants) -> bool:
    """Whether each term of the law that is too small to show in any sum has a twin."""
    law, level = trial.law, rounding_level()
    if not law.is_too_faint:
        return True
    factor = factor_of(constants)
    effects = law.effects(trial.formula.without(dropped), constants, trial.budget)
    kept = [[share / factor for share in effect] for effect in effects]
    faint = (effect for effect in law.small_effects if all(abs(share) < level for share in effect))
    return all(any(_are_twins(ours, effect) for ours in kept) for effect in faint)


def _outer_terms(formula: Program) -> set[Key]:
    outer = {formula.root}
    for key, (node, operands) in reversed(formula.steps.items()):
        if key in outer and node.op in ("add", "sub", "neg"):
            outer.update(operands)
    return outer


def _visible_offsets(trial: Trial, magnitude: arb) -> set[Key]:
    """Added constants that swamp a steep law on much of its domain, however large its median."""
    constants, limit = trial.formula.constants, NEGLIGIBLE * magnitude * trial.law.low_size
    return {key for key in _outer_terms(trial.formula) if abs(constants.get(key, ZERO)) > limit}


def are_negligible(trial: Trial, terms: Collection[Key], magnitude: arb) -> bool:
    """Whether the terms are negligible all over the domain: together, or if few, each alone."""
    if not terms or _is_negligible(trial, trial.formula.without(terms), magnitude):
        return True
    return 1 < len(terms) <= 4 and all(are_negligible(trial, [term], magnitude) for term in terms)


def _is_negligible(trial: Trial, rest: Program, magnitude: arb) -> bool:
    law, formula = trial.law, trial.formula
    probes = law.probes + _suspects(law, formula, rest, float(magnitude))
    before, after = (program.values(probes, {}, trial.budget) for program in (formula, rest))
    excused = 0
    for row, probe in enumerate(probes):
        effect = abs(before[row] - after[row]) / magnitude
        if effect < NEGLIGIBLE * law.size_at(probe):
            continue
        if not before[row].is_finite() and not after[row].is_finite():
            continue  # the constants are not adjusted yet
        excused += row < len(law.probes)
        if excused > len(law.probes) // 10 or not _is_singular(law, probe, effect):
            trial.witnesses.append(probe)
            return False
    return True


def _suspects(law: Law, formula: Program, rest: Program, magnitude: float) -> list[Point]:
    whole = formula.expression()
    marks = landmarks(whole, law.reach)
    rough = law.cloud_with(marks.beside_switches, marks.others)
    with np.errstate(all="ignore"):
        return law.suspects(
            rough, (whole.evaluate(rough) - rest.expression().evaluate(rough)) / magnitude
        )


def _is_singular(law: Law, probe: Point, effect: arb) -> bool:
    """Whether a tiny move changes the law by more than the effect, as beside a pole or a jump.

    There even the 1e-9 in 1/(x + 1e-9) has a large effect, on no part of the domain worth the name.
    """
    neighbours = []
    for column, (low, high) in enumerate(bounds(law.variables)):
        variable = law.variables[column]
        if column in law.truth.variables and not variable.integer:
            shift = _SHIFT * (abs(probe[column]) if variable.scale == "log" else high - low)
            for move in shift, -shift:
                neighbours.append([*probe[:column], probe[column] + move, *probe[column + 1 : -1]])
    defined = law.probes_from(neighbours)
    return len(defined) < len(neighbours) or any(abs(p[-1] - probe[-1]) > effect for p in defined)
