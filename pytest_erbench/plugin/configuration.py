"""Read pytest's options and hooks into what the engine takes."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..analysis.subset import FILTERS
from ..engine.configuration import (
    FIXED_BY_REFERENCE,
    comma_separated,
    read_group,
    read_regressors,
    read_settings,
)
from ..engine.earlier_code import EarlierCode
from ..engine.node_ids import Pasted
from ..engine.pytest_ini import pytest_settings, words_of
from ..errors import UsageError
from ..options import OPTIONS, RunOptions, Settings, options_of
from ..problems.conditions import Axis, with_user_axes
from ..running.arguments import without_others
from ..running.specs import RegressorSpec
from ..text import printable
from .flags import flag_of, in_ini, ini_names, on_command_line, value_of

_LABEL_MARKS = {
    "regressor_param": ".",
    "regressor_sweep": ".",
    "regressor_python": "=",
    "regressor_dialect": "=",
}


@contextmanager
def as_pytest_errors() -> Iterator[None]:
    """Misuse ends a pytest run with exit code 4 and no traceback."""
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(printable(str(error))) from None


def settings_of(
    config: pytest.Config, pasted: Sequence[Pasted] = (), is_replay: bool = False
) -> Settings:
    values = {name: value_of(config, name) for name in OPTIONS}
    values["suite"] = _suites(config) or list(dict.fromkeys(p.suite for p in pasted if p.suite))
    values |= {name: on_command_line(config, name) for name in _not_from_ini(config, is_replay)}
    if is_replay:  # it keeps the terms, but one case is no ranking
        del values["reference"]
    if config.getoption("usepdb", False):
        values |= {"in_process": True, "memory": None}
    regressors = _read_regressors(config, partial(on_command_line, config), partial(in_ini, config))
    return read_settings({k: v for k, v in values.items() if v != []}, regressors)


def _not_from_ini(config: pytest.Config, is_replay: bool) -> Iterator[str]:
    """The ini file sets up the usual run. These settings of it do not suit what was asked for."""
    if is_replay or on_command_line(config, "update_baseline"):
        yield from ("budget", "against")
    if on_command_line(config, "seconds"):
        yield "timeout"
    if on_command_line(config, "reference"):
        yield from (option.name for option in FIXED_BY_REFERENCE)
        yield from (option.name for option in options_of(Settings) if option.field in FILTERS)


def run_options_of(config: pytest.Config, is_replay: bool) -> RunOptions:
    """The ini's gate and files are the usual run's, so a replay or a ranking leaves them alone."""
    read = on_command_line if is_replay or on_command_line(config, "reference") else value_of
    values: dict[str, Any] = {}
    for option in options_of(RunOptions):
        value = read(config, option.name)
        if option.kind is Path:
            value = base_folder(config, option.name) / Path(value).expanduser() if value else None
        values[option.name] = value
    compares = values["baseline"] is not None or read(config, "against") is not None
    for name in ("gate", "max_slowdown"):  # the ini may hold these for when there is a baseline
        values[name] = (value_of if compares and not is_replay else on_command_line)(config, name)
    return read_group(RunOptions, values)


def _suites(config: pytest.Config) -> list[str]:
    """Suite files in the ini file are relative to it; the result is relative to the user."""
    specs: list[str] = value_of(config, "suite") or []
    base, here = base_folder(config, "suite"), config.invocation_params.dir
    if base == here:
        return specs
    each = comma_separated(specs)
    return [os.path.relpath(base / s, here) if os.path.isfile(base / s) else s for s in each]


def earlier_regressors(config: pytest.Config, code: EarlierCode) -> list[RegressorSpec]:
    """What this command would run with the ini file of a git ref. Empty if that names none."""
    start = (config.inipath.parent if config.inipath else config.invocation_params.dir).resolve()
    if not start.is_relative_to(code.root):
        return []
    inner = start.relative_to(code.root)
    folders = [code.copy / folder for folder in (inner, *inner.parents)]
    _, old = pytest_settings(folders, *([config.inipath.name] if config.inipath else []))
    overrides = (text.split("=", 1) for text in config.getoption("override_ini") or ())
    old = {**old, **dict(overrides)}

    def given(name: str) -> list[str] | None:
        """pytest takes `addopts` for part of the command line."""
        now, then = (
            re.findall(rf"\0{flag_of(name)}[=\0]([^\0]*)", "\0".join(["", *words]))
            for words in (config.getini("addopts"), words_of(old, "addopts"))
        )
        return (
            then + [text for text in on_command_line(config, name) or () if text not in now] or None
        )

    def in_old_ini(name: str) -> list[str]:
        value = next(filter(None, map(old.get, ini_names(name))), "")
        lines = value.splitlines() if isinstance(value, str) else map(str, value)
        return list(filter(None, map(str.strip, lines)))

    if not (given("regressor") or in_old_ini("regressor")):
        return []
    try:
        return _read_regressors(config, given, in_old_ini)
    except UsageError as error:
        raise UsageError(f"with the ini file of {code.ref}: {error}") from None


def _read_regressors(
    config: pytest.Config, given: Callable[[str], Any], from_ini: Callable[[str], Any]
) -> list[RegressorSpec]:
    registered: dict[str, str] = {}
    for names in config.hook.pytest_erbench_regressors(config=config):
        if not isinstance(names, dict) or not all(isinstance(s, str) for s in names.values()):
            raise UsageError(
                f"pytest_erbench_regressors returned {names!r}. Return a dict of names and specs, "
                'such as {"mine": "mymodule:MySR"}.'
            )
        registered |= names
    if not (specs := given("regressor") or from_ini("regressor")):
        raise UsageError(
            "--erbench needs a method to grade: add --regressor=mymodule:MySR, or try the "
            "built-in --regressor=sparse."
        )
    values, known = {"regressor": specs}, from_ini("regressor") or []
    for name, mark in _LABEL_MARKS.items():
        defaults = without_others(from_ini(name) or [], mark, specs, known)
        values[name] = given(name) or defaults or None
    return read_regressors(values, registered)


def axes_of(config: pytest.Config) -> dict[str, Axis]:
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
