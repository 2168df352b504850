"""The verdict as a results file stores it, so that a later report shows the same one."""

from __future__ import annotations

import msgspec

from ..analysis.statistics import Rate
from ..errors import UsageError
from ..results.results import Results


class StoredChange(msgspec.Struct, frozen=True, kw_only=True):
    """Cases are named by their ids, without a regressor's label."""

    baseline_rate: Rate
    lost: dict[str, str]
    """For each case, what the baseline answered."""
    gained: dict[str, str]
    weaknesses: list[str]
    not_compared: list[str]


class StoredVerdict(msgspec.Struct, frozen=True, kw_only=True):
    passed: bool
    lines: list[str]
    """The first is the verdict, in one sentence."""
    warnings: list[str]
    baseline: str | None
    """The name of the file, or the git ref."""
    changes: dict[str, StoredChange]
    """By regressor."""


def stored_verdict(results: Results) -> StoredVerdict | None:
    if results.gate is None:
        return None
    try:
        return msgspec.convert(results.gate, StoredVerdict)
    except msgspec.ValidationError as error:
        raise UsageError(
            f'the "gate" entry of the results file is damaged: {error}. Restore the file, or '
            "remove that entry."
        ) from error
