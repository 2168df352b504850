"""Charts as SVG for the HTML report, and as PDF and PNG files for a paper."""

from __future__ import annotations

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..results.writing import cannot_write
from . import charts
from .budget_charts import budget_charts, sweep_charts
from .drawing import Chart
from .heat_map import HeatMap
from .overview import Overview
from .palette import GREY, INK
from .ranking_charts import ranking_charts
from .text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LOOK: dict[str, Any] = {
    "text.parse_math": False,  # a `$` in a label is a dollar sign
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "font.size": 8.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": "#c5cad3",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e8eaee",
    "xtick.color": "#c5cad3",
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "ytick.major.size": 0,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.5,
    "hatch.linewidth": 0.5,
}
_LEGEND_LETTERS = 40
_NOTE_LETTERS = 70
_PNG_DPI = 300
_LONGEST_PNG_SIDE = 6000


@contextmanager
def _drawn(chart: Chart) -> Iterator[Figure]:
    """Neither the user's matplotlibrc nor their own plots touch the figure, nor it them."""
    from matplotlib import style
    from matplotlib.figure import Figure

    look = _LOOK | {"svg.hashsalt": chart.name}
    with style.context(["default", look]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        (width, height), (left, bottom, right, top) = chart.size, chart.margins
        inner = (width - left - right) / width, (height - bottom - top) / height
        figure = Figure(chart.size)
        chart.draw(figure.add_axes((left / width, bottom / height, *inner)))
        yield figure


def inline_svg(chart: Chart) -> str:
    """Markup that is safe in a page: matplotlib escapes the text."""
    text = io.StringIO()
    with _drawn(chart) as figure:
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text, format="svg", transparent=True, metadata=no_metadata)
    _, start, rest = text.getvalue().partition("<svg")
    # Group ids would repeat from chart to chart, and HTML needs no namespaces.
    head, _, body = rest.partition(">")
    head = re.sub(r' xmlns(:xlink)?="[^"]*"', "", head)
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    # The tables have the same links, so the keyboard need not pass through every point.
    body = re.sub(r'<a xlink:href=("[^"]*")[^>]*>', r'<a tabindex="-1" href=\1>', body)
    return f"{start}{head}>{body}"


def write_figures(overview: Overview, folder: Path) -> list[Path]:
    """Each chart as PDF and as PNG."""
    files = {}
    for chart in all_charts(overview):
        stem = re.sub(r"[^\w.-]", "_", chart.name, flags=re.ASCII)[:100]
        with explained(chart, overview) as figure:
            dpi = min(_PNG_DPI, _LONGEST_PNG_SIDE / max(chart.size))
            for kind, metadata in (("pdf", {"CreationDate": None}), ("png", {})):
                files[folder / f"{stem}.{kind}"] = image = io.BytesIO()
                figure.savefig(image, format=kind, dpi=dpi, bbox_inches="tight", metadata=metadata)
    for path, image in files.items():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(image.getvalue())
        except OSError as error:
            raise cannot_write(path, error) from error
    return list(files)


def all_charts(overview: Overview) -> Iterator[Chart]:
    if not overview.graded:
        return
    for outcome in overview.outcomes:
        yield from charts.curves(overview, outcome)
    yield from ranking_charts(overview)
    yield from sweep_charts(overview)
    yield from budget_charts(overview)
    yield charts.heat_chart(HeatMap(overview))
    yield charts.misses(overview)
    yield from charts.fit_charts(overview)
    yield from charts.cost_charts(overview)


@contextmanager
def explained(chart: Chart, overview: Overview) -> Iterator[Figure]:
    with _drawn(chart) as figure:
        _explain(figure, overview)
        yield figure


def _wrapped(note: str) -> str:
    return textwrap.fill(one_line(note, 1000), _NOTE_LETTERS, break_on_hyphens=False)


def _explain(figure: Figure, overview: Overview) -> None:
    """On its own, a figure needs the legend and the caveats that the page has around it."""
    axes = figure.axes[0]
    lines, labels = axes.get_legend_handles_labels()
    if labels and axes.get_legend() is None:
        columns = max(1, min(3, _LEGEND_LETTERS // (max(map(len, labels)) + 4)))
        axes.legend(lines, labels, ncols=columns, loc="lower center", bbox_to_anchor=(0.5, 1))
    notes = [_wrapped(caveat.text) for caveat in overview.own_caveats]
    if overview.reference is not None:
        notes.append("The reference methods had their defaults, and only 10 seconds a fit.")
    if notes:
        figure.text(0.02, -0.02, "\n".join(notes), va="top", fontsize=6.5, color=GREY)
