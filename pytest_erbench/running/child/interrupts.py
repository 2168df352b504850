"""Ending a fit without ending its process.

The parent leaves the reason in a folder, and then has a signal sent. The reason is removed before
the next fit, so a signal that comes late does no harm.
"""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
from typing import Callable, TypeVar

T = TypeVar("T")

# Methods set SIGALRM for their own limits, and on POSIX Julia takes SIGINT, SIGUSR1 and SIGUSR2.
SIGNAL = getattr(signal, "SIGVTALRM", signal.SIGINT)
REPEAT_SECONDS = 1.0  # between interrupts, since a bare `except:` may swallow one
_REASONS = ("found", "clock")
_LOOK_SECONDS = 0.02


class Interrupt(BaseException):
    """Raised inside a fit that must end. `except Exception` does not swallow it."""


class StopFlag:
    """An empty file that is named for the reason."""

    def __init__(self, folder: str) -> None:
        self._paths = {reason: os.path.join(folder, reason) for reason in _REASONS}

    def set(self, reason: str) -> None:
        """The first reason stays."""
        if not self.reason():
            with contextlib.suppress(FileNotFoundError):
                os.close(os.open(self._paths[reason], os.O_WRONLY | os.O_CREAT))

    def clear(self) -> None:
        for path in self._paths.values():
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)

    def reason(self) -> str | None:
        return next((name for name, path in self._paths.items() if os.access(path, os.F_OK)), None)


class Interrupts:
    """Raises Interrupt inside the regressor's code, and never inside ours."""

    def __init__(self, folder: str) -> None:
        self.flag = StopFlag(folder)
        self._allowed_in: int | None = None
        self._relay: threading.Thread | None = None

    def listen(self) -> None:
        """Call it before each fit, since a method may have replaced the handler."""
        signal.signal(SIGNAL, lambda *_: self.check())
        if os.name == "nt" and self._relay is None:
            self._relay = threading.Thread(target=self._signal_ourselves, daemon=True)
            self._relay.start()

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
        must_end = self.flag.reason() is not None
        if must_end and self._allowed_in == threading.get_ident():
            raise Interrupt
        return must_end

    def _signal_ourselves(self) -> None:
        """On Windows, no other process can."""
        while True:
            if self._allowed_in is not None and self.flag.reason():
                signal.raise_signal(SIGNAL)
                time.sleep(REPEAT_SECONDS)
            time.sleep(_LOOK_SECONDS)
