"""The command that runs one recorded case again."""

from __future__ import annotations

import shlex

from ..options import DEFAULT_SUITES, Role, Settings, default_timeout, settings_with
from .record import Record
from .results import Results


def replay_command(results: Results, record: Record, *extra: str) -> str:
    return shlex.join([*replay_prefix(results, record), *extra, record.id])


def replay_prefix(results: Results, record: Record) -> list[str]:
    """The words before the node id; the same for all like cases of one regressor and suite."""
    settings = results.settings
    spec = next((each for each in settings.regressors if each.label == record.regressor), None)
    words = ["pytest", "--erbench"]
    words += spec.arguments() if spec else [f"--regressor={record.regressor}"]
    suite = results.environment.suites.get(record.suite, record.suite)
    overridden = results.environment.overridden  # where the ini has another default
    if settings.suites != DEFAULT_SUITES or "suite" in overridden:
        words.append(f"--erbench-suite={suite}")
    defaults = Settings(timeout=default_timeout(settings.seconds))
    for option in settings_with(Role.REPLAY | Role.SEARCH if record.is_search else Role.REPLAY):
        value = getattr(settings, option.field)
        is_default = value == getattr(defaults, option.field) and option.name not in overridden
        if value is None or value is False or is_default:
            continue
        text = ",".join(value) if isinstance(value, tuple) else str(value).removesuffix(".0")
        words.append(option.flag if value is True else f"{option.flag}={text}")
    return words
