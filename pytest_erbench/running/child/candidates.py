"""`on_candidate`, and the two files in which the parent finds what it was told.

Files never make the method wait for the parent, and they outlive a child that is killed. One holds
the latest candidate. The other holds the first ones, and then the last of each step on a log scale
of time and of evaluations, so its length does not grow with their number.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import threading
import time
import zlib
from typing import Any, Callable, NamedTuple

from . import answers
from .failures import describe

KEPT_FILE, LATEST_FILE = "kept", "latest"
KEPT_WHOLE = 200
_STEPS_PER_DECADE = 20
_SHORTEST_STEP = 1e-3  # seconds

# Printing a SymPy formula can take a millisecond. In a flood of those, only some are printed.
_ALWAYS_PRINTED = 20
_PRINTING_SHARE = 0.01  # of the fit's time
_PRINTING_DELAY = 0.2  # seconds after which the newest is printed all the same


class Report(NamedTuple):
    formula: Any
    seconds: float
    evaluations: int | None


class Reporter:
    """The child's side of one fit's candidates. Any thread may report."""

    def __init__(
        self, folder: str, reading: Callable[[], dict[str, Any]], clock: Callable[[], float]
    ) -> None:
        """`reading` says how the formulas are read, and `clock` how long the fit has run."""
        self.fault: str | None = None
        self.evaluations: int | None = None
        self._folder, self._reading, self._clock = folder, reading, clock
        self._lock = threading.RLock()
        self._files: list[int] = []
        self._closed = False
        self._count = 0
        self._latest: Report | None = None
        self._steps = (0, 0)
        self._unprinted: Report | None = None
        self._printing_seconds = 0.0
        self._timer: threading.Timer | None = None

    def report(self, formula: Any, evaluations: Any = None) -> bool:
        """Whether the files have gained a candidate that will stay in them."""
        with self._lock:
            if self._closed:
                return False
            try:
                report = Report(formula, self._clock(), answers.count(evaluations))
            except Exception as error:
                return self._refuse(error)
            if report.evaluations is not None:
                self.evaluations = report.evaluations
            if isinstance(formula, str) or self._may_print(report.seconds):
                self._unprinted = None
                return self._record(report)
            self._unprinted = report
            if self._timer is None:
                self._timer = threading.Timer(_PRINTING_DELAY, self._catch_up)
                self._timer.start()
            return False

    def close(self) -> None:
        with self._lock:
            if self._timer is not None:
                self._timer.cancel()
            self._catch_up()
            self._closed = True
            while self._files:
                os.close(self._files.pop())

    def _may_print(self, seconds: float) -> bool:
        return self._count < _ALWAYS_PRINTED or self._printing_seconds < _PRINTING_SHARE * seconds

    def _catch_up(self) -> None:
        with self._lock:
            report, self._unprinted, self._timer = self._unprinted, None, None
            if report is not None:
                self._record(report)

    def _record(self, report: Report) -> bool:
        started = time.perf_counter()
        try:
            report = Report(answers.formula_text(report.formula), *report[1:])
            if not self._files:
                self._open()
        except Exception as error:
            return self._refuse(error)
        self._printing_seconds += time.perf_counter() - started
        previous = self._latest
        if previous is not None and previous.formula == report.formula:
            return False
        self._count += 1
        self._latest = report
        line = _line(report)
        os.pwrite(self._files[1], b"%08x%b" % (zlib.crc32(line), line), 0)
        is_new_step = self._takes_a_step(report)
        if self._count <= KEPT_WHOLE:
            os.write(self._files[0], line)
        elif is_new_step and self._count > KEPT_WHOLE + 1:
            os.write(self._files[0], _line(previous))
        return self._count <= KEPT_WHOLE or is_new_step

    def _takes_a_step(self, report: Report) -> bool:
        before = self._steps
        self._steps = (
            max(before[0], _step(report.seconds / _SHORTEST_STEP)),
            max(before[1], _step(report.evaluations or 0)),
        )
        return self._steps != before

    def _open(self) -> None:
        header = _line(self._reading())
        paths = [os.path.join(self._folder, name) for name in (KEPT_FILE, LATEST_FILE)]
        self._files = [os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) for path in paths]
        os.write(self._files[0], header)

    def _refuse(self, error: Exception) -> bool:
        """A bad report is left out and noted. Raising would cost a fit that may yet succeed."""
        self.fault = self.fault or f"on_candidate() failed: {describe(error)}"
        return False


def _step(amount: float) -> int:
    return int(_STEPS_PER_DECADE * math.log10(amount)) if amount > 1 else 0


def _line(value: Any) -> bytes:
    return json.dumps(value).encode() + b"\n"


def read_latest(folder: str) -> list[Any] | None:
    """None if there is none, or if it is being written at this moment."""
    with contextlib.suppress(FileNotFoundError), open(os.path.join(folder, LATEST_FILE), "rb") as f:
        checksum, line = f.read(8), f.readline()
        if checksum == b"%08x" % zlib.crc32(line):
            return list(json.loads(line))
    return None
