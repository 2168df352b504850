"""Whether fits take more time, and whether the method needs more evaluations to find a law."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from ..analysis.pairing import Pair
from ..analysis.statistics import sign_flip_p
from ..analysis.wording import p_text
from ..results.record import Record
from .evidence import Evidence
from .recovery import equation_and_seed

SHORTEST_FIT = 0.05
"""Seconds. Quicker fits count as this long, since their timings are mostly noise."""
_LEAST_SLOWER = 1.25
"""Needing fewer times as many evaluations than this is no regression, however sure it is."""
_FULL_WEIGHT = math.log(4)
"""A law that takes over four times the evaluations weighs no more, so no outlier decides."""
_LEVELS = 20
"""The exact test needs whole numbers, so weights are rounded to this many levels."""


def slowdown(pairs: Iterable[Pair]) -> float | None:
    """The geometric mean of the ratios of fit times."""
    times = ((_full_time(pair.before), _full_time(pair.after)) for pair in pairs)
    logs = [math.log(after / before) for before, after in times if before and after]
    return math.exp(statistics.fmean(logs)) if logs else None


def _full_time(record: Record) -> float | None:
    """None for a fit that broke off: failing early must not pass for speed."""
    if record.fit_seconds is None or record.status in ("error", "crash", "unsupported"):
        return None
    return max(record.fit_seconds, SHORTEST_FIT)


def slower_finding(pairs: Sequence[Pair], threshold: float) -> Evidence:
    """On the cases where both sides counted evaluations up to a candidate that was the law."""
    topic = "evaluations to the law"
    logs = _log_ratios(pairs)
    by_seed: Counter[Hashable] = Counter()
    for record, log in logs:
        by_seed[equation_and_seed(record)] += round(_LEVELS * _saving(log))
    if 0.5 ** sum(map(bool, by_seed.values())) > threshold:  # It could not fail.
        return Evidence(topic)
    ratio = math.exp(statistics.fmean(log for _, log in logs))
    p = sign_flip_p(by_seed.values()) if ratio >= _LEAST_SLOWER else 1
    harm = f"needs {ratio:.2f} times as many evaluations to find the same laws (p {p_text(p)})"
    return Evidence(topic, harm, p, threshold, threshold)


def _log_ratios(pairs: Sequence[Pair]) -> list[tuple[Record, float]]:
    horizon = min(_horizon(pair.before for pair in pairs), _horizon(pair.after for pair in pairs))
    logs = []
    for pair in pairs:
        before, after = map(_needed, pair)
        if before is not None and after is not None and max(before, after) <= horizon:
            logs.append((pair.after, math.log(max(after, 1) / max(before, 1))))
    return logs


def _needed(record: Record) -> int | None:
    return record.found_evaluations if record.recovered and record.trace is not None else None


def _horizon(records: Iterable[Record]) -> float:
    """The evaluations that a side can afford, unless it never missed.

    Only finds that both could afford are compared. Otherwise a side with a larger budget or a
    faster machine would look slower for its late finds.
    """
    counted = [record for record in records if record.evaluations]
    if all(record.recovered for record in counted):
        return math.inf
    return max(record.evaluations or 0 for record in counted)


def _saving(log_ratio: float) -> float:
    return min(max(-log_ratio / _FULL_WEIGHT, -1.0), 1.0)
