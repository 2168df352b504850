"""The results of a run: its settings, where it ran, and its records."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .record import Record
from .settings import Settings


@dataclass(kw_only=True)
class Results:
    settings: Settings
    records: list[Record]
    environment: dict[str, Any] = field(default_factory=dict)
    """Versions and the like; `regressors` has each one's version, `suites` each one's spec."""
    complete: bool = True
    """False if the run stopped before its last case, or ran only the last failures."""
    planned: int | None = None
    """How many records the settings call for, in all shards together and before any `-k`."""

    def by_regressor(self) -> dict[str, list[Record]]:
        grouped: dict[str, list[Record]] = {}
        for record in self.records:
            grouped.setdefault(record.regressor, []).append(record)
        return grouped
