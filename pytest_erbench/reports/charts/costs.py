"""Recovery against the budget of a fit, and how fit times and errors are distributed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ...analysis.summary import measured
from ...analysis.time_to_recovery import SCORED_DECADES, UNITS, Unit
from ...results.record import Record
from ..entry import Entry
from ..model import Chart
from ..overview import Overview
from .drawing import BAND_OPACITY, MOST_BANDS, decade_axis, legend_name, link_points, share_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS = 80
_MOST_DECADES = 6
_POINTS = 300
_MARK_EVERY = 50


def budget_charts(overview: Overview) -> Iterator[Chart]:
    for unit in UNITS:
        if entries := [entry for entry in overview.graded if unit in entry.curves]:
            draw = partial(_draw_budget, entries, unit)
            yield Chart(f"found-{unit}", f"Cases in which the law was found, by {unit}", draw)


def _draw_budget(entries: Sequence[Entry], unit: Unit, axes: Axes) -> None:
    """Each curve stops at its own budget, beyond which nothing is known."""
    curves = [entry.curves[unit] for entry in entries]
    high = math.log10(max(curve.end for curve in curves) or 1)
    scored_from = 10 ** (high - SCORED_DECADES)
    earliest = min(curve.costs.min(initial=min(scored_from, curve.end)) for curve in curves)
    low = math.floor(math.log10(max(earliest, 10 ** (high - _MOST_DECADES))))
    if unit == "evaluations":
        low = max(low, 0)
    for index, (entry, curve) in enumerate(zip(entries, curves, strict=True)):
        budgets = np.geomspace(10.0**low, max(curve.end, 10.0**low), _STEPS)
        rates, x = [curve.at(budget) for budget in budgets], np.log10(budgets)
        values = [rate.value for rate in rates]
        if len(entries) <= MOST_BANDS:
            band = [rate.low for rate in rates], [rate.high for rate in rates]
            axes.fill_between(x, *band, color=entry.style.colour, alpha=BAND_OPACITY, linewidth=0)
        else:
            last = rates[-1]
            axes.vlines(x[-1], last.low, last.high, color=entry.style.colour, alpha=0.3)
        marks = [*range(3 * index % 20, _STEPS - 5, 20), _STEPS - 1]
        axes.plot(x, values, label=legend_name(entry), markevery=marks, **entry.style.line)
        links = [entry.link(sort=f"{unit}ToLaw")] * len(marks)
        link_points(axes, x[marks], np.array(values)[marks], links)
    decade_axis(axes, low, math.floor(high), f"budget in {unit}")
    share_axis(axes, "found within it")


def cost_charts(overview: Overview) -> Iterator[Chart]:
    """Extrapolation error and fit time, as the share of cases at or under each value."""
    errors = {
        e: [v for _, v in measured(e.records, "extrapolation_error")] for e in overview.graded
    }
    seconds = {e: _fit_times(e.records) for e in overview.graded}
    for name, title, values, limits, column in (
        ("extrapolation", "relative error in extrapolation", errors, (-12, 4), "error"),
        ("fit-time", "seconds to fit", seconds, (-4, 6), "seconds"),
    ):
        if any(math.isfinite(value) for own in values.values() for value in own):
            draw = partial(_draw_shares, values, limits, title, column)
            yield Chart(name, f"Cases by {title}", draw)


def _fit_times(records: Sequence[Record]) -> list[float]:
    return [r.fit_seconds for r in records if r.counts and r.fit_seconds is not None]


def _draw_shares(
    values: Mapping[Entry, Sequence[float]],
    limits: tuple[int, int],
    title: str,
    column: str,
    axes: Axes,
) -> None:
    """A failure is infinite, so its curve stops short of 100%. `limits` are powers of ten."""
    floor = 10.0 ** limits[0]
    powers = {entry: np.sort(np.log10(np.maximum(own, floor))) for entry, own in values.items()}
    finite = np.concatenate([own[np.isfinite(own)] for own in powers.values()])
    low = min(math.floor(finite.min()), limits[1] - 1)
    high = max(min(math.ceil(finite.max()), limits[1]), low + 1)
    x = np.linspace(low, high, _POINTS)
    for index, (entry, own) in enumerate(powers.items()):
        if len(own):
            shares = np.searchsorted(own, x, side="right") / len(own)
            marks = list(range(11 * index % _MARK_EVERY, _POINTS, _MARK_EVERY))
            axes.plot(x, shares, label=legend_name(entry), markevery=marks, **entry.style.line)
            links = [entry.link(sort=f"-{column}")] * len(marks)
            link_points(axes, x[marks], shares[marks], links)
    decade_axis(axes, low, high, title)
    share_axis(axes, "cases at or under")
