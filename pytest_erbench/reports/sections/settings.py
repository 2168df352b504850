"""Every setting of each run, and the machine and code that made it."""

from __future__ import annotations

from typing import Any

from ...results.results import Results, settings_to_json
from ...text import one_line, shell_command
from ..model import Detail, Fields, Group, Section
from ..overview import Overview

ORDER = 950


def section(overview: Overview, detail: Detail) -> Section:
    groups = [
        Group(
            "Settings and environment" + (f" of {run.name}" if overview.runs[1:] else ""),
            [Fields("", _values(run.results))],
            "folded",
        )
        for run in overview.runs
        if detail is Detail.PAGE
    ]
    return Section("run", "", groups)


def _values(results: Results) -> dict[str, str]:
    settings, environment = results.settings, results.environment
    commands = (one_line(shell_command(spec.arguments()), 1000) for spec in settings.regressors)
    entries = settings_to_json(settings) | environment.to_json()
    entries |= {"suites": list(settings.suites), "versions": environment.regressors}
    return {"regressors": "\n".join(commands)} | {
        name.replace("_", " "): one_line(_in_words(value), 1000)
        for name, value in entries.items()
        if name not in ("regressors", "coverage") and value is not None
    }


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {each or ''}".strip() for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return ("on" if value else "off") if isinstance(value, bool) else str(value)
