"""What a results file says about the machine and the code that made it."""

from __future__ import annotations

import math
import os
import platform
import re
import statistics
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from ..results.environment import Environment
from ..running.runner import RegressorInfo

_PACKAGES = ("pytest-erbench", "numpy", "sympy", "python-flint", "hypothesis")
_STEPS = 10_000
_TRIES = 5
_PAUSE = 1.0
"""Seconds between readings, so that they cost under 1% of a core."""


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # which SLURM and taskset narrow
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def describe_machine(regressors: Mapping[str, RegressorInfo], directory: Path) -> Environment:
    """Call it where the fits run. `directory` is the one from which regressors are imported."""
    return Environment(
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.machine()}",
        cpu=_cpu_name(),
        cores=usable_cores(),
        speed=round(measure_speed(), 2),
        packages=package_versions(),
        commit=_commit(directory),
        regressors={label: info.version for label, info in regressors.items()},
        takes_no_hints=[label for label, info in regressors.items() if info.takes_hints is False],
        files={
            label: dict(info.files) for label, info in regressors.items() if info.files is not None
        },
    )


def package_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in _PACKAGES}


def _cpu_name() -> str:
    with suppress(OSError):
        if name := re.search(rb"model name\s*: (.+)", Path("/proc/cpuinfo").read_bytes()):
            return name[1].decode(errors="replace")
    return platform.processor() or platform.machine()


def _commit(directory: Path) -> str | None:
    """The checked-out commit, with `-dirty` if a tracked file differs from it."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    with suppress(OSError, subprocess.SubprocessError):
        status = subprocess.run(command, cwd=directory, capture_output=True, timeout=10).stdout
        if commit := re.search(rb"^# branch\.oid ([0-9a-f]{40,})$", status, re.MULTILINE):
            is_dirty = re.search(rb"^[^#]", status, re.MULTILINE)
            return commit[1].decode() + ("-dirty" if is_dirty else "")
    return None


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
