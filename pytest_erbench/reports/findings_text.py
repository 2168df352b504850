"""Perturbation searches in words: one finding, and the table that closes a run."""

from __future__ import annotations

from collections.abc import Sequence

from ..perturb.findings import finding_command, rank_kinds
from ..results.record import Record
from ..results.run import Results
from ..results.search_record import Course, SearchRecord, finding_of
from .text import one_line, printable

_LONGEST_FORMULA = 2000
_MOST_NAMED = 4


def finding_text(results: Results, record: Record) -> str:
    search = _course(record)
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


def _course(record: Record) -> Course:
    return (isinstance(record, SearchRecord) and record.search) or Course()


def _formula(text: str | None) -> str | None:
    return text and one_line(text, _LONGEST_FORMULA)


def _accuracy(record: Record) -> str | None:
    scores = {"R²": record.r2, "in extrapolation R²": record.r2_extrapolation}
    return "; ".join(f"{name} {r2:.8g}" for name, r2 in scores.items() if r2 is not None)


def _confirmation(record: Record) -> str | None:
    search = _course(record)
    if not (counts := search.confirmation):
        return None
    return (
        f"it failed on {counts.failed} of {counts.seeds} fresh seeds, and the clean problem "
        f"on {counts.controls_failed}; {search.fits} of {search.budget} fits used"
    )


def ranking_lines(results: Results) -> list[str]:
    lines: list[str] = []
    for label, records in results.by_regressor().items():
        if searches := [record for record in records if record.is_search]:
            lines += [""] * bool(lines)
            lines += [f"Perturbation searches of {one_line(label)}: {_tally(searches)}"]
            lines += _table(searches)
    return lines


def _tally(searches: Sequence[Record]) -> str:
    graded = [record for record in searches if record.is_graded]
    passed = [record for record in graded if record.passed]
    findings = sum(bool(finding_of(record)) for record in graded)
    counts = {
        "skipped": len(searches) - len(graded),
        "broke off": len(graded) - len(passed) - findings,
    }
    remarks = {
        "ran out of budget": _having(graded, "out_of_budget"),
        "passed with an unconfirmed failure": _having(passed, "unconfirmed"),
    }
    return (
        f"{findings} with a finding, {len(passed)} passed"
        + "".join(f", {count} {what}" for what, count in counts.items() if count)
        + "".join(f"; {count} {what}" for what, count in remarks.items() if count)
    )


def _having(searches: Sequence[Record], key: str) -> int:
    return sum(bool(getattr(_course(record), key)) for record in searches)


def _table(searches: Sequence[Record]) -> list[str]:
    rows = []
    for kind, findings in rank_kinds(searches).items():
        named = [record.equation for record in findings[:_MOST_NAMED]]
        named += ["..."] * (len(findings) > _MOST_NAMED)
        rows.append(f"  {one_line(kind):<17}{len(findings):>5}  {one_line(', '.join(named))}")
    return [f"  {'perturbation':<17}broke  equations", *rows] if rows else []
