"""Ending a fit without ending its process.

The parent leaves the reason in a folder, and then has a signal sent. The reason is removed before
the next fit, so a signal that comes late does no harm.
"""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from typing import Callable, TypeVar

T = TypeVar("T")


class Interrupt(BaseException):
    """Raised inside a fit that must end. `except Exception` does not swallow it."""


def interrupt_signal() -> int:
    """Methods set SIGALRM for their own limits, and Julia takes SIGINT, SIGUSR1 and SIGUSR2."""
    return signal.SIGVTALRM


class StopFlag:
    """A symbolic link whose target is the reason, since a link is made and read in one step."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, "stop")

    def set(self, reason: str) -> None:
        """The first reason stays."""
        with contextlib.suppress(FileExistsError, FileNotFoundError):
            os.symlink(reason, self._path)

    def clear(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._path)

    def reason(self) -> str | None:
        try:
            return os.readlink(self._path)
        except FileNotFoundError:
            return None


class Interrupts:
    """Raises Interrupt inside the regressor's code, and never inside ours."""

    def __init__(self, folder: str) -> None:
        self.flag = StopFlag(folder)
        self._allowed_in: int | None = None
        self.has_fired = False

    def listen(self) -> None:
        signal.signal(interrupt_signal(), lambda *_: self.check())

    def allow(self, function: Callable[[], T]) -> T:
        try:
            self._allowed_in = threading.get_ident()
            try:
                self.check()
                return function()
            finally:
                self._allowed_in = None
        finally:  # again, in case the signal came just before the line above
            self._allowed_in = None

    def check(self) -> bool:
        """Raise if the fit must end and this is its thread. In any other, say whether it must."""
        if self.flag.reason():
            self.has_fired = True
            if self._allowed_in == threading.get_ident():
                raise Interrupt
        return self.has_fired
