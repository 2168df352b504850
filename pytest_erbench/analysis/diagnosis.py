"""Why a regressor misses. Faults, conditions and traits of the law are ranked by their misses.

Each kind of cause has a function that returns `Cause`s. To add a kind, add one to `diagnose`.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..grouping import grouped
from ..problems.conditions import TWIN, Level, label
from ..results.record import Record
from ..text import counted, one_line
from .pairing import Pair, nearest_pairs_by_level, net_changes
from .recall import recall_of
from .statistics import Rate, equation_of, rate, sign_flip_p
from .traits import law_traits

Floats: TypeAlias = NDArray[np.float64]

_SIGNIFICANT = 0.02
"""Under the usual 5%, because several kinds of cause are tried."""
_SIGNIFICANT_SIZE = 0.001
"""Size also stands in for the traits that too few laws have to be named."""
_MOST_TRAITS = 4
_FEWEST_EQUATIONS = 2
"""One law with a trait, or one without, says nothing about the trait."""
_RIDGE = 0.01
"""Keeps the coefficients finite where a trait separates successes from failures perfectly."""
_NEWTON_STEPS = 50
_CONVERGED = 1e-4
_MOST_SHARED = 3
_MOST_OF_THEM = 0.75
_LONGEST_REASON = 120
_FAULTS = {
    "error": "Errors",
    "crash": "Crashes",
    "timeout": "Timeouts",
    "invalid": "Invalid answers",
    "unsupported": "Unsupported cases",
}


@dataclass(frozen=True, kw_only=True)
class RateGap:
    """The counted rates with a cause and without it."""

    having: Rate
    lacking: Rate
    lacking_name: str
    p: float
    """One-sided, and multiplied by the number of causes of its kind that were tried."""
    expected: float | None = None
    """A model's estimate of `having` without the cause, where the two sides are not alike."""


@dataclass(frozen=True, kw_only=True)
class Cause:
    name: str
    filters: Mapping[str, object]
    """Those that list its cases on the HTML page."""
    misses: float
    """How many it accounts for, which ranks causes of all kinds."""
    is_established: bool
    evidence: RateGap | str
    """Text, where the cause needs no comparison."""


def diagnose(records: Iterable[Record]) -> list[Cause]:
    """Every cause that was tried for one regressor: the established ones, largest first, lead."""
    cases = [record for record in records if record.counts]
    # A fault explains its own miss, which would otherwise be blamed on the law or the condition.
    answered = [record for record in cases if record.status == "ok"]
    # A twin is another law, and not a condition or a further case of its own law.
    of_laws = [record for record in answered if TWIN not in record.condition]
    causes = [*_faults(cases), *_recall(cases), *_conditions(of_laws), *_traits(of_laws)]
    return sorted(causes, key=lambda cause: (not cause.is_established, -cause.misses, cause.name))


def _faults(cases: Sequence[Record]) -> Iterator[Cause]:
    misses = sum(not record.recovered for record in cases)
    has_conditions = len({label(record.condition) for record in cases}) > 1
    faults = (record for record in cases if record.status != "ok")
    for status, alike in grouped(faults, lambda record: record.status).items():
        text = f"{len(alike):,} of the {counted(misses, 'miss', 'misses')}"
        conditions = {_condition_name(record.condition) for record in alike}
        if has_conditions and len(conditions) == 1 < len(alike):
            text += f", all under {conditions.pop()}"
        reasons = Counter(record.headline for record in alike)
        if commonest := max(sorted(reasons), key=reasons.__getitem__):
            text += f", such as: {one_line(commonest, _LONGEST_REASON)}"
        yield Cause(
            name=_FAULTS[status],
            filters={"result": status},
            misses=len(alike),
            is_established=True,
            evidence=text,
        )


def _conditions(answered: Sequence[Record]) -> Iterator[Cause]:
    """The levels of an axis that do harm are one cause. Each other level stands alone."""
    axes = nearest_pairs_by_level(answered)
    tried = sum(map(len, axes.values()))

    def p_of(pairs: list[Pair]) -> float:
        return min(tried * sign_flip_p(net_changes(pairs, "recovered")), 1)

    for axis, levels in axes.items():
        chances = {level: p_of(levels[level]) for level in sorted(levels)}
        harmful = [level for level, p in chances.items() if p < _SIGNIFICANT]
        others = ([level] for level in chances if level not in harmful)
        for chosen in filter(None, [harmful, *others]):
            pairs = [pair for level in chosen for pair in levels[level]]
            yield Cause(
                name=f"Cases with {axis}={','.join(map(str, chosen))}",
                filters={"level": f"{axis} {min(chosen, key=chances.__getitem__)}"},
                misses=-sum(pair.change("recovered") for pair in pairs),
                is_established=chosen is harmful,
                evidence=RateGap(
                    having=rate(pair.after for pair in pairs),
                    lacking=rate({pair.before.case: pair.before for pair in pairs}.values()),
                    lacking_name="the same laws without it",
                    p=min(chances[level] for level in chosen),
                ),
            )


def _recall(cases: Sequence[Record]) -> Iterator[Cause]:
    recall = recall_of(cases)
    if recall is not None and recall.is_real:
        missed, of_laws = (it.total - it.successes for it in (recall.twins, recall.laws))
        twins = counted(recall.twins.total, "twin")
        yield Cause(
            name="Recall in place of discovery",
            filters={"level": f"{TWIN} {min(r.condition[TWIN] for r in cases if r.twin_of)}"},
            misses=missed - of_laws,
            is_established=True,
            evidence=f"it missed {missed:,} of {twins}, against {of_laws:,} of their laws",
        )


def _condition_name(condition: Mapping[str, Level]) -> str:
    return " and ".join(f"{axis}={level}" for axis, level in condition.items()) or "the base"


class _Trait(NamedTuple):
    name: str
    filters: Mapping[str, object]
    column: Floats
    """1 for each law that has it."""


def _traits(records: Sequence[Record]) -> list[Cause]:
    """Operators and structures, allowing for size; then size, allowing for those that were named.

    Large laws have more of everything, so either would otherwise take the blame for the other.
    """
    laws = [cases for _, cases in sorted(grouped(records, equation_of).items())]
    if len(laws) < 2 * _FEWEST_EQUATIONS:
        return []
    firsts = [cases[0] for cases in laws]
    own = [law_traits(law) for law in firsts]
    traits = [
        _Trait(name, {"trait": name}, np.array([name in each for each in own], dtype=float))
        for name in sorted(frozenset().union(*own))
    ]
    # A law is of unknown complexity when it is too large to count.
    largest = max(law.complexity or 0 for law in firsts)
    complexity = np.array([largest if law.complexity is None else law.complexity for law in firsts])
    variables = np.array([len(law.domain) for law in firsts])
    suites = [[law.suite == suite for law in firsts] for suite in sorted({r.suite for r in firsts})]
    # With two terms for complexity, recovery may fall off early or late.
    sizes = [complexity, np.log1p(complexity), np.log1p(variables)]
    scaled = [(size - size.mean()) / size.std() for size in sizes if np.ptp(size)]
    causes, named = _stepwise(laws, [*suites, *scaled], traits)
    large = [
        *_large(complexity, "operators", "complexity"),
        *_large(variables, "variables", "variables"),
    ]
    return causes + _stepwise(laws, [*suites, *named], large, 1, _SIGNIFICANT_SIZE)[0]


def _large(sizes: Floats, noun: str, filter_name: str) -> Iterator[_Trait]:
    """Being above each quartile of a size."""
    for least in np.unique(np.quantile(sizes, [0.25, 0.5, 0.75], method="lower")) + 1:
        yield _Trait(f"{least} or more {noun}", {filter_name: f"{least}-"}, 1.0 * (sizes >= least))


def _stepwise(
    laws: Sequence[Sequence[Record]],
    covariates: Sequence[Sequence[float] | Floats],
    traits: Sequence[_Trait],
    most: int = _MOST_TRAITS,
    significant: float = _SIGNIFICANT,
) -> tuple[list[Cause], list[Floats]]:
    """Regress each law's share of successes on the covariates. Also returns the named columns.

    The trait that then explains most is named if it is significant, and joins the model; so a
    trait that only travels with a named one is not named too.
    """
    counts = np.array([len(cases) for cases in laws])
    shares = np.array([sum(r.recovered for r in cases) for cases in laws]) / counts
    left = [t for t in traits if min(t.column.sum(), (1 - t.column).sum()) >= _FEWEST_EQUATIONS]
    tried = len(left)
    causes: list[Cause] = []
    named: list[Floats] = []

    def cause_of(trait: _Trait, p: float, without: Floats, is_established: bool) -> Cause:
        having, lacking = (
            rate(r for cases in compress(laws, side) for r in cases)
            for side in (trait.column, 1 - trait.column)
        )
        expected = float(np.average(without, weights=counts * trait.column))
        return Cause(
            name=f"Laws with {trait.name}",
            filters=trait.filters,
            misses=expected * having.total - having.successes,
            is_established=is_established,
            evidence=RateGap(
                having=having, lacking=lacking, lacking_name="other laws", p=p, expected=expected
            ),
        )

    while left:
        design = np.array([*covariates, *named], dtype=float).T
        before = _fit(design, shares)
        trials = []
        for trait in left:
            after = _fit(np.column_stack([design, trait.column]), shares, before.weights)
            trials.append((_harm(before, after, len(laws)), trait, after.weights[:-1]))
        trials.sort(key=lambda trial: -trial[0])
        chances = [min(tried * NormalDist().cdf(-harm), 1) for harm, _, _ in trials]
        is_named = chances[0] < significant and len(named) < most
        for p, (_, trait, weights) in zip(
            chances, trials[:1] if is_named else trials, strict=False
        ):
            causes.append(cause_of(trait, p, _chance(design @ weights), is_named))
        if not is_named:
            break
        named.append(trials[0][1].column)
        left = [trait for _, trait, _ in trials[1:]]
    return causes, named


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


def _harm(before: _Fit, after: _Fit, laws: int) -> float:
    """The likelihood ratio test's z, positive if the trait that was added does harm."""
    unused = max(1 - len(after.weights) / laws, 0)  # a model of few laws fits them by chance
    deviance = 2 * unused * max(before.loss - after.loss, 0)
    return math.copysign(math.sqrt(deviance), -after.weights[-1])


def lost_in_common(pairs: Sequence[Pair]) -> list[str]:
    """What most of a gate's lost cases have, and at most half of those that still pass.

    A gate's losses are too few for a test, so these are counts, to be taken as leads.
    """
    lost = [after for before, after in pairs if before.passed and not after.passed]
    kept = [after for before, after in pairs if before.passed and after.passed]
    if len(set(map(equation_of, lost))) < _FEWEST_EQUATIONS or not kept:
        return []
    in_lost, in_kept = (Counter(fact for r in side for fact in _facts(r)) for side in (lost, kept))
    gaps = {
        fact: count / len(lost) - in_kept[fact] / len(kept)
        for fact, count in sorted(in_lost.items())
        if count >= _MOST_OF_THEM * len(lost) and 2 * in_kept[fact] <= len(kept)
    }
    return [
        f"{in_lost[fact]:,} of the {len(lost):,} lost cases {fact}, against {in_kept[fact]:,} of "
        f"the {len(kept):,} that still pass."
        for fact in sorted(gaps, key=lambda fact: -gaps[fact])[:_MOST_SHARED]
    ]


def _facts(record: Record) -> Iterator[str]:
    yield from (f"have {trait}" for trait in law_traits(record))
    yield f"are under {_condition_name(record.condition)}"
    if record.status != "ok":
        yield f"have the status {record.status}"
