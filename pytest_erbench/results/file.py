"""Read and write the results file, and read the journal that a running run keeps beside it."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..errors import UsageError
from .plain_data import plain
from .record import Record
from .run import Results
from .settings import Settings
from .soundness import check_head, sound_record

FORMAT = 1
JOURNAL_START = '{"journal": true'
_LONGEST_NAME = 220
"""Systems allow 255 bytes, and journals and drafts add to a name."""


def header(results: Results) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "settings": results.settings.to_json(),
        "environment": plain(results.environment),
        "summary": {"complete": results.complete, "planned": results.planned},
    }


def file_lines(results: Results, figures: dict[str, Any]) -> Iterator[str]:
    head = header(results)
    head["summary"] |= plain(figures)
    yield "{" + ",\n ".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in head.items())
    yield ',\n "cases": ['
    for index, record in enumerate(results.records):
        yield f"{',' if index else ''}\n  {record.to_line()}"
    yield "\n ]}\n"


def write_whole(path: Path, chunks: Iterable[str]) -> None:
    """Write the text, or leave what was at `path` untouched."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be renamed over
            with path.open("w", encoding="utf-8", errors="backslashreplace") as stream:
                stream.writelines(chunks)
        else:
            _write_and_rename(path.resolve(), chunks)
    except OSError as error:
        raise cannot_write(path, error) from error


def _write_and_rename(path: Path, chunks: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def cannot_write(path: Path, error: OSError) -> UsageError:
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    fix = "Free some space, or name another file." if is_full else "Name another file."
    return UsageError(f"cannot write {path}: {error.strerror or error}. {fix}")


def check_writable(path: Path) -> None:
    """Fail now, not after the run, if no file can be written at `path`."""
    folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))
    if os.path.isdir(path):
        raise UsageError(f"cannot write {path}: it is a folder. Name a file.")
    target = path if os.path.exists(path) else folder
    if not folder.is_dir() or not os.access(target, os.W_OK):
        raise UsageError(f"cannot write {path}: {folder} is no writable folder. Name another file.")
    if max(len(os.fsencode(part)) for part in path.parts) > _LONGEST_NAME:
        raise UsageError(f"cannot write {path}: the name is too long. Choose a shorter one.")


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
        document = _journal(raw) if raw.startswith(JOURNAL_START.encode()) else json.loads(raw)
        return _results(document, path)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise UsageError(
            f"{path} is not a results file, or it is damaged: {error}. "
            "Restore it, or write it again with --erbench-json=FILE."
        ) from error


def _journal(raw: bytes) -> dict[str, Any]:
    """A line that was torn by a crash or a full disk is a case that has not been done."""
    first, *lines = raw.split(b"\n")
    cases = []
    for line in lines:
        try:
            cases.append(json.loads(line))
        except ValueError:
            continue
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
    check_head(document)
    records: dict[str, Record] = {}
    for number, data in enumerate(document["cases"], start=1):
        try:
            record = sound_record(data)
        except ValueError as error:
            raise ValueError(f"case {number} is no record, as {error}") from error
        if records.setdefault(record.id, record) is not record:
            raise ValueError(f"it holds {record.id} twice")
    summary, environment = document.get("summary", {}), document.get("environment", {})
    return Results(
        settings=Settings.from_json(document.get("settings", {})),
        records=list(records.values()),
        environment=environment,
        complete=bool(summary.get("complete", True)),
        planned=summary.get("planned"),
    )
