"""Baselines that can be reviewed: a case's line changes only when its answer does."""

from __future__ import annotations

from dataclasses import dataclass, replace

import msgspec

from ...results.record import Record
from ...results.run import Results
from ..comparable import changed_sources, differing
from ..pairing import Pair, Pairing, pair_records
from .effort import SHORTEST_FIT, slowdown
from .faults import headline

_SAME_SPEED = 1.25
"""Stored times are kept while the fits take neither so much more time nor so much less."""
_OF_ONE_RUN = ("started", "workers", "resumed", "regraded", "overridden")
"""Entries of the environment that say nothing about the answers."""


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
    records = [slim(record) for record in results.records]
    if earlier is not None:
        ratio = slowdown(Pair(stored[r.id], r) for r in records if r.id in stored) or 1
        may_move = (
            gates_time
            or changed_sources(earlier, results)
            or differing(earlier.settings, results.settings)
        )
        if not may_move or 1 / _SAME_SPEED < ratio < _SAME_SPEED:
            records = [_with_stored_time(record, stored.get(record.id)) for record in records]
    environment = {k: v for k, v in results.environment.items() if k not in _OF_ONE_RUN}
    baseline = replace(results, records=records, environment=environment, gate=None)
    before, after = earlier.by_regressor() if earlier else {}, baseline.by_regressor()
    pairings = {
        label: pair_records(before.get(label, []), after.get(label, [])) for label in after | before
    }
    rewritten = sum(r.id not in stored or stored[r.id].to_line() != r.to_line() for r in records)
    return BaselineUpdate(baseline, earlier, pairings, rewritten)


def slim(record: Record) -> Record:
    """Keep what the gate compares, and what it takes to judge the formula again."""
    seconds = record.fit_seconds
    return msgspec.structs.replace(
        record,
        fit_seconds=None if seconds is None else float(f"{max(seconds, SHORTEST_FIT):.2g}"),
        reason="" if record.status == "ok" and not record.is_search else headline(record),
        trace=None if record.trace is None else [],  # It still shows that there were candidates.
        found_seconds=None,
        front=None,
        front_r2=None,
        on_front=None,
        details=None,
        warning=None,
        disagreement=None,
        jaccard=None,
        tree_distance=None,
    )


def _with_stored_time(record: Record, stored: Record | None) -> Record:
    if stored is None:
        return record
    timed = msgspec.structs.replace(record, fit_seconds=slim(stored).fit_seconds)
    return timed if timed.to_line() == slim(stored).to_line() else record
