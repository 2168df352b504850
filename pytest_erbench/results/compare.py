"""Compare regressors two at a time, on the cases that both were given."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .pairing import Pair, net_changes, pair_records
from .record import Record
from .statistics import Outcome, equation_of, sign_flip_p
from .summary import extrapolation_errors, has_other_rule, median


@dataclass(frozen=True, kw_only=True)
class PairedTest:
    first: str
    second: str
    outcome: Outcome
    cases: int
    only_first: int
    """Cases with the outcome for the first regressor and not for the second."""
    only_second: int
    p: float
    """Two-sided, from the sign-flip test on equations."""
    adjusted_p: float
    """By Holm's method, over all pairs of regressors."""


@dataclass(frozen=True, kw_only=True)
class RankTest:
    """Mann-Whitney U on each equation's median extrapolation error."""

    first: str
    second: str
    equations: int
    first_median: float
    second_median: float
    u: float
    """Of all pairs of errors, in how many the first's is the larger; a tie is half."""
    p: float
    adjusted_p: float


@dataclass(frozen=True)
class Comparison:
    paired: list[PairedTest]
    ranked: list[RankTest]


def compare(regressors: Mapping[str, Sequence[Record]]) -> Comparison:
    """Test each two of these regressors, given by name."""
    shared = {
        (first, second): pair_records(regressors[first], regressors[second]).cases
        for first, second in itertools.combinations(regressors, 2)
    }
    other_rule = any(map(has_other_rule, regressors.values()))
    outcomes: list[Outcome] = ["recovered", "passed"] if other_rule else ["recovered"]
    paired = [test for outcome in outcomes for test in _paired_tests(shared, outcome)]
    return Comparison(paired, _rank_tests(shared))


def _paired_tests(
    shared: Mapping[tuple[str, str], list[Pair]], outcome: Outcome
) -> list[PairedTest]:
    tests = []
    for (first, second), pairs in shared.items():
        nets = net_changes(pairs, outcome)
        p = min(1.0, 2 * min(sign_flip_p(nets), sign_flip_p(-net for net in nets)))
        changes = Counter(pair.change(outcome) for pair in pairs)
        tests.append(
            PairedTest(
                first=first,
                second=second,
                outcome=outcome,
                cases=len(pairs),
                only_first=changes[-1],
                only_second=changes[1],
                p=p,
                adjusted_p=p,
            )
        )
    adjusted = holm([test.p for test in tests])
    return [replace(test, adjusted_p=p) for test, p in zip(tests, adjusted, strict=True)]


def _rank_tests(shared: Mapping[tuple[str, str], list[Pair]]) -> list[RankTest]:
    tests = []
    for (first, second), pairs in shared.items():
        ours, theirs = _errors_by_equation(pairs)
        if ours:
            u, p = _mann_whitney(ours, theirs)
            tests.append(
                RankTest(
                    first=first,
                    second=second,
                    equations=len(ours),
                    first_median=median(ours) or 0.0,
                    second_median=median(theirs) or 0.0,
                    u=u,
                    p=p,
                    adjusted_p=p,
                )
            )
    adjusted = holm([test.p for test in tests])
    return [replace(test, adjusted_p=p) for test, p in zip(tests, adjusted, strict=True)]


def _errors_by_equation(pairs: Sequence[Pair]) -> tuple[list[float], list[float]]:
    """One value for each equation and side, since the test takes its values to be independent."""
    ours = extrapolation_errors(pair.before for pair in pairs)
    theirs = extrapolation_errors(pair.after for pair in pairs)
    sides: dict[tuple[str, str], tuple[list[float], list[float]]] = {}
    for before, after in pairs:
        if before.id in ours and after.id in theirs:
            first, second = sides.setdefault(equation_of(after), ([], []))
            first.append(ours[before.id])
            second.append(theirs[after.id])
    return [median(a) or 0.0 for a, _ in sides.values()], [
        median(b) or 0.0 for _, b in sides.values()
    ]


def _mann_whitney(first: list[float], second: list[float]) -> tuple[float, float]:
    if len({*first, *second}) == 1:  # all tied: no variance for the test to divide by
        return len(first) * len(second) / 2, 1.0
    from scipy.stats import mannwhitneyu

    u, p = mannwhitneyu(first, second, alternative="two-sided")
    return float(u), float(p)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, adjusted for their number by Holm's method."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted
