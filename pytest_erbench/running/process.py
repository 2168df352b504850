"""The parent's side of one child: requests under a deadline, and the end of its process tree."""

from __future__ import annotations

import contextlib
import os
import selectors
import shutil
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from . import launch
from .child import wire
from .child.command import ending
from .child.session import Reply
from .output import Output

GB = 2**30
_TICK = 0.05  # seconds between looks at a busy child's memory
_GRACE = 2.0  # seconds that a child gets to end by itself
_CHUNK = 1 << 18


class ChildLost(Exception):
    """The child crashed, or broke a limit."""


class ChildTimeout(ChildLost):
    """The child did not answer in time."""


class ChildProcess:
    """A started child. It answers on a socket, so nothing that a regressor prints can interfere."""

    def __init__(self, python: str | None, directory: Path, threads: int) -> None:
        self.output = Output()
        self._family: list[psutil.Process] = []
        self._sockets: list[socket.socket] = []
        with contextlib.ExitStack() as cleanup:
            home = launch.make_home()
            cleanup.callback(shutil.rmtree, home, ignore_errors=True)
            self.scratch = home / "scratch"
            self._selector = cleanup.enter_context(selectors.DefaultSelector())
            self._listener = cleanup.enter_context(socket.socket(socket.AF_UNIX))
            self._listener.bind(str(home / "socket"))
            self._listener.listen()
            self._process = subprocess.Popen(
                launch.command_line(python, home),
                cwd=directory,  # where a launcher such as `uv run` looks for its environment
                env=launch.environment(threads),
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

    def connect(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self._selector.register(self._listener, selectors.EVENT_READ)
        while len(self._sockets) < 2:
            if self._listener in self._wait(deadline):
                self._sockets.append(self._cleanup.enter_context(self._listener.accept()[0]))
            elif self._process.poll() is not None:
                raise ChildLost(ending(self._process.returncode))
        self._selector.unregister(self._listener)
        self._lifeline, self._channel = self._sockets
        for connection in self._sockets:
            self._selector.register(connection, selectors.EVENT_READ)

    def is_idle(self) -> bool:
        """False if it ended since its last answer. Between requests, no socket has any news."""
        return not any(key.fileobj in self._sockets for key, _ in self._selector.select(0))

    def ask(
        self,
        request: dict[str, Any],
        arrays: Sequence[Any],
        seconds: float,
        memory_gb: float | None = None,
    ) -> Reply:
        deadline = time.monotonic() + seconds
        try:
            self._channel.settimeout(min(seconds, 1e6))
            self._channel.sendall(wire.pack(request, arrays))
            reply, arrays = wire.unpack(self._receive(deadline, memory_gb))
        except TimeoutError:
            raise ChildTimeout from None
        except OSError:
            raise ChildLost(self._cause_of_death()) from None
        except ValueError:
            raise ChildLost("wrote to the harness's own socket") from None
        self._read_output()
        if request["do"] == "load":  # known from now on, even if the supervisor should die first
            self._family = self._tree()
        _check_memory(reply.pop("peak_memory", 0), memory_gb)
        return reply, arrays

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

    def _receive(self, deadline: float, memory_gb: float | None) -> bytearray:
        data = bytearray()
        next_look = time.monotonic() + _TICK
        while wire.missing_bytes(data) > 0:
            ready = self._wait(deadline)
            if self._channel in ready:
                chunk = self._channel.recv(_CHUNK)
                if not chunk:
                    raise ConnectionError
                data += chunk
            elif self._lifeline in ready:
                raise ConnectionError
            if memory_gb is not None and time.monotonic() >= next_look:
                _check_memory(self.memory(memory_gb * GB), memory_gb)
                next_look = time.monotonic() + _TICK
        return data

    def _wait(self, deadline: float) -> list[Any]:
        """What can be read, after a tick at most. Output is collected meanwhile."""
        left = deadline - time.monotonic()
        ready = [key.fileobj for key, _ in self._selector.select(min(left, _TICK))]
        if self._pipe in ready:
            ready.remove(self._pipe)
            self._read_output()
        if left <= 0 and not ready:  # an answer that waited while we were suspended is in time
            raise ChildTimeout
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
        with contextlib.suppress(ChildTimeout):
            while self._sockets[0] not in self._wait(deadline):
                pass
            return True
        return False

    def _cause_of_death(self) -> str:
        with contextlib.suppress(OSError, ValueError):
            if self._await_supervisor():
                return ending(int(self._lifeline.recv(16)))
        return "lost its connection to the harness"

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
        raise ChildLost(
            f"used {used / GB:.2f} GB of memory, over the limit of {limit_gb:g} GB "
            "(--erbench-memory)"
        )
