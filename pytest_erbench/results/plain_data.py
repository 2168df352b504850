"""Between dataclasses and the plain data that JSON holds."""

from __future__ import annotations

import math
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal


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


def field_types(cls: type) -> dict[str, tuple[type, ...]]:
    """For each field, the types that its value may have, without looking inside it."""
    return {name: _json_types(hint) for name, hint in typing.get_type_hints(cls).items()}


def _json_types(hint: Any) -> tuple[type, ...]:
    origin = typing.get_origin(hint)
    if origin in (types.UnionType, typing.Union):
        return tuple(kind for part in typing.get_args(hint) for kind in _json_types(part))
    if origin is Literal:
        return (str,)
    return (int, float) if hint is float else (origin or hint,)


def known_fields(data: Mapping[str, Any], kinds: Mapping[str, tuple[type, ...]]) -> dict[str, Any]:
    """The entries that are fields. Raises ValueError if one has the wrong type."""
    known = {name: value for name, value in data.items() if name in kinds}
    for name, value in known.items():
        if not isinstance(value, kinds[name]):
            raise ValueError(f"its {name!r} cannot be {value!r:.60}")
    return known
