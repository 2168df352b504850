"""The `sympy` judge, under a hard limit. SymPy cannot be interrupted, so it has its own process."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading

from ..errors import ErbenchError
from ..formula.expression import Expression
from .verdict import Verdict

_SECONDS = 5.0
"""The limit for one pair, without the start of the process."""
_START_SECONDS = 120.0


class _Worker:
    """A warm process that applies the rule. It is replaced after a timeout."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def judge(self, truth: str, formula: str, seconds: float) -> Verdict:
        with self._lock:
            answer = self._ask(truth, formula, seconds)
            if answer == b"":  # something else may have killed it, which says nothing of the pair
                answer = self._ask(truth, formula, seconds)
        if answer is None:
            return Verdict("undecided", f"SymPy timed out after {seconds:g} s")
        if not answer:
            return Verdict("undecided", "SymPy's process ended without an answer, twice")
        return Verdict(*json.loads(answer))

    def _ask(self, truth: str, formula: str, seconds: float) -> bytes | None:
        answer = None
        try:
            process = self._running()
            assert process.stdin is not None
            process.stdin.write(json.dumps([truth, formula]).encode() + b"\n")
            process.stdin.flush()
            answer = _read_line(process, seconds)
        except OSError:  # the pipe is broken
            answer = b""
        finally:
            if not answer:  # also on Ctrl-C, or the late answer would go to the next pair
                self.stop()
        return answer

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(OSError), process:
                process.kill()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is not None and self._process.poll() is None:
            return self._process
        self.stop()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.sympy_rule", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONHASHSEED": "0", "PYTHONPATH": _import_path()},
            start_new_session=True,
        )
        if not _read_line(self._process, _START_SECONDS):
            self.stop()
            raise ErbenchError("the sympy judge did not start; check that `import sympy` works")
        return self._process


def _import_path() -> str:
    return os.pathsep.join(map(str, filter(None, sys.path)))


def _read_line(process: subprocess.Popen[bytes], seconds: float) -> bytes | None:
    """The next line; empty if the process has ended, None if it is silent for too long."""
    assert process.stdout is not None
    is_late = threading.Event()

    def end() -> None:
        is_late.set()
        process.kill()

    timer = threading.Timer(seconds, end)
    timer.start()
    try:
        line = process.stdout.readline()
    finally:
        timer.cancel()
    return None if is_late.is_set() else line


_workers: dict[int, _Worker] = {}  # by process id, so that a fork never shares its parent's


def _worker() -> _Worker:
    return _workers.setdefault(os.getpid(), _Worker())


atexit.register(lambda: _worker().stop())


def sympy_judge(truth: Expression, formula: Expression) -> Verdict:
    return _worker().judge(truth.text(), formula.text(), _SECONDS)
