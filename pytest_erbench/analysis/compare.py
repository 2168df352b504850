"""Compare regressors two at a time, on the cases that both were given."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import TypeAlias, TypeVar

from ..results.record import Record
from .pairing import Pair, net_changes, pair_records
from .statistics import Outcome, equation_of, has_other_rule, sign_flip_p
from .summary import extrapolation_errors

Duel: TypeAlias = tuple[str, str]

SIGNIFICANT = 0.05
_ROUNDING_ERROR = 1e-12
"""Smaller errors are all 0, or two methods that are both right could differ significantly."""


@dataclass(frozen=True, kw_only=True)
class Difference:
    first: str
    second: str
    p: float
    """Two-sided."""
    adjusted_p: float = 1.0
    """By Holm's method, over the pairs that were tested."""

    @property
    def is_significant(self) -> bool:
        return self.adjusted_p < SIGNIFICANT


@dataclass(frozen=True, kw_only=True)
class PairedTest(Difference):
    """The sign-flip test on each equation's difference."""

    outcome: Outcome
    cases: int
    only_first: int
    """Cases with the outcome for the first regressor and not for the second."""
    only_second: int

    @property
    def points(self) -> float:
        """The first's rate minus the second's, in percent."""
        return 100 * (self.only_first - self.only_second) / max(self.cases, 1)


@dataclass(frozen=True, kw_only=True)
class RankTest(Difference):
    """Mann-Whitney U on each equation's median extrapolation error."""

    equations: int
    first_median: float
    second_median: float
    u: float
    """Of all pairs of errors, in how many the first's is the larger; a tie is half."""


@dataclass(frozen=True)
class Comparison:
    paired: list[PairedTest]
    ranked: list[RankTest]


_Test = TypeVar("_Test", bound=Difference)


def compare(
    regressors: Mapping[str, Sequence[Record]], duels: Sequence[Duel] | None = None
) -> Comparison:
    """Test these pairs of the regressors, which are given by name; by default, every pair."""
    matched = _matched(regressors, duels)
    paired = _adjusted(_paired_test(*duel, "recovered") for duel in matched)
    if matched and any(map(has_other_rule, regressors.values())):
        paired += _adjusted(_paired_test(*duel, "passed") for duel in matched)
    return Comparison(paired, _adjusted(filter(None, (_rank_test(*duel) for duel in matched))))


def compare_recovery(
    regressors: Mapping[str, Sequence[Record]], duels: Sequence[Duel]
) -> list[PairedTest]:
    return _adjusted(_paired_test(*duel, "recovered") for duel in _matched(regressors, duels))


def _matched(
    regressors: Mapping[str, Sequence[Record]], duels: Sequence[Duel] | None
) -> list[tuple[str, str, list[Pair]]]:
    return [
        (first, second, pair_records(regressors.get(first, ()), regressors.get(second, ())).cases)
        for first, second in (itertools.combinations(regressors, 2) if duels is None else duels)
    ]


def _paired_test(first: str, second: str, pairs: Sequence[Pair], outcome: Outcome) -> PairedTest:
    nets = net_changes(pairs, outcome)
    changes = Counter(pair.change(outcome) for pair in pairs)
    return PairedTest(
        first=first,
        second=second,
        p=min(1.0, 2 * sign_flip_p(nets), 2 * sign_flip_p(-net for net in nets)),
        outcome=outcome,
        cases=len(pairs),
        only_first=changes[-1],
        only_second=changes[1],
    )


def _rank_test(first: str, second: str, pairs: Sequence[Pair]) -> RankTest | None:
    errors = _errors_by_equation(pairs)
    if not errors:
        return None
    ours, theirs = ([_typical(side) for side in sides] for sides in zip(*errors, strict=True))
    u, p = _mann_whitney(ours, theirs)
    return RankTest(
        first=first,
        second=second,
        p=p,
        equations=len(errors),
        first_median=median(ours),
        second_median=median(theirs),
        u=u,
    )


def _errors_by_equation(pairs: Sequence[Pair]) -> list[tuple[list[float], list[float]]]:
    ours = extrapolation_errors(pair.before for pair in pairs)
    theirs = extrapolation_errors(pair.after for pair in pairs)
    sides: dict[tuple[str, str], tuple[list[float], list[float]]] = {}
    for before, after in pairs:
        if before.id in ours and after.id in theirs:
            first, second = sides.setdefault(equation_of(after), ([], []))
            first.append(ours[before.id])
            second.append(theirs[after.id])
    return list(sides.values())


def _typical(errors: Sequence[float]) -> float:
    """One value for an equation, since the test takes its values to be independent."""
    error = median(errors)
    return error if error >= _ROUNDING_ERROR else 0.0


def _mann_whitney(first: list[float], second: list[float]) -> tuple[float, float]:
    if len({*first, *second}) == 1:  # all tied: no variance for the test to divide by
        return len(first) * len(second) / 2, 1.0
    from scipy.stats import mannwhitneyu

    u, p = mannwhitneyu(first, second, alternative="two-sided")
    return float(u), float(p)


def _adjusted(tests: Iterable[_Test]) -> list[_Test]:
    """Holm's method: the least p is multiplied by their number, the next by one less, and so on."""
    family, floor = list(tests), 0.0
    for rank, (index, test) in enumerate(sorted(enumerate(family), key=lambda each: each[1].p)):
        floor = max(floor, min(1.0, (len(family) - rank) * test.p))
        family[index] = replace(test, adjusted_p=floor)
    return family
