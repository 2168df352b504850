"""How fast this machine is while a run's fits are made."""

from __future__ import annotations

import math
import statistics
import time

_STEPS = 10_000
_TRIES = 5
_PAUSE = 1.0
"""Seconds between readings, so that they cost under 1% of a core."""


def measure_speed() -> float:
    """Millions of steps of a fixed loop in a second, on one core and at the best of a few tries."""
    best = math.inf
    for _ in range(_TRIES):
        started, total = time.perf_counter(), 0.0
        for step in range(_STEPS):
            total += math.sin(step) * 0.5
        best = min(best, time.perf_counter() - started)
    return _STEPS / best / 1e6


class Speedometer:
    """A shared host can halve its speed from one moment to the next, so one reading is too few."""

    def __init__(self, first_reading: float) -> None:
        self._readings, self._last = [first_reading], time.monotonic()

    def read_if_due(self) -> None:
        if time.monotonic() - self._last >= _PAUSE:
            self._readings.append(measure_speed())
            self._last = time.monotonic()

    @property
    def speed(self) -> float:
        return round(statistics.median(self._readings), 2)
