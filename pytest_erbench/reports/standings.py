"""The table of a paper: a row for each regressor, with the best of each column marked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..analysis import breakdown
from ..analysis.compare import SIGNIFICANT, compare_recovery
from ..analysis.statistics import Rate
from ..analysis.subset import Estimate
from ..analysis.time_to_recovery import SCORED_DECADES, Unit
from ..results.record import Record
from .columns import amount, interval, r2_text, share_text, short_name
from .entry import Entry
from .overview import Overview

BELOW, ABOVE = "†", "‡"
_BELOW_THEM, _ABOVE_THEM = "is significantly below", "is significantly above"
_LEVEL_WITH_THEM = "cannot be told apart from"


class Cell(NamedTuple):
    text: str = "–"
    is_best: bool = False
    mark: str = ""
    interval: str = ""


class Column(NamedTuple):
    title: str
    cells: list[Cell]
    """One for each regressor that has a graded case."""


class Standings:
    def __init__(self, overview: Overview) -> None:
        self._overview = overview
        self._entries = overview.graded
        if overview.reference is not None:
            self._entries = sorted(overview.graded, key=lambda entry: -entry.totals.recovered.value)
        self.labels = [entry.label for entry in self._entries]
        self.columns = [*self._rate_columns(), *self._number_columns()]

    @property
    def legend(self) -> str:
        """What the columns and the marks mean."""
        overview, titles = self._overview, [column.title for column in self.columns]
        text = f"Cases {overview.word()}, in percent, with 95% intervals."
        if any(cell.text.startswith("~") for column in self.columns for cell in column.cells):
            text += " An estimate (est.) is from the sample, weighted by complexity."
        text += " R² (on test data), size (operators) and seconds are medians."
        if "rank" in titles:
            text += " Rank is the mean over equations."
        if "score" in titles:
            text += (
                f" Score is the area under the curve of recovery against log {self._unit}, over "
                f"the budget's last {SCORED_DECADES} decades."
            )
        return f"{text} {self._marks()}" if overview.duels else text

    @property
    def placings(self) -> list[str]:
        """Where each of the user's regressors stands among the reference's, in a sentence."""
        if self._overview.reference is None:
            return []
        return [self._placing(entry) for entry in self._overview.own]

    def _placing(self, entry: Entry) -> str:
        rates = [each.totals.recovered.value for each in self._entries]
        own = entry.totals.recovered.value
        place = f"place {1 + sum(rate > own for rate in rates)} of {len(rates)}"
        text = f"{short_name(entry.label)} {'shares' if rates.count(own) > 1 else 'takes'} {place}"
        sides: dict[str, list[str]] = {_BELOW_THEM: [], _ABOVE_THEM: [], _LEVEL_WITH_THEM: []}
        for test in self._overview.comparison.paired:
            if test.outcome == "recovered" and entry.label in (test.first, test.second):
                is_first = test.first == entry.label
                side = _ABOVE_THEM if (test.points > 0) == is_first else _BELOW_THEM
                other = test.second if is_first else test.first
                sides[side if test.is_significant else _LEVEL_WITH_THEM].append(other)
        sentences = [
            f"It {side} {', '.join(short_name(label) for label in self.labels if label in others)}."
            for side, others in sides.items()
            if others
        ]
        return " ".join([f"{text}.", *sentences])

    def _marks(self) -> str:
        overview = self._overview
        if overview.against is not None:
            reference = short_name(overview.against)
        elif not overview.sweeps:
            reference = "the best"
        elif len(overview.duels) == len(overview.first_values):
            reference = "the sweep's first value"
        else:
            reference = "its sweep's first value, or else the best outside the sweeps' later values"
        above = "" if reference == "the best" else f", and {ABOVE} above"
        return (
            f"{BELOW} is significantly below {reference}{above} (paired sign-flip test on "
            f"equations with Holm's correction, p < {SIGNIFICANT})."
        )

    @property
    def _unit(self) -> Unit:
        counts = all(run.results.settings.evaluations for run in self._overview.runs)
        return "evaluations" if counts else "seconds"

    def _rate_columns(self) -> Iterator[Column]:
        overview = self._overview
        suites = breakdown.by_suite(overview.records)
        by_name = {overview.suite_names[suite]: records for suite, records in suites.items()}
        for name, rates in overview.suite_rates("recovered").items():
            yield self._rates(name, rates, by_name.get(name, ()), has_intervals=len(suites) == 1)
        totals = {entry.label: entry.totals for entry in overview.graded}
        if len(suites) > 1:
            rates = {label: total.recovered for label, total in totals.items()}
            yield self._rates("all cases", rates, overview.records)
        if any(total.supported for total in totals.values()):
            rates = {label: total.supported or total.recovered for label, total in totals.items()}
            # Each regressor supports other cases, so none is the best here.
            cells = self._rates("", rates).cells
            yield Column("if supported", [cell._replace(is_best=False) for cell in cells])
        if "passed" in overview.outcomes:
            yield self._rates("passed", {label: total.passed for label, total in totals.items()})

    def _rates(
        self,
        title: str,
        rates: Mapping[str, Rate],
        tested: Sequence[Record] = (),
        has_intervals: bool = True,
    ) -> Column:
        rates = {label: rate for label, rate in rates.items() if rate.total}
        best = max((rate.value for rate in rates.values()), default=0)
        marks = self._significance(rates, tested) if tested else {}
        cells = {
            label: Cell(
                share_text(rate),
                is_best=len(rates) > 1 and rate.value == best > 0,
                mark=marks.get(label, ""),
                interval=interval(rate) if has_intervals or isinstance(rate, Estimate) else "",
            )
            for label, rate in rates.items()
        }
        return Column(title, [cells.get(label, Cell()) for label in self.labels])

    def _significance(self, rates: Mapping[str, Rate], records: Sequence[Record]) -> dict[str, str]:
        overview = self._overview
        contenders = [label for label in rates if label not in overview.first_values]
        best = max(contenders, key=lambda label: rates[label].value, default=None)
        marks = {}
        for test in compare_recovery(breakdown.by_regressor(records), overview.duels):
            for label, other, lead in (
                (test.first, test.second, test.points),
                (test.second, test.first, -test.points),
            ):
                reference = overview.against or overview.first_values.get(label, best)
                if other == reference and test.is_significant:
                    marks[label] = ABOVE if lead > 0 else BELOW
        return marks

    def _number_columns(self) -> Iterator[Column]:
        overview = self._overview
        totals = [entry.totals for entry in self._entries]
        if overview.ranking:
            ranks = list(map(overview.ranking.mean_ranks.get, self.labels))
            yield _numbers("rank", ranks, "{:.2f}".format, min)
        if overview.reports_progress:
            curves = [entry.curves.get(self._unit) for entry in self._entries]
            # Scores of different budgets are on different scales.
            if len({curve.limit for curve in curves if curve}) == 1:
                scores = [curve.score if curve else None for curve in curves]
                yield _numbers("score", scores, "{:.3f}".format, max)
        yield _numbers("R²", [total.median_r2 for total in totals], r2_text, max)
        yield _numbers("size", [t.median_formula_complexity for t in totals], "{:g}".format, min)
        yield _numbers("seconds", [total.median_fit_seconds for total in totals], amount, min)


def _numbers(
    title: str,
    values: Sequence[float | None],
    show: Callable[[float], str],
    best_of: Callable[[list[float]], float],
) -> Column:
    """Values that are shown alike are equally the best."""
    known = [value for value in values if value is not None]
    best = show(best_of(known)) if len(known) > 1 else None
    return Column(title, [Cell() if v is None else Cell(show(v), show(v) == best) for v in values])
