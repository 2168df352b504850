"""Recovery against the budget of a fit, and against the values of a sweep."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..analysis.time_to_recovery import SCORED_DECADES, UNITS, Unit
from .columns import short_name
from .drawing import (
    BAND_OPACITY,
    MOST_BANDS,
    Chart,
    decade_axis,
    legend_name,
    level_chart,
    link_points,
    share_axis,
)
from .entry import Entry
from .links import cases_link
from .overview import Overview

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS = 80
_MOST_DECADES = 6


def budget_charts(overview: Overview) -> Iterator[Chart]:
    if not overview.reports_progress:
        return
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
        axes.plot(x, values, label=legend_name(entry.label), markevery=marks, **entry.style.line)
        links = [cases_link(entry, sort=f"{unit}ToLaw")] * len(marks)
        link_points(axes, x[marks], np.array(values)[marks], links)
    decade_axis(axes, low, math.floor(high), f"budget in {unit}")
    share_axis(axes, "found within it")


def sweep_charts(overview: Overview) -> Iterator[Chart]:
    for number, entries in enumerate(overview.sweeps, start=1):
        sweeps = [entry.sweep for entry in entries if entry.sweep]
        parameter = f"{short_name(sweeps[0].key)} of {short_name(sweeps[0].of)}"
        yield level_chart(
            "sweep" if len(overview.sweeps) == 1 else f"sweep-{number}",
            f"Cases {overview.word()} against {parameter}",
            parameter,
            [sweep.value for sweep in sweeps],
            partial(_draw_sweep, entries, overview.word()),
        )


def _draw_sweep(entries: Sequence[Entry], measure: str, axes: Axes) -> None:
    """The dotted line is the rate at the first value, against which the others are tested."""
    rates, style = [entry.totals.recovered for entry in entries], entries[0].style
    x, values = range(len(entries)), [rate.value for rate in rates]
    band = [rate.low for rate in rates], [rate.high for rate in rates]
    axes.fill_between(x, *band, color=style.colour, alpha=BAND_OPACITY, linewidth=0)
    axes.axhline(values[0], color=style.colour, linewidth=0.8, linestyle=":")
    axes.plot(x, values, color=style.colour)
    for place, entry in enumerate(entries):
        axes.plot(place, values[place], clip_on=False, zorder=3, **entry.style.line)
    link_points(axes, x, values, [cases_link(entry) for entry in entries])
    share_axis(axes, measure)
