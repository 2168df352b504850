"""The tests between regressors, as text."""

from __future__ import annotations

from ..analysis.compare import Comparison, PairedTest, RankTest
from .columns import error_text, folded_table, p_text, short_name


def comparison_lines(comparison: Comparison) -> list[str]:
    """Each table comes after an empty line."""
    lines = []
    for outcome in ("recovered", "passed"):
        if tests := [test for test in comparison.paired if test.outcome == outcome]:
            title = f"Cases {outcome}, paired (two-sided sign-flip test on equations):"
            head = ["A", "B", "cases", "only A", "only B", "A - B"]
            lines += ["", title, *_tests_table(head, list(map(_paired_row, tests)))]
    if comparison.ranked:
        title = "Extrapolation error, failures ranked worst (two-sided Mann-Whitney U):"
        head = ["A", "B", "equations", "median A", "median B", "U"]
        lines += ["", title, *_tests_table(head, list(map(_rank_row, comparison.ranked)))]
    return lines


def _tests_table(head: list[str], rows: list[list[str]]) -> list[str]:
    full = [[*head, "p", "p (Holm)"], *rows]
    return folded_table(full if len(rows) > 1 else [row[:-1] for row in full], labels=2)


def _paired_row(test: PairedTest) -> list[str]:
    names = [short_name(test.first), short_name(test.second)]
    if not test.cases:
        return [*names, "0", *"-----"]
    points = 100 * (test.only_first - test.only_second) / test.cases
    counts = map(str, (test.cases, test.only_first, test.only_second))
    return [*names, *counts, f"{points:+.1f}", p_text(test.p), p_text(test.adjusted_p)]


def _rank_row(test: RankTest) -> list[str]:
    return [
        *map(short_name, (test.first, test.second)),
        str(test.equations),
        *map(error_text, (test.first_median, test.second_median)),
        f"{test.u:.1f}".removesuffix(".0"),
        *map(p_text, (test.p, test.adjusted_p)),
    ]
