"""The parent's side of one child: requests under a deadline, and the end of its process tree."""

from __future__ import annotations

import contextlib
import os
import selectors
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from . import launch
from .child import wire
from .child.external_program import ending
from .child.fitting import Reply
from .child.supervisor import ENDED_FROM_OUTSIDE
from .output import Output
from .regressor_spec import RegressorSpec

GB = 2**30
_TICK = 0.02  # seconds between looks at a busy child's candidates
_MEMORY_TICK = 0.05
_LONGEST_SOCKET_WAIT = 1e6
_GRACE = 2.0  # seconds that a child gets to end by itself
_CHUNK = 1 << 18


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
    """A started child. It answers on a socket, so nothing that a regressor prints can interfere."""

    def __init__(
        self, spec: RegressorSpec, directory: Path, threads: int, aborted: threading.Event
    ) -> None:
        """Once `aborted` is set, any wait for an answer ends."""
        self.output = Output()
        self._aborted = aborted
        self._family: list[psutil.Process] = []
        self._sockets: list[socket.socket] = []
        self._received = bytearray()
        with contextlib.ExitStack() as cleanup:
            home = launch.make_home()
            cleanup.callback(shutil.rmtree, home, ignore_errors=True)
            self.folder = home
            variables = launch.environment(threads)
            if spec.checkout is not None:
                variables |= launch.loading_from(*spec.checkout, home)
            self._selector = cleanup.enter_context(selectors.DefaultSelector())
            self._listener = cleanup.enter_context(socket.socket(socket.AF_UNIX))
            self._listener.bind(str(home / "socket"))
            self._listener.listen()
            self._process = subprocess.Popen(
                launch.command_line(spec.python, home),
                cwd=directory,  # where a launcher such as `uv run` looks for its environment
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            assert self._process.stdout is not None
            self._pipe = cleanup.enter_context(self._process.stdout).fileno()
            os.set_blocking(self._pipe, False)
            self._selector.register(self._pipe, selectors.EVENT_READ)
            self._cleanup = cleanup.pop_all()

    def is_idle(self) -> bool:
        """False if it ended since its last answer. Between requests, no socket has any news."""
        return not any(key.fileobj in self._sockets for key, _ in self._selector.select(0))

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        """The answer to a step of the start."""
        deadline = time.monotonic() + seconds
        if not self._sockets:
            self._connect(deadline)
        self.send(request, (), seconds)
        while True:
            is_late = time.monotonic() >= deadline
            if (reply := self.receive(deadline)) is not None:
                self._family = self._tree()  # known from now on, even if the supervisor dies
                return reply[0]
            if is_late:
                raise ChildTimeout

    def send(self, request: dict[str, Any], arrays: Sequence[Any], seconds: float) -> None:
        self._next_look = time.monotonic() + _MEMORY_TICK
        try:
            self._channel.settimeout(min(seconds, _LONGEST_SOCKET_WAIT))
            self._channel.sendall(wire.pack(request, arrays))
        except TimeoutError:
            raise ChildTimeout from None
        except OSError:
            raise self._cause_of_death() from None

    def receive(self, until: float, memory_gb: float | None = None) -> Reply | None:
        """The next message, or None if there is none after a tick, or by `until`."""
        self._check_aborted()
        if memory_gb is not None and time.monotonic() >= self._next_look:
            _check_memory(self.memory(memory_gb * GB), memory_gb)
            self._next_look = time.monotonic() + _MEMORY_TICK
        try:
            if not self._read_message(until):
                return None
            data, self._received = self._received, bytearray()
            reply, arrays = wire.unpack(data)
        except OSError:
            raise self._cause_of_death() from None
        except ValueError:
            raise ChildLost("wrote to the harness's own socket") from None
        self._read_output()
        _check_memory(reply.pop("peak_memory", 0), memory_gb)
        return reply, arrays

    def interrupt(self) -> None:
        """Have the supervisor signal the worker, whose id may mean nothing outside its launcher."""
        with contextlib.suppress(OSError):
            self._lifeline.send(b"!")

    def has_new_processes(self) -> bool:
        """Whether any is running that was not there once the regressor had warmed up."""
        for process in set(self._tree()) - set(self._family):
            with contextlib.suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    return True
        return False

    def memory(self, exact_above: float) -> int:
        """The resident bytes of the whole tree. Address space would count what Julia reserves."""
        tree = self._tree()
        total = sum(_resident(process, exact=False) for process in tree)
        if total > exact_above:  # forks share pages, but sharing them out is slow
            total = sum(_resident(process, exact=True) for process in tree)
        return total

    def stop(self, gently: bool = False) -> None:
        """End the whole tree. Gently, the regressor first gets to run its exit handlers."""
        tree = self._tree() + self._family
        try:
            for connection in self._sockets[::-1] if gently else self._sockets[:1]:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_WR)
                self._await_supervisor()
            with contextlib.suppress(subprocess.TimeoutExpired):  # a launcher tidies up too
                self._process.wait(_GRACE if self._sockets else 0)
        finally:
            for process in tree:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            self._process.wait()
            self._read_output()
            self._cleanup.close()

    def _check_aborted(self) -> None:
        if self._aborted.is_set():
            raise EndedFromOutside("was ended with the run")

    def _connect(self, deadline: float) -> None:
        self._selector.register(self._listener, selectors.EVENT_READ)
        while len(self._sockets) < 2:
            self._check_aborted()
            if self._listener in self._wait(deadline):
                self._sockets.append(self._cleanup.enter_context(self._listener.accept()[0]))
            elif (code := self._process.poll()) == -signal.SIGTERM:  # before any regressor's code
                raise EndedFromOutside(ending(code))
            elif code is not None:
                raise ChildLost(ending(code))
            elif time.monotonic() >= deadline:
                raise ChildTimeout
        self._selector.unregister(self._listener)
        self._lifeline, self._channel = self._sockets
        for connection in self._sockets:
            self._selector.register(connection, selectors.EVENT_READ)

    def _read_message(self, until: float) -> bool:
        """Read what has arrived of the next message, and say whether it is whole."""
        while missing := wire.missing_bytes(self._received):
            ready = self._wait(until)
            if self._channel in ready:
                chunk = self._channel.recv(min(missing, _CHUNK))
                if not chunk:
                    raise ConnectionError
                self._received += chunk
            elif self._lifeline in ready:
                raise ConnectionError
            else:
                return False
        return True

    def _wait(self, until: float) -> list[Any]:
        """The sockets that can be read, after a tick at most. Output is collected meanwhile."""
        left = until - time.monotonic()
        ready = [key.fileobj for key, _ in self._selector.select(min(left, _TICK))]
        if self._pipe in ready:
            ready.remove(self._pipe)
            self._read_output()
        return ready

    def _read_output(self) -> None:
        with contextlib.suppress(BlockingIOError, KeyError):
            if chunk := os.read(self._pipe, _CHUNK):
                self.output.add(chunk)
            else:
                self._selector.unregister(self._pipe)

    def _await_supervisor(self) -> bool:
        """Wait a little for its last word, which comes once the tree has ended."""
        for channel in self._sockets[1:]:
            with contextlib.suppress(KeyError):
                self._selector.unregister(channel)
        deadline = time.monotonic() + _GRACE
        while self._sockets[0] not in self._wait(deadline):
            if time.monotonic() >= deadline:
                return False
        return True

    def _cause_of_death(self) -> ChildLost:
        with contextlib.suppress(OSError, ValueError):
            if self._await_supervisor():
                last_word = self._lifeline.recv(16).decode()
                if last_word == ENDED_FROM_OUTSIDE:
                    return EndedFromOutside("was ended from outside")
                return ChildLost(ending(int(last_word)), int(last_word))
        return ChildLost("lost its connection to the harness")

    def _tree(self) -> list[psutil.Process]:
        if self._process.returncode is not None:
            return []
        try:
            root = psutil.Process(self._process.pid)
            return [*root.children(recursive=True), root]
        except psutil.Error:
            return []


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
