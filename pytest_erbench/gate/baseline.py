"""Baselines that can be reviewed: a case's line changes only when its answer does."""

from __future__ import annotations

from dataclasses import dataclass, replace

import msgspec

from ..analysis.comparable import changed_sources, differing
from ..analysis.pairing import Pair, Pairing, pair_records
from ..results.record import Record, json_line
from ..results.results import Results
from .effort import SHORTEST_FIT, slowdown
from .faults import headline

_SAME_SPEED = 1.25
"""Stored times are kept while the fits take neither so much more time nor so much less."""
_READ_FIRST = ("id", "passed", "status", "match", "formula")
_NOT_COMPARED = (
    "cpu_seconds",
    *("front", "front_r2", "on_front", "details", "warning", "disagreement"),
    *("extrapolation_error", "jaccard", "tree_distance", "formula_complexity"),
)


@dataclass(frozen=True)
class BaselineUpdate:
    baseline: Results
    """What the file is to hold."""
    earlier: Results | None
    pairings: dict[str, Pairing]
    """By regressor, of the earlier file and this one."""
    rewritten: int
    """How many cases have a line that the earlier file does not."""

    @property
    def is_needed(self) -> bool:
        old, new = self.earlier, self.baseline
        return (
            old is None
            or self.rewritten > 0
            or (len(old.records), old.judge_version) != (len(new.records), new.judge_version)
            or not old.complete
            or bool(differing(old.settings, new.settings))
        )


def update_baseline(results: Results, earlier: Results | None, gates_time: bool) -> BaselineUpdate:
    """Times differ in every run, so they are renewed only if they moved, and for a reason."""
    stored = {record.id: record for record in earlier.records} if earlier else {}
    keeps_times = True
    if earlier is not None:
        ratio = slowdown(Pair(stored[r.id], r) for r in results.records if r.id in stored) or 1
        has_reason = (
            gates_time
            or changed_sources(earlier, results)
            or differing(earlier.settings, results.settings)
        )
        keeps_times = not has_reason or 1 / _SAME_SPEED < ratio < _SAME_SPEED
    records, rewritten = [], 0
    for record in results.records:
        old, new = stored.get(record.id), _slim(record, record.fit_seconds)
        if old and keeps_times:
            as_timed_before = _slim(record, old.fit_seconds)
            if slim_line(as_timed_before) == slim_line(_slim(old, old.fit_seconds)):
                new = as_timed_before
        records.append(new)
        rewritten += old is None or slim_line(old) != slim_line(new)
    environment = replace(  # these entries say nothing about the answers
        results.environment, started=None, workers=None, resumed=None, regraded=None, overridden=[]
    )
    baseline = replace(results, records=records, environment=environment, gate=None)
    before, after = earlier.by_regressor() if earlier else {}, baseline.by_regressor()
    pairings = {
        label: pair_records(before.get(label, []), after.get(label, [])) for label in after | before
    }
    return BaselineUpdate(baseline, earlier, pairings, rewritten)


def slim_line(record: Record) -> str:
    """What a reviewer reads comes first, and what is not set is left out."""
    first = {name: getattr(record, name) for name in _READ_FIRST}
    return json_line(first | msgspec.to_builtins(record))


def _slim(record: Record, seconds: float | None) -> Record:
    """Keep what the gate compares, and what it takes to judge the formula again."""
    if seconds is not None:
        seconds = float(f"{max(seconds, SHORTEST_FIT):.2g}")
    # Of the time at which the law was found, all that is kept is that it was within the fit.
    found = [point for point in record.trace or () if point.recovered][:1]
    trace = [msgspec.structs.replace(point, seconds=seconds or 0.0) for point in found]
    return msgspec.structs.replace(
        record,
        **dict.fromkeys(_NOT_COMPARED),
        fit_seconds=seconds,
        found_seconds=None if record.found_seconds is None else seconds,
        trace=None if record.trace is None else trace,
        reason="" if record.status == "ok" and not record.is_search else headline(record),
    )
