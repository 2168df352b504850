"""Cases chosen by keywords, as the `erbench` marker and the strategies take them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..engine.plan import cases_of, chosen_equations
from ..errors import UsageError, unknown_name
from ..problems.case import Case
from ..problems.catalog import load_suites
from ..problems.conditions import Axis
from ..problems.equation import Suite
from ..results.settings import Settings

_LISTS = {"suite": "suites", "field": "fields", "axis": "axes"}
_RANGES = ("complexity", "variables")
_COUNTS = ("sample", "seeds")
_KEYWORDS = (*_LISTS, "equation", *_RANGES, *_COUNTS, "seed", "grid")


def choose_cases(
    keywords: Mapping[str, Any], axes: Mapping[str, Axis], directory: Path | None = None
) -> list[Case]:
    """Each keyword is the option `--erbench-<keyword>`, and `equation` picks equations by id."""
    given = {name: value for name, value in keywords.items() if value is not None}
    ids = words("equation", given.pop("equation")) if "equation" in given else None
    values = {_LISTS.get(name, name): _setting(name, value) for name, value in given.items()}
    settings = replace(Settings(axes=("none",)), **values)
    suites = load_suites(settings.suites, settings.seed, directory=directory)
    suites = chosen_equations(suites if ids is None else _with_ids(suites, ids), settings)
    return list(cases_of(suites, settings, axes))


def words(name: str, value: Any) -> tuple[str, ...]:
    """A keyword that takes one text or path, or a list of them."""
    values = value if isinstance(value, list | tuple) else [value]
    if not values or not all(isinstance(each, str | os.PathLike) for each in values):
        raise UsageError(f"{name} cannot be {value!r}. Give a text, or a list of one or more.")
    return tuple(map(os.fspath, values))


def _setting(name: str, value: Any) -> Any:
    if name not in _KEYWORDS:
        raise unknown_name("keyword", name, _KEYWORDS)
    if name in _LISTS:
        return words(name, value)
    if name in _RANGES:
        return str(value)
    if name == "grid":
        wanted, is_valid = "True or False", isinstance(value, bool)
    else:
        wanted = "a whole number" + " from 1" * (name in _COUNTS)
        is_valid = type(value) is int and (value > 0 or name not in _COUNTS)
    if not is_valid:
        raise UsageError(f"{name} cannot be {value!r}. Give {wanted}.")
    return value


def _with_ids(suites: list[Suite], ids: tuple[str, ...]) -> list[Suite]:
    known = dict.fromkeys(equation.id for suite in suites for equation in suite.equations)
    for wanted in ids:
        if wanted not in known:
            raise unknown_name("equation", wanted, known)
    return [replace(s, equations=tuple(e for e in s.equations if e.id in ids)) for s in suites]
