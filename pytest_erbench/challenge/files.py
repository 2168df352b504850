"""The two files that change hands: a bundle of problems, and the answers to it."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from ..errors import UsageError
from ..problems.sampling import Sample, from_csv, to_csv
from ..results.writing import cannot_write, write_whole

FORMAT = 1
_MANIFEST = "manifest.json"
_REQUEST_ID = re.compile(r"[0-9a-f]{32}")
# zipfile raises RuntimeError for a password or an unknown compression.
_DAMAGE = (ValueError, LookupError, TypeError, EOFError, RuntimeError, BadZipFile, zlib.error)


@dataclass
class Bundle:
    request: str
    problems: dict[str, Sample]


@dataclass
class Answers:
    request: str
    formulas: dict[str, str | None] = field(default_factory=dict)
    """By problem; None where the method gave none."""
    dialect: Any = None

    @property
    def answered(self) -> int:
        return sum(formula is not None for formula in self.formulas.values())


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Turn whatever is wrong with a file into one clear error."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}. Name {what}.") from error
    except _DAMAGE as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else error
        raise UsageError(f"{path} is not {what}, or it is damaged: {fault}.") from error


def document(raw: bytes, path: Path) -> dict[str, Any]:
    data = json.loads(raw, object_pairs_hook=_without_repeats)
    if not isinstance(data, dict):
        raise ValueError("it holds no JSON object")
    if data.get("format", FORMAT) != FORMAT:
        raise UsageError(
            f"{path} has format {data['format']!r}, and this pytest-erbench reads {FORMAT}. "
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


def _request_id(data: Mapping[str, Any]) -> str:
    if not _REQUEST_ID.fullmatch(str(data["request"])):
        raise ValueError("its request is not the id from a bundle's manifest.json")
    return str(data["request"])


def write_bundle(bundle: Bundle, path: Path) -> None:
    manifest = {"format": FORMAT, "request": bundle.request, "problems": list(bundle.problems)}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
            for name, sample in bundle.problems.items():
                archive.writestr(f"{name}.csv", to_csv(sample))
    except OSError as error:
        with suppress(OSError):  # half a bundle would stand in the way of the next try
            path.unlink()
        raise cannot_write(path, error) from error


def read_bundle(path: Path) -> Bundle:
    with reading(path, "a bundle from `erbench challenge issue`"), ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
        manifest = document(members[_MANIFEST], path)
        tables = {name: members[f"{name}.csv"].decode() for name in manifest["problems"]}
        return Bundle(_request_id(manifest), {name: from_csv(t) for name, t in tables.items()})


def write_answers(answers: Answers, path: Path) -> None:
    formulas = dict(sorted(answers.formulas.items()))
    write_document(path, {"request": answers.request, "answers": formulas})


def read_answers(path: Path) -> Answers:
    with reading(path, "a file of answers"):
        data = document(path.read_bytes(), path)
        formulas = data["answers"]
        if not isinstance(formulas, dict):
            raise ValueError('its answers must be an object, as in {"0001": "x0*x1"}')
        for name, formula in formulas.items():
            if not isinstance(formula, str | None):
                raise ValueError(f"the answer to {name!r} is neither text nor null")
        return Answers(_request_id(data), formulas, data.get("dialect"))
