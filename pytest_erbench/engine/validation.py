"""Check a run's settings before any work starts."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..errors import UsageError, unknown_name
from ..judging.rules import read_rule
from ..problems.protocols import PROTOCOLS
from ..results.settings import PROTOCOL_RULE, Settings
from .scoring import JUDGES


def check_settings(settings: Settings) -> None:
    for name in ("seeds", "sample", "timeout", "memory", "perturb"):
        value = getattr(settings, name)
        if value is not None and not 0 < value < math.inf:
            raise UsageError(f"--erbench-{name} must be a finite number above 0, not {value:g}.")
    check_choice("protocol", settings.protocol, list(PROTOCOLS))
    check_choice("judge", settings.judge, JUDGES)
    if settings.require != PROTOCOL_RULE:
        read_rule(settings.require)
    if settings.perturb_kinds and not (settings.perturb or settings.perturb_replay):
        raise UsageError("--erbench-perturb-kinds needs a search: add --erbench-perturb=150.")
    if settings.in_process and settings.memory is not None:
        raise UsageError("--erbench-memory cannot be kept in-process. Leave out one of the two.")


def check_choice(kind: str, value: str | None, known: Sequence[str]) -> None:
    if value is not None and value not in known:
        raise unknown_name(kind, value, known)
