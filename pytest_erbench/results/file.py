"""The results file, and the journal that a run keeps beside it until it ends."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..errors import UsageError
from ..problems.case import SEARCH_NAME
from .environment import Environment
from .record import Record, SearchRecord, json_line
from .results import Results, settings_from_json, settings_to_json

FORMAT = 1
_JOURNAL_START = b'{"journal": true'


class _Summary(msgspec.Struct):
    complete: bool = True
    planned: int | None = None


class _Head(msgspec.Struct):
    summary: _Summary = msgspec.field(default_factory=_Summary)
    environment: Environment = msgspec.field(default_factory=Environment)
    judge_version: int = 1
    gate: dict[str, Any] | None = None


def journal_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.partial")


def refuse_outdated(path: Path) -> None:
    """A run removes its journal when it writes its file, so one that is left is of a later run."""
    if (journal := journal_path(path)).exists():
        raise UsageError(
            f"{path} is out of date: a later run left {journal} and did not finish. Finish it with "
            f"--erbench-resume, or delete {journal} to use the older results."
        )


def _head(results: Results) -> dict[str, Any]:
    head = {
        "format": FORMAT,
        "judge_version": results.judge_version,
        "settings": settings_to_json(results.settings),
        "environment": results.environment.to_json(),
        "summary": {"complete": results.complete, "planned": results.planned},
    }
    return head if results.gate is None else head | {"gate": results.gate}


def file_lines(
    results: Results, figures: dict[str, Any], line_of: Callable[[Record], str] = Record.to_line
) -> Iterator[str]:
    """One case to a line, so that the file diffs well. `figures` join the summary."""
    head = _head(results)
    head["summary"] |= figures
    yield "{" + ",\n ".join(f'"{key}": {json_line(value)}' for key, value in head.items())
    yield ',\n "cases": ['
    for index, record in enumerate(results.records):
        yield f"{',' if index else ''}\n  {line_of(record)}"
    yield "\n ]}\n"


def journal_lines(results: Results) -> Iterator[str]:
    head = _head(results)
    head["summary"]["complete"] = False
    yield json_line({"journal": True} | head) + "\n"
    for record in results.records:
        yield record.to_line() + "\n"


def read_results(path: Path) -> Results:
    """Read a results file or a journal. Anything else is a UsageError that says what is wrong."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UsageError(
            f"cannot read the results file {path}: {error.strerror}. "
            "A run with --erbench-json=FILE writes one."
        ) from error
    try:
        return _results(_journal(raw) if raw.startswith(_JOURNAL_START) else json.loads(raw), path)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise UsageError(
            f"{path} is not a results file, or it is damaged: {error}. "
            "Restore it, or write it again with --erbench-json=FILE."
        ) from error


def _journal(raw: bytes) -> dict[str, Any]:
    first, *lines = raw.split(b"\n")
    cases = []
    for line in lines:
        with suppress(ValueError):  # a crash or a full disk tore it, so the case is not done
            cases.append(json.loads(line))
    return {**json.loads(first), "cases": cases}


def _results(document: Any, path: Path) -> Results:
    if not isinstance(document, dict) or not isinstance(document.get("cases"), list):
        raise ValueError('it has no list of "cases"')
    version = document.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise UsageError(
            f"{path} has format {version}, and this pytest-erbench reads up to {FORMAT}. "
            "Upgrade pytest-erbench."
        )
    if version != FORMAT:
        raise ValueError(f'its "format" is {version!r}')
    head = msgspec.convert(document, _Head)
    records: dict[str, Record] = {}
    for number, data in enumerate(document["cases"], start=1):
        try:
            record = sound_record(data)
        except ValueError as error:
            raise ValueError(f"case {number} is no record: {error}") from error
        if records.setdefault(record.id, record) is not record:
            raise ValueError(f"it holds {record.id} twice")
    return Results(
        settings=settings_from_json(document.get("settings", {})),
        records=list(records.values()),
        environment=head.environment,
        complete=head.summary.complete,
        planned=head.summary.planned,
        judge_version=head.judge_version,
        gate=head.gate,
    )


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
    """Also raises ValueError if the fields do not fit together, so that no report trips later."""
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
