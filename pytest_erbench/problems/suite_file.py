"""What both suite formats share: decoding the file, and reporting all its bad rows at once."""

from __future__ import annotations

import codecs
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..errors import FormulaError, UsageError
from .equation import Equation
from .validation import BadRow

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CODE_FENCE = re.compile(r"(\s*)```\w* *(\n.*)```\s*", re.DOTALL)


@dataclass(frozen=True)
class SuiteFile:
    equations: tuple[Equation, ...]
    description: str = ""
    warnings: tuple[str, ...] = ()


class Row(NamedTuple):
    """One entry of a file, not yet checked."""

    line: int | None
    label: str
    """The id as the file writes it; empty if there is none."""
    build: Callable[[], Equation]


def read_text(path: Path) -> str:
    """The file's text with plain newlines, in any encoding that editors and spreadsheets save."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read the suite {path}: {error.strerror}.") from None
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        if "\0" not in text:
            return _plain(text)
        if text.count("\0") < len(text) // 100:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise UsageError(
                f"{path}, line {line}: a NUL character. Remove it, or save the file again."
            )
    raise UsageError(
        f"{path} is not a text file in an encoding that can be read. "
        "Save it as TOML or CSV, in UTF-8."
    )


def _plain(text: str) -> str:
    """Without what copying and pasting adds. Line numbers stay as they were."""
    text = unicodedata.normalize("NFC", text.lstrip("\ufeff").removesuffix("\x1a"))
    text = re.sub(r"\r(?:\r?\n)?", "\n", text).replace("\xa0", " ")
    fenced = _CODE_FENCE.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return (encoding,)
    for zeros, encoding in ((data[1:16:2], "utf-16-le"), (data[0:16:2], "utf-16-be")):
        if zeros and not any(zeros):
            return (encoding,)
    return ("utf-8", "cp1252")


def gather(
    path: Path, rows: Iterable[Row], skip_bad_rows: bool, description: str = ""
) -> SuiteFile:
    """Build every row. Bad ones end in one error that names them all, or become warnings."""
    equations: dict[str, Equation] = {}
    first_rows: dict[str, Row] = {}
    faults = []
    for row in rows:
        try:
            equation = row.build()
            first = first_rows.setdefault(equation.id, row)
            if first is not row:
                raise BadRow(_repeated_id(equation.id, first))
            equations[equation.id] = equation
        except (BadRow, FormulaError) as error:
            place = f"{path}, line {row.line}" if row.line else str(path)
            label = f", equation {row.label[:80]!r}" if row.label else ""
            faults.append(f"{place}{label}: {error}")
    if faults and not (skip_bad_rows and equations):
        raise UsageError(_describe(path, faults, can_skip=bool(equations)))
    if not equations:
        raise UsageError(f"{path} holds no equations. A suite needs at least one.")
    warnings = tuple(f"left out {fault}" for fault in faults)
    return SuiteFile(tuple(equations.values()), description, warnings)


def _repeated_id(safe_id: str, first: Row) -> str:
    place = f" on line {first.line}" if first.line else ""
    return f"the id {safe_id!r} is already taken by {first.label!r}{place}. Rename one of them."


def _describe(path: Path, faults: list[str], can_skip: bool) -> str:
    count = "1 bad equation" if len(faults) == 1 else f"{len(faults)} bad equations"
    lines = [f"{path} has {count}:", *(f"  {fault}" for fault in faults)]
    if can_skip:
        lines.append(
            "To go on without bad equations, add --erbench-skip-bad-rows "
            "(--skip-bad-rows for an `erbench` command)."
        )
    return "\n".join(lines)
