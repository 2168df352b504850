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
    threading.Thread(target=_end_with_parent, args=(lifeline, worker), daemon=True).start()
    code = _wait_for(worker)
    _end_tree(worker)
    shutil.rmtree(home, ignore_errors=True)
    with contextlib.suppress(OSError):
        lifeline.sendall(str(code).encode())
    os._exit(0)


def _connect(home: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.path.join(home, "socket"))
    return connection


def _end_with_parent(lifeline: socket.socket, worker: int) -> None:
    """The parent never writes to the lifeline: it hangs up, on purpose or by dying."""
    with contextlib.suppress(OSError):
        lifeline.recv(1)
    with contextlib.suppress(OSError):
        os.kill(worker, signal.SIGKILL)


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
                    with contextlib.suppress(OSError):
                        os.kill(pid, signal.SIGKILL)
                os.wait()


def _children() -> list[int]:
    children = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(path.split("/")[2]))
    return children
