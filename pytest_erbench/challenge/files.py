"""What changes hands: the problems, as a bundle or a task file, and the answers to them."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
import numpy as np

from ..errors import UsageError
from ..problems.sampling import Sample, from_csv, to_csv
from ..results.writing import cannot_write, write_whole

FORMAT = 1
_MANIFEST = "manifest.json"
# zipfile raises RuntimeError for a password or an unknown compression.
_DAMAGE = (ValueError, LookupError, TypeError, EOFError, RuntimeError, BadZipFile, zlib.error)


@dataclass
class Tasks:
    request: str | int
    """The single-use id. Ours are text; another site's is passed on as it came."""
    problems: dict[str, Sample]
    is_bundle: bool = False


@dataclass
class Answers:
    request: str | int
    formulas: dict[str, str | None] = field(default_factory=dict)
    """By problem; None where the method gave none."""
    dialect: Any = None
    sent: bool = False
    """Whether a server may have them, so that they must not change any more."""

    @property
    def given(self) -> dict[str, str]:
        return {name: text for name, text in self.formulas.items() if text is not None}


class _Table(msgspec.Struct):
    X: list[list[float]]
    y: list[float]


@contextmanager
def reading(source: object, what: str) -> Iterator[None]:
    """Turn whatever is wrong with a file or a message into one clear error."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot read {source}: {error.strerror}. Name {what}.") from error
    except _DAMAGE as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else error
        raise UsageError(f"{source} is not {what}, or it is damaged: {fault}.") from error


def document(raw: bytes, source: object) -> dict[str, Any]:
    data = json.loads(raw, object_pairs_hook=_without_repeats)
    if not isinstance(data, dict):
        raise ValueError("it holds no JSON object")
    if data.get("format", FORMAT) != FORMAT:
        raise UsageError(
            f"{source} has format {data['format']!r}, and this pytest-erbench reads {FORMAT}. "
            "Upgrade pytest-erbench."
        )
    return data


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"it holds {key!r} twice")
        data[key] = value
    return data


def write_document(path: Path, data: Mapping[str, Any]) -> None:
    write_whole(path, [json.dumps({"format": FORMAT, **data}, indent=1), "\n"])


def _request_id(data: Mapping[str, Any]) -> str | int:
    request = data["request" if "request" in data else "submission_id"]
    if not isinstance(request, str | int):
        raise ValueError("its id is neither text nor a whole number")
    return request


def read_tasks(path: Path) -> Tasks:
    with reading(path, "a bundle, a task file or an http:// address"):
        raw = path.read_bytes()
        if not raw.startswith(b"PK"):
            return _tasks_from_json(raw, path)
        with ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        manifest = document(members[_MANIFEST], path)
        problems = {
            name: from_csv(members[f"{name}.csv"].decode()) for name in manifest["problems"]
        }
        return Tasks(_request_id(manifest), problems, is_bundle=True)


def _tasks_from_json(raw: bytes, source: object) -> Tasks:
    data = document(raw, source)
    tables = msgspec.convert(data["problems"], dict[str, Any])
    return Tasks(_request_id(data), {name: _sample(name, t) for name, t in tables.items()})


def _sample(name: str, data: Any) -> Sample:
    with suppress(ValueError):  # for wrong types, and for rows of different lengths
        table = msgspec.convert(data, _Table)
        X, y = np.array(table.X), np.array(table.y)
        if X.size and len(X) == len(y) and np.isfinite(X).all() and np.isfinite(y).all():
            return Sample(X, y)
    raise ValueError(f"problem {name!r} needs finite numbers: rows in X, and one in y for each")


def tasks_as_json(tasks: Tasks) -> bytes:
    problems = {name: _Table(X.tolist(), y.tolist()) for name, (X, y) in tasks.problems.items()}
    return msgspec.json.encode({"submission_id": tasks.request, "problems": problems})


def write_bundle(tasks: Tasks, path: Path) -> None:
    manifest = {"format": FORMAT, "request": tasks.request, "problems": list(tasks.problems)}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
            for name, sample in tasks.problems.items():
                archive.writestr(f"{name}.csv", to_csv(sample))
    except OSError as error:
        with suppress(OSError):  # half a bundle would stand in the way of the next try
            path.unlink()
        raise cannot_write(path, error) from error


def write_answers(answers: Answers, tasks: Tasks, path: Path) -> None:
    """In the form that goes with the tasks, and in their order."""
    formulas = {name: answers.formulas.get(name) for name in tasks.problems}
    if tasks.is_bundle:
        write_document(path, {"request": answers.request, "answers": formulas})
        return
    given = {name: text for name, text in formulas.items() if text is not None}
    data = {"submission_id": answers.request, "answers": given}
    write_whole(path, [json.dumps(data | ({"sent": True} if answers.sent else {}), indent=1), "\n"])


def read_answers(path: Path) -> Answers:
    with reading(path, "a file of answers"):
        return answers_from_json(path.read_bytes(), path)


def answers_from_json(raw: bytes, source: object) -> Answers:
    data = document(raw, source)
    formulas = data["answers"]
    if not isinstance(formulas, dict):
        raise ValueError('its answers must be an object, as in {"0": "x_0*x_1"}')
    for name, formula in formulas.items():
        if not isinstance(formula, str | None):
            raise ValueError(f"the answer to {name!r} is neither text nor null")
    return Answers(_request_id(data), formulas, data.get("dialect"), data.get("sent") is True)
