"""Charts as SVG for the HTML report, and as PDF and PNG files for a paper."""

from __future__ import annotations

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...results.writing import cannot_write
from ..model import Chart, Section, caption_of, flattened
from ..palette import GREY, INK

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
_LEGEND_LETTERS = 48
_NOTE_LETTERS = 21
"""To the inch."""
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


def write_figures(sections: Sequence[Section], folder: Path) -> list[Path]:
    """Each chart as PDF and as PNG."""
    files, caption = {}, caption_of(sections)
    blocks = flattened(block for section in sections for block in section.blocks)
    for chart in (block for block in blocks if isinstance(block, Chart)):
        stem = re.sub(r"[^\w.-]", "_", chart.name, flags=re.ASCII)[:100]
        with _drawn(chart) as figure:
            _explain(figure, caption)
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


def _explain(figure: Figure, caption: str) -> None:
    """On its own, a figure needs the legend and the terms that the page has around it."""
    axes = figure.axes[0]
    lines, labels = axes.get_legend_handles_labels()
    if labels and axes.get_legend() is None:
        columns = max(1, min(3, _LEGEND_LETTERS // (max(map(len, labels)) + 4)))
        axes.legend(lines, labels, ncols=columns, loc="lower center", bbox_to_anchor=(0.5, 1))
    width = round(_NOTE_LETTERS * figure.get_figwidth())
    note = textwrap.fill(caption, width, break_on_hyphens=False)
    figure.text(0.02, -0.02, note, va="top", fontsize=6, color=GREY)
