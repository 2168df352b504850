"""Read pytest's options and hooks into the engine's settings."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from ..engine.node_ids import Pasted
from ..engine.validation import check_settings
from ..errors import UsageError
from ..perturb.kinds import check_options
from ..problems.conditions import Axis, with_user_axes
from ..reports.text import printable
from ..results.settings import PROTOCOL_RULE, Settings
from ..running.specs import RegressorSpec, resolve_regressors, without_others
from .options import in_ini, on_command_line, value_of

_SAME_NAME = (
    "skip_bad_rows complexity variables sample grid protocol seeds seed shard timeout memory "
    "in_process hints judge require perturb perturb_replay"
)


@contextmanager
def as_pytest_errors() -> Iterator[None]:
    """Misuse ends a pytest run with exit code 4 and no traceback."""
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(printable(str(error))) from None


def read_settings(config: pytest.Config, pasted: Sequence[Pasted] = ()) -> Settings:
    values: dict[str, Any] = {name: value_of(config, name) for name in _SAME_NAME.split()}
    if values["protocol"] is not None:
        values["axes"] = ("none",)
    if values["protocol"] == "hypatiax" and values["require"] is None:
        values["require"] = PROTOCOL_RULE
    if config.getoption("usepdb", False):
        values |= {"in_process": True, "memory": None}
    lists = {
        "axes": value_of(config, "axis"),
        "suites": _suites(config) or list(dict.fromkeys(p.suite for p in pasted if p.suite)),
        "fields": _comma_separated(value_of(config, "field")),
        "perturb_kinds": _comma_separated(value_of(config, "perturb_kinds")),
    }
    values |= {name: tuple(given) for name, given in lists.items() if given}
    given = {name: value for name, value in values.items() if value is not None}
    settings = Settings(regressors=tuple(read_regressors(config)), **given)
    check_settings(settings)
    check_options(settings)
    return settings


def _comma_separated(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",")]


def _suites(config: pytest.Config) -> list[str]:
    """Suite files in the ini file are relative to it; the result is relative to the user."""
    specs: list[str] = value_of(config, "suite") or []
    base, here = base_folder(config, "suite"), config.invocation_params.dir
    if base == here:
        return specs
    specs = _comma_separated(specs)
    return [os.path.relpath(base / s, here) if os.path.isfile(base / s) else s for s in specs]


def read_regressors(config: pytest.Config) -> list[RegressorSpec]:
    registered: dict[str, str] = {}
    for names in config.hook.pytest_erbench_regressors(config=config):
        if not isinstance(names, dict) or not all(isinstance(s, str) for s in names.values()):
            raise UsageError(
                f"pytest_erbench_regressors returned {names!r}. Return a dict of names and specs, "
                'such as {"mine": "mymodule:MySR"}.'
            )
        registered |= names
    specs = value_of(config, "regressor")
    if not specs:
        return []
    known = in_ini(config, "regressor") or []
    params, pythons = (
        on_command_line(config, name)
        or without_others(in_ini(config, name) or [], mark, specs, known)
        for name, mark in (("regressor_param", "."), ("regressor_python", "="))
    )
    return resolve_regressors(specs, params, pythons, registered)


def read_axes(config: pytest.Config) -> dict[str, Axis]:
    returned = config.hook.pytest_erbench_axes(config=config)
    lists = (each if isinstance(each, list | tuple) else [each] for each in returned)
    return with_user_axes(axis for axes in lists for axis in axes)


def regressor_folder(config: pytest.Config, is_replay: bool) -> Path:
    """A replay command repeats the ini's regressor, which is still found from the ini's folder."""
    repeats_ini = set(value_of(config, "regressor")) <= set(in_ini(config, "regressor") or ())
    if is_replay and repeats_ini and config.inipath:
        return config.inipath.parent
    return base_folder(config, "regressor")


def base_folder(config: pytest.Config, name: str) -> Path:
    """Where the option's relative paths start: at the user, or at the ini file that holds it."""
    if on_command_line(config, name) is None and value_of(config, name) and config.inipath:
        return config.inipath.parent
    return config.invocation_params.dir
