"""The child's entry point. It forks a worker for the regressor, and stays behind to clean up.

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
import socket
import sys
import threading

from .interrupts import interrupt_signal

ENDED_FROM_OUTSIDE = "outside"
"""The last word of a supervisor that was told to end. It is not in the regressor's group."""

_PR_SET_CHILD_SUBREAPER = 36


def main(home: str) -> None:
    lifeline, channel = _connect(home), _connect(home)
    if sys.platform == "linux":  # orphans, daemons included, then become our children
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    worker = os.fork()
    if worker == 0:
        lifeline.close()
        os.setpgid(0, 0)
        from .worker import serve

        serve(channel)
        return
    channel.close()
    _Supervisor(lifeline, worker).supervise()
    shutil.rmtree(home, ignore_errors=True)
    os._exit(0)


class _Supervisor:
    def __init__(self, lifeline: socket.socket, worker: int) -> None:
        self._lifeline, self._worker = lifeline, worker
        self._worker_lives = True
        self._was_told_to_end = False

    def supervise(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._end)
        listener = threading.Thread(target=self._obey_parent)
        listener.start()
        code = _wait_for(self._worker)
        self._worker_lives = False
        _end_tree(self._worker)
        last_word = ENDED_FROM_OUTSIDE if self._was_told_to_end else str(code)
        with contextlib.suppress(OSError):
            self._lifeline.sendall(last_word.encode())
        listener.join()  # until it hangs up, the parent may still read the candidates

    def _obey_parent(self) -> None:
        """A byte asks for an interrupt. Hanging up, on purpose or by dying, ends the worker."""
        with contextlib.suppress(OSError):
            while self._lifeline.recv(1):
                self._signal_worker(interrupt_signal())
        self._signal_worker(signal.SIGKILL)

    def _end(self, *_: object) -> None:
        self._was_told_to_end = True
        self._signal_worker(signal.SIGKILL)

    def _signal_worker(self, number: int) -> None:
        if self._worker_lives:  # or its id may be another process's by now
            _signal(self._worker, number)


def _connect(home: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.path.join(home, "socket"))
    return connection


def _signal(pid: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(pid, number)


def _wait_for(worker: int) -> int:
    """The worker's exit code, or minus its signal."""
    while True:
        pid, status = os.wait()
        if pid == worker:
            return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _end_tree(worker: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(worker, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:  # some left the worker's process group
                for pid in _children():
                    _signal(pid, signal.SIGKILL)
                os.wait()


def _children() -> list[int]:
    children = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(path.split("/")[2]))
    return children
