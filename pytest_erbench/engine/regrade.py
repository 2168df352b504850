"""Judge the formulas of stored results again, without fitting."""

from __future__ import annotations

import dataclasses
from pathlib import Path

from msgspec.structs import replace

from ..errors import FormulaError, UsageError
from ..judging.rules import read_rule
from ..judging.verdict import JUDGE_VERSION
from ..options import OPTIONS, Settings
from ..problems.problem import NO_EXTRAPOLATION
from ..results.environment import Regraded
from ..results.file import read_results
from ..results.record import Record
from ..results.results import Results
from .configuration import checked_value
from .verdicts import with_verdicts


def regrade(results: Results, judge: str | None = None, require: str | None = None) -> Results:
    """A copy with new verdicts, by the file's own judge and rule unless others are given.

    Accuracy is kept, since it needs the data, and so are perturbation searches, which need fits.
    """
    settings = graded_by(results.settings, judge, require)
    rule = None if require is None else settings.require
    again = dataclasses.replace(
        results,
        settings=settings,
        records=[_regraded(record, settings.judge, rule) for record in results.records],
        judge_version=JUDGE_VERSION,
    )
    changed = len(changed_verdicts(results, again))
    cases = sum(record.counts and record.formula is not None for record in results.records)
    gate = None if changed else results.gate  # it was given on the old verdicts
    regraded = Regraded(cases=cases, changed=changed)
    return dataclasses.replace(again, gate=gate).with_environment(regraded=regraded)


def graded_by(settings: Settings, judge: str | None, require: str | None) -> Settings:
    """The settings with this judge and this pass rule, where they are given."""
    judge = checked_value(OPTIONS["judge"], judge or settings.judge)
    require = settings.require if require is None else str(read_rule(require))
    if (judge, require) == (settings.judge, settings.require):
        return settings
    return dataclasses.replace(settings, judge=judge, require=require, reference=False)


def read_current(path: Path) -> Results:
    """Stored results, judged again if another version of the judge made them."""
    stored = read_results(path)
    return stored if stored.judge_version == JUDGE_VERSION else regrade(stored)


def _regraded(record: Record, judge: str, rule: str | None) -> Record:
    if not record.counts:
        return record
    record = replace(record, rule=rule or record.rule)
    if record.no_extrapolation_set and read_rule(record.rule).kind == "extrapolation":
        unfit = replace(record, status="infeasible", reason=NO_EXTRAPOLATION)  # as in a run
        return replace(unfit, match=None, recovered=False, passed=False)
    try:
        return with_verdicts(record, judge)
    except (FormulaError, KeyError, TypeError, ValueError, IndexError) as error:
        raise UsageError(
            f"cannot judge {record.id} again, as its record is damaged: {error}. Restore the file."
        ) from error


def changed_verdicts(before: Results, after: Results) -> list[tuple[Record, Record]]:
    def verdict(record: Record) -> tuple[object, ...]:
        return record.status, record.match, record.recovered, record.passed

    pairs = zip(before.records, after.records, strict=True)
    return [(old, new) for old, new in pairs if verdict(old) != verdict(new)]
