"""What a results file says about where it was made."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from ..problems.equation import Suite

_PACKAGES = ("pytest-erbench", "numpy", "sympy", "python-flint", "hypothesis")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # which SLURM and taskset narrow
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def describe_environment(
    suites: Iterable[Suite],
    versions: Mapping[str, str | None],
    workers: int,
    overridden: Iterable[str] = (),
) -> dict[str, Any]:
    suites = list(suites)
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "cores": usable_cores(),
        "workers": workers,
        "packages": {name: metadata.version(name) for name in _PACKAGES},
        "regressors": dict(versions),
        "suites": {suite.name: suite.spec for suite in suites},
        "left_out": [warning for suite in suites for warning in suite.warnings],
        "overridden": list(overridden),
    }
