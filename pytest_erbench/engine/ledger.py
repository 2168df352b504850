"""Gather a run's records so that none is lost, however the run ends."""

from __future__ import annotations

import itertools
import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from ..analysis.comparable import differing_versions
from ..analysis.summary import write_results
from ..errors import UsageError
from ..results.file import cannot_write, header, read_results, write_whole
from ..results.record import Record
from ..results.run import Results

_SYNC_SECONDS = 1.0
"""Each record reaches the system at once; forcing it onto the device each time would be slow."""
_START_AGAIN = "Run with those, name another file, or leave out --erbench-resume to start again."


class Ledger:
    """Appends each record to a journal beside the results file, which is written at the end."""

    def __init__(self, results: Results, path: Path | None) -> None:
        self.results = results
        self.path = path
        self.records: dict[str, Record] = {}
        self.notes: list[str] = []
        """What was done with the user's files, for the closing summary."""
        self._resumed_from: Path | None = None
        self._journal: BinaryIO | None = None
        self._synced = time.monotonic()

    def resume(self, fingerprints: Mapping[str, str]) -> None:
        """Take over what an earlier run finished. `fingerprints` has this run's, by id."""
        if self.path is None:
            raise UsageError("--erbench-resume needs the file to resume: add --erbench-json=FILE.")
        # A journal is newer than the file beside it, which may be of an older regressor.
        source = next((p for p in (_journal_path(self.path), self.path) if p.exists()), None)
        if source is None:
            return
        earlier = read_results(source)
        differences = earlier.settings.differences(self.results.settings)
        if differences := differences | differing_versions(earlier, self.results):
            listed = "; ".join(f"{k} was {a!r}, not {b!r}" for k, (a, b) in differences.items())
            raise UsageError(
                f"cannot resume {source}, as it has other settings: {listed}. {_START_AGAIN}"
            )
        for record in earlier.records:
            if fingerprints.get(record.id) != record.fingerprint:
                raise UsageError(
                    f"cannot resume {source}, as it has other cases: {record.id} has changed or "
                    f"is not in this run. {_START_AGAIN}"
                )
        self.records = {record.id: record for record in earlier.records}
        self._resumed_from = source

    def add(self, record: Record, line: str) -> None:
        """`line` is the record as JSON."""
        if record.id in self.records:
            return
        self.records[record.id] = record
        if self.path is None or (self.path.exists() and not self.path.is_file()):
            return
        journal = _journal_path(self.path)
        try:
            if self._journal is None:
                self._journal = self._start_journal(journal)
            else:
                self._append(self._journal, line)
        except OSError as error:
            raise UsageError(
                f"{cannot_write(journal, error)} --erbench-resume keeps the finished cases."
            ) from error

    def _start_journal(self, journal: Path) -> BinaryIO:
        if journal.exists() and journal != self._resumed_from:
            self._set_aside(journal, "held an unfinished run")
        write_whole(journal, self._journal_lines())
        return journal.open("ab", buffering=0)

    def _journal_lines(self) -> Iterator[str]:
        head = header(self.results)
        head["summary"]["complete"] = False
        yield json.dumps({"journal": True} | head) + "\n"
        for record in self.records.values():
            yield record.to_line() + "\n"

    def _append(self, journal: BinaryIO, line: str) -> None:
        rest = f"{line}\n".encode()
        while rest:  # a nearly full disk takes part of a line before it refuses
            rest = rest[journal.write(rest) :]
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(journal.fileno())
            self._synced = time.monotonic()

    def _set_aside(self, path: Path, why: str) -> None:
        """Over an earlier copy only if that is no larger, so short runs never oust a long one."""
        endings = (".previous" + f"-{n}" * (n > 1) for n in itertools.count(1))
        places = (path.with_name(path.name + ending) for ending in endings)
        size = path.stat().st_size
        aside = path.replace(next(p for p in places if not p.exists() or p.stat().st_size <= size))
        self.notes.append(f"{path} {why}, which is now in {aside}")

    def settle(self, complete: bool) -> Results:
        self.results.records = [self.records[name] for name in sorted(self.records)]
        self.results.complete = complete
        return self.results

    def save(self, is_subset: bool) -> None:
        """Write the settled results. `is_subset`: `-k`, an id or a shard left cases out."""
        if self._journal is not None:
            self._journal.close()
        if self.path is None or not self.records:
            return
        journal = _journal_path(self.path)
        holds_another_run = self.path.is_file() and self._resumed_from != self.path
        if holds_another_run and not self.results.complete:
            self.notes.append(
                f"{self.path} is unchanged, as this run is unfinished. Its cases are in {journal}, "
                "from which --erbench-resume goes on."
            )
            return
        if holds_another_run and is_subset and self._has_other_cases(self.path):
            try:
                self._set_aside(self.path, "held a run with other cases")
            except OSError as error:
                raise cannot_write(self.path, error) from error
        write_results(self.results, self.path)
        if self._journal is not None or self._resumed_from == journal:
            journal.unlink(missing_ok=True)
        unfinished = "" if self.results.complete else " (unfinished; --erbench-resume goes on)"
        self.notes.append(f"results: {self.path}{unfinished}")

    def _has_other_cases(self, path: Path) -> bool:
        try:
            earlier = read_results(path)
        except UsageError:
            return True
        return any(record.id not in self.records for record in earlier.records)


def _journal_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.partial")
