"""The record of a case or a search, for one regressor. docs/file-formats.md has each field."""

from __future__ import annotations

import json
import typing
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import msgspec

from ..judging.metrics.agreement import Disagreement
from ..problems.conditions import Level
from ..problems.domain import Variable
from ..problems.system import System

Status: TypeAlias = Literal[
    "ok", "invalid", "error", "crash", "timeout", "unsupported", "infeasible", "skipped", "ungraded"
]
STATUSES: tuple[Status, ...] = typing.get_args(Status)
_LEFT_OUT = ("infeasible", "skipped", "ungraded")

_ALWAYS_WRITTEN = """id case regressor suite equation condition seed truth domain columns
    fingerprint status formula match recovered passed r2 r2_extrapolation extrapolation_error
    jaccard tree_distance complexity formula_complexity fit_seconds evaluations found_seconds
    found_evaluations reason rule tolerance""".split()  # noqa: SIM905
"""Readers of the file may count on these keys. Other fields are written only when they are set."""


class TracePoint(msgspec.Struct, frozen=True):
    """A candidate that the method reported during its fit."""

    seconds: float
    evaluations: int | None = None
    formula: str = ""
    recovered: bool = False
    r2: float | None = None


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    # The problem.
    id: str
    case: str
    regressor: str
    suite: str
    equation: str
    condition: dict[str, int | float | str]
    seed: int
    truth: str
    domain: list[list[float]]
    columns: list[int | None]
    fingerprint: str
    data_digest: str | None = None
    """Under a user's axis, whose code no fingerprint covers, a hash of the training set."""
    twin_of: str | None = None
    """Where `truth` is a twin, the law that it was made from."""
    complexity: int | None = None
    rule: str = "recovered"
    tolerance: float = 1e-3
    variables: list[dict[str, Any]] | None = None
    """`Variable.to_json` for each of the truth's variables."""
    field: str | None = None
    window: list[list[float]] | None = None
    """The training range, where it is not the domain."""
    no_extrapolation_set: bool | None = None
    decoys: list[int] | None = None
    """For each irrelevant column in turn, the variable whose distribution it has."""
    rows: int | None = None
    """The number of training rows."""
    law: str | None = None
    """For measured data, the law with its unknown constants by name."""
    constants: dict[str, float] | None = None
    """Their values in `truth`, as fitted to the measurements."""
    scatter: float | None = None
    """The level of the noise around that fit, with any that the condition adds."""
    system: str | None = None
    """The id of the system, if `truth` is the rate of one of its states."""
    state: int | None = None
    dynamics: System | None = None
    """Its rates, starts and time, from which a report draws it."""

    # The answer.
    status: Status
    formula: str | None = None
    names: list[str] | None = None
    """The column names that the regressor took as hints, and so may use in its formula."""
    dialect: str | dict[str, Any] | None = None
    fit_seconds: float | None = None
    cpu_seconds: float | None = None
    evaluations: int | None = None
    stopped: Literal["clock", "found"] | None = None
    warning: str | None = None
    """Something went wrong that did not cost the case, such as an optional method that failed."""
    front: list[str] | None = None
    trace: list[TracePoint] | None = None
    details: dict[str, Any] | None = None
    used_files: dict[str, str] | None = None
    """Only in a journal: the method's files that this fit was the first to use, with digests."""

    # Its accuracy, which needs the data.
    r2: float | None = None
    r2_extrapolation: float | None = None
    extrapolation_error: float | None = None
    front_r2: list[float | None] | None = None
    disagreement: Disagreement | None = None

    # The verdict, which follows from the fields above.
    recovered: bool
    passed: bool
    match: str | None = None
    reason: str = ""
    """Why the verdict or the status is what it is."""
    jaccard: float | None = None
    tree_distance: float | None = None
    formula_complexity: int | None = None
    recalled: bool | None = None
    """For a twin, whether the answer is the law that it was made from."""
    on_front: bool | None = None
    found_seconds: float | None = None
    found_evaluations: int | None = None

    @property
    def is_search(self) -> bool:
        return isinstance(self, SearchRecord)

    @property
    def is_graded(self) -> bool:
        return self.status not in _LEFT_OUT

    @property
    def counts(self) -> bool:
        """Whether it enters the rates: every graded case does, whatever the method did wrong."""
        return self.status not in _LEFT_OUT and not isinstance(self, SearchRecord)

    @property
    def headline(self) -> str:
        """The reason, without a fault's traceback."""
        return self.reason.partition("\n")[0]

    def same_problem(self, other: Record) -> bool:
        """Older files have no `data_digest`, and then the fingerprint alone decides."""
        digests = {self.data_digest, other.data_digest} - {None}
        return self.fingerprint == other.fingerprint and len(digests) < 2

    @property
    def truth_variables(self) -> tuple[Variable, ...]:
        if self.variables is not None:
            return tuple(map(Variable.from_json, self.variables))
        return tuple(Variable(f"x{i}", low, high) for i, (low, high) in enumerate(self.domain))

    def to_json(self) -> dict[str, Any]:
        """Built-in types only, and no NaN."""
        return dict(json.loads(self.to_line()))

    def to_line(self) -> str:
        always = {name: getattr(self, name) for name in _ALWAYS_WRITTEN}
        return json_line(always | msgspec.to_builtins(self, enc_hook=_from_numpy))


def json_line(value: Any) -> str:
    """JSON on one line, with null for a number that is not finite."""
    try:
        return json.dumps(value, allow_nan=False, default=_from_numpy)
    except ValueError:
        lenient = json.dumps(value, default=_from_numpy)
        return json.dumps(json.loads(lenient, parse_constant=lambda _: None))


def _from_numpy(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """One change to the data. `perturb/kinds.py` has the kinds and their levels."""

    kind: str
    variable: int | None = None
    """One of the truth's variables, whichever column it is in."""
    level: Level | None = None


class Confirmation(msgspec.Struct, frozen=True):
    """On how many fresh seeds the perturbed fit failed, and on how many the clean one."""

    seeds: int
    failed: int
    controls_failed: int


class Unconfirmed(Confirmation, frozen=True):
    perturbation: list[Step]


class Course(msgspec.Struct, frozen=True, kw_only=True):
    """How a search went."""

    fits: int = 0
    tried: int = 0
    budget: int | None = None
    out_of_budget: bool = False
    unconfirmed: list[Unconfirmed] = msgspec.field(default_factory=list)
    confirmation: Confirmation | None = None
    clean_formula: str | None = None
    clean_match: str | None = None
    truth: str | None = None
    """The law that the perturbed data follow."""
    verdict: str | None = None
    replay: str | None = None


class SearchRecord(Record, frozen=True, kw_only=True):
    """The fields of `Record` are the failing fit's if there is a finding, else the clean fit's."""

    perturbation: list[Step] | None = None
    """The finding."""
    search: Course | None = None
    """None if the search could not start."""


def searches(records: Iterable[Record]) -> list[SearchRecord]:
    return [record for record in records if isinstance(record, SearchRecord)]


def finding_of(record: Record) -> list[Step]:
    """The steps of a search's finding; none for any other record."""
    return (record.perturbation or []) if isinstance(record, SearchRecord) else []
