"""Where a regressor runs: in a child, whose whole process tree ends with it, or in this process."""

from __future__ import annotations

import contextlib
import os
import queue
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from .child import supervisor
from .child.fitting import Reply, Surroundings
from .child.worker import Session, pack, unpack
from .launch import Output, make_home, start
from .loaders.answers import CaseFailure
from .loaders.command import ending
from .loaders.project import PROJECT
from .loaders.watching import watching
from .specs import RegressorSpec

GB = 2**30
_TICK = 0.02  # seconds between looks at a busy child's candidates
_MEMORY_TICK = 0.05
_GRACE = 2.0  # seconds that a child gets to end by itself
_LONGEST_REPLY = 2**29
# The working directory and the global generators are shared by all threads, so they take turns.
_TURN = threading.RLock()


class ChildLost(Exception):
    """The child crashed, or broke a limit."""

    def __init__(self, cause: str = "", exit_code: int | None = None) -> None:
        super().__init__(cause)
        self.exit_code = exit_code


class ChildTimeout(ChildLost):
    """The child did not answer in time."""


class OverMemory(ChildLost):
    """The child's processes together passed the memory limit."""


class EndedFromOutside(ChildLost):
    """The run ended the child, or a scheduler did, which signals every process of a job."""


class ChildProcess:
    """A started child: a supervisor, on the `lifeline`, and its worker, on the `channel`.

    Both are apart from the output, so nothing that a regressor prints can interfere. A thread does
    all that may block, so every wait here has a deadline.
    """

    def __init__(
        self, spec: RegressorSpec, directory: Path, threads: int, aborted: threading.Event
    ) -> None:
        """Once `aborted` is set, any wait for an answer ends."""
        self._aborted = aborted
        self._ours: set[psutil.Process] = set()
        self._family: list[psutil.Process] = []
        self.helpers_cpu = 0.0
        self._lifeline: Connection | None = None
        self._channel: Connection | None = None
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        with contextlib.ExitStack() as cleanup:
            self.folder, self._address = make_home()
            cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self._output = cleanup.enter_context(contextlib.closing(Output()))
            listener = cleanup.enter_context(Listener(self._address))
            self._process = start(
                spec, self.folder, self._address, directory, threads, self._output.pipe
            )
            threading.Thread(target=self._converse, args=[listener], daemon=True).start()
            self._cleanup = cleanup.pop_all()

    def take_output(self) -> str:
        return self._output.take()

    def is_idle(self) -> bool:
        """False if it ended since its last answer. Between requests, neither process has news."""
        return not (_has_news(self._channel) or _has_news(self._lifeline))

    def ask(self, request: dict[str, Any], seconds: float) -> Reply:
        """The answer to a step of the start."""
        deadline = time.monotonic() + seconds
        self.send(request)
        while True:
            is_late = time.monotonic() >= deadline
            if (reply := self.receive(deadline)) is not None:
                self._family = self._tree()  # known from now on, even if the supervisor dies
                self.take_helpers_cpu()
                return reply
            if is_late:
                raise ChildTimeout

    def send(self, request: dict[str, Any], arrays: Sequence[Any] = ()) -> None:
        self._next_look = time.monotonic() + _MEMORY_TICK
        self._requests.put(pack(request, arrays))

    def receive(self, until: float, memory_gb: float | None = None) -> Reply | None:
        """The next message, or None if there is none after a tick, or by `until`."""
        if self._aborted.is_set():
            raise EndedFromOutside("was ended with the run")
        if memory_gb is not None and time.monotonic() >= self._next_look:
            _check_memory(self.memory(memory_gb * GB), memory_gb)
            self._next_look = time.monotonic() + _MEMORY_TICK
        try:
            reply = self._replies.get(timeout=max(0, min(until - time.monotonic(), _TICK)))
        except queue.Empty:
            if not self._has_ended():
                return None
            reply = self._last_reply()
        if reply is None:
            raise self._cause_of_death()
        _check_memory(reply[0].pop("peak_memory", 0), memory_gb)
        return reply

    def interrupt(self) -> None:
        """Have the supervisor signal the worker, whose id may mean nothing outside its launcher."""
        self._order(supervisor.INTERRUPT)

    def has_new_processes(self) -> bool:
        """Whether any is running that was not there once the regressor had warmed up."""
        for process in set(self._tree()) - set(self._family):
            with contextlib.suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    return True
        return False

    def take_helpers_cpu(self) -> float:
        """By how much the CPU seconds of the regressor's running subprocesses have changed.

        The worker counts a subprocess only once it has ended, which those of a pool never do.
        """
        before, self.helpers_cpu = self.helpers_cpu, 0.0
        for process in set(self._tree()) - self._ours:
            with contextlib.suppress(psutil.Error):
                self.helpers_cpu += sum(process.cpu_times()[:4])
        return self.helpers_cpu - before

    def memory(self, exact_above: float) -> int:
        """The resident bytes of the whole tree. Address space would count what Julia reserves."""
        tree = self._tree()
        total = sum(_resident(process, exact=False) for process in tree)
        if total > exact_above:  # forks share pages, but sharing them out is slow
            total = sum(_resident(process, exact=True) for process in tree)
        return total

    def mapped_files(self) -> list[str]:
        """The libraries and data in its processes' memory. macOS does not tell."""
        found = []
        for process in self._family:
            with contextlib.suppress(psutil.Error, AttributeError):
                found += [region.path for region in process.memory_maps()]
        return found

    def stop(self, gently: bool = False) -> None:
        """End the whole tree. Gently, the regressor first gets to run its exit handlers."""
        tree = self._tree() + self._family
        try:
            self._requests.put(b"")
            if gently:
                _has_news(self._lifeline, _GRACE)
            self._order(supervisor.END)
            with contextlib.suppress(subprocess.TimeoutExpired):  # a launcher tidies up too
                self._process.wait(2 * _GRACE if self._lifeline else 0)
        finally:
            for process in tree:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            self._process.wait()
            for connection in (self._lifeline, self._channel):
                if connection is None:  # release the thread that waits for it
                    with contextlib.suppress(OSError):
                        Client(self._address).close()
            with contextlib.suppress(FileNotFoundError):  # the supervisor removes the folder too
                self._cleanup.close()

    def _converse(self, listener: Listener) -> None:
        with contextlib.suppress(OSError, EOFError, ValueError):
            self._lifeline = listener.accept()
            self._channel = channel = listener.accept()
            self._ours = set(self._tree())  # none of the regressor's code has run yet
            while request := self._requests.get():
                channel.send_bytes(request)
                is_last = False
                while not is_last:
                    reply = unpack(channel.recv_bytes(_LONGEST_REPLY))
                    is_last = "next_step" not in reply[0]
                    self._replies.put(reply)
            channel.send_bytes(b"")
        self._replies.put(None)

    def _order(self, order: bytes) -> None:
        with contextlib.suppress(OSError):
            if self._lifeline is not None:
                self._lifeline.send_bytes(order)

    def _has_ended(self) -> bool:
        if self._lifeline is None:
            return self._process.poll() is not None
        return _has_news(self._lifeline)

    def _last_reply(self) -> Reply | None:
        """What the worker sent just before it ended may still be on its way through our thread."""
        with contextlib.suppress(queue.Empty):
            return self._replies.get(timeout=_GRACE if self._channel else 0)
        return None

    def _cause_of_death(self) -> ChildLost:
        if self._lifeline is None:  # so none of the regressor's code has run
            code = self._process.wait()
            return (EndedFromOutside if code == -signal.SIGTERM else ChildLost)(ending(code))
        with contextlib.suppress(OSError, EOFError):
            if _has_news(self._lifeline, _GRACE):
                if (last_word := self._lifeline.recv_bytes()) == supervisor.ENDED_FROM_OUTSIDE:
                    return EndedFromOutside("was ended from outside")
                return ChildLost(ending(int(last_word)), int(last_word))
        return ChildLost("lost its connection to the harness")

    def _tree(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            if self._process.returncode is None:
                root = psutil.Process(self._process.pid)
                return [*root.children(recursive=True), root]
        return []


class ThisProcess:
    """A stand-in for the child that runs the regressor here, where a debugger can reach it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="erbench-"))
        self._session = Session(str(self.folder))

    def take_output(self) -> str:
        """The caller's own capture sees the prints."""
        return ""

    def is_idle(self) -> bool:
        return True

    def ask(
        self,
        request: dict[str, Any],
        seconds: float,
        arrays: Sequence[Any] = (),
        watch: Callable[[], None] | None = None,
    ) -> Reply:
        """Nothing here can enforce the `seconds`."""
        copies = [np.array(array, dtype=np.float64, order="C") for array in arrays]
        with _TURN, contextlib.chdir(os.curdir), watching(self._session.files):
            project = vars(PROJECT).copy()
            try:
                return self._session.answer(request, copies, Surroundings(CaseFailure, None, watch))
            finally:
                vars(PROJECT).update(project)

    def stop(self, gently: bool = False) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _has_news(connection: Connection | None, seconds: float = 0) -> bool:
    """Whether it has a message, or has been closed."""
    try:
        return connection is not None and connection.poll(seconds)
    except OSError:
        return True


def _resident(process: psutil.Process, exact: bool) -> int:
    try:
        info = process.memory_full_info() if exact and psutil.LINUX else process.memory_info()
    except psutil.Error:
        return 0
    return int(getattr(info, "pss", info.rss))


def _check_memory(used: int, limit_gb: float | None) -> None:
    if limit_gb is not None and used > limit_gb * GB:
        raise OverMemory(
            f"used {used / GB:.2f} GB of memory, over the limit of {limit_gb:g} GB "
            "(--erbench-memory)"
        )
