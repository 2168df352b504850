"""The results of a run, and its settings as plain data."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, NotRequired, TypedDict, get_type_hints

import msgspec

from ..errors import UsageError
from ..grouping import grouped
from ..judging.verdict import JUDGE_VERSION
from ..options import Settings
from ..running.specs import RegressorSpec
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

    @property
    def labels(self) -> list[str]:
        """As the regressors were given, also those that have no record."""
        given = (spec.label for spec in self.settings.regressors)
        return list(dict.fromkeys([*given, *self.by_regressor()]))

    @property
    def is_part(self) -> bool:
        """Whether it lacks some of the records that its settings call for."""
        return len(self.records) < (self.planned or 0)

    def by_regressor(self) -> dict[str, list[Record]]:
        return grouped(self.records, lambda record: record.regressor)

    def spec_of(self, label: str) -> RegressorSpec | None:
        return next((spec for spec in self.settings.regressors if spec.label == label), None)

    def of_suites(self, suites: Collection[str]) -> Results:
        """As if only these had been run."""
        records = [record for record in self.records if record.suite in suites]
        planned = self.planned and self.planned - len(self.records) + len(records)
        kept = {name: sizes for name, sizes in self.environment.coverage.items() if name in suites}
        return replace(self, records=records, planned=planned).with_environment(coverage=kept)

    def with_environment(self, **entries: Any) -> Results:
        return replace(self, environment=replace(self.environment, **entries))


class _StoredRegressor(TypedDict):
    label: str
    spec: str
    params: NotRequired[dict[str, str]]
    python: NotRequired[str | None]
    registered: NotRequired[dict[str, str]]


_STORED_TYPES = get_type_hints(Settings, localns={"RegressorSpec": _StoredRegressor})
_StoredSettings: Any = msgspec.defstruct(
    "_StoredSettings",
    [(name, kind, getattr(Settings, name)) for name, kind in _STORED_TYPES.items()],
)


def settings_to_json(settings: Settings) -> dict[str, Any]:
    regressors = [spec.to_json() for spec in settings.regressors]
    values = {k: list(v) if isinstance(v, tuple) else v for k, v in vars(settings).items()}
    return values | {"regressors": regressors}


def settings_from_json(data: Any) -> Settings:
    """Raises ValueError if an entry has the wrong type."""
    values = msgspec.structs.asdict(msgspec.convert(data, _StoredSettings))
    values["regressors"] = tuple(map(RegressorSpec.from_json, data.get("regressors", ())))
    settings = Settings(**values)
    shard_numbers(settings)
    return settings


def shard_numbers(settings: Settings) -> tuple[int, int]:
    """The part, from 1, and the number of parts."""
    shard = "1/1" if settings.shard is None else settings.shard
    numbers = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise UsageError(f"cannot read the shard {shard!r}. Write I/N, I from 1 to N, as in 1/4.")
    return int(numbers[1]), int(numbers[2])
