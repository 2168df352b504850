"""The figures that compare methods in a paper: mean ranks, and accuracy against size."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis.ranking import Ranking
from .columns import counted, short_name
from .drawing import (
    MOST_NINES,
    NINES_TICKS,
    PANEL,
    Chart,
    Margins,
    label_rows,
    legend_name,
    link_points,
    nines,
    room_for,
)
from .entry import Entry
from .links import cases_link
from .overview import Overview
from .palette import INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_QUARTILES = (0.25, 0.5, 0.75)
_SIZE_TICKS = (0, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000)
_LABEL_ROOM = 0.25
"""Left of the best rank, as a share of the ranks' span."""
_CLIQUE_HEIGHT = 0.35
"""In rows of the chart."""


def ranking_charts(overview: Overview) -> Iterator[Chart]:
    if ranking := overview.ranking:
        names = [short_name(label) for label in ranking.mean_ranks]
        margins = Margins(left=room_for(names), right=0.3)
        size = (max(PANEL[0], margins.left + 2.4), max(1.2 + 0.26 * len(names), PANEL[1]))
        draw = partial(_draw_ranks, overview, ranking)
        yield Chart("critical-difference", "Mean ranks", draw, size, margins)
    sized = [e for e in overview.graded if e.totals.median_formula_complexity is not None]
    if sized and len(overview.graded) > 1:
        title = "Accuracy against the size of the formula"
        yield Chart("accuracy-size", title, partial(_draw_sizes, sized), margins=Margins(left=0.8))


def _draw_ranks(overview: Overview, ranking: Ranking, axes: Axes) -> None:
    """Demšar's diagram: a bar joins regressors whose ranks do not differ significantly."""
    ranks, cliques = ranking.mean_ranks, ranking.cliques
    entries = [overview.by_label[label] for label in ranks]
    top = -0.6 - _CLIQUE_HEIGHT * len(cliques)
    for row, (entry, rank) in enumerate(zip(entries, ranks.values(), strict=True)):
        axes.vlines(rank, top, row, color=entry.style.colour, linewidth=0.8)
        axes.plot(rank, row, clip_on=False, **entry.style.line)
        axes.annotate(f"{rank:.2f}", (rank, row), (-5, -3), textcoords="offset points", ha="right")
    for line, clique in enumerate(cliques):
        ends = ranks[clique[0]] - 0.03, ranks[clique[-1]] + 0.03
        axes.hlines(-0.7 - _CLIQUE_HEIGHT * line, *ends, color=INK, linewidth=2.5, zorder=3)
    ruler, reach = top - 0.45, ranking.critical_difference
    # Many ties keep the ranks close together, so the axis spans only theirs.
    best = min(ranks.values())
    span = max(max(ranks.values()) - best, reach, 0.5)
    axes.plot([best, best + reach], [ruler] * 2, "|-", color=INK, linewidth=0.8, clip_on=False)
    axes.text(best, ruler - 0.25, f"critical difference {reach:.2f}", size="small")
    link_points(axes, list(ranks.values()), range(len(ranks)), [cases_link(e) for e in entries])
    label_rows(axes, [short_name(label) for label in ranks])
    axes.locator_params(axis="x", nbins=5, steps=[1, 5, 10])
    axes.set(
        xlim=(best - _LABEL_ROOM * span, best + 1.05 * span),
        ylim=(len(ranks) - 0.5, ruler - 0.8),
    )
    axes.set(xlabel=f"mean rank on {counted(ranking.equations, 'equation')}")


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
        axes.plot(x, y, label=legend_name(entry.label), zorder=3, **look)
        link_points(axes, [x], [y], [cases_link(entry, sort="-r2")])
        largest = max(largest, right)
    ticks = [size for size in _SIZE_TICKS if size <= 2 * math.expm1(largest) + 2]
    axes.set_xticks(np.log1p(ticks), [f"{size:,}" for size in ticks], size="small")
    axes.set_yticks(list(NINES_TICKS), list(NINES_TICKS.values()))
    axes.set(xlabel="operators (median and quartiles)", ylabel="test R²")
    axes.set(ylim=(-0.4, MOST_NINES + 0.4))
