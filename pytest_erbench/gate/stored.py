"""The gate's verdict, as a results file stores it and as every front end and report shows it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, TypeAlias

import msgspec

from ..analysis.statistics import Rate, rate
from ..errors import UsageError
from ..results.record import Record
from ..results.results import Results
from ..text import one_line
from .comparison import Comparison
from .evidence import Evidence

VerdictName: TypeAlias = Literal["passed", "failed", "inconclusive"]


class StoredTest(msgspec.Struct, frozen=True):
    topic: str
    p: float
    threshold: float


class StoredChange(msgspec.Struct, frozen=True, kw_only=True):
    """What became of one regressor. Cases are named by their ids, without its label."""

    baseline_rate: Rate
    lost: dict[str, str]
    """For each case, what the baseline answered."""
    gained: dict[str, str]
    weaknesses: list[str]
    not_compared: list[str]
    missing: list[str] = []
    new_faults: list[str] = []
    tests: list[StoredTest] = []


class StoredVerdict(msgspec.Struct, frozen=True, kw_only=True):
    verdict: VerdictName
    passed: bool
    lines: list[str]
    """The verdict in one sentence, and then its grounds."""
    warnings: list[str]
    """Why the comparison cannot be trusted."""
    commands: dict[str, str] = {}
    """What would settle that: for each piece of advice, its command."""
    baseline: str | None
    """The name of the file, or the git ref."""
    changes: dict[str, StoredChange]
    """By regressor."""


def with_verdict(results: Results, verdict: StoredVerdict) -> Results:
    return replace(results, gate=msgspec.to_builtins(verdict))


def stored_verdict(results: Results) -> StoredVerdict | None:
    if results.gate is None:
        return None
    # Files of earlier releases have only `passed`.
    implied = {"verdict": "passed" if results.gate.get("passed") else "failed"}
    try:
        return msgspec.convert(implied | results.gate, StoredVerdict)
    except msgspec.ValidationError as error:
        raise UsageError(
            f'the "gate" entry of the results file is damaged: {error}. Restore the file, or '
            "remove that entry."
        ) from error


def stored_change(comparison: Comparison, tests: Iterable[Evidence] = ()) -> StoredChange:
    missing = [] if comparison.is_part else comparison.pairing.missing
    return StoredChange(
        baseline_rate=rate(comparison.old.records, "passed"),
        lost={after.case: answer(before) for before, after in comparison.lost},
        gained={after.case: answer(before) for before, after in comparison.gained},
        weaknesses=[record.case for record in comparison.weaknesses],
        not_compared=[record.case for record in comparison.not_compared],
        missing=[record.case for record in missing],
        new_faults=[record.case for record in comparison.new_faults],
        tests=[StoredTest(each.topic, each.p, each.threshold) for each in tests],
    )


def answer(record: Record) -> str:
    if record.status != "ok":
        formula, reason = one_line(record.formula or "", 160), one_line(record.headline, 200)
        return f"{formula} ({record.status}) {reason}".strip()
    return f"{one_line(record.formula or 'no formula', 300)} ({record.match or 'not judged'})"
