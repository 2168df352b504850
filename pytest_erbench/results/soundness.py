"""Turn stored data into records, and find damage now so that no report trips over it."""

from __future__ import annotations

from typing import Any, Literal

import msgspec

from ..problems.case import SEARCH_NAME
from .record import Record
from .search_record import SearchRecord


class _StoredVariable(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    range: tuple[float, float]
    scale: Literal["linear", "log"] = "linear"
    integer: bool = False
    sign: Literal["positive", "negative", "both"] = "positive"
    tie: str | None = None


def as_record(data: Any) -> Record:
    """Raises ValueError if a field is missing or has the wrong type."""
    is_search = isinstance(data, dict) and str(data.get("case")).endswith(f"::{SEARCH_NAME}")
    return msgspec.convert(data, SearchRecord if is_search else Record)


def sound_record(data: Any) -> Record:
    """Also raises ValueError if the fields do not fit together."""
    record = as_record(data)
    size = len(record.domain)
    if not size or any(len(ends) != 2 for ends in (*record.domain, *(record.window or ()))):
        raise ValueError("its 'domain' or 'window' is no list of ranges")
    if sorted(c for c in record.columns if c is not None) != list(range(size)):
        raise ValueError("its 'columns' do not hold each variable once")
    if record.variables is not None and not _describe_domain(record.variables, size):
        raise ValueError("its 'variables' do not describe its domain")
    if record.decoys and (
        len(record.decoys) != record.columns.count(None) or set(record.decoys) - set(range(size))
    ):
        raise ValueError("its 'decoys' do not name a variable for each irrelevant column")
    if not isinstance(record.condition.get("samples", 0), int):
        raise ValueError("its 'condition' has no whole number of samples")
    if record.front_r2 and len(record.front_r2) != len(record.front or ()):
        raise ValueError("its 'front_r2' is not as long as its 'front'")
    return record


def _describe_domain(stored: list[dict[str, Any]], size: int) -> bool:
    try:
        variables = msgspec.convert(stored, list[_StoredVariable])
    except msgspec.ValidationError:
        return False
    untied = {None, *(v.name for v in variables if v.tie is None)}
    return len(variables) == size and all(
        v.tie in untied and (v.scale != "log" or v.range[0] > 0) for v in variables
    )
