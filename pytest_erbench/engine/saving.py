"""Write results files and journals, so that no record is lost however a run ends."""

from __future__ import annotations

import itertools
import os
import shutil
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ..analysis import breakdown
from ..analysis.caveats import caveats
from ..analysis.comparable import changed_terms
from ..analysis.statistics import rate
from ..analysis.subset import estimates
from ..analysis.summary import totals
from ..errors import UsageError
from ..results.file import file_lines, journal_lines, journal_path, read_results
from ..results.record import Record
from ..results.results import Results
from ..results.writing import cannot_write, is_stream, write_whole

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_ALREADY_LOCKED = PermissionError if sys.platform == "win32" else BlockingIOError
_SYNC_SECONDS = 1.0
"""Each record reaches the system at once; forcing it onto the device each time would be slow."""


def write_results(results: Results, path: Path) -> list[str]:
    """Write a results file, with its summary at the top. Returns a line for each file touched."""
    notes = _keep_earlier(path, results)
    write_whole(path, file_lines(results, summarize(results)))
    return [*notes, f"results: {path}"]


def _keep_earlier(path: Path, results: Results) -> list[str]:
    """Copy the file to `*.previous[-N]`, unless `results` take its place."""
    if _is_superseded(path, results):
        return []
    earlier = _read(path)
    endings = itertools.chain([".previous"], (f".previous-{n}" for n in itertools.count(2)))
    places = (path.with_name(path.name + ending) for ending in endings)
    place = next(each for each in places if not each.exists() or _has_ids_of(earlier, _read(each)))
    try:
        shutil.copyfile(path, place)
    except OSError as error:
        raise cannot_write(place, error) from error
    return [f"what {path} held is now in {place}"]


def _is_superseded(path: Path, results: Results) -> bool:
    """Whether `results` have every case that the file has, fitted and judged on the same terms."""
    if not path.is_file() or not path.stat().st_size:
        return True
    with suppress(UsageError):
        earlier = read_results(path)
        then, now = _finished(earlier), _finished(results)
        return not then or (
            all(name in now and record.same_problem(now[name]) for name, record in then.items())
            and earlier.environment.regraded == results.environment.regraded
            and not changed_terms(earlier, results)
        )
    return False


def _finished(results: Results) -> dict[str, Record]:
    return {record.id: record for record in results.records if record.status != "ungraded"}


def _has_ids_of(results: Results | None, backup: Results | None) -> bool:
    """Only then may a backup be replaced, so that a series of small runs loses no large one."""
    if results is None or backup is None:
        return False
    return _finished(backup).keys() <= _finished(results).keys()


def _read(path: Path) -> Results | None:
    try:
        return read_results(path)
    except UsageError:
        return None


def summarize(results: Results) -> dict[str, Any]:
    """The `summary` of the results file. Nothing reads it back: the records are the source."""
    return {
        "caveats": [caveat.text for caveat in caveats(results)],
        "regressors": {
            label: _regressor_summary(results, records)
            for label, records in results.by_regressor().items()
        },
    }


def _regressor_summary(results: Results, records: list[Record]) -> dict[str, Any]:
    estimated = estimates(results, records)
    return totals(records).to_json() | {
        "by_suite": _rates(breakdown.by_suite(records)),
        "estimated": {name: estimate.to_json() for name, estimate in estimated.items()},
        "by_axis": {axis: _rates(rows) for axis, rows in breakdown.by_axis(records).items()},
        "by_complexity": _rates(breakdown.by_complexity(records)),
        "by_variables": _rates(breakdown.by_variables(records)),
    }


def _rates(groups: breakdown.Groups) -> dict[str, dict[str, Any]]:
    return {name: rate(records).to_json() for name, records in groups.items()}


class Journal:
    """Appends each record to a journal beside the results file, which is written at the end."""

    def __init__(self, path: Path) -> None:
        self.path, self._journal_path = path, journal_path(path)
        self.notes: list[str] = []
        """What was done with the user's files, for the closing summary."""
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
        target = self.path.resolve()
        lock = target.with_name(f".{target.name}.lock")
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            holder = self._open_files.enter_context(lock.open("ab"))
        except OSError as error:
            raise cannot_write(self.path, error) from error
        try:
            if sys.platform == "win32":
                msvcrt.locking(holder.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                fcntl.flock(holder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except _ALREADY_LOCKED:
            raise UsageError(
                f"another run is writing {self.path}. Wait for it, or give each run and each "
                "shard its own --erbench-json=FILE."
            ) from None
        except OSError:  # some cluster file systems have no locks
            pass
        self._open_files.callback(_remove_open, holder)

    def close(self) -> None:
        self._open_files.close()

    def latest(self) -> Path | None:
        """Where the last run's records are. A journal is newer than the file beside it."""
        with suppress(FileNotFoundError), self._journal_path.open("rb") as lines:
            if lines.readline() and lines.read(1):  # the first line is no record
                return self._journal_path
        return self.path if self.path.is_file() else None

    def open(self, results: Results) -> None:
        """`results` has the records that were resumed."""
        if is_stream(self.path):
            return
        self.notes += _keep_earlier(self._journal_path, results)
        write_whole(self._journal_path, journal_lines(results))
        try:
            self._journal = self._open_files.enter_context(self._journal_path.open("ab", 0))
        except OSError as error:
            raise cannot_write(self._journal_path, error) from error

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

    def save(self, results: Results, is_finished: bool) -> None:
        """Write the results file, and remove the journal."""
        if not results.records:
            if not self.path.exists():  # or the journal shows that the file is out of date
                self._remove()
        elif is_finished or _is_superseded(self.path, results):
            self.notes += write_results(results, self.path)
            if not is_finished:
                self.notes[-1] += " (unfinished; --erbench-resume goes on)"
            self._remove()
        else:
            self.notes.append(
                f"{self.path} is unchanged, as this run is unfinished. Its cases are in "
                f"{self._journal_path}, from which --erbench-resume goes on."
            )

    def _remove(self) -> None:
        if self._journal is not None:
            _remove_open(self._journal)


def _remove_open(file: BinaryIO) -> None:
    """Elsewhere it stays open, so a lock lasts until its file is gone."""
    if sys.platform == "win32":
        file.close()
    with suppress(FileNotFoundError, PermissionError):  # Windows: another run has just opened it
        os.unlink(file.name)
