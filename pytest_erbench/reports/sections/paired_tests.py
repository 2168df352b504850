"""The tests between regressors, and what a gain is worth beyond its p-value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import median

from ...analysis.compare import (
    SIGNIFICANT,
    Difference,
    compare_errors,
    errors_by_equation,
    follows_hypatiax,
    needed_to_settle,
)
from ...analysis.pairing import gain_interval, lost_and_gained
from ...analysis.statistics import Outcome
from ...analysis.wording import error_text, p_text
from ...text import counted
from ..model import Block, Bullets, Detail, Line, Section, Span, Table
from ..overview import Overview

ORDER = 250
_VERDICTS = {"better": "A is better", "cut off": "B was cut off", "open": "open"}
_ABSENT = 0.25
"""A gain is in doubt where it is not significant and at most this share of its size elsewhere."""
_MOST_SEEDS = 100


def section(overview: Overview, detail: Detail) -> Section:
    if detail is Detail.BRIEF or not overview.duels or overview.is_chosen_by_gate:
        return Section("tests", "")
    blocks: list[Block] = [_outcomes(overview, outcome) for outcome in overview.outcomes]
    if remarks := [*_absent_gains(overview), *_open_gains(overview), *_cut_off(overview)]:
        blocks.append(Bullets(remarks))
    if errors := compare_errors(overview.duels):
        blocks.append(_errors(overview, errors))
    return Section("tests", "Paired tests", blocks)


def _outcomes(overview: Overview, outcome: Outcome) -> Table:
    def cells(test: Difference) -> list[Line]:
        a, b = (overview.by_label[label].place for label in (test.first, test.second))
        lost, gained = lost_and_gained(test.pairs, outcome)
        rule = ",passed" if outcome == "passed" else ""
        return [
            f"{len(test.pairs):,}",
            Span(f"{gained:,}", cases={"only": f"{a},{b}{rule}"}),
            Span(f"{lost:,}", cases={"only": f"{b},{a}{rule}"}),
            f"{test.points(outcome):+.1f}",
        ]

    tests, head = overview.tests[outcome], ["cases", "only A", "only B", "A - B"]
    title = f"Cases {overview.word(outcome)}, paired (two-sided sign-flip test on equations)"
    return _table(overview, tests, head, list(map(cells, tests)), title)


def _errors(overview: Overview, tests: Sequence[Difference]) -> Table:
    def cells(test: Difference) -> list[Line]:
        theirs, ours = errors_by_equation(test.pairs)
        return [f"{len(ours):,}", error_text(median(ours)), error_text(median(theirs))]

    names = {
        "Mann-Whitney U" if follows_hypatiax(t.pairs) else "Wilcoxon signed-rank" for t in tests
    }
    title = (
        "Relative error in extrapolation, with failures ranked worst "
        f"(two-sided {' or '.join(sorted(names))} test on equations)"
    )
    head = ["equations", "median A", "median B"]
    return _table(overview, tests, head, list(map(cells, tests)), title)


def _table(
    overview: Overview,
    tests: Sequence[Difference],
    head: Sequence[str],
    cells: Sequence[Sequence[Line]],
    title: str,
) -> Table:
    """The verdict comes before the numbers, which a narrow screen may not show."""
    rows = [
        [
            *(overview.by_label[label].name for label in (test.first, test.second)),
            Span(_VERDICTS[test.verdict], "strong" if test.is_significant else "plain"),
            *numbers,
            p_text(test.adjusted_p),
        ]
        for test, numbers in zip(tests, cells, strict=True)
    ]
    note = f"A is the one that is ahead, and is better if p < {SIGNIFICANT}"
    note += ", after Holm's correction." if len(tests) > 1 else "."
    if any(test.verdict == "cut off" for test in tests):
        note += " Where B was cut off, the fits that it could not finish could overturn that."
    return Table(["A", "B", "verdict", *head, "p"], rows, note, labels=3, title=title)


def _absent_gains(overview: Overview) -> Iterator[Line]:
    """A gain that holds on one suite only may be tuning to that suite."""
    by_suite = {overview.suite_names[suite]: own for suite, own in overview.suite_tests.items()}
    for tests in zip(*by_suite.values(), strict=True):
        shared = {name: test for name, test in zip(by_suite, tests, strict=True) if test.pairs}
        gains = [name for name, test in shared.items() if test.is_significant]
        if not gains:
            continue
        where = max(gains, key=lambda name: shared[name].points())
        gain = shared[where]
        leads = {n: t.points() * (1 if t.first == gain.first else -1) for n, t in shared.items()}
        for name, lead in leads.items():
            if lead <= (0 if name in gains else _ABSENT * gain.points()):
                low, high = gain_interval(shared[name].pairs)
                most = 100 * (high if shared[name].first == gain.first else -low)
                verdict = "absent" if most < gain.points() else "neither shown nor ruled out"
                yield [
                    *_gain_of(overview, gain),
                    f" on {where} ({gain.points():+.1f} points) is {verdict} on {name} "
                    f"({lead + 0:+.1f} in {counted(len(shared[name].pairs), 'case')}).",
                ]


def _open_gains(overview: Overview) -> Iterator[Line]:
    """The reference cannot be run with more seeds, so this is for the user's own regressors."""
    own = {entry.label for entry in overview.own}
    for test in overview.tests["recovered"]:
        if test.verdict == "open" and test.points() > 0 and {test.first, test.second} <= own:
            seeds, equations = needed_to_settle(test)
            more = f"about {counted(equations, 'more equation')}"
            if seeds is None or seeds > _MOST_SEEDS:
                advice = f"{more} would settle it; more seeds of these would not"
            elif len({pair.after.seed for pair in test.pairs}) > 1:
                advice = f"about {counted(seeds, 'more seed')} would settle it, or {more}"
            else:
                advice = (
                    f"{more} would settle it. At best about {counted(seeds, 'more seed')} would, "
                    "but one seed cannot show whether outcomes vary with it"
                )
            yield [
                *_gain_of(overview, test),
                f" ({test.points():+.1f} points) is open. If it is as large as it looks, {advice}.",
            ]


def _cut_off(overview: Overview) -> Iterator[Line]:
    if any(test.verdict == "cut off" for test in overview.tests["recovered"]):
        yield (
            "To compare with a method that was cut off, raise --erbench-timeout until it ends by "
            "itself, or give both one budget with --erbench-seconds."
        )


def _gain_of(overview: Overview, test: Difference) -> list[str | Span]:
    first, second = (overview.by_label[label].name for label in (test.first, test.second))
    return ["The gain of ", first, " over ", second]
