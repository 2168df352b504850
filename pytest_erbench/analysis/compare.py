"""Compare regressors two at a time, on the cases that both were given.

docs/statistics.md explains the tests. A difference counts only if it would stand had the side
that is behind recovered every case in which it was cut off.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist, median, variance
from typing import Literal, NamedTuple, TypeAlias

from msgspec import structs

from ..grouping import grouped
from ..judging.definition import DEFAULT_TOLERANCE
from ..options import Settings
from ..results.record import Record
from .pairing import Pair, lost_and_gained, net_changes, pair_records, shared_cases
from .statistics import Outcome, equation_of, sign_flip_p
from .summary import measured
from .time_to_recovery import was_stopped_by_clock

SIGNIFICANT = 0.05
_POWER = 0.8
"""The chance with which the seeds that are said to settle a gain would show it."""
_MOST_EXACT = 50
_SAME_ERROR = 0.01
"""Errors this close are a tie: another machine or a rounded file changes their last digits."""
_ERROR_RANGE = (DEFAULT_TOLERANCE, 1e300)
"""Smaller errors are alike, or the rounding of two right formulas would outweigh real errors."""


class Competitor(NamedTuple):
    label: str
    records: Sequence[Record]
    settings: Settings

    def at_best(self, rival: Competitor) -> Sequence[Record]:
        """Its records, had it recovered each case in which it was cut off and the rival was not."""
        return [
            _recovered(record) if self._was_cut_off(record, rival.settings) else record
            for record in self.records
        ]

    def _was_cut_off(self, record: Record, theirs: Settings) -> bool:
        """Only a budget that the user set for both is fair. A timeout alone is no budget."""
        ours = self.settings
        has_same_time = (ours.seconds, ours.timeout) == (theirs.seconds, theirs.timeout)
        if was_stopped_by_clock(record) and not (ours.seconds and has_same_time):
            return True
        # A record's count may be that of its last candidate, so it cannot show budget to spare.
        return (ours.evaluations or math.inf) < (theirs.evaluations or math.inf)


def _recovered(record: Record) -> Record:
    if record.recovered or not record.counts:
        return record
    best = {"r2": 1.0, "extrapolation_error": 0.0, "jaccard": 1.0, "tree_distance": 0.0}
    return structs.replace(record, recovered=True, passed=True, **best)


Duel: TypeAlias = tuple[Competitor, Competitor]


@dataclass(frozen=True, kw_only=True)
class Difference:
    """A two-sided test. The first regressor is the one that is ahead."""

    first: str
    second: str
    pairs: Sequence[Pair]
    """Each has the second's record, and then the first's."""
    p: float
    p_at_best: float
    """Had the second recovered every case in which it was cut off."""
    adjusted_p: float = 1.0
    """By Holm's method, over the pairs of regressors that were tested."""
    factor: int = 1
    """By which that method multiplied p."""

    @property
    def verdict(self) -> Literal["better", "cut off", "open"]:
        if self.adjusted_p >= SIGNIFICANT:
            return "open"
        return "better" if self.factor * self.p_at_best < SIGNIFICANT else "cut off"

    @property
    def is_significant(self) -> bool:
        return self.verdict == "better"

    def points(self, outcome: Outcome = "recovered") -> float:
        """The first's rate minus the second's, in percent."""
        lost, gained = lost_and_gained(self.pairs, outcome)
        return 100 * (gained - lost) / max(len(self.pairs), 1)


_Test: TypeAlias = Callable[[Sequence[Pair]], tuple[float, float]]
"""Gives the lead of each pair's later record over its earlier one, and a two-sided p."""


def compare_outcomes(duels: Iterable[Duel], outcome: Outcome = "recovered") -> list[Difference]:
    def test(pairs: Sequence[Pair]) -> tuple[float, float]:
        return _sign_flip(net_changes(pairs, outcome))

    return _adjusted([_difference(*duel, test) for duel in duels])


def compare_errors(duels: Iterable[Duel]) -> list[Difference]:
    """In extrapolation. A side whose file does not hold these errors is left out."""
    known = (d for d in duels if all(measured(s.records, "extrapolation_error") for s in d))
    found = (_difference(*duel, _rank_test) for duel in known)
    return _adjusted([each for each in found if any(map(_extrapolates, each.pairs))])


def _difference(first: Competitor, second: Competitor, test: _Test) -> Difference:
    pairs = pair_records(second.records, first.records).cases
    lead, p = test(pairs)
    if lead < 0:
        first, second, pairs = second, first, [Pair(after, before) for before, after in pairs]
    p_at_best, hoped = p, second.at_best(first)
    if hoped != second.records:
        least_lead, p_at_best = test(pair_records(hoped, first.records).cases)
        p_at_best = p_at_best if least_lead > 0 else 1.0
    return Difference(first=first.label, second=second.label, pairs=pairs, p=p, p_at_best=p_at_best)


def _sign_flip(changes: Sequence[int]) -> tuple[float, float]:
    return sum(changes), min(1.0, 2 * sign_flip_p(changes), 2 * sign_flip_p(-n for n in changes))


def follows_hypatiax(pairs: Sequence[Pair]) -> bool:
    """That protocol prescribes Mann-Whitney's test, though its cases are paired."""
    return all("hypatiax" in pair.after.condition for pair in pairs)


def _extrapolates(pair: Pair) -> bool:
    return not (pair.before.no_extrapolation_set or pair.after.no_extrapolation_set)


def errors_by_equation(pairs: Sequence[Pair]) -> tuple[list[float], list[float]]:
    """Each equation's median error on either side, since a test takes independent values."""
    kept = list(filter(_extrapolates, pairs))

    def error(record: Record) -> float:
        return math.inf if record.extrapolation_error is None else record.extrapolation_error

    def medians(side: Iterable[Record]) -> list[float]:
        return [median(map(error, own)) for own in grouped(side, equation_of).values()]

    return medians(pair.before for pair in kept), medians(pair.after for pair in kept)


def _rank_test(pairs: Sequence[Pair]) -> tuple[float, float]:
    from scipy.stats import mannwhitneyu, rankdata, wilcoxon  # slow to import

    least, most = _ERROR_RANGE
    before, after = (
        [min(max(error, least), most) for error in side] for side in errors_by_equation(pairs)
    )
    # Errors span many decades. By differences, 52 to 50 would outweigh 1 to 0.01.
    changes = (math.log(old) - math.log(new) for old, new in zip(before, after, strict=True))
    gains = [change for change in changes if abs(change) > _SAME_ERROR]
    if not gains:
        return 0, 1.0
    if follows_hypatiax(pairs):
        u, p = mannwhitneyu(before, after)
        return u - len(before) ** 2 / 2, float(p)
    ranks = list(map(math.copysign, rankdata(list(map(abs, gains))), gains))
    if len(ranks) > _MOST_EXACT:
        return sum(ranks), float(wilcoxon(gains).pvalue)
    return _sign_flip([round(2 * rank) for rank in ranks])  # with ties, SciPy takes seconds


def _adjusted(tests: list[Difference]) -> list[Difference]:
    """Holm's method: the least p is multiplied by their number, the next by one less, and so on."""
    family = sorted((i for i, test in enumerate(tests) if test.pairs), key=lambda i: tests[i].p)
    floor = 0.0
    for place, index in enumerate(family):
        factor = len(family) - place
        floor = max(floor, min(1.0, factor * tests[index].p))
        tests[index] = replace(tests[index], adjusted_p=floor, factor=factor)
    return tests


class Needed(NamedTuple):
    """How many more of either would show a gain, if it is as large as it looks."""

    seeds: int | None
    """None if no number would, since the equations differ too much among themselves."""
    equations: int


def needed_to_settle(gain: Difference) -> Needed:
    """By the normal form of the sign-flip test, in which further seeds average out only luck."""
    nets = net_changes(gain.pairs, "recovered")
    total, squares = sum(nets), sum(net**2 for net in nets)
    normal = NormalDist()
    z = normal.inv_cdf(1 - SIGNIFICANT / 2 / gain.factor) + normal.inv_cdf(_POWER)
    allowed = (total / z) ** 2

    # Luck shows between seeds. With one seed, it is at most the scatter between conditions.
    seeds = len({pair.after.seed for pair in gain.pairs})

    def group_of(pair: Pair) -> Hashable:
        condition = frozenset(pair.after.condition.items()) if seeds > 1 else None
        return equation_of(pair.after), condition

    luck = squares - total**2 / len(nets)
    if repeats := [own for own in grouped(gain.pairs, group_of).values() if len(own) > 1]:
        scatter = sum(len(own) * variance(p.change("recovered") for p in own) for own in repeats)
        luck = min(luck, scatter)
    room = allowed - (squares - luck)
    return Needed(
        max(math.ceil(seeds * (luck / room - 1)), 1) if room > 0 else None,
        max(math.ceil(len(nets) * (squares / allowed - 1)), 1),
    )


def mean_ranks(sides: Sequence[Competitor]) -> dict[str, float]:
    """The best first. On each equation that all were given, the most recoveries rank 1."""
    shared = shared_cases(*(side.records for side in sides))
    paired = [[record for record in side.records if record.case in shared] for side in sides]
    equations = {equation_of(record) for record in paired[0]}
    if len(equations) < 2:
        return {}
    from scipy.stats import rankdata

    wins = [Counter(equation_of(r) for r in own if r.recovered) for own in paired]
    ranks = rankdata([[-own[equation] for own in wins] for equation in sorted(equations)], axis=1)
    means = zip((side.label for side in sides), ranks.mean(axis=0).tolist(), strict=True)
    return dict(sorted(means, key=lambda each: each[1]))
