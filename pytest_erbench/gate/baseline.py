"""Write a baseline that can be reviewed: a case's line changes only when its answer does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from ..analysis.comparable import SELECTION_SETTINGS, contrast, differing
from ..analysis.pairing import Pair
from ..analysis.statistics import rate
from ..analysis.wording import rate_text
from ..errors import UsageError
from ..options import Settings
from ..results.file import file_lines, read_results
from ..results.record import Record, json_line
from ..results.results import Results
from ..results.writing import check_writable, write_whole
from ..text import counted
from .comparison import Comparison, Side, partners
from .effort import SHORTEST_FIT, slowdown
from .faults import mostly_faults
from .soundness import MOST_UNGUARDED
from .stored import StoredChange, stored_change

_SAME_SPEED = 1.25
"""Stored times are kept while the fits take neither so much more time nor so much less."""
_READ_FIRST = ("id", "passed", "status", "match", "formula")
_NOT_COMPARED = (
    *("cpu_seconds", "dynamics"),
    *("front", "front_r2", "on_front", "details", "warning", "disagreement"),
    *("extrapolation_error", "jaccard", "tree_distance", "formula_complexity"),
)


@dataclass(frozen=True)
class BaselineUpdate:
    baseline: Results
    lines: list[str]
    """What was done, in sentences."""
    changes: dict[str, StoredChange]
    """By regressor."""


class BaselineFile:
    """The file of `--erbench-update-baseline`. Unless forced, it refuses to guard much less."""

    def __init__(self, path: Path, gates_time: bool, is_forced: bool) -> None:
        check_writable(path)
        self.path, self._gates_time, self._is_forced = path, gates_time, is_forced
        self._earlier = read_results(path) if path.exists() and path.stat().st_size else None

    def check_cases(self, settings: Settings, cases: Sequence[str], is_part: bool) -> None:
        """Before any fit. `cases` has an id for each job, and `is_part` says if -k chose them."""
        if (earlier := self._earlier) is None:
            return
        stored = {record.case for record in earlier.records}
        size = len(earlier.records)
        dropped = size - sum(case in stored for case in cases)
        found = differing(earlier.settings, settings, SELECTION_SETTINGS)
        # With the same options, the cases that are gone were taken out of the suite.
        if dropped > (0 if is_part or found else MOST_UNGUARDED * size):
            why = f" ({contrast(found, 'the baseline', 'this run')})" if found else ""
            self._refuse(
                f"this run lacks {dropped:,} of its {counted(size, 'case')}{why}",
                "Run all of its cases, or name another file",
            )

    def write(self, results: Results) -> BaselineUpdate:
        earlier, baseline = self._earlier, self._slimmed(results)
        comparisons = list(self._comparisons(baseline))
        self._check_answers(baseline, comparisons)
        cases = counted(len(baseline.records), "case")
        if earlier is None:
            lines = [f"Wrote the baseline {self.path}, with {cases}."]
        else:
            changed = set(map(slim_line, baseline.records)) - set(map(slim_line, earlier.records))
            if not changed and _has_same_head(earlier, baseline):
                lines = [f"The baseline {self.path} is up to date: none of its {cases} changed."]
                return BaselineUpdate(baseline, lines, {})
            lines = [f"Updated the baseline {self.path}: {len(changed):,} of {cases} changed."]
            if found := differing(earlier.settings, baseline.settings):
                lines.append(f"Settings changed ({contrast(found, 'the old', 'the new')}).")
        for each in comparisons:
            then, now = (rate_text(rate(side.records, "passed")) for side in (each.old, each.new))
            lines.append(f"{each.new.label} passed {then}, and now {now}.")
        rates = {
            label: {"passed": rate(records, "passed").to_json()}
            for label, records in baseline.by_regressor().items()
        }
        write_whole(self.path, file_lines(baseline, {"regressors": rates}, slim_line))
        changes = {each.new.label: stored_change(each) for each in comparisons}
        return BaselineUpdate(baseline, lines, changes)

    def _comparisons(self, baseline: Results) -> Iterator[Comparison]:
        if (earlier := self._earlier) is not None:
            for new, old in partners(earlier, list(baseline.by_regressor())).items():
                yield Comparison(Side(earlier, old), Side(baseline, new), "the baseline")

    def _check_answers(self, baseline: Results, comparisons: Sequence[Comparison]) -> None:
        for label, records in baseline.by_regressor().items():
            if faults := mostly_faults([record for record in records if record.counts]):
                self._refuse(f"{label} is broken: {faults}", "Mend it, or select what it supports")
        for each in comparisons:
            pairs = [*each.pairing.cases, *each.pairing.changed]
            then, now = (sum(pair[side].passed for pair in pairs) for side in (0, 1))
            if now < then / 2:
                self._refuse(f"{each.new.label} fell from {then:,} passes to {now:,}", "Mend it")

    def _refuse(self, reason: str, advice: str) -> None:
        if not self._is_forced:
            raise UsageError(
                f"the baseline {self.path} was not written, as {reason}. {advice}; "
                "--erbench-force-update writes it anyway."
            )

    def _slimmed(self, results: Results) -> Results:
        """Times differ in every run, so they are renewed only if they moved, and for a reason."""
        earlier = self._earlier or results
        stored = {record.id: record for record in earlier.records}
        ratio = slowdown(Pair(stored[r.id], r) for r in results.records if r.id in stored) or 1
        has_reason = (
            self._gates_time
            or earlier.environment.changed_files(results.environment)
            or differing(earlier.settings, results.settings)
        )
        keeps_times = not has_reason or 1 / _SAME_SPEED < ratio < _SAME_SPEED
        records = []
        for record in results.records:
            old = stored.get(record.id, record)
            as_timed_before = _slim(record, old.fit_seconds)
            is_same = slim_line(as_timed_before) == slim_line(_slim(old, old.fit_seconds))
            is_kept = keeps_times and is_same
            records.append(as_timed_before if is_kept else _slim(record, record.fit_seconds))
        environment = replace(  # these entries say nothing about the answers
            results.environment,
            started=None,
            workers=None,
            resumed=None,
            regraded=None,
            overridden=[],
        )
        return replace(results, records=records, environment=environment, gate=None)


def _has_same_head(old: Results, new: Results) -> bool:
    is_same = (len(old.records), old.judge_version) == (len(new.records), new.judge_version)
    return is_same and old.complete and not differing(old.settings, new.settings)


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
        reason="" if record.status == "ok" and not record.is_search else record.headline,
    )
