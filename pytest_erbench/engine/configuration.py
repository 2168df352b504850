"""From the options' values, as flags, ini keys or keywords give them, to checked settings."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ..analysis.subset import FILTERS
from ..errors import UsageError, unknown_name
from ..judging.rules import read_rule
from ..options import PROTOCOL_RULE, Option, RegressorOptions, Settings, default_timeout, options_of
from ..perturb.search import check_search_options
from ..problems.conditions import Axis, with_user_axes
from ..problems.protocols import PROTOCOLS
from ..results.results import shard_numbers
from ..running.arguments import resolve_regressors
from ..running.specs import RegressorSpec

_Group = TypeVar("_Group")
_MAY_BE_DICTS = ("regressor_param", "regressor_sweep")

_REFERENCE_SET_UP: dict[str, Any] = {"suites": ("feynman", "generated"), "axes": ("none",)}
_OWN_LIMITS = ("timeout", "seconds", "evaluations", "memory", "in_process")
FIXED_BY_REFERENCE = [
    option
    for option in options_of(Settings)
    if option.field not in (*FILTERS, *_OWN_LIMITS, "shard", "skip_bad_rows", "reference")
]


def read_group(group: type[_Group], values: Mapping[str, Any], **fields: Any) -> _Group:
    """One group of options, from values by the options' names. None stands for absent."""
    for option in options_of(group):
        if values.get(option.name) is not None:
            fields[option.field] = checked_value(option, values[option.name])
    return group(**fields)


def read_regressors(
    values: Mapping[str, Any], registered: Mapping[str, str] | None = None
) -> list[RegressorSpec]:
    """`run` also takes objects as regressors, and dicts of parameters and sweeps."""
    objects = {
        name: value
        for name, value in values.items()
        if name == "regressor" or (name in _MAY_BE_DICTS and isinstance(value, Mapping))
    }
    texts = {name: value for name, value in values.items() if name not in objects}
    typed = replace(read_group(RegressorOptions, texts), **objects)
    return resolve_regressors(
        typed.regressor,
        typed.regressor_param,
        typed.regressor_python,
        registered,
        dialects=typed.regressor_dialect,
        sweeps=typed.regressor_sweep,
    )


def read_axes(keywords: Mapping[str, Any]) -> tuple[dict[str, Axis], dict[str, Any]]:
    """All axes, and the keywords with its name in place of each `Axis` among `axis`."""
    given = keywords.get("axis")
    listed = given if isinstance(given, list | tuple) else [given]
    own = [each for each in listed if isinstance(each, Axis)]
    names = [each.name if isinstance(each, Axis) else each for each in listed]
    return with_user_axes(own), {**keywords, "axis": names if own else given}


def read_settings(values: Mapping[str, Any], regressors: Sequence[RegressorSpec] = ()) -> Settings:
    defaults: dict[str, Any] = {"regressors": tuple(regressors)}
    if values.get("protocol") is not None:
        defaults["axes"] = ("none",)
    if values.get("protocol") == "hypatiax":
        defaults["require"] = PROTOCOL_RULE
    if values.get("reference"):
        defaults = {"regressors": tuple(regressors), **_REFERENCE_SET_UP}
    settings = read_group(Settings, values, **defaults)
    if settings.seconds is not None and values.get("timeout") is None:
        settings = replace(settings, timeout=default_timeout(settings.seconds))
    if settings.timeout < (settings.seconds or 0):
        raise UsageError(
            f"--erbench-timeout={settings.timeout:g} would end each fit before its budget of "
            f"{settings.seconds:g} seconds. Raise it, or leave it out."
        )
    if settings.reference:
        _check_reference_set_up(settings)
    if settings.protocol not in (None, *PROTOCOLS):
        raise unknown_name("protocol", str(settings.protocol), PROTOCOLS)
    if settings.require != PROTOCOL_RULE:
        read_rule(settings.require)
    if settings.in_process and settings.memory is not None:
        raise UsageError("--erbench-memory cannot be kept in-process. Leave out one of the two.")
    shard_numbers(settings)
    check_search_options(settings)
    return settings


def _check_reference_set_up(settings: Settings) -> None:
    set_up = Settings(**_REFERENCE_SET_UP)
    changed = [
        option.flag
        for option in FIXED_BY_REFERENCE
        if getattr(settings, option.field) != getattr(set_up, option.field)
    ]
    if changed:
        raise UsageError(
            "--erbench-reference ranks your method on the cases that the others had, by the same "
            f"judge. Leave out {' and '.join(changed)}. For a shorter run, add --erbench-sample=N."
        )


def checked_value(option: Option, value: Any) -> Any:
    if option.kind is tuple:
        texts = words(option.name, value)
        return comma_separated(texts) if option.commas else texts
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    wanted, is_valid = {
        bool: ("True or False", isinstance(value, bool)),
        int: ("a whole number", is_number and isinstance(value, numbers.Integral)),
        float: ("a number", is_number),
        str: ("a text", is_number or isinstance(value, str)),
        Path: ("a path", isinstance(value, str | os.PathLike)),
    }[option.kind]
    if not is_valid:
        raise UsageError(f"{option.name} cannot be {value!r}. Give {wanted}.")
    if option.positive and not 0 < value < math.inf:
        raise UsageError(f"{option.name} must be a finite number above 0, not {value:g}.")
    if option.choices and value not in option.choices:
        raise unknown_name(option.name, str(value), option.choices)
    return Path(value).expanduser() if option.kind is Path else option.kind(value)


def words(name: str, value: Any) -> tuple[str, ...]:
    """A keyword that takes one text or path, or a list of them."""
    values = value if isinstance(value, list | tuple) else [value]
    if not values or not all(isinstance(each, str | os.PathLike) for each in values):
        raise UsageError(f"{name} cannot be {value!r}. Give a text, or a list of one or more.")
    return tuple(map(os.fspath, values))


def comma_separated(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(part.strip() for text in texts for part in text.split(","))
