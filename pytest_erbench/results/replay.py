"""The commands that run one recorded case again, or a whole run."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ..options import (
    DEFAULT_SUITES,
    OPTIONS,
    Option,
    Role,
    Settings,
    default_timeout,
    settings_with,
)
from ..running.arguments import arguments_for
from ..text import shell_command
from .record import Record
from .results import Results


def replay_command(results: Results, record: Record, *extra: str) -> str:
    return shell_command([*replay_prefix(results, record), *extra, record.id])


def replay_prefix(results: Results, record: Record) -> list[str]:
    """The words before the node id; the same for all like cases of one regressor and suite."""
    settings = results.settings
    spec = results.spec_of(record.regressor)
    words = ["pytest", "--erbench"]
    words += spec.arguments() if spec else [f"--regressor={record.regressor}"]
    suite = results.environment.suites.get(record.suite, record.suite)
    overridden = results.environment.overridden  # where the ini has another default
    if settings.suites != DEFAULT_SUITES or "suite" in overridden:
        words.append(f"--erbench-suite={suite}")
    options = settings_with(Role.REPLAY | Role.SEARCH if record.is_search else Role.REPLAY)
    return words + _flags(options, vars(settings), overridden)


def run_command(results: Results, labels: Collection[str], changes: Mapping[str, Any]) -> str:
    """The run of these regressors again. `changes` has values by the options' fields."""
    specs = [spec for spec in results.settings.regressors if spec.label in labels]
    values = {**vars(results.settings), **changes}
    flags = _flags(OPTIONS.values(), values, [*results.environment.overridden, *changes])
    return shell_command(["pytest", "--erbench", *arguments_for(specs), *flags])


def _flags(
    options: Iterable[Option], values: Mapping[str, Any], typed: Collection[str]
) -> list[str]:
    """A default value is left out, unless it must be `typed` to override the ini file."""
    defaults = vars(Settings(timeout=default_timeout(values["seconds"])))
    words = []
    for option in options:
        value = values.get(option.field)
        is_default = value == defaults.get(option.field) and option.name not in typed
        if value is True:
            words.append(option.flag)
        elif not (value is None or value is False or is_default):
            words += [f"{option.flag}={text}" for text in _texts(option, value)]
    return words


def _texts(option: Option, value: Any) -> Iterable[str]:
    if isinstance(value, tuple):
        return [",".join(value)] if option.commas else value
    return [str(value).removesuffix(".0") if isinstance(value, float) else str(value)]
