"""Judge the formulas of stored results again, without fitting."""

from __future__ import annotations

from dataclasses import replace

from ..errors import FormulaError, UsageError
from ..judging.rules import read_rule
from ..results.record import Record
from ..results.run import Results
from .recording import NO_EXTRAPOLATION
from .scoring import JUDGES, grade
from .validation import check_choice


def regrade(results: Results, judge: str | None = None, require: str | None = None) -> Results:
    """A copy with new verdicts, by the file's own judge and rule unless others are given.

    Accuracy is kept, since it needs the data, and so are perturbation searches, which need fits.
    """
    judge = judge or results.settings.judge
    check_choice("judge", judge, JUDGES)
    rule = None if require is None else str(read_rule(require))
    return replace(
        results,
        settings=replace(results.settings, judge=judge, require=rule or results.settings.require),
        records=[_regraded(record, judge, rule) for record in results.records],
    )


def _regraded(record: Record, judge: str, rule: str | None) -> Record:
    if not record.counts:
        return record
    again = replace(record, rule=rule or record.rule)
    if record.no_extrapolation_set and read_rule(again.rule).kind == "extrapolation":
        again.status, again.reason = "infeasible", NO_EXTRAPOLATION  # as in a run by this rule
        again.match, again.recovered, again.passed = None, False, False
        return again
    try:
        grade(again, judge)
    except (FormulaError, KeyError, TypeError, ValueError, IndexError) as error:
        raise UsageError(
            f"cannot judge {record.id} again, as its record is damaged: {error}. Restore the file."
        ) from error
    return again


def changed_verdicts(before: Results, after: Results) -> list[tuple[Record, Record]]:
    def verdict(record: Record) -> tuple[object, ...]:
        return record.status, record.match, record.recovered, record.passed

    pairs = zip(before.records, after.records, strict=True)
    return [(old, new) for old, new in pairs if verdict(old) != verdict(new)]
