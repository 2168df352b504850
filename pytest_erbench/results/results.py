"""The results of a run: its settings, where it ran, and its records."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..judging.verdict import JUDGE_VERSION
from ..options import Settings
from .environment import Environment
from .record import Record


@dataclass(frozen=True, kw_only=True)
class Results:
    settings: Settings
    records: list[Record]
    environment: Environment = field(default_factory=Environment)
    complete: bool = True
    """False if the run stopped early, ran only the last failures, or left a case ungraded."""
    planned: int | None = None
    """How many records the settings call for, in all shards together and before any `-k`."""
    judge_version: int = JUDGE_VERSION
    gate: dict[str, Any] | None = None
    """The gate's verdict, as it was given at the end of the run."""

    def by_regressor(self) -> dict[str, list[Record]]:
        grouped: dict[str, list[Record]] = {}
        for record in self.records:
            grouped.setdefault(record.regressor, []).append(record)
        return grouped
