"""`on_candidate`, which writes a line of JSON for the parent to read.

A file never makes the method wait for the parent, and it outlives a child that is killed.
"""

from __future__ import annotations

import json
import os
import threading
import time
from typing import Any, Callable

from ..loaders import answers
from .failures import describe
from .interrupts import Interrupts

CANDIDATES_FILE = "candidates"
"""Its first line says how formulas are read. The others hold a formula, seconds and evaluations."""
ALWAYS_KEPT = 100
_WRITING_SHARE = 0.02  # of the fit's time; beyond it, only the newest candidate is remembered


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
        self._path = os.path.join(folder, CANDIDATES_FILE)
        self._reading, self._interrupts, self._watch = reading, interrupts, watch
        self._lock = threading.RLock()
        self._is_closed = False
        self._unwritten: tuple[Any, float, int | None] | None = None
        self._last_text = ""
        self._lines = 0
        self._writing_seconds = 0.0

    def __deepcopy__(self, memo: Any) -> Reporter:
        """An estimator that keeps `on_candidate` may be copied."""
        return self

    def report(self, formula: Any, evaluations: Any = None) -> None:
        with self._lock:
            now = time.perf_counter()
            if self._is_closed:
                return
            seconds = now - self.started
            try:
                if evaluations is not None:
                    evaluations = self.evaluations = answers.count(evaluations)
            except answers.InvalidAnswer as error:
                self._refuse(error)
                return
            if self._lines >= ALWAYS_KEPT and self._writing_seconds > _WRITING_SHARE * seconds:
                self._unwritten = formula, seconds, evaluations
                return
            if self._interrupts.check():  # for a method that misses the signal
                return
            self._write(formula, seconds, evaluations)
            if self._watch is not None:
                self._watch()
                self.started = time.perf_counter() - seconds
                self._interrupts.check()
            self._writing_seconds += time.perf_counter() - now

    def close(self) -> None:
        with self._lock:
            if self._unwritten is not None:
                self._write(*self._unwritten)
            self._is_closed = True
            if self._lines:
                self._file.close()

    def _write(self, formula: Any, seconds: float, evaluations: int | None) -> None:
        self._unwritten = None
        try:
            text = answers.formula_text(formula)
            if text == self._last_text:
                return
            line = json.dumps([text, seconds, evaluations]) + "\n"
            if not self._lines:
                line = json.dumps(self._reading()) + "\n" + line
                self._file = open(self._path, "wb", buffering=0)  # noqa: SIM115
            self._last_text, self._lines = text, self._lines + 1
            self._file.write(line.encode())
        except Exception as error:
            self._refuse(error)

    def _refuse(self, error: Exception) -> None:
        """A bad report is left out and noted. Raising would cost a fit that may yet succeed."""
        self.fault = self.fault or f"on_candidate() failed: {describe(error)}"
