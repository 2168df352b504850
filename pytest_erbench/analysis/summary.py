"""What a run comes to, for each regressor: the one source of every report's figures."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ..grouping import grouped
from ..results.record import STATUSES, Record
from .statistics import Rate, equation_of, rate
from .time_to_recovery import is_lost_again, was_stopped_by_clock

CLOSE_FIT_R2 = 0.999
"""SRBench's mark for an accurate solution."""
CATASTROPHIC_R2 = -10.0
"""HypatiaX's mark for a catastrophic failure."""

_FAILURES = ("invalid", "timeout", "error", "crash", "unsupported")
MISS_KINDS = ("right form", "close fit", "wrong", "undecided", *_FAILURES)

Measure: TypeAlias = Literal["recovered", "r2", "extrapolation_error", "jaccard", "tree_distance"]
_WORST = {"r2": -math.inf, "extrapolation_error": math.inf, "jaccard": 0.0, "tree_distance": 1.0}


@dataclass(frozen=True, kw_only=True)
class Totals:
    """Of one regressor. Only `statuses` holds the cases that stay out of the rates."""

    recovered: Rate
    passed: Rate
    supported: Rate | None
    """Recovery on the cases that the regressor supports; None if it supports them all."""
    equations: int
    statuses: dict[str, int]
    misses: dict[str, int]
    """The cases that were not recovered, by kind, in the order of `MISS_KINDS`."""
    no_formula: int
    disagreements: int
    warnings: int
    on_front: int | None
    """Cases with the law among the candidates, chosen or not; None if none were offered."""
    catastrophic: int
    median_extrapolation_error: float | None
    """Infinite if half of the cases or more failed; None if there is none to be had."""
    median_fit_seconds: float | None
    median_r2: float | None
    """A case with no R² ranks worst, so this is None if half of the cases have none."""
    median_formula_complexity: float | None
    stopped_by_clock: int
    lost_again: int | None
    """Misses in which an earlier candidate was the law; None if no candidates were reported."""

    def to_json(self) -> dict[str, Any]:
        return {k: v.to_json() if isinstance(v, Rate) else v for k, v in vars(self).items()}


def totals(records: Iterable[Record]) -> Totals:
    cases = [record for record in records if not record.is_search]
    counted = [record for record in cases if record.is_graded]
    offers_front = any(record.on_front is not None for record in counted)
    has_candidates = any(r.trace is not None or is_lost_again(r) for r in counted)
    supported = [record for record in counted if record.status != "unsupported"]
    r2 = median_of(counted, "r2")
    sizes = [r.formula_complexity for r in counted if r.formula_complexity is not None]
    return Totals(
        recovered=rate(counted),
        passed=rate(counted, "passed"),
        supported=rate(supported) if len(supported) < len(counted) else None,
        equations=len(set(map(equation_of, counted))),
        statuses=_tally((record.status for record in cases), STATUSES),
        misses=_tally(map(miss_kind, counted), MISS_KINDS),
        no_formula=sum(record.status == "ok" and record.formula is None for record in counted),
        disagreements=sum(record.disagreement is not None for record in counted),
        warnings=sum(record.warning is not None for record in counted),
        on_front=sum(bool(r.on_front or r.recovered) for r in counted) if offers_front else None,
        catastrophic=sum(map(is_catastrophic, counted)),
        median_extrapolation_error=median_of(counted, "extrapolation_error"),
        median_fit_seconds=median([r.fit_seconds for r in counted if r.fit_seconds is not None]),
        median_r2=None if r2 == -math.inf else r2,
        median_formula_complexity=median(sizes),
        stopped_by_clock=sum(map(was_stopped_by_clock, counted)),
        lost_again=sum(map(is_lost_again, counted)) if has_candidates else None,
    )


def _tally(kinds: Iterable[str | None], order: Sequence[str]) -> dict[str, int]:
    counts = Counter(kinds)
    return {kind: counts[kind] for kind in order if counts[kind]}


def median(values: Sequence[float]) -> float | None:
    return statistics.median(values) if values else None


def miss_kind(record: Record) -> str | None:
    """One of `MISS_KINDS`; None for a recovery, and for a record that does not count."""
    if record.recovered or not record.counts:
        return None
    if record.status in _FAILURES:
        return record.status
    if record.match == "undecided":
        return "undecided"
    if record.match in ("form", "scale"):  # `scale` is a miss where the factor ruins the fit
        return "right form"
    return "close fit" if record.r2 is not None and record.r2 > CLOSE_FIT_R2 else "wrong"


def is_catastrophic(record: Record) -> bool:
    return record.r2_extrapolation is not None and record.r2_extrapolation < CATASTROPHIC_R2


def measured(records: Iterable[Record], measure: Measure) -> list[tuple[Record, float]]:
    """Each case with its value, which for a failure is the worst.

    Empty if answers were given and none has a value: a baseline does not store them, and a model
    with no formula has no tree. What is absent has not failed.
    """
    cases = [record for record in records if record.counts]
    if measure == "extrapolation_error":
        cases = [record for record in cases if not record.no_extrapolation_set]
    values = [getattr(record, measure) for record in cases]
    if all(value is None for value in values) and any(r.status == "ok" for r in cases):
        return []
    return [(r, _WORST[measure] if v is None else v) for r, v in zip(cases, values, strict=True)]


def median_of(records: Iterable[Record], measure: Measure) -> float | None:
    return median([value for _, value in measured(records, measure)])


def mean_of(records: Iterable[Record], measure: Measure) -> tuple[float, float | None] | None:
    """The mean over equations and, if there are several, its standard error."""
    groups = grouped(measured(records, measure), lambda each: equation_of(each[0]))
    if not (means := [statistics.fmean(value for _, value in own) for own in groups.values()]):
        return None
    error = statistics.stdev(means) / math.sqrt(len(means)) if len(means) > 1 else None
    return statistics.fmean(means), error
