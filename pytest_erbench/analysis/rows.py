"""A results file as flat rows, for a data frame or a spreadsheet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from types import NoneType
from typing import Any, get_args, get_type_hints

import msgspec

from ..problems.case import SEARCH_NAME
from ..problems.conditions import BASE, Level, label
from ..problems.protocols import layout_of
from ..problems.sampling import ROWS_PER_COLUMN
from ..results.record import Record, finding_of
from ..results.results import Results
from .breakdown import axis_order
from .caveats import caveats
from .summary import miss_kind

_BEFORE_AXES = ("id", "case", "regressor", "suite", "equation", "field", "condition")
_NESTED = ("details", "front", "front_r2", "trace")
_AFTER_AXES = (
    *("seed", "complexity", "variables", "truth", "formula", "status", "counted", "match"),
    *("recovered", "passed", "miss", "r2", "r2_extrapolation", "extrapolation_error", "jaccard"),
    *("tree_distance", "formula_complexity", "fit_seconds", "on_front", "disagreement"),
    *("perturbation", "reason", "rule", "judge", "hints", "complete", "fingerprint"),
)
_SCALARS = {bool, int, float, str, NoneType}
_LATER = [
    name
    for name, kind in get_type_hints(Record).items()
    if name not in (*_BEFORE_AXES, *_AFTER_AXES) and set(get_args(kind) or [kind]) <= _SCALARS
] + ["stopped", "caveats"]
"""Columns that later releases added. A user's axis of the same name keeps its column."""


def rows_of(results: Results, details: bool = False) -> list[dict[str, Any]]:
    rows = flat_rows(results, results.records, moved_axes(results.records))
    if not details:
        return list(rows)
    return [row | _nested(record) for row, record in zip(rows, results.records, strict=True)]


def _nested(record: Record) -> dict[str, Any]:
    return {name: msgspec.to_builtins(getattr(record, name)) for name in _NESTED}


def moved_axes(records: Sequence[Record]) -> dict[str, Level]:
    """Each axis that these records move, with what stands for its base: 0, or a word."""
    bases: dict[str, Level] = {
        axis: BASE if isinstance(level, str) else 0
        for record in records
        for axis, level in record.condition.items()
    }
    return {axis: bases[axis] for axis in sorted(bases, key=axis_order)}


def column_names(axes: dict[str, Level]) -> list[str]:
    taken = {*_BEFORE_AXES, *_AFTER_AXES}
    levels = [f"axis_{axis}" if axis in taken else axis for axis in axes]
    return [*_BEFORE_AXES, *levels, *_AFTER_AXES, *(name for name in _LATER if name not in axes)]


def flat_rows(
    results: Results, records: Sequence[Record], axes: dict[str, Level]
) -> Iterator[dict[str, Any]]:
    names, settings = column_names(axes), results.settings
    shared: dict[str, Any] = {
        "judge": settings.judge,
        "hints": settings.hints,
        "complete": results.complete,
    }
    shared["caveats"] = "; ".join(caveat.tag for caveat in caveats(results))
    levels_at = slice(len(_BEFORE_AXES), len(_BEFORE_AXES) + len(axes))
    for record in records:
        levels = (_level(record, axis, base) for axis, base in axes.items())
        known = shared | _derived(record) | dict(zip(names[levels_at], levels, strict=True))
        yield {name: known[name] if name in known else getattr(record, name) for name in names}


def _level(record: Record, axis: str, base: Level) -> Level:
    """Never None, which `groupby` would drop."""
    return training_rows(record) if axis == "samples" else record.condition.get(axis, base)


def training_rows(record: Record) -> int:
    stated = record.rows or record.condition.get("samples") or layout_of(record.condition).train
    return int(stated or ROWS_PER_COLUMN * len(record.columns))


def _derived(record: Record) -> dict[str, Any]:
    return {
        "condition": condition_name(record),
        "variables": len(record.domain),
        "counted": record.counts,
        "miss": miss_kind(record),
        "disagreement": record.disagreement and record.disagreement.error,
        "perturbation": perturbation_name(record),
    }


def perturbation_name(record: Record) -> str | None:
    return "+".join(step.kind for step in finding_of(record)) or None


def condition_name(record: Record) -> str:
    return SEARCH_NAME if record.is_search else label(record.condition)
