"""Between dataclasses and the plain data that JSON holds."""

from __future__ import annotations

import math
import sys
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

Check: TypeAlias = Callable[[Any], bool]


def plain(value: Any) -> Any:
    """The value in JSON's own types, with None for a number that is not finite."""
    kind = type(value)
    if kind is str or kind is int or kind is bool or value is None:
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def field_checks(cls: type) -> dict[str, Check]:
    """For each annotated field, whether a value from JSON has its type."""
    return {name: _check_for(hint) for name, hint in typing.get_type_hints(cls).items()}


def _check_for(hint: Any) -> Check:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return lambda value: True
    if origin is Literal:
        return parts.__contains__
    if origin in (types.UnionType, typing.Union):
        first, rest = _check_for(parts[0]), _check_for(typing.Union[parts[1:]])  # noqa: UP007
        return lambda value: first(value) or rest(value)
    if origin is dict:
        entry = _check_for(parts[1])
        return lambda value: isinstance(value, dict) and all(map(entry, value.values()))
    if origin in (list, tuple):
        element = _check_for(parts[0])
        return lambda value: isinstance(value, origin) and all(map(element, value))
    if typing.is_typeddict(hint):
        return _check_for_object(hint)
    return _is_number if hint is float else lambda value: isinstance(value, hint)


def _check_for_object(hint: Any) -> Check:
    checks, required = field_checks(hint), hint.__required_keys__
    return lambda value: (
        isinstance(value, dict)
        and required <= value.keys()
        and all(checks[name](each) for name, each in value.items() if name in checks)
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, int) and abs(value) <= sys.float_info.max)


def known_fields(data: Mapping[str, Any], checks: Mapping[str, Check]) -> dict[str, Any]:
    """The entries that are fields. Raises ValueError if one has the wrong type."""
    known = {name: value for name, value in data.items() if name in checks}
    for name, value in known.items():
        if not checks[name](value):
            raise ValueError(f"its {name!r} cannot be {value!r:.60}")
    return known
