"""`on_candidate`, and the two files in which the parent finds what it was told.

Files never make the method wait for the parent, and they outlive a child that is killed. One holds
the latest candidate. The other holds how formulas are read, the first candidates, and then the last
of each step on a log scale of time and of evaluations, so its length does not follow their number.
"""

from __future__ import annotations

import json
import math
import mmap
import os
import struct
import threading
import time
import zlib
from typing import IO, Any, Callable, Optional, Tuple

from . import answers
from .failures import describe
from .interrupts import Interrupts

KEPT_FILE, LATEST_FILE = "kept", "latest"
_KEPT_WHOLE = 100
_STEPS_PER_DECADE = 20
_SHORTEST_STEP = 1e-3  # seconds
_LOOK_SECONDS = 0.1  # between looks at the stop flag, for a method that misses the signal

# Printing a SymPy formula can take a millisecond. In a flood of those, only some are printed.
_ALWAYS_PRINTED = 10
_PRINTING_SHARE = 0.005  # of the fit's time
_PRINTING_DELAY = 0.5  # seconds after which the newest is printed all the same

# Before each text: its checksum and length, the seconds, and the evaluations or -1.
_HEADER = struct.Struct("<IIdq")
_LONGEST_ENTRY = _HEADER.size + 4 * answers.MAX_FORMULA_LENGTH

Report = Tuple[Any, float, Optional[int]]
"""A formula, the seconds and the evaluations."""


class Reporter:
    """The child's side of one fit's candidates, and that fit's clock. Any thread may report."""

    def __init__(
        self,
        folder: str,
        reading: Callable[[], dict[str, Any]],
        interrupts: Interrupts,
        watch: Callable[[], None] | None,
    ) -> None:
        """`reading` says how the formulas are read. The clock stands still while `watch` runs."""
        self.started = time.perf_counter()
        self.fault: str | None = None
        self.evaluations: int | None = None
        self._folder, self._reading, self._interrupts, self._watch = (
            folder,
            reading,
            interrupts,
            watch,
        )
        self._lock = threading.RLock()
        self._closed = False
        self._count = 0
        self._text, self._entry = "", b""
        self._next_seconds = self._next_evaluations = self._next_look = 0.0
        self._quiet_until = 0.0
        self._unprinted: Report | None = None
        self._printing_seconds = 0.0
        self._timer: threading.Timer | None = None

    def __deepcopy__(self, memo: Any) -> Reporter:
        """An estimator that keeps `on_candidate` may be copied."""
        return self

    def report(self, formula: Any, evaluations: Any = None) -> None:
        """In a flood, most calls only replace the latest text, so that path is kept short."""
        seconds = time.perf_counter() - self.started
        if (
            seconds < self._quiet_until
            and type(formula) is str
            and (evaluations is None or type(evaluations) is int)
            and 0 <= (evaluations or 0) < self._next_evaluations
            and 0 < len(formula) <= answers.MAX_FORMULA_LENGTH
            and formula.isascii()
            and not formula.isspace()
            and not self._interrupts.has_fired
        ):
            self.evaluations = evaluations or self.evaluations
            if formula != self._text:
                self._text, self._entry = formula, (entry := _pack(formula, seconds, evaluations))
                self._latest[: len(entry)] = entry
        else:
            self._report_in_full(formula, evaluations)

    def _report_in_full(self, formula: Any, evaluations: Any) -> None:
        with self._lock:
            seconds, self._quiet_until = time.perf_counter() - self.started, 0.0
            if self._closed:
                return
            if seconds >= self._next_look or self._interrupts.has_fired:
                if self._interrupts.check():
                    return
                self._next_look = seconds + _LOOK_SECONDS
            try:
                if evaluations is not None:
                    evaluations = self.evaluations = answers.count(evaluations)
                if isinstance(formula, str):
                    self._unprinted = None
                    is_notable = self._record(formula, seconds, evaluations)
                    if self._count > _KEPT_WHOLE:
                        self._quiet_until = min(self._next_seconds, self._next_look)
                else:
                    is_notable = self._print_soon((formula, seconds, evaluations))
            except Exception as error:
                self._refuse(error)
                return
            if is_notable and self._watch is not None:
                self._watch()
                self.started = time.perf_counter() - seconds
                self._interrupts.check()

    def close(self) -> None:
        with self._lock:
            if self._timer is not None:
                self._timer.cancel()
            self._catch_up()
            self._closed, self._quiet_until = True, 0.0
            if self._count:
                os.close(self._kept)

    def _print_soon(self, report: Report) -> bool:
        self._unprinted = report
        if self._count < _ALWAYS_PRINTED or self._printing_seconds < _PRINTING_SHARE * report[1]:
            return self._print()
        if self._timer is None:
            self._timer = threading.Timer(_PRINTING_DELAY, self._catch_up)
            self._timer.start()
        return False

    def _print(self) -> bool:
        report, self._unprinted = self._unprinted, None
        started = time.perf_counter()
        try:
            return report is not None and self._record(*report)
        finally:
            self._printing_seconds += time.perf_counter() - started

    def _catch_up(self) -> None:
        with self._lock:
            self._timer = None
            try:
                self._print()
            except Exception as error:
                self._refuse(error)

    def _record(self, formula: Any, seconds: float, evaluations: int | None) -> bool:
        """Whether the candidate is one of the first, or starts a new step."""
        text = answers.formula_text(formula)
        if text == self._text:
            return False
        if not self._count:
            self._open()
        previous, entry = self._entry, _pack(text, seconds, evaluations)
        self._latest[: len(entry)] = entry
        self._text, self._entry = text, entry
        self._count += 1
        is_new_step = seconds >= self._next_seconds or (evaluations or 0) >= self._next_evaluations
        if is_new_step:
            self._next_seconds = _SHORTEST_STEP * _step_after(seconds / _SHORTEST_STEP)
            self._next_evaluations = max(self._next_evaluations, _step_after(evaluations or 0))
        if self._count <= _KEPT_WHOLE:
            os.write(self._kept, entry)
            return True
        if is_new_step and self._count > _KEPT_WHOLE + 1:
            os.write(self._kept, previous)
        return is_new_step

    def _open(self) -> None:
        reading = _pack(json.dumps(self._reading()), 0.0, None)
        self._kept = os.open(os.path.join(self._folder, KEPT_FILE), os.O_WRONLY | os.O_CREAT)
        os.write(self._kept, reading)
        with open(os.path.join(self._folder, LATEST_FILE), "w+b") as file:
            file.truncate(_LONGEST_ENTRY)
            self._latest = mmap.mmap(file.fileno(), _LONGEST_ENTRY)

    def _refuse(self, error: Exception) -> None:
        """A bad report is left out and noted. Raising would cost a fit that may yet succeed."""
        self.fault = self.fault or f"on_candidate() failed: {describe(error)}"


def _step_after(amount: float) -> float:
    """The next point of the log scale."""
    step = math.floor(_STEPS_PER_DECADE * math.log10(max(amount, 1)))
    return float(10 ** ((step + 1) / _STEPS_PER_DECADE))


def _pack(text: str, seconds: float, evaluations: int | None) -> bytes:
    data = text.encode()
    count = -1 if evaluations is None else evaluations
    return _HEADER.pack(zlib.crc32(data), len(data), seconds, count) + data


def read_entry(file: IO[bytes]) -> Report | None:
    """The next entry of either file. None if there is none, or it is being written just now."""
    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size:
        return None
    checksum, length, seconds, count = _HEADER.unpack(header)
    data = file.read(min(length, _LONGEST_ENTRY))
    if not data or zlib.crc32(data) != checksum:
        return None
    return data.decode(), seconds, None if count < 0 else count
