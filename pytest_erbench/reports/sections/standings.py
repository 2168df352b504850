"""The tables of a paper, with a row for each regressor, and where each stands in words."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ...analysis import breakdown
from ...analysis.compare import SIGNIFICANT, Difference
from ...analysis.statistics import Outcome, Rate, equation_of, rate
from ...analysis.subset import Estimate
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
BELOW, ABOVE = "†", "‡"
_RELATIONS = {
    ("better", False): " is significantly below ",
    ("better", True): " is significantly above ",
    ("open", False): " cannot be told apart from ",
    ("open", True): " cannot be told apart from ",
    ("cut off", False): " was cut off too often to be compared with ",
    ("cut off", True): " cannot be compared with a method that was cut off: ",
}
"""By a test's verdict, and whether the regressor is the one that is ahead."""
_Filter: TypeAlias = Callable[[Record], bool]
_Value: TypeAlias = Callable[[Sequence[Record]], float | None]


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
    if detail > Detail.BRIEF and any(mean_of(e.records, "jaccard") for e in overview.graded):
        blocks.append(_erbench_table(overview))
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


def _number(text: str, is_best: bool) -> Span:
    return Span(text, "strong" if is_best else "plain")


def _best(overview: Overview, value: _Value) -> set[Entry]:
    """Those whose value no rival would reach, even by recovering each case in which it was cut."""
    values = {e: found for e in overview.graded if (found := value(e.records)) is not None}
    if len(set(values.values())) < 2:
        return set()
    top = max(values.values())
    rivals = [entry for entry in values if values[entry] < top]
    return {
        entry
        for entry in values
        if entry not in rivals
        and all((value(r.competitor.at_best(entry.competitor)) or 0) < top for r in rivals)
    }


def _rate_columns(overview: Overview) -> Iterator[_Column]:
    for suite, tests in overview.suite_tests.items():
        yield _rates(overview, overview.suite_names[suite], tests, breakdown.in_suite(suite))
    for name, found in overview.suite_rates("recovered").items():
        if any(isinstance(each, Estimate) for each in found.values()):
            cells = {overview.by_label[label]: _rate_cell(each) for label, each in found.items()}
            note = "An estimate (est.) is from the sample, weighted by complexity."
            yield _Column(name, cells, note)
    if len(overview.suite_tests) > 1:
        yield _rates(overview, "all cases", overview.tests["recovered"])
    if overview.duels:
        yield from _hard_laws(overview)
    if any(entry.totals.supported for entry in overview.graded):
        # Each regressor supports other cases, so none is the best here.
        own = {e: e.totals.supported or e.totals.recovered for e in overview.graded}
        yield _Column("if supported", {e: _rate_cell(r) for e, r in own.items() if r.total})
    if "passed" in overview.outcomes:
        yield _rates(overview, "passed", overview.tests["passed"], outcome="passed")


def _hard_laws(overview: Overview) -> Iterator[_Column]:
    """One fit on logarithms solves many laws, and a rate that includes those flatters."""
    floor = next((e.records for e in overview.graded if e.spec and e.spec.spec == POWER_LAW), [])
    hard = {equation_of(r) for r in floor if r.counts} - {
        equation_of(r) for r in floor if r.recovered
    }

    def is_hard(record: Record) -> bool:
        return equation_of(record) in hard

    if hard:
        note = f"Hard laws are the {counted(len(hard), 'equation')} that {POWER_LAW} cannot solve."
        yield _rates(overview, "hard laws", overview.tests_on(is_hard), is_hard)._replace(note=note)


def _rates(
    overview: Overview,
    title: str,
    tests: Sequence[Difference],
    is_kept: _Filter = bool,
    outcome: Outcome = "recovered",
) -> _Column:
    def share(records: Sequence[Record]) -> float | None:
        found = rate(filter(is_kept, records), outcome)
        return found.value if found.total else None

    best, marks = _best(overview, share), dict(_significant(overview, tests))
    rates = {entry: rate(filter(is_kept, entry.records), outcome) for entry in overview.graded}
    cells = {
        e: _rate_cell(r, e in best, marks.get(e.label, "")) for e, r in rates.items() if r.total
    }
    return _Column(title, cells)


def _rate_cell(found: Rate, is_best: bool = False, mark: str = "") -> Line:
    return [_number(share_text(found), is_best), mark, Span(f" {interval(found)}", "faint")]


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
            yield test.first, ABOVE
        if test.is_significant and test.first == firsts.get(test.second, chosen):
            yield test.second, BELOW


def _marks(overview: Overview) -> str:
    if not overview.duels:
        return ""
    anchor = _anchor(overview).name.text
    if overview.sweeps and overview.against is None:
        anchor = f"its sweep's first value{f', or else {anchor}' * (len(overview.contenders) > 1)}"
    return (
        f"{BELOW} is significantly below {anchor}, and {ABOVE} above (paired sign-flip test on "
        f"equations with Holm's correction, p < {SIGNIFICANT})."
    )


def _statistics(overview: Overview) -> Iterator[_Column]:
    entries = overview.graded
    if ranks := overview.ranks:
        cells = {overview.by_label[label]: f"{rank:.2f}" for label, rank in ranks.items()}
        yield _Column("rank", cells, "Rank is the mean over equations.")
    if all(
        run.results.settings.evaluations or run.results.settings.seconds for run in overview.runs
    ):
        yield from _score(overview)

    def r2(records: Sequence[Record]) -> float | None:
        found = median_of(records, "r2")
        return None if found is None else float(r2_text(found))  # alike if they are shown alike

    best, note = _best(overview, r2), "R² (on test data) and size (operators) are medians."
    fits = {e: e.totals.median_r2 for e in entries}
    yield _Column(
        "R²", {e: _number(r2_text(v), e in best) for e, v in fits.items() if v is not None}, note
    )
    sizes = {e: e.totals.median_formula_complexity for e in entries}
    yield _Column("size", {e: f"{size:g}" for e, size in sizes.items() if size is not None})


def _score(overview: Overview) -> Iterator[_Column]:
    """Only on one scale: the same budget and, in evaluations, the same library."""
    counts = all(run.results.settings.evaluations for run in overview.runs)
    unit: Unit = "evaluations" if counts else "seconds"
    curves = {entry: entry.curves[unit] for entry in overview.graded if unit in entry.curves}
    scales = {(c.limit, counts and e.spec and e.spec.spec) for e, c in curves.items()}
    if len(scales) == 1:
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


def _erbench_table(overview: Overview) -> Table:
    title = "ERBench's measures, as the mean over equations ± its standard error"
    note = (
        f"Recovery is the share of cases {overview.word()}. The Jaccard index (1 is best) and the "
        "normalised tree edit distance (0 is best) compare each formula's tree with the law's; a "
        "failed fit gets the worst value."
    )
    columns = [
        _means(overview, "recovery", "recovered", +1),
        _means(overview, "Jaccard index", "jaccard", +1),
        _means(overview, "tree distance", "tree_distance", -1),
    ]
    return _table(overview, title, [*columns, *_costs(overview)], note)


def _means(overview: Overview, title: str, measure: Measure, sign: int) -> _Column:
    def merit(records: Sequence[Record]) -> float | None:
        found = mean_of(records, measure)
        return found and sign * round(found[0], 2)

    best, cells = _best(overview, merit), {}
    for entry in overview.graded:
        if found := mean_of(entry.records, measure):
            mean, error = found
            spread = Span("" if error is None else f" ± {error:.2f}", "faint")
            cells[entry] = [_number(f"{mean:.2f}", entry in best), spread]
    return _Column(title, cells)


def _verdicts(overview: Overview) -> Iterator[Text]:
    """Each tested pair is told once, from the side of the chosen regressor, or the user's best."""

    def precedence(entry: Entry) -> tuple[bool, bool, float]:
        return (
            entry.label != overview.against,
            entry.run.is_reference,
            -entry.totals.recovered.value,
        )

    untold = [test for test in overview.tests["recovered"] if test.pairs]
    for entry in sorted(overview.graded, key=precedence):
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
    own, rivals = entry.totals.recovered.value, [e for e in overview.graded if e is not entry]
    best = 1 + sum(
        r.totals.recovered.value > rate(entry.competitor.at_best(r.competitor)).value
        for r in rivals
    )
    worst = 1 + sum(rate(r.competitor.at_best(entry.competitor)).value > own for r in rivals)
    if best < worst:
        return (
            f"could take any place from {best} to {worst} of {len(rivals) + 1}: fits were cut off"
        )
    is_tied = any(rival.totals.recovered.value == own for rival in rivals)
    return f"{'shares' if is_tied else 'takes'} place {best} of {len(rivals) + 1}"
