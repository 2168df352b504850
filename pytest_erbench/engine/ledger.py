"""Keep a run's records on disk so that none is lost, however the run ends."""

from __future__ import annotations

import itertools
import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import UsageError
from ..results.file import journal_lines, journal_path, read_results
from ..results.results import Results
from ..results.writing import cannot_write, is_stream, write_whole
from .saving import write_results

_SYNC_SECONDS = 1.0
"""Each record reaches the system at once; forcing it onto the device each time would be slow."""


class Ledger:
    """Appends each record to a journal beside the results file, which is written at the end."""

    def __init__(self, path: Path) -> None:
        self.path, self._journal_path = path, journal_path(path)
        self.notes: list[str] = []
        """What was done with the user's files, for the closing summary."""
        self.resumed_from: Path | None = None
        self._journal: BinaryIO | None = None
        self._open_files = ExitStack()
        self._synced = time.monotonic()

    def claim(self) -> None:
        """Take the file, and mark what it holds as out of date until this run has written it."""
        if is_stream(self.path):
            return
        self._lock()
        if self.path.exists():
            try:
                self._journal_path.touch()
            except OSError as error:
                raise cannot_write(self._journal_path, error) from error

    def _lock(self) -> None:
        """Refuse a second run on the same file. The system frees the lock if this one is killed."""
        import fcntl  # which Windows lacks

        target = self.path.resolve()
        lock = target.with_name(f".{target.name}.lock")
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            holder = self._open_files.enter_context(lock.open("ab"))
        except OSError as error:
            raise cannot_write(self.path, error) from error
        try:
            fcntl.flock(holder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(
                f"another run is writing {self.path}. Wait for it, or give each run and each "
                "shard its own --erbench-json=FILE."
            ) from None
        except OSError:  # some cluster file systems have no locks
            pass
        self._open_files.callback(lock.unlink, missing_ok=True)

    def close(self) -> None:
        self._open_files.close()

    def latest(self) -> Path | None:
        """Where the last run's records are. A journal is newer than the file beside it."""
        if _has_records(self._journal_path):
            return self._journal_path
        return self.path if self.path.is_file() else None

    def open_journal(self, results: Results) -> None:
        if is_stream(self.path):
            return
        journal = self._journal_path
        try:
            if journal != self.resumed_from and _has_records(journal):
                self._set_aside(journal, "held an unfinished run")
            write_whole(journal, journal_lines(results))
            self._journal = self._open_files.enter_context(journal.open("ab", buffering=0))
        except OSError as error:
            raise cannot_write(journal, error) from error

    def append(self, line: str) -> None:
        if self._journal is None:
            return
        rest = f"{line}\n".encode()
        try:
            while rest:  # a nearly full disk takes part of a line before it refuses
                rest = rest[self._journal.write(rest) :]
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._journal.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            why = cannot_write(self._journal_path, error)
            raise UsageError(f"{why} --erbench-resume keeps the finished cases.") from error

    def save(self, results: Results, is_subset: bool, is_finished: bool) -> None:
        """Write the results file. `is_subset`: `-k`, an id, a shard or a budget left cases out."""
        if not results.records:
            if not self.path.exists():  # or the journal shows that the file is out of date
                self._drop_journal()
            return
        holds_another_run = self.path.is_file() and self.resumed_from != self.path
        if holds_another_run and not is_finished:
            self.notes.append(
                f"{self.path} is unchanged, as this run is unfinished. Its cases are in "
                f"{self._journal_path}, from which --erbench-resume goes on."
            )
            return
        if holds_another_run and is_subset and self._has_other_cases(results):
            try:
                self._set_aside(self.path, "held a run with other cases")
            except OSError as error:
                raise cannot_write(self.path, error) from error
        write_results(results, self.path)
        self._drop_journal()
        unfinished = "" if is_finished else " (unfinished; --erbench-resume goes on)"
        self.notes.append(f"results: {self.path}{unfinished}")

    def _drop_journal(self) -> None:
        if self._journal is not None:
            self._journal_path.unlink(missing_ok=True)

    def _set_aside(self, path: Path, why: str) -> None:
        """Rename to `*.previous[-N]`, never overwriting a larger backup."""
        endings = itertools.chain([".previous"], (f".previous-{n}" for n in itertools.count(2)))
        places = (path.with_name(path.name + ending) for ending in endings)
        size = path.stat().st_size
        aside = path.replace(next(p for p in places if not p.exists() or p.stat().st_size <= size))
        self.notes.append(f"{path} {why}, which is now in {aside}")

    def _has_other_cases(self, results: Results) -> bool:
        try:
            earlier = read_results(self.path)
        except UsageError:
            return True
        return not {r.id for r in earlier.records} <= {r.id for r in results.records}


def _has_records(journal: Path) -> bool:
    with suppress(FileNotFoundError), journal.open("rb") as lines:
        return bool(lines.readline() and lines.read(1))
    return False
