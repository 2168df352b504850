"""The command that runs one recorded case again."""

from __future__ import annotations

import shlex

from .record import Record
from .run import Results
from .settings import DEFAULT_SUITES, Settings

_DEFAULTS = Settings()
_DECISIVE = ("seed", "timeout", "memory", "judge", "require", "hints", "skip_bad_rows")
"""Beside the regressor and the suite, what a case's verdict depends on; its id holds the rest."""


def replay_command(results: Results, record: Record, *extra: str) -> str:
    return shlex.join([*replay_prefix(results, record), *extra, record.id])


def replay_prefix(results: Results, record: Record) -> list[str]:
    """The words before the node id; the same for all like cases of one regressor and suite."""
    settings = results.settings
    spec = next((each for each in settings.regressors if each.label == record.regressor), None)
    words = ["pytest", "--erbench"]
    words += spec.arguments() if spec else [f"--regressor={record.regressor}"]
    suite = results.environment.get("suites", {}).get(record.suite, record.suite)
    overridden = results.environment.get("overridden", ())  # where the ini has another default
    if settings.suites != DEFAULT_SUITES or "suite" in overridden:
        words.append(f"--erbench-suite={suite}")
    for name in (*_DECISIVE, *(("perturb", "perturb_kinds") if record.is_search else ())):
        value, flag = getattr(settings, name), f"--erbench-{name.replace('_', '-')}"
        if value is None or (value == getattr(_DEFAULTS, name) and name not in overridden):
            continue
        text = ",".join(value) if isinstance(value, tuple) else str(value).removesuffix(".0")
        words.append(flag if value is True else f"{flag}={text}")
    return words
