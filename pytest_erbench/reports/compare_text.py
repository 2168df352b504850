"""The tests between regressors, as text."""

from __future__ import annotations

from ..analysis.compare import PairedTest, RankTest
from .columns import error_text, folded_table, p_text, paragraph, short_name
from .overview import Overview
from .standings import Standings


def comparison_lines(overview: Overview) -> list[str]:
    """Each table comes after an empty line."""
    comparison = overview.comparison
    lines = standings_lines(overview) if overview.ranking or overview.sweeps else []
    lines += paired_lines(overview)
    if comparison.ranked:
        title = "Extrapolation error, failures ranked worst (two-sided Mann-Whitney U):"
        head = ["A", "B", "equations", "median A", "median B", "U"]
        lines += ["", title, *_tests_table(head, list(map(_rank_row, comparison.ranked)))]
    return lines


def paired_lines(overview: Overview) -> list[str]:
    """The reference's methods are shown against the user's, and not against each other."""
    own = {entry.label for entry in overview.own}
    shown = [test for test in overview.comparison.paired if own & {test.first, test.second}]
    lines = []
    for outcome in overview.outcomes:
        if tests := [test for test in shown if test.outcome == outcome]:
            word = overview.word(outcome)
            title = f"Cases {word}, paired (two-sided sign-flip test on equations):"
            head = ["A", "B", "cases", "only A", "only B", "A - B"]
            lines += ["", title, *_tests_table(head, list(map(_paired_row, tests)))]
    return lines


def standings_lines(overview: Overview) -> list[str]:
    standings = Standings(overview)
    rows = [["", *(short_name(column.title) for column in standings.columns)]]
    for place, label in enumerate(standings.labels):
        cells = (column.cells[place] for column in standings.columns)
        texts = (f"{cell.mark}{cell.text} {cell.interval}".strip() for cell in cells)
        rows.append([short_name(label), *texts])
    legend = standings.legend
    if ranking := overview.ranking:
        reach = ranking.critical_difference
        legend += f" The weaker test on ranks (Nemenyi's, with ties) needs a gap of {reach:.2f}."
    placings = [line for placing in standings.placings for line in paragraph(placing)]
    return [*placings, "", *folded_table(rows), *paragraph(legend)]


def _tests_table(head: list[str], rows: list[list[str]]) -> list[str]:
    full = [[*head, "p", "p (Holm)"], *rows]
    return folded_table(full if len(rows) > 1 else [row[:-1] for row in full], labels=2)


def _paired_row(test: PairedTest) -> list[str]:
    names = [short_name(test.first), short_name(test.second)]
    if not test.cases:
        return [*names, "0", *"-----"]
    counts = map(str, (test.cases, test.only_first, test.only_second))
    return [*names, *counts, f"{test.points:+.1f}", p_text(test.p), p_text(test.adjusted_p)]


def _rank_row(test: RankTest) -> list[str]:
    return [
        *map(short_name, (test.first, test.second)),
        str(test.equations),
        *map(error_text, (test.first_median, test.second_median)),
        f"{test.u:.1f}".removesuffix(".0"),
        *map(p_text, (test.p, test.adjusted_p)),
    ]
