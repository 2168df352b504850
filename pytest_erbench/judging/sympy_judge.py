"""The `sympy` judge. SymPy cannot be interrupted, so the rule runs in a process of its own."""

from __future__ import annotations

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress

from ..errors import ErbenchError
from ..formula.expression import Expression
from .verdict import Verdict

_SECONDS = 5.0
"""The limit for one pair. The process keeps it itself, so it also holds if we are killed."""
_TIMED_OUT = 1
"""The exit status that the watchdog in `sympy_rule` gives."""
_workers: dict[int, subprocess.Popen[str]] = {}
"""A warm process by our own process id, so that a fork never shares its parent's."""
_lock = threading.Lock()


def sympy_judge(truth: Expression, formula: Expression) -> Verdict:
    request = json.dumps([truth.text(), formula.text(), _SECONDS])
    # Something else may have killed the process, which says nothing of the pair.
    for _ in range(2):
        with _lock:
            answer, status = _ask(request)
        if answer:
            return Verdict(*json.loads(answer))
        if status == _TIMED_OUT:
            return Verdict("undecided", f"SymPy timed out after {_SECONDS:g} s")
    return Verdict("undecided", "SymPy's process ended without an answer, twice")


def _ask(request: str) -> tuple[str, int]:
    """The answer, or else no text and the exit status of the process."""
    is_new = os.getpid() not in _workers
    if is_new:
        _workers[os.getpid()] = _start()
    worker, answer = _workers[os.getpid()], ""
    assert worker.stdin
    assert worker.stdout
    try:
        if is_new and not worker.stdout.readline():
            raise ErbenchError("the sympy judge did not start; check that `import sympy` works")
        with suppress(OSError):  # The pipe is broken if the process has ended.
            print(request, file=worker.stdin, flush=True)
        answer = worker.stdout.readline()
        return answer, 0 if answer else worker.wait()
    finally:
        if not answer:  # Also on Ctrl-C, or the late answer would go to the next pair.
            _stop()


def _start() -> subprocess.Popen[str]:
    path = os.pathsep.join(map(str, filter(None, sys.path)))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.sympy_rule"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONHASHSEED": "0", "PYTHONPATH": path},
        start_new_session=True,
        text=True,
    )


@atexit.register
def _stop() -> None:
    if worker := _workers.pop(os.getpid(), None):
        with suppress(OSError), worker:
            worker.kill()
