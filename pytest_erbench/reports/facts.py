"""What stands under a regressor's rate, in the terminal, in Markdown and in the HTML report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..analysis.subset import estimates
from ..analysis.time_to_recovery import RecoveryCurve
from .columns import amount, counted, rate_text
from .entry import Entry


class Fact(NamedTuple):
    text: str
    filters: Mapping[str, str] | None = None
    """What lists its cases in the HTML report."""
    is_warning: bool = False


def facts(entry: Entry) -> list[Fact]:
    return [*_other_rates(entry), *_progress(entry), *_oddities(entry)]


def _other_rates(entry: Entry) -> Iterator[Fact]:
    total = entry.totals
    if total.supported is not None:
        found = rate_text(total.supported) if total.supported.total else "it supports none"
        yield Fact(f"on supported cases: {found}")
    for name, estimate in estimates(entry.run.results, entry.records).items():
        yield Fact(f"on {name}, weighted by complexity: {rate_text(estimate)}")
    if total.on_front is not None:
        unchosen = total.on_front - total.recovered.successes
        yield Fact(
            f"the law was on the front in {total.on_front}/{total.recovered.total}, "
            f"and was not chosen in {unchosen}"
        )


def _progress(entry: Entry) -> Iterator[Fact]:
    total = entry.totals
    if total.lost_again is not None and total.misses:
        never = sum(total.misses.values()) - total.lost_again
        text = f"found, and then lost again: {total.lost_again:,}; never found: {never:,}"
        yield Fact(text, {"found": "lost again"} if total.lost_again else None)
    if entry.reports_progress:
        for unit, curve in entry.curves.items():
            if len(curve.finds):
                yield Fact(f"{unit} to the law: {_curve_text(curve)}")
    if total.stopped_by_clock:
        fits = counted(total.recovered.total, "fit")
        yield Fact(f"the clock stopped {total.stopped_by_clock:,} of {fits}")


def _curve_text(curve: RecoveryCurve) -> str:
    text = f"median {median_text(curve)}"
    if curve.median is None:
        text += f" ({amount(curve.median_if_found)} where found)"
    return text if curve.score is None else f"{text}, score {curve.score:.3f}"


def median_text(curve: RecoveryCurve) -> str:
    """No bound is claimed, since the other unit's budget may have stopped the fits."""
    return "not reached" if curve.median is None else amount(curve.median)


def _oddities(entry: Entry) -> Iterator[Fact]:
    total = entry.totals
    if total.no_formula:
        yield Fact(f"no formula in {counted(total.no_formula, 'case')}: scored through predict")
    if total.disagreements:
        cases = counted(total.disagreements, "case")
        yield Fact(f"the formula disagrees with predict in {cases}", is_warning=True)
    if total.warnings:
        cases = counted(total.warnings, "case")
        yield Fact(f"a warning in {cases}: see their records", is_warning=True)
    for status in ("infeasible", "skipped", "ungraded"):
        if count := total.statuses.get(status):
            text = f"left out of the rates: {count:,} {status}"
            yield Fact(text, {"result": status}, is_warning=status == "ungraded")
