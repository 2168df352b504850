"""A run's settings as plain data, for its results file and for its workers."""

from __future__ import annotations

import re
from typing import Any, NotRequired, TypedDict

import msgspec

from ..errors import UsageError
from ..options import Settings, options_of
from ..running.specs import RegressorSpec


class _StoredRegressor(TypedDict):
    label: str
    spec: str
    params: NotRequired[dict[str, str]]
    python: NotRequired[str | None]
    registered: NotRequired[dict[str, str]]


def _field(option_field: str, kind: Any, default: Any) -> tuple[str, Any, Any]:
    kind = tuple[str, ...] if kind is tuple else kind
    return option_field, kind | None if default is None else kind, default


_StoredSettings: Any = msgspec.defstruct(
    "_StoredSettings",
    [
        ("regressors", list[_StoredRegressor], []),
        *(_field(o.field, o.kind, getattr(Settings, o.field)) for o in options_of(Settings)),
    ],
)


def settings_to_json(settings: Settings, *, with_secrets: bool = False) -> dict[str, Any]:
    """Ask for the secrets only to hand the settings to a process that will run them."""
    regressors = [spec.to_json(with_secrets=with_secrets) for spec in settings.regressors]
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
