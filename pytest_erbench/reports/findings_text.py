"""Perturbation searches in words: one finding, and the table that closes a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..perturb.findings import finding_command, rank_kinds
from ..results.record import Record
from ..results.results import Results
from ..results.search_record import Course, SearchRecord, finding_of, searches
from .text import one_line, printable

_LONGEST_FORMULA = 2000
_MOST_NAMED = 4


def finding_text(results: Results, record: Record) -> str:
    search = course_of(record)
    rows = {
        "clean truth": record.truth,
        "clean formula": _formula(search.clean_formula),
        "perturbed truth": search.truth,
        "perturbed formula": _formula(record.formula),
        "verdict": f"{record.match or record.status}: {search.verdict or ''}",
        "accuracy": _accuracy(record),
        "confirmed": _confirmation(record),
        "replay": finding_command(results, record),
    }
    lines = [
        f"  {name + ':':<19}" + text.strip().replace("\n", "\n" + " " * 21)
        for name, text in rows.items()
        if text
    ]
    return printable("\n".join([record.reason, *lines]))


def course_of(record: Record) -> Course:
    return (isinstance(record, SearchRecord) and record.search) or Course()


def _formula(text: str | None) -> str | None:
    return text and one_line(text, _LONGEST_FORMULA)


def _accuracy(record: Record) -> str | None:
    scores = {"R²": record.r2, "in extrapolation R²": record.r2_extrapolation}
    return "; ".join(f"{name} {r2:.8g}" for name, r2 in scores.items() if r2 is not None)


def _confirmation(record: Record) -> str | None:
    search = course_of(record)
    if not (counts := search.confirmation):
        return None
    return (
        f"it failed on {counts.failed} of {counts.seeds} fresh seeds, and the clean problem "
        f"on {counts.controls_failed}; {search.fits} of {search.budget} fits used"
    )


def ranking_lines(results: Results) -> list[str]:
    lines: list[str] = []
    for label, records in results.by_regressor().items():
        if own := searches(records):
            title = f"Perturbation searches of {one_line(label)}: {search_tally(own)}"
            lines += ["", title, *_table(own)]
    return lines[1:]


def search_result(record: Record) -> str:
    """A search that ran out of budget has not shown that there is nothing to find."""
    if not record.is_graded:
        return record.status
    if finding_of(record):
        return "finding"
    if not record.passed:
        return "broke off"
    return "out of budget" if course_of(record).out_of_budget else "no finding"


def search_tally(records: Sequence[Record]) -> str:
    results = Counter(map(search_result, records))
    graded = [record for record in records if record.is_graded]
    passed = [record for record in graded if record.passed]
    others = {
        "skipped": len(records) - len(graded) - results["ungraded"],
        "ungraded": results["ungraded"],
        "broke off": results["broke off"],
    }
    remarks = {
        "ran out of budget": sum(course_of(record).out_of_budget for record in graded),
        "passed with an unconfirmed failure": sum(bool(course_of(r).unconfirmed) for r in passed),
    }
    return (
        f"{results['finding']} with a finding, {len(passed)} passed"
        + "".join(f", {count} {what}" for what, count in others.items() if count)
        + "".join(f"; {count} {what}" for what, count in remarks.items() if count)
    )


def _table(records: Sequence[Record]) -> list[str]:
    rows = []
    for kind, findings in rank_kinds(records).items():
        named = [record.equation for record in findings[:_MOST_NAMED]]
        if len(findings) > _MOST_NAMED:
            named.append("...")
        rows.append(f"  {one_line(kind):<17}{len(findings):>5}  {one_line(', '.join(named))}")
    return [f"  {'perturbation':<17}broke  equations", *rows] if rows else []
