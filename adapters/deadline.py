"""The clock of a fit."""

from __future__ import annotations

import math
import time


class Deadline:
    """The end of a time limit that starts now. With no limit, it never comes."""

    def __init__(self, seconds: float | None) -> None:
        self._step_started = time.monotonic()
        self._end = self._step_started + (math.inf if seconds is None else seconds)

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    def share(self, fraction: float) -> float:
        """Seconds for one part of the work. What it does not use stays for the next."""
        return self.left * fraction

    def allows_another_step(self) -> bool:
        """Call this after each step of a search. The next one may take twice as long."""
        now = time.monotonic()
        took, self._step_started = now - self._step_started, now
        return 2 * took <= self.left


def shorter_limit(own: object, limit: float) -> float:
    """An estimator keeps a time limit of its own if that is the shorter one."""
    return own if isinstance(own, (int, float)) and 0 < own < limit else limit
