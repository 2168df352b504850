"""The child's first process. It starts a worker for the regressor, and stays behind to clean up.

The supervisor runs none of the regressor's code, so it can act when the worker is stuck in native
code, and it sees how the worker really ended, which launchers such as `micromamba run` hide.
"""

from __future__ import annotations

import contextlib
import ctypes
import glob
import os
import shutil
import signal
import struct
import subprocess
import sys
import threading
from multiprocessing.connection import Client

from .interrupts import SIGNAL

INTERRUPT, END = b"interrupt", b"end"
"""The parent's orders."""
ENDED_FROM_OUTSIDE = b"outside"
"""The last word of a supervisor that was signalled to end. Otherwise it is the exit code."""


def main(script: str, address: str) -> None:
    lifeline = Client(address)
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    flags.remove("-S")  # which only makes this process start sooner
    tree = _Tree([sys.executable, *flags, "-u", script, "worker", address])
    signalled = threading.Event()

    def end(*_: object) -> None:
        signalled.set()
        tree.kill_worker()

    def obey() -> None:
        with contextlib.suppress(OSError, EOFError):  # the parent may have died
            while lifeline.recv_bytes() == INTERRUPT:
                tree.interrupt_worker()
        tree.kill_worker()

    for number in signal.Signals:
        is_ending = number.name in ("SIGTERM", "SIGINT", "SIGHUP")
        if is_ending and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, end)
    listener = threading.Thread(target=obey)
    listener.start()
    code = tree.end_after_worker()
    with contextlib.suppress(OSError):
        lifeline.send_bytes(ENDED_FROM_OUTSIDE if signalled.is_set() else b"%d" % code)
    listener.join()  # until then, the parent may still read the candidates
    shutil.rmtree(os.path.dirname(script), ignore_errors=True)
    os._exit(0)


if sys.platform == "win32":
    _NO_CRASH_DIALOGS = 0x3
    _EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000

    class _Tree:
        """A job object holds all that the worker starts, and ends it if we are killed."""

        def __init__(self, command: list[str]) -> None:
            self._system = system = ctypes.windll.kernel32
            system.SetErrorMode(_NO_CRASH_DIALOGS)
            self._job = system.CreateJobObjectW(None, None)
            limits = struct.pack("qqINNINII6Q4N", 0, 0, _KILL_ON_JOB_CLOSE, *[0] * 16)
            system.SetInformationJobObject(self._job, _EXTENDED_LIMITS, limits, len(limits))
            self._worker = subprocess.Popen(command)
            system.AssignProcessToJobObject(self._job, int(self._worker._handle))

        def interrupt_worker(self) -> None:
            """The worker looks for the stop flag itself."""

        def kill_worker(self) -> None:
            self._worker.kill()

        def end_after_worker(self) -> int:
            code = self._worker.wait()
            self._system.TerminateJobObject(self._job, 1)
            return code

else:
    _PR_SET_CHILD_SUBREAPER = 36

    class _Tree:
        """A process group. On Linux, whatever leaves it becomes our child when it is orphaned."""

        def __init__(self, command: list[str]) -> None:
            if sys.platform == "linux":
                ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            self._worker = subprocess.Popen(command, start_new_session=True)
            self._has_ended = False

        def interrupt_worker(self) -> None:
            self._signal_worker(SIGNAL)

        def kill_worker(self) -> None:
            self._signal_worker(signal.SIGKILL)

        def end_after_worker(self) -> int:
            """Returns the worker's exit code, or minus its signal."""
            pid = 0
            while pid != self._worker.pid:
                pid, status = os.wait()
            self._has_ended = True
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            with contextlib.suppress(ChildProcessError):
                while True:
                    if os.waitpid(-1, os.WNOHANG)[0] == 0:
                        self._kill_children()
                        os.wait()
            return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)

        def _signal_worker(self, number: int) -> None:
            if not self._has_ended:  # or its id may be another process's by now
                with contextlib.suppress(OSError):
                    os.kill(self._worker.pid, number)

        def _kill_children(self) -> None:
            for path in glob.glob("/proc/[0-9]*/stat"):
                with contextlib.suppress(OSError, IndexError), open(path, "rb") as file:
                    if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                        os.kill(int(path.split("/")[2]), signal.SIGKILL)
