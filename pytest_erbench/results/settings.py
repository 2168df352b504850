"""The settings that decide a run's cases and verdicts, as its results file stores them."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import UsageError
from ..running.specs import RegressorSpec
from .plain_data import field_checks, known_fields, plain

DEFAULT_SUITES = ("smoke",)
PROTOCOL_RULE = "protocol"
"""In place of one pass rule: each case has its protocol's own."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the option `--erbench-<field>`, but for the plurals and the regressors."""

    regressors: tuple[RegressorSpec, ...] = ()
    suites: tuple[str, ...] = DEFAULT_SUITES
    skip_bad_rows: bool = False
    complexity: str | None = None
    variables: str | None = None
    fields: tuple[str, ...] = ()
    sample: int | None = None
    axes: tuple[str, ...] = ("quick",)
    grid: bool = False
    protocol: str | None = None
    seeds: int = 1
    seed: int = 0
    shard: str | None = None
    timeout: float = 60.0
    memory: float | None = None
    in_process: bool = False
    hints: bool = False
    judge: str = "default"
    require: str = "recovered"
    perturb: int | None = None
    perturb_kinds: tuple[str, ...] = ()
    """Empty for the default kinds."""
    perturb_replay: str | None = None

    def __post_init__(self) -> None:
        numbers = re.fullmatch(r"(\d{1,9})/(\d{1,9})", "1/1" if self.shard is None else self.shard)
        if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
            raise UsageError(
                f"cannot read the shard {self.shard!r}. Write I/N, I from 1 to N, as in 1/4."
            )

    @property
    def shard_numbers(self) -> tuple[int, int] | None:
        """The part, from 1, and the number of parts."""
        if self.shard is None:
            return None
        part, _, parts = self.shard.partition("/")
        return int(part), int(parts)

    def differences(self, other: Settings) -> dict[str, tuple[Any, Any]]:
        """For each setting that differs, this value and the other."""
        ours, theirs = self.to_json(), other.to_json()
        return {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}

    def to_json(self, *, with_secrets: bool = False) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        values["regressors"] = [spec.to_json(with_secrets=with_secrets) for spec in self.regressors]
        return {name: plain(value) for name, value in values.items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Settings:
        frozen = {k: tuple(v) if isinstance(v, list) else v for k, v in data.items()}
        frozen["regressors"] = tuple(map(RegressorSpec.from_json, data.get("regressors", ())))
        return cls(**known_fields(frozen, field_checks(cls)))
