"""Find damage inside a stored results file when it is read, so that no report trips over it."""

# Postponed annotations would hide `Required` from TypedDict.
from collections.abc import Mapping
from typing import Any, Literal, Required, TypedDict

from .plain_data import field_checks, known_fields
from .record import Record


class _Regressor(TypedDict, total=False):
    label: Required[str]
    spec: Required[str]
    params: dict[str, str]
    python: str | None
    registered: dict[str, str]


class _Head:
    """The entries of `summary` and `environment` that are read back."""

    complete: bool
    planned: int | None
    regressors: dict[str, Any]
    suites: dict[str, str]
    left_out: list[str]
    overridden: list[str]


class _SettingsParts:
    regressors: list[_Regressor]


class _Variable(TypedDict, total=False):
    name: Required[str]
    range: Required[list[float]]
    scale: Literal["linear", "log"]
    integer: bool
    sign: Literal["positive", "negative", "both"]
    tie: str | None


class _Condition(TypedDict, total=False):
    samples: int


class _Disagreement(TypedDict):
    error: float | None
    message: str


class _Step(TypedDict, total=False):
    kind: Required[str]
    variable: int
    level: float | str


class _Confirmation(TypedDict):
    seeds: int
    failed: int
    controls_failed: int


class _Search(TypedDict, total=False):
    fits: int
    budget: int | None
    confirmation: _Confirmation
    clean_formula: str | None
    truth: str
    verdict: str


class _RecordParts:
    """What `Record` holds as plain dictionaries."""

    condition: _Condition
    variables: list[_Variable] | None
    disagreement: _Disagreement | None
    perturbation: list[_Step] | None
    search: _Search | None


_RECORD_PARTS = field_checks(_RecordParts)


def check_head(document: Mapping[str, Any]) -> None:
    """Raises ValueError or TypeError if what stands before the cases is damaged."""
    known_fields({**document.get("settings", {})}, field_checks(_SettingsParts))
    for part in ("summary", "environment"):
        known_fields({**document.get(part, {})}, field_checks(_Head))


def sound_record(data: Mapping[str, Any]) -> Record:
    """Raises ValueError for what is no record, or has fields that do not fit together."""
    record = Record.from_json(data)
    known_fields(data, _RECORD_PARTS)
    size = len(record.domain)
    if not size or any(len(ends) != 2 for ends in (*record.domain, *(record.window or ()))):
        raise ValueError("its 'domain' or 'window' is no list of ranges")
    if sorted(c for c in record.columns if c is not None) != list(range(size)):
        raise ValueError("its 'columns' do not hold each variable once")
    if not _variables_fit(record):
        raise ValueError("its 'variables' do not describe its domain")
    if record.decoys and (
        len(record.decoys) != record.columns.count(None) or set(record.decoys) - set(range(size))
    ):
        raise ValueError("its 'decoys' do not name a variable for each irrelevant column")
    search = record.search or {}
    if "confirmation" in search and not {"fits", "budget"} <= search.keys():
        raise ValueError("its 'search' does not say how many fits it had")
    return record


def _variables_fit(record: Record) -> bool:
    try:
        variables = record.truth_variables
    except (TypeError, ValueError):  # an unknown key, or a range without two ends
        return False
    untied = {None, *(v.name for v in variables if v.tie is None)}
    return len(variables) == len(record.domain) and all(
        v.tie in untied and (v.scale != "log" or v.low > 0) for v in variables
    )
