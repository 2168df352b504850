"""Write a file whole or not at all, and find out early if it cannot be written."""

from __future__ import annotations

import errno
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..errors import UsageError

_LONGEST_NAME = 220
"""Systems allow 255 bytes, and journals and drafts add to a name."""


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which can be written to but not replaced."""
    return path.exists() and not path.is_file()


def write_whole(path: Path, chunks: Iterable[str]) -> None:
    """Write the text, or leave what was at `path` untouched."""
    try:
        if is_stream(path):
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
    if max(len(os.fsencode(part)) for part in path.absolute().parts) > _LONGEST_NAME:
        raise UsageError(f"cannot write {path}: the name is too long. Choose a shorter one.")
    if os.path.isdir(path):
        raise UsageError(f"cannot write {path}: it is a folder. Name a file.")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise UsageError(f"cannot write {path}: it is read-only. Name another file.")
    if os.path.exists(path) and is_stream(path):
        return
    folder = next(each for each in Path(os.path.realpath(path)).parents if os.path.exists(each))
    try:  # a file is written beside its place first, so the folder must take new files
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        raise UsageError(
            f"cannot write {path}: {folder} is no writable folder. Name another file."
        ) from None
