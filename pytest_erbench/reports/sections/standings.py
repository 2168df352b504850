"""The tables of a paper, with a row for each regressor, and where each stands in words."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ...analysis import breakdown
from ...analysis.compare import SIGNIFICANT, Difference
from ...analysis.statistics import Outcome, Rate, equation_of, rate
from ...analysis.subset import estimates
from ...analysis.summary import Measure, mean_of, median_of
from ...analysis.time_to_recovery import SCORED_DECADES, Unit
from ...analysis.wording import amount, interval, r2_text, share_text
from ...results.record import Record
from ...text import abbreviations, counted
from ..charts.comparison import comparison_charts
from ..entry import POWER_LAW, Entry
from ..model import Block, Detail, Line, Section, Span, Table, Text, joined
from ..overview import Overview

ORDER = 200
_BELOW, _ABOVE = "†", "‡"
_RELATIONS = {
    ("better", False): " is significantly below ",
    ("better", True): " is significantly above ",
    ("open", False): " cannot be told apart from ",
    ("open", True): " cannot be told apart from ",
    ("cut off", False): " was cut off too often to be compared with ",
    ("cut off", True): " cannot be compared with a method that was cut off: ",
}
"""By a test's verdict, and whether the regressor is the one that is ahead."""
_MEASURES: dict[str, Measure] = {
    "recovery": "recovered",
    "Jaccard index": "jaccard",
    "tree distance": "tree_distance",
}


class _Figure(NamedTuple):
    merit: float
    """The larger, the better. Figures that are shown alike have the same."""
    text: str
    margin: str = ""


class _Column(NamedTuple):
    title: str
    cells: Mapping[Entry, Line]
    note: str = ""


def section(overview: Overview, detail: Detail) -> Section:
    is_wanted = overview.duels or (overview.graded and detail > Detail.BRIEF)
    if not is_wanted or overview.is_chosen_by_gate:
        return Section("comparison", "")
    blocks: list[Block] = [*_verdicts(overview)]
    columns = list(_rate_columns(overview))
    if detail > Detail.BRIEF:
        columns += _statistics(overview)
    title = f"Cases {overview.word()}, in percent, with 95% intervals over equations"
    blocks.append(_table(overview, title, [*columns, *_costs(overview)], _marks(overview)))
    if detail > Detail.BRIEF:
        blocks += _erbench_tables(overview)
    if overview.duels:
        blocks += comparison_charts(overview)
    return Section("comparison", "Side by side" if overview.duels else "For a paper", blocks)


def _table(overview: Overview, title: str, columns: Sequence[_Column], closing: str) -> Table:
    entries = overview.graded
    if overview.reference is not None:
        entries = sorted(entries, key=lambda entry: -entry.totals.recovered.value)
    rows = [
        [
            [entry.name, Span(" (our floor)" if entry.is_floor else "", "faint")],
            *(column.cells.get(entry, "–") for column in columns),
        ]
        for entry in entries
    ]
    notes = dict.fromkeys([*(column.note for column in columns), closing])
    titles = abbreviations(column.title for column in columns)
    head = ["", *(titles[column.title] for column in columns)]
    return Table(head, rows, " ".join(filter(None, notes)), title=title)


def _contest(
    overview: Overview,
    figure: Callable[[Sequence[Record]], _Figure | None],
    tests: Sequence[Difference] = (),
) -> dict[Entry, Line]:
    """The best is what no rival would reach, even by recovering each case in which it was cut."""
    found = {entry: own for entry in overview.graded if (own := figure(entry.records))}
    top = max((own.merit for own in found.values()), default=0)
    rivals = [entry for entry in found if found[entry].merit < top]

    def stays_below(rival: Entry, entry: Entry) -> bool:
        hoped = rival.competitor.at_best(entry.competitor)
        return hoped == rival.records or (figure(hoped) or found[rival]).merit < top

    marks = dict(_significant(overview, tests))
    cells: dict[Entry, Line] = {}
    for entry, (merit, text, margin) in found.items():
        is_best = merit == top and rivals and all(stays_below(rival, entry) for rival in rivals)
        number = Span(text, "strong" if is_best else "plain")
        cells[entry] = [number, marks.get(entry.label, ""), Span(margin, "faint")]
    return cells


def _share(
    records: Sequence[Record],
    is_kept: Callable[[Record], bool] = bool,
    outcome: Outcome = "recovered",
) -> _Figure | None:
    found = rate(filter(is_kept, records), outcome)
    return _Figure(found.value, share_text(found), f" {interval(found)}") if found.total else None


def _r2(records: Sequence[Record]) -> _Figure | None:
    r2 = median_of(records, "r2")
    return (
        None if r2 is None else _Figure(float(r2_text(r2)), r2_text(r2) if r2 > -math.inf else "–")
    )


def _mean(records: Sequence[Record], suite: str, measure: Measure) -> _Figure | None:
    if (found := mean_of([r for r in records if r.suite == suite], measure)) is None:
        return None
    mean, error = found
    merit = round(-mean if measure == "tree_distance" else mean, 2)
    return _Figure(merit, f"{mean:.2f}", "" if error is None else f" ± {error:.2f}")


def _rate_columns(overview: Overview) -> Iterator[_Column]:
    for suite, tests in overview.suite_tests.items():
        share = partial(_share, is_kept=breakdown.in_suite(suite))
        yield _Column(overview.suite_names[suite], _contest(overview, share, tests))
    estimated: dict[str, dict[Entry, Line]] = {}
    for entry in overview.graded:
        for name, found in estimates(entry.run.results, entry.records).items():
            estimated.setdefault(name, {})[entry] = _rate_cell(found)
    for name, cells in estimated.items():
        yield _Column(name, cells, "An estimate (est.) is from the sample, weighted by complexity.")
    if len(overview.suite_tests) > 1:
        yield _Column("all cases", _contest(overview, _share, overview.tests["recovered"]))
    yield from _hard_laws(overview)
    if any(entry.totals.supported for entry in overview.graded):
        # Each regressor supports other cases, so none is the best here.
        own = {e: e.totals.supported or e.totals.recovered for e in overview.graded}
        yield _Column("if supported", {e: _rate_cell(r) for e, r in own.items() if r.total})
    if "passed" in overview.outcomes:
        share = partial(_share, outcome="passed")
        yield _Column("passed", _contest(overview, share, overview.tests["passed"]))


def _hard_laws(overview: Overview) -> Iterator[_Column]:
    """One fit on logarithms solves many laws, and a rate that includes those flatters."""
    floor = next((e.records for e in overview.graded if e.spec and e.spec.spec == POWER_LAW), [])
    solved = {equation_of(record) for record in floor if record.recovered}
    hard = {equation_of(record) for record in floor if record.counts} - solved

    def is_hard(record: Record) -> bool:
        return equation_of(record) in hard

    if hard and overview.duels:
        cells = _contest(overview, partial(_share, is_kept=is_hard), overview.tests_on(is_hard))
        note = f"Hard laws are the {counted(len(hard), 'equation')} that {POWER_LAW} cannot solve."
        yield _Column("hard laws", cells, note)


def _rate_cell(found: Rate) -> Line:
    return [share_text(found), "", Span(f" {interval(found)}", "faint")]


def _anchor(overview: Overview) -> Entry:
    """The regressor to which the marks refer: the chosen one, or else the user's best."""
    if overview.against is not None:
        return overview.by_label[overview.against]
    own = [entry for entry in overview.contenders if not entry.run.is_reference]
    return max(own, key=lambda entry: entry.totals.recovered.value)


def _significant(overview: Overview, tests: Sequence[Difference]) -> Iterator[tuple[str, str]]:
    chosen, firsts = _anchor(overview).label, {} if overview.against else overview.first_values
    for test in tests:
        if test.is_significant and test.second == firsts.get(test.first, chosen):
            yield test.first, _ABOVE
        if test.is_significant and test.first == firsts.get(test.second, chosen):
            yield test.second, _BELOW


def _marks(overview: Overview) -> str:
    if not overview.duels:
        return ""
    anchor = _anchor(overview).name.text
    if overview.sweeps and overview.against is None:
        anchor = f"its sweep's first value{f', or else {anchor}' * (len(overview.contenders) > 1)}"
    return (
        f"{_BELOW} is significantly below {anchor}, and {_ABOVE} above (paired sign-flip test on "
        f"equations with Holm's correction, p < {SIGNIFICANT})."
    )


def _statistics(overview: Overview) -> Iterator[_Column]:
    if ranks := overview.ranks:
        cells = {overview.by_label[label]: f"{rank:.2f}" for label, rank in ranks.items()}
        yield _Column("rank", cells, "Rank is the mean over equations.")
    yield from _score(overview)
    note = "R² (on test data) and size (operators) are medians."
    yield _Column("R²", _contest(overview, _r2), note)
    sizes = {entry: entry.totals.median_formula_complexity for entry in overview.graded}
    yield _Column("size", {e: f"{size:g}" for e, size in sizes.items() if size is not None})


def _score(overview: Overview) -> Iterator[_Column]:
    """Only on one scale: one budget that the user set and, in evaluations, one library."""
    settings = [run.results.settings for run in overview.runs]
    counts = all(each.evaluations for each in settings)
    unit: Unit = "evaluations" if counts else "seconds"
    curves = {entry: entry.curves[unit] for entry in overview.graded if unit in entry.curves}
    scales = {(c.limit, counts and e.spec and e.spec.spec) for e, c in curves.items()}
    if len(scales) == 1 and (counts or all(each.seconds for each in settings)):
        yield _Column(
            "score",
            {entry: f"{c.score:.3f}" for entry, c in curves.items() if c.score is not None},
            f"Score is the area under the curve of recovery against log {unit}, over the "
            f"budget's last {SCORED_DECADES} decades.",
        )


def _costs(overview: Overview) -> Iterator[_Column]:
    entries = overview.graded
    unit = "CPU s" if all(entry.has_cpu_time for entry in entries) else "seconds"
    seconds = {entry: amount(entry.seconds) for entry in entries}
    yield _Column(unit, seconds, "The time is that of the median fit.")
    if any(entry.totals.stopped_by_clock for entry in entries):
        yield _Column(
            "cut off",
            {entry: f"{entry.totals.stopped_by_clock:,}" for entry in entries},
            "Cut off counts the fits that the clock stopped. Unless all had one chosen budget, "
            "nothing is marked that those fits could overturn.",
        )


def _erbench_tables(overview: Overview) -> Iterator[Table]:
    """One for each suite, since a pooled rate would be taken for one that the paper has."""
    note = (
        f"Recovery is the share of cases {overview.word()}. The Jaccard index (1 is best) and the "
        "normalised tree edit distance (0 is best) compare each formula's tree with the law's; a "
        "failed fit gets the worst value."
    )
    for suite in overview.suite_tests:
        title = (
            f"ERBench's measures on {overview.suite_names[suite]}, as the mean over equations ± "
            "its standard error"
        )
        columns = [
            _Column(name, _contest(overview, partial(_mean, suite=suite, measure=measure)))
            for name, measure in _MEASURES.items()
        ]
        if all(column.cells for column in columns):
            yield _table(overview, title, columns, note)


def _verdicts(overview: Overview) -> Iterator[Text]:
    """Each tested pair is told once, from the side of the chosen regressor, or the user's best."""
    untold = [test for test in overview.tests["recovered"] if test.pairs]
    by_rate = sorted(overview.own, key=lambda entry: -entry.totals.recovered.value)
    for entry in dict.fromkeys([_anchor(overview), *by_rate]):
        rivals: dict[str, list[Line]] = {}
        for test in untold:
            if entry.label in (test.first, test.second):
                is_ahead = test.first == entry.label
                rival = overview.by_label[test.second if is_ahead else test.first]
                rivals.setdefault(_RELATIONS[test.verdict, is_ahead], []).append(rival.described)
        untold = [test for test in untold if entry.label not in (test.first, test.second)]
        claims: list[Line] = [
            [relation, *joined(rivals[relation]), "."]
            for relation in dict.fromkeys(_RELATIONS.values())
            if relation in rivals
        ]
        if overview.reference is not None and not entry.run.is_reference:
            claims.insert(0, f" {_place(overview, entry)}.")
        if claims:
            yield Text([*entry.described, *joined(claims, " It")])


def _place(overview: Overview, entry: Entry) -> str:
    def hoped(one: Entry, other: Entry) -> float:
        return rate(one.competitor.at_best(other.competitor)).value

    own = entry.totals.recovered.value
    rivals = {
        rival: rival.totals.recovered.value for rival in overview.graded if rival is not entry
    }
    best = 1 + sum(theirs > hoped(entry, rival) for rival, theirs in rivals.items())
    worst, field = 1 + sum(hoped(rival, entry) > own for rival in rivals), len(overview.graded)
    if best < worst:
        return f"could take any place from {best} to {worst} of {field}: fits were cut off"
    return f"{'shares' if own in rivals.values() else 'takes'} place {best} of {field}"
