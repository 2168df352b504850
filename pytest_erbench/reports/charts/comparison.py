"""The charts that set methods side by side: cost, mean rank, size, and a sweep's values."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...text import short_name
from ..entry import Entry
from ..model import Chart, Margins
from ..overview import Overview
from ..palette import GREY, INK
from .drawing import (
    BAND_OPACITY,
    MOST_NINES,
    NINES_TICKS,
    decade_axis,
    legend_name,
    level_chart,
    link_points,
    nines,
    row_chart,
    share_axis,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_QUARTILES = (0.25, 0.5, 0.75)
_SIZE_TICKS = (0, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000)
_LABEL_ROOM = 0.25
"""Left of the best rank, as a share of the ranks' span."""
_BAR_HEIGHT = 0.35
"""In rows of the chart."""
_SHORTEST_FIT = 1e-4


def comparison_charts(overview: Overview) -> Iterator[Chart]:
    if timed := [entry for entry in overview.graded if entry.seconds is not None]:
        title = "Recovery against the time of a fit"
        yield Chart("recovery-time", title, partial(_draw_times, timed, overview.word()))
    yield from _sweep_charts(overview)
    if ranked := [overview.by_label[label] for label in overview.ranks]:
        draw, margins = partial(_draw_ranks, overview), Margins(bottom=0.8, right=0.3)
        yield row_chart("critical-difference", "Mean ranks", ranked, draw, margins)
    if sized := [e for e in overview.graded if e.totals.median_formula_complexity is not None]:
        title = "Accuracy against the size of the formula"
        yield Chart("accuracy-size", title, partial(_draw_sizes, sized), margins=Margins(left=0.8))


def _draw_times(entries: Sequence[Entry], measure: str, axes: Axes) -> None:
    """The grey steps are the best rate to be had at each cost."""
    x = np.log10([max(entry.seconds or 0, _SHORTEST_FIT) for entry in entries])
    rates = [entry.totals.recovered for entry in entries]
    low, high = math.floor(x.min() - 0.1), math.ceil(x.max() + 0.1)
    order = np.argsort(x)
    best = np.maximum.accumulate([rates[index].value for index in order])
    axes.step([*x[order], high], [*best, best[-1]], where="post", color=GREY, linewidth=0.8)
    for place, entry, rate in zip(x, entries, rates, strict=True):
        look: dict[str, Any] = entry.style.line | {"linestyle": "none", "markersize": 6}
        axes.vlines(place, rate.low, rate.high, color=entry.style.colour, alpha=0.4, linewidth=1.5)
        axes.plot(place, rate.value, label=legend_name(entry), clip_on=False, zorder=3, **look)
    link_points(axes, x, [rate.value for rate in rates], [entry.link() for entry in entries])
    unit = "CPU seconds" if all(entry.has_cpu_time for entry in entries) else "seconds"
    decade_axis(axes, low, high, f"{unit} a fit (median)")
    axes.set(xlim=(low, high))
    share_axis(axes, measure, top=math.ceil(5 * max(rate.high for rate in rates)) / 5)


def _draw_ranks(overview: Overview, axes: Axes) -> None:
    """Demšar's diagram, with bars from the paired tests, so that it agrees with the tables."""
    ranks, bars = overview.ranks, _alike(overview)
    entries = [overview.by_label[label] for label in ranks]
    top = -0.6 - _BAR_HEIGHT * len(bars)
    for row, (entry, rank) in enumerate(zip(entries, ranks.values(), strict=True)):
        axes.vlines(rank, top, row, color=entry.style.colour, linewidth=0.8)
        axes.plot(rank, row, clip_on=False, **entry.style.line)
        axes.annotate(f"{rank:.2f}", (rank, row), (-5, -3), textcoords="offset points", ha="right")
    for line, group in enumerate(bars):
        x, y = [ranks[label] for label in group], [-0.7 - _BAR_HEIGHT * line] * len(group)
        axes.plot(x, y, "o-", color=INK, linewidth=1.2, markersize=3, zorder=3)
    link_points(axes, list(ranks.values()), range(len(ranks)), [e.link() for e in entries])
    # Many ties keep the ranks close together, so the axis spans only theirs.
    best = min(ranks.values())
    span = max(max(ranks.values()) - best, 0.5)
    axes.locator_params(axis="x", nbins=5, steps=[1, 5, 10])
    axes.set(xlim=(best - _LABEL_ROOM * span, best + 1.05 * span), ylim=(len(ranks) - 0.5, top))
    # Otherwise a reader takes each two that no bar joins to differ.
    is_partial = len(overview.duels) < math.comb(len(ranks), 2)
    key = "joined: no difference shown" + "\nnot every pair was tested" * is_partial
    axes.set(xlabel=f"mean rank\n{key}")


def _alike(overview: Overview) -> list[list[str]]:
    """Groups in which every pair was tested and none differs. Each such pair is in one."""
    tests = overview.tests["recovered"]
    level = {frozenset((test.first, test.second)) for test in tests if not test.is_significant}
    groups: list[list[str]] = []
    for pair in itertools.combinations(overview.ranks, 2):
        if frozenset(pair) in level and not any(set(pair) <= set(group) for group in groups):
            groups.append(group := list(pair))
            for label in overview.ranks:
                if all(frozenset((label, member)) in level for member in group):
                    group.append(label)
    return groups


def _draw_sizes(entries: Sequence[Entry], axes: Axes) -> None:
    """Medians, with bars from the first quartile to the third. A failed fit has the worst R²."""
    largest = 0.0
    for entry in entries:
        cases = [record for record in entry.records if record.counts]
        sizes = [r.formula_complexity for r in cases if r.formula_complexity is not None]
        left, x, right = np.log1p(np.quantile(sizes, _QUARTILES))
        low, y, high = np.quantile([nines(record.r2 or 0) for record in cases], _QUARTILES)
        axes.hlines(y, left, right, color=entry.style.colour, alpha=0.4, linewidth=1.5)
        axes.vlines(x, low, high, color=entry.style.colour, alpha=0.4, linewidth=1.5)
        look: dict[str, Any] = entry.style.line | {"linestyle": "none", "markersize": 6}
        axes.plot(x, y, label=legend_name(entry), zorder=3, **look)
        link_points(axes, [x], [y], [entry.link(sort="-r2")])
        largest = max(largest, right)
    ticks = [size for size in _SIZE_TICKS if size <= 2 * math.expm1(largest) + 2]
    axes.set_xticks(np.log1p(ticks), [f"{size:,}" for size in ticks], size="small")
    axes.set_yticks(list(NINES_TICKS), list(NINES_TICKS.values()))
    axes.set(xlabel="operators (median and quartiles)", ylabel="test R²")
    axes.set(ylim=(-0.4, MOST_NINES + 0.4))


def _sweep_charts(overview: Overview) -> Iterator[Chart]:
    for number, entries in enumerate(overview.sweeps, start=1):
        sweeps = [entry.spec.sweep for entry in entries if entry.spec and entry.spec.sweep]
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
    link_points(axes, x, values, [entry.link() for entry in entries])
    share_axis(axes, measure)
