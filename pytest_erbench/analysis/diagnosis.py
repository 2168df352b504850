"""Which traits of a law defeat a method, once the law's complexity is allowed for.

Each equation's share of successes is regressed (logistically) on its complexity, its number of
variables and its suite. The trait that then explains most of the failures is named if it is
significant, and joins the model; so a trait that only travels with a named one is not named too.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..results.record import Record
from ..text import counted
from .pairing import Pair
from .rows import condition_name
from .statistics import Rate, equation_of, grouped_rate
from .traits import law_traits

Floats: TypeAlias = NDArray[np.float64]

_SIGNIFICANT = 0.02
"""Under the usual 5%, because the test is liberal for traits that few laws have."""
MOST_CAUSES = 4
_FEWEST_EQUATIONS = 2
"""One law with a trait, or one without, says nothing about the trait."""
_RIDGE = 0.01
"""Keeps the coefficients finite where a trait separates successes from failures perfectly."""
_NEWTON_STEPS = 50
_CONVERGED = 1e-4
_MOST_SHARED = 3


@dataclass(frozen=True, kw_only=True)
class TraitEffect:
    trait: str
    equations: int
    """How many of the equations have the trait."""
    having: Rate
    lacking: Rate
    expected: float
    """The rate that the laws with the trait would have without it, by the model."""
    p: float
    """One-sided, and multiplied by the number of traits that were tested."""
    is_cause: bool


class _Law(NamedTuple):
    record: Record
    successes: int
    cases: int


def diagnose(records: Iterable[Record]) -> list[TraitEffect]:
    """What each trait does to one regressor's recovery: the causes first, clearest first."""
    return trait_effects((record, record.recovered) for record in records if record.counts)


def trait_effects(outcomes: Iterable[tuple[Record, bool]]) -> list[TraitEffect]:
    """Likewise for any success or failure of cases."""
    laws = _laws(outcomes)
    traits = [law_traits(law.record) for law in laws]
    counts = Counter(trait for own in traits for trait in own)
    columns = {
        trait: np.array([trait in own for own in traits], dtype=float)
        for trait in sorted(counts)
        if _FEWEST_EQUATIONS <= counts[trait] <= len(laws) - _FEWEST_EQUATIONS
    }
    if not columns:
        return []
    shares = np.array([law.successes / law.cases for law in laws])
    design, tested = _covariates([law.record for law in laws]), len(columns)
    effects: list[TraitEffect] = []
    while columns:
        before = _fit(design, shares)
        trials = {
            name: _fit(np.column_stack([design, column]), shares, before.weights)
            for name, column in columns.items()
        }
        evidence = {name: _evidence(before, after, len(laws)) for name, after in trials.items()}
        ranked = sorted(columns, key=lambda name: -evidence[name])
        chances = {name: min(tested * NormalDist().cdf(-evidence[name]), 1) for name in ranked}
        is_cause = chances[ranked[0]] < _SIGNIFICANT and len(effects) < MOST_CAUSES
        for name in ranked[:1] if is_cause else ranked:
            without = _chance(design @ trials[name].weights[:-1])
            effects.append(_effect(name, laws, columns[name], without, chances[name], is_cause))
        if not is_cause:
            break
        design = np.column_stack([design, columns.pop(ranked[0])])
    return effects


def _laws(outcomes: Iterable[tuple[Record, bool]]) -> list[_Law]:
    laws: dict[tuple[str, str], _Law] = {}
    for record, succeeded in outcomes:
        _, successes, cases = laws.get(equation_of(record), (record, 0, 0))
        laws[equation_of(record)] = _Law(record, successes + succeeded, cases + 1)
    return [laws[equation] for equation in sorted(laws)]


def _covariates(laws: Sequence[Record]) -> Floats:
    """A level for each suite, then complexity and the number of variables, standardised."""
    known = [law.complexity for law in laws if law.complexity is not None] or [0]
    # A law is of unknown complexity when it is too large to count.
    complexity = np.array(
        [max(known) if law.complexity is None else law.complexity for law in laws]
    )
    variables = [len(law.domain) for law in laws]
    # With two terms for complexity, recovery may fall off early or late.
    sizes = np.column_stack([complexity, np.log1p(complexity), np.log1p(variables)])
    spread = np.where(np.ptp(sizes, axis=0) > 0, sizes.std(axis=0), 1)
    suites = sorted({law.suite for law in laws})
    levels = np.array([[law.suite == suite for suite in suites] for law in laws], dtype=float)
    return np.column_stack([levels, (sizes - sizes.mean(axis=0)) / spread])


class _Fit(NamedTuple):
    weights: Floats
    loss: float
    """The negative log likelihood, with the ridge penalty."""


def _fit(design: Floats, shares: Floats, start: Floats | None = None) -> _Fit:
    """Logistic regression by Newton's method. SciPy would add its import to every run."""

    def at(weights: Floats) -> _Fit:
        odds = design @ weights
        misfit = np.sum(np.logaddexp(0, odds) - shares * odds)
        return _Fit(weights, float(misfit + _RIDGE * weights @ weights / 2))

    fit = at(np.zeros(design.shape[1]) if start is None else np.append(start, 0))
    for _ in range(_NEWTON_STEPS):
        chances = _chance(design @ fit.weights)
        slope = design.T @ (chances - shares) + _RIDGE * fit.weights
        curvature = (design.T * (chances * (1 - chances))) @ design + _RIDGE * np.eye(len(slope))
        step = np.linalg.solve(curvature, slope)
        if step @ slope < _CONVERGED:
            break
        while (better := at(fit.weights - step)).loss > fit.loss:
            step /= 2
        fit = better
    return fit


def _chance(odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -odds))


def _evidence(before: _Fit, after: _Fit, laws: int) -> float:
    """The likelihood ratio test's z, positive if the trait that was added does harm."""
    unused = max(1 - len(after.weights) / laws, 0)  # a model of few laws fits them by chance
    deviance = 2 * unused * max(before.loss - after.loss, 0)
    return math.copysign(math.sqrt(deviance), -after.weights[-1])


def _effect(
    trait: str, laws: Sequence[_Law], column: Floats, without: Floats, p: float, is_cause: bool
) -> TraitEffect:
    tallies = np.array([(law.successes, law.cases) for law in laws])
    has = column > 0
    return TraitEffect(
        trait=trait,
        equations=int(has.sum()),
        having=grouped_rate(tallies[has].tolist()),
        lacking=grouped_rate(tallies[~has].tolist()),
        expected=float(np.average(without[has], weights=tallies[has, 1])),
        p=p,
        is_cause=is_cause,
    )


def lost_in_common(pairs: Sequence[Pair]) -> list[str]:
    """What sets the lost cases apart from those that still pass, given all paired cases."""
    lost = [after for before, after in pairs if before.passed and not after.passed]
    kept = [after for before, after in pairs if before.passed and after.passed]
    effects = trait_effects((record, record.passed) for record in (*lost, *kept))
    sentences = [_loss_sentence(effect) for effect in effects if effect.is_cause]
    # A few losses are never significant, but what all of them have is still the first lead.
    sentences = sentences or _shared_by_all(lost, kept, _traits, by_equation=True)
    return [*sentences, *_shared_by_all(lost, kept, _circumstances, by_equation=False)]


def _loss_sentence(effect: TraitEffect) -> str:
    having, lacking = effect.having, effect.lacking
    return (
        f"Laws with {effect.trait} lost {having.total - having.successes} of the "
        f"{counted(having.total, 'case')} that passed before; other laws lost "
        f"{lacking.total - lacking.successes} of {lacking.total}."
    )


def _traits(record: Record) -> set[str]:
    return {f"have {trait}" for trait in law_traits(record)}


def _circumstances(record: Record) -> set[str]:
    found = {f"are under the condition {condition_name(record)}"}
    return found if record.status == "ok" else {*found, f"have the status {record.status}"}


def _shared_by_all(
    lost: Sequence[Record],
    kept: Sequence[Record],
    describe: Callable[[Record], set[str]],
    by_equation: bool,
) -> list[str]:
    """What holds for every loss, and for at most half of what was kept; the rarest first."""
    noun = "equations" if by_equation else "cases"
    if by_equation:
        losers = {equation_of(record): record for record in lost}
        kept = list({equation_of(r): r for r in kept if equation_of(r) not in losers}.values())
        lost = list(losers.values())
    if len(lost) < 2 or not kept:
        return []
    elsewhere = Counter(fact for record in kept for fact in describe(record))
    shared = sorted(set.intersection(*map(describe, lost)), key=lambda it: (elsewhere[it], it))
    return [
        f"All {len(lost):,} lost {noun} {fact}, against {elsewhere[fact]:,} of the "
        f"{len(kept):,} that still pass."
        for fact in shared[:_MOST_SHARED]
        if 2 * elsewhere[fact] <= len(kept)
    ]
