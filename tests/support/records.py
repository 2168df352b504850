"""Made-up records and results, for testing what reads them."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any, get_type_hints

import msgspec

from pytest_erbench.options import Settings
from pytest_erbench.problems.conditions import QUICK, label
from pytest_erbench.problems.equation import stable_hash
from pytest_erbench.results.record import Record, SearchRecord
from pytest_erbench.results.results import Results

QUICK_CONDITIONS = [{}, *({axis: level} for axis, level in QUICK.items())]

_HIT = {"formula": "x0*x1", "match": "exact", "r2": 1.0, "r2_extrapolation": 1.0}
_HIT |= {"extrapolation_error": 0.0, "jaccard": 1.0, "tree_distance": 0.0, "formula_complexity": 1}
_MISS = {"formula": "x0 + x1", "match": "none", "r2": 0.6, "r2_extrapolation": -1.0}
_MISS |= {"extrapolation_error": 0.7, "jaccard": 0.5, "tree_distance": 0.3, "formula_complexity": 1}


_field_types = functools.cache(get_type_hints)


def make_record(
    equation: str = "product",
    recovered: bool = True,
    *,
    regressor: str = "method",
    suite: str = "smoke",
    condition: Mapping[str, Any] | None = None,
    seed: int = 0,
    search: bool = False,
    **fields: Any,
) -> Record:
    """A consistent record for the law `x0*x1`. A `status` other than ok makes it a bare miss."""
    name = "perturb" if search else f"{label(condition or {})}-seed{seed}"
    case = f"erbench::{suite}::{equation}::{name}"
    is_ok = fields.get("status", "ok") == "ok"
    values = {
        "id": f"{case}[{regressor}]",
        "case": case,
        "regressor": regressor,
        "suite": suite,
        "equation": equation,
        "condition": dict(condition or {}),
        "seed": seed,
        "truth": "x0*x1",
        "domain": [[1.0, 5.0], [1.0, 5.0]],
        "columns": [0, 1],
        "fingerprint": stable_hash(equation, name),
        "status": "ok",
        "recovered": recovered and is_ok,
        "passed": recovered and is_ok,
        "complexity": 1,
        "fit_seconds": 0.5,
    }
    scores = (_HIT if recovered else _MISS) if is_ok else {}
    if not search:
        fields.pop("perturbation", None)
    nested = {"disagreement", "perturbation", "search", "trace"}
    fields |= {"search": fields.pop("course", None)} if search else {}
    kind = SearchRecord if search else Record
    types = _field_types(kind)
    for name in nested & fields.keys():  # given as plain data or as structs
        fields[name] = msgspec.convert(msgspec.to_builtins(fields[name]), types[name])
    return kind(**(values | scores | fields))


def make_records(outcomes: Iterable[Iterable[Any]], **fields: Any) -> list[Record]:
    """An equation `eq<i>` for each row of truth values, under the quick conditions in turn."""
    return [
        make_record(
            f"eq{number}",
            bool(recovered),
            condition=QUICK_CONDITIONS[index % len(QUICK_CONDITIONS)],
            seed=index // len(QUICK_CONDITIONS),
            **fields,
        )
        for number, row in enumerate(outcomes)
        for index, recovered in enumerate(row)
    ]


def make_results(records: Iterable[Record], *, complete: bool = True, **settings: Any) -> Results:
    """Other keywords are fields of `Settings`."""
    listed = list(records)
    return Results(
        settings=Settings(**settings), records=listed, complete=complete, planned=len(listed)
    )
