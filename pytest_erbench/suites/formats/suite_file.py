"""What all suite formats share: building a file's rows, and reporting the bad ones at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...errors import FormulaError, UsageError
from ...problems.equation import Equation
from ..equation_checks import BadRow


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
