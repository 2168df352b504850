"""The closing table of a run, and of `erbench compare`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ..analysis import breakdown
from ..analysis.caveats import Caveat
from ..analysis.comparable import NamedResults
from ..analysis.lineup import check_overlap, check_same_measure, joint_caveats, restricted
from ..analysis.statistics import Outcome, Rate
from ..analysis.subset import Estimate
from ..analysis.summary import CATASTROPHIC_R2
from ..problems.conditions import BASE
from ..results.results import Results
from .columns import (
    WIDTH,
    counted,
    error_text,
    folded_table,
    interval,
    paragraph,
    rate_text,
    share_text,
    short_name,
)
from .compare_text import comparison_lines, paired_lines, standings_lines
from .diagnosis_text import diagnosis_sentences
from .entry import Entry
from .facts import facts
from .overview import Overview, Rates, rates_by_row
from .text import one_line


def summary_lines(results: Results) -> list[str]:
    overview = Overview.of_run(results)
    return [*_caveat_lines(overview.own_caveats), *_tables(overview)]


def files_lines(
    files: Sequence[NamedResults],
    suites: Sequence[str] = (),
    *,
    by_suite: bool = False,
    against: str | None = None,
    with_reference: bool | None = None,
) -> list[str]:
    """The same tables for the regressors of several files, on these suites or on all."""
    files = restricted(files, suites)
    check_same_measure(files)
    check_overlap(files)
    lines = _caveat_lines(joint_caveats(files))
    overview = Overview.of_files(files, against, with_reference)
    if not by_suite:
        return [*lines, *_tables(overview)]
    for suite in breakdown.by_suite(overview.records):
        if lines:
            lines.append("")
        lines.append(f" {one_line(overview.suite_names[suite])} ".center(WIDTH, "-"))
        own = Overview.of_files(restricted(files, [suite]), None, with_reference)
        if against in own.by_label:
            own = Overview(own.runs, against)
        lines += _tables(own)
    return lines


def _caveat_lines(caveats: Iterable[Caveat]) -> list[str]:
    return [line for caveat in caveats for line in paragraph(caveat.text)]


def _tables(overview: Overview) -> list[str]:
    """The reference is only ranked. The details are those of the user's own regressors."""
    if overview.reference is None:
        return _details_of_all(overview)
    own = Overview([run for run in overview.runs if not run.is_reference])
    lines = [*_details_of_all(own), *paired_lines(overview), "", "Among the reference:"]
    return [*lines, *standings_lines(overview), *_caveat_lines(overview.reference_caveats)]


def _details_of_all(overview: Overview) -> list[str]:
    """Each regressor's headline, the rates, the tests between regressors, and the diagnosis."""
    if not overview.records:
        return ["No case was graded."]
    with_cases = [entry for entry in overview.entries if entry.totals.statuses]
    lines = [line for entry in with_cases for line in _headline(overview, entry)]
    if all(run.results.settings.budget for run in overview.runs):
        return lines  # patterns in cases that a gate chose would mislead, and bury its verdict
    if overview.graded:
        lines += ["", *_rate_table(overview), *comparison_lines(overview)]
    for entry in overview.graded:
        if sentences := diagnosis_sentences(entry, overview.word()):
            lines += ["", *paragraph(f"What defeats {entry.label}:")]
            lines += [line for sentence in sentences for line in paragraph(sentence, "  ")]
    return lines


def _headline(overview: Overview, entry: Entry) -> list[str]:
    total = entry.totals
    score = (
        f"{overview.word()} {rate_text(total.recovered)} on {counted(total.equations, 'equation')}"
    )
    lines = paragraph(f"{entry.label}: {score if total.equations else 'no case was graded'}")
    return lines + [
        line for detail in _details(overview, entry) for line in paragraph(detail, "  ")
    ]


def _details(overview: Overview, entry: Entry) -> Iterator[str]:
    total = entry.totals
    if "passed" in overview.outcomes and total.equations:
        rules = ", ".join(sorted({record.rule for record in entry.records if record.counts}))
        yield f"passed {rate_text(total.passed)} by the rule {rules}"
    if total.misses:
        yield "misses: " + ", ".join(f"{n} {kind}" for kind, n in total.misses.items())
    yield from (fact.text for fact in facts(entry))
    if total.median_extrapolation_error is not None:
        yield (
            f"extrapolation: median error {error_text(total.median_extrapolation_error)}, "
            f"{total.catastrophic} catastrophic (R2 < {CATASTROPHIC_R2:g})"
        )


def _rate_table(overview: Overview) -> list[str]:
    columns = [(entry.label, outcome) for entry in overview.graded for outcome in overview.outcomes]
    sections = {outcome: list(_sections(overview, outcome)) for outcome in overview.outcomes}
    rows = [["", "", *(f"{overview.word(outcome)} [95%]" for _, outcome in columns)]]
    if len(overview.graded) > 1:
        rows.insert(0, ["", "", *(short_name(label) for label, _ in columns)])
    for place, (title, names) in enumerate(sections["recovered"]):
        for index, name in enumerate(names):
            rates = (sections[outcome][place][1][name].get(label) for label, outcome in columns)
            rows.append(["" if index else short_name(title), short_name(name), *map(_cell, rates)])
    return folded_table(rows, labels=2)


def _sections(overview: Overview, outcome: Outcome) -> Iterator[tuple[str, Rates]]:
    yield "suite", overview.suite_rates(outcome)
    axes = breakdown.by_axis(overview.records)
    base = [record for record in overview.records if record.counts and not record.condition]
    if base and axes:
        yield BASE, rates_by_row({"": base}, outcome)
    for axis, levels in axes.items():  # an axis's own base is shown only where it is another
        shown = {name: group for name, group in levels.items() if group != base}
        yield axis, rates_by_row(shown, outcome)
    yield "complexity", rates_by_row(breakdown.by_complexity(overview.records), outcome)


def _cell(rate: Rate | None) -> str:
    if rate is None:
        return "-"
    cases = "estimate" if isinstance(rate, Estimate) else f"{rate.successes}/{rate.total}"
    return f"{cases} {share_text(rate):>5}% {interval(rate):>9}"
