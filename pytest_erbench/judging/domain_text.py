"""A domain as people type it: `1:5,1:5`, `m=0.5:10,n=0:20:int`, or JSON."""

from __future__ import annotations

import json
import math
import re
from typing import Any, NamedTuple

from ..errors import FormulaError, UsageError
from ..formula.parser import parse

_FORMS = "write 1:5,1:5 or m=0.5:10,n=0:20:int or [[1,5],[1,5]]"
_RANGE = re.compile(r"(?:([^=]+)=)?([^:=]+):([^:=]+)(:\s*int(?:eger)?)?")


class TypedRange(NamedTuple):
    name: str | None
    low: float
    high: float
    integer: bool = False


def read_domain(text: str) -> list[TypedRange]:
    """One range for each variable, either all named or none."""
    if text.lstrip().startswith(("[", "{")):
        ranges = _from_json(text)
    else:
        ranges = [_from_text(part.strip()) for part in text.split(",")]
    if len({typed.name is None for typed in ranges}) != 1:
        raise UsageError(f"the domain {text!r} needs ranges that are all named or all unnamed")
    return ranges


def _from_text(text: str) -> TypedRange:
    match = _RANGE.fullmatch(text)
    if match is None:
        raise UsageError(f"cannot read the range {text!r}; {_FORMS}")
    name, low, high, integer = match.groups()
    return TypedRange(name and name.strip(), _end(low), _end(high), bool(integer))


def _from_json(text: str) -> list[TypedRange]:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        raise UsageError(f"the domain {text!r} is not JSON; {_FORMS}") from None
    if isinstance(data, dict):
        named: list[tuple[str | None, Any]] = list(data.items())
    else:
        is_one_range = not any(isinstance(item, list) for item in data)
        named = [(None, ends) for ends in ([data] if is_one_range else data)]
    for _, ends in named:
        if not (isinstance(ends, list) and len(ends) == 2):
            raise UsageError(f"the range {json.dumps(ends)} is not [low, high]; {_FORMS}")
    return [TypedRange(name, _end(low), _end(high)) for name, (low, high) in named]


def _end(written: object) -> float:
    """A number, or a constant such as `2*pi`."""
    try:
        value = float(parse(written, n_features=0).evaluate([[]])[0])
    except FormulaError:
        value = math.nan
    if math.isnan(value):
        raise UsageError(f"a range ends in {written!r}, which is not a finite number; {_FORMS}")
    return value
