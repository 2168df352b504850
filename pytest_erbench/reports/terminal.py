"""The closing table of a run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..analysis import breakdown
from ..analysis.comparable import NamedResults
from ..analysis.compare import compare
from ..analysis.lineup import line_up, unequal_terms
from ..analysis.statistics import Outcome, has_other_rule, rate
from ..analysis.summary import CATASTROPHIC_R2, Totals, totals
from ..problems.conditions import BASE
from ..results.record import Record
from ..results.run import Results
from .columns import (
    WIDTH,
    counted,
    error_text,
    folded_table,
    interval,
    paragraph,
    percent,
    rate_text,
    short_name,
)
from .compare_text import comparison_lines
from .text import one_line

_UNEQUAL_CASES = (
    "The regressors do not all have the same cases. Each rate covers a regressor's own, and each "
    "test only those that its two share."
)


def summary_lines(results: Results) -> list[str]:
    caveats = [line for caveat in run_caveats(results) for line in paragraph(caveat)]
    return [*caveats, *record_lines(results.records)]


def files_lines(
    files: Sequence[NamedResults], suites: Sequence[str] = (), *, by_suite: bool = False
) -> list[str]:
    """The same table for the regressors of several files, on these suites or on all."""
    records = line_up(files, suites)
    caveats = [f"{name}: {caveat}" for name, results in files for caveat in run_caveats(results)]
    lines = [line for caveat in (*caveats, *unequal_terms(files)) for line in paragraph(caveat)]
    if not by_suite:
        return [*lines, *record_lines(records)]
    for suite in breakdown.by_suite(records):
        own = [record for record in records if record.suite == suite]
        lines += [
            *[""] * bool(lines),
            f" {one_line(suite)} ".center(WIDTH, "-"),
            *record_lines(own),
        ]
    return lines


def run_caveats(results: Results) -> Iterator[str]:
    """What a reader must know about the run before reading its rates."""
    settings = results.settings
    if not results.complete:
        yield f"This run is incomplete: it covers only {counted(len(results.records), 'case')}."
    if settings.shard:
        yield f"This is shard {settings.shard}; `erbench merge` joins the shards."
    elif results.complete and len(results.records) < (results.planned or 0):
        yield f"Only {len(results.records):,} of the {results.planned:,} cases were selected."
    if left_out := results.environment.get("left_out"):
        yield f"{counted(len(left_out), 'warning')} about the suites, such as: {left_out[0]}"
    if settings.hints:
        yield "Hints were on: variable names and descriptions were given."
    if settings.judge != "default":
        yield f"The judge was {settings.judge}, not the default."


def record_lines(records: Sequence[Record]) -> list[str]:
    """Each regressor's headline, the table of rates and, for several regressors, their tests."""
    regressors: dict[str, list[Record]] = {}
    for record in records:
        if not record.is_search:
            regressors.setdefault(record.regressor, []).append(record)
    lines = [line for label, own in regressors.items() for line in _headline(label, own)]
    if graded := breakdown.by_regressor(records):
        comparison = compare(graded)
        lines += ["", *_rate_table(records, list(graded)), *comparison_lines(comparison)]
        if any(
            t.cases < max(len(graded[t.first]), len(graded[t.second])) for t in comparison.paired
        ):
            lines += ["", *paragraph(_UNEQUAL_CASES)]
    return lines or ([] if records else ["No case was graded."])


def _headline(label: str, records: list[Record]) -> list[str]:
    total = totals(records)
    score = f"recovered {rate_text(total.recovered)} on {counted(total.equations, 'equation')}"
    lines = paragraph(f"{label}: {score if total.equations else 'no case was graded'}")
    facts = list(_facts(total))
    if has_other_rule(records):
        rules = ", ".join(sorted({record.rule for record in records if record.counts}))
        facts.insert(0, f"passed {rate_text(total.passed)} by the rule {rules}")
    return lines + [line for fact in facts for line in paragraph(fact, "  ")]


def _facts(total: Totals) -> Iterator[str]:
    if total.on_front is not None:
        unchosen = total.on_front - total.recovered.successes
        yield (
            f"the law was on the front in {total.on_front}/{total.recovered.total}, "
            f"and was not chosen in {unchosen}"
        )
    if total.misses:
        yield "misses: " + ", ".join(f"{n} {kind}" for kind, n in total.misses.items())
    if total.median_extrapolation_error is not None:
        yield (
            f"extrapolation: median error {error_text(total.median_extrapolation_error)}, "
            f"{total.catastrophic} catastrophic (R2 < {CATASTROPHIC_R2:g})"
        )
    if total.no_formula:
        yield f"no formula in {counted(total.no_formula, 'case')}: scored through predict"
    if total.disagreements:
        yield f"the formula disagrees with predict in {counted(total.disagreements, 'case')}"
    if total.warnings:
        yield f"an optional method failed in {counted(total.warnings, 'case')}: see `warning`"
    left_out = [f"{n} {s}" for s, n in total.statuses.items() if s in ("infeasible", "skipped")]
    if left_out:
        yield f"left out of the rates: {', '.join(left_out)}"


def _rate_table(records: Sequence[Record], labels: list[str]) -> list[str]:
    outcomes: list[Outcome] = ["recovered", "passed"] if has_other_rule(records) else ["recovered"]
    columns = [(label, outcome) for label in labels for outcome in outcomes]
    rows = [["", "", *(f"{outcome} [95%]" for _, outcome in columns)]]
    if len(labels) > 1:
        rows.insert(0, ["", "", *(short_name(label) for label, _ in columns)])
    for title, groups in _sections(records):
        for index, (name, group) in enumerate(groups.items()):
            own = breakdown.by_regressor(group)
            cells = (_cell(own.get(label, []), outcome) for label, outcome in columns)
            rows.append(["" if index else short_name(title), short_name(name), *cells])
    return folded_table(rows, labels=2)


def _sections(records: Sequence[Record]) -> Iterator[tuple[str, breakdown.Groups]]:
    yield "suite", breakdown.by_suite(records)
    axes = breakdown.by_axis(records)
    base = [record for record in records if record.counts and not record.condition]
    if base and axes:
        yield BASE, {"": base}
    for axis, levels in axes.items():  # an axis's own base is shown only where it is another
        yield axis, {name: group for name, group in levels.items() if group != base}
    yield "complexity", breakdown.by_complexity(records)


def _cell(records: list[Record], outcome: Outcome) -> str:
    found = rate(records, outcome)
    if not found.total:
        return "-"
    return f"{found.successes}/{found.total} {percent(found.value):>6} {interval(found):>9}"
