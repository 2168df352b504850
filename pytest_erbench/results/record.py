"""The record of one case for one regressor. docs/file-formats.md describes each field."""

from __future__ import annotations

import dataclasses
import json
import operator
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ..problems.case import SEARCH_NAME
from ..problems.conditions import Condition
from ..problems.domain import Variable
from .plain_data import field_checks, known_fields, plain

Status: TypeAlias = Literal["ok", "invalid", "error", "crash", "timeout", "infeasible", "skipped"]
STATUSES: tuple[Status, ...] = typing.get_args(Status)


@dataclass(slots=True, kw_only=True)
class Record:
    id: str
    case: str
    regressor: str
    suite: str
    equation: str
    condition: Condition
    seed: int
    truth: str
    domain: list[list[float]]
    columns: list[int | None]
    fingerprint: str
    status: Status
    formula: str | None = None
    match: str | None = None
    recovered: bool = False
    passed: bool = False
    r2: float | None = None
    r2_extrapolation: float | None = None
    extrapolation_error: float | None = None
    jaccard: float | None = None
    tree_distance: float | None = None
    complexity: int | None = None
    formula_complexity: int | None = None
    fit_seconds: float | None = None
    reason: str = ""
    """Why the verdict or the status is what it is."""
    rule: str = "recovered"
    tolerance: float = 1e-3

    # The fields from here on are written only when they are set.
    variables: list[dict[str, Any]] | None = None
    """`Variable.to_json` for each of the truth's variables."""
    field: str | None = None
    window: list[list[float]] | None = None
    """The training range, where it is not the domain."""
    no_extrapolation_set: bool | None = None
    decoys: list[int] | None = None
    """For each irrelevant column in turn, the variable whose values it resamples."""
    names: list[str] | None = None
    """The column names that the regressor took as hints, and so may use in its formula."""
    dialect: str | dict[str, Any] | None = None
    disagreement: dict[str, Any] | None = None
    """Where the formula is not what `predict` computes: a relative `error` and a `message`."""
    warning: str | None = None
    """An optional method of the regressor failed, which did not cost it the case."""
    front: list[str] | None = None
    front_r2: list[float | None] | None = None
    on_front: bool | None = None
    """Whether the law was among the candidates of a method that offers them."""
    details: dict[str, Any] | None = None
    perturbation: list[dict[str, Any]] | None = None
    """A search's finding."""
    search: dict[str, Any] | None = None
    """How a perturbation search went."""

    @property
    def is_search(self) -> bool:
        return self.case.endswith(f"::{SEARCH_NAME}")

    @property
    def is_graded(self) -> bool:
        return self.status not in ("infeasible", "skipped")

    @property
    def counts(self) -> bool:
        """Whether it enters the rates: every graded case does, whatever went wrong."""
        return self.is_graded and not self.is_search

    @property
    def truth_variables(self) -> tuple[Variable, ...]:
        if self.variables is not None:
            return tuple(map(Variable.from_json, self.variables))
        return tuple(Variable(f"x{i}", low, high) for i, (low, high) in enumerate(self.domain))

    def to_json(self) -> dict[str, Any]:
        """Built-in types only, and no NaN."""
        return dict(json.loads(self.to_line()))

    def to_line(self) -> str:
        values = zip(_CHECKS, _all_values(self), strict=True)
        data = {k: v for k, v in values if v is not None or k not in _WRITTEN_IF_SET}
        try:
            return json.dumps(data, allow_nan=False)
        except (ValueError, TypeError):  # rare, and walking every record would be slow
            return json.dumps(plain(data))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Record:
        """Raises ValueError for what is no record."""
        if not isinstance(data, Mapping):
            raise ValueError("it is not an object")
        for name in _REQUIRED:
            if name not in data:
                raise ValueError(f"it has no {name!r}")
        return cls(**known_fields(data, _CHECKS))


_CHECKS = field_checks(Record)
_all_values = operator.attrgetter(*_CHECKS)
_WRITTEN_IF_SET = frozenset(list(_CHECKS)[list(_CHECKS).index("variables") :])
_REQUIRED = [
    *(f.name for f in dataclasses.fields(Record) if f.default is dataclasses.MISSING),
    "recovered",
    "passed",
]
