"""Sections as one HTML file that needs no network, or as a fragment for a notebook."""

from __future__ import annotations

import base64
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any

import jinja2

from ....text import counted, printable
from ...charts.heat_map import SHADES, HeatMap
from ...model import Block, Chart, Group, Section, flattened, spans
from ...overview import Overview
from ...palette import DARK_COLOURS, RESULT_STYLES
from ..figures import inline_svg
from .case_table import payload

_SCRIPTS = ("math.js", "plot.js", "address.js", "cases.js", "rows.js", "heat.js", "table.js")
_STYLE_SHEETS = ("report.css", "cases.css")


def draw_page(sections: Sequence[Section], overview: Overview) -> str:
    """The sections, and then the heat map and the table in which their links find the cases."""
    heat = HeatMap(overview)
    script = "\n".join(map(_asset, _SCRIPTS))
    return _render(
        "report.html",
        page=True,
        sections=sections,
        overview=overview,
        heat=heat,
        cases=payload(overview, heat),
        css="\n".join(map(_asset, _STYLE_SHEETS)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        SHADES=SHADES,
        DARK_COLOURS=DARK_COLOURS,
        RESULT_STYLES=RESULT_STYLES,
    )


def draw_fragment(sections: Sequence[Section]) -> str:
    """It brings no script, and inherits the notebook's colours."""
    return _render("notebook.html", page=False, sections=sections)


def _render(template: str, **context: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(
        context,
        spans=spans,
        counted=counted,
        svg=inline_svg,
        in_rows=_in_rows,
        has_charts=_has_charts,
        kind=lambda block: type(block).__name__,
    )


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _in_rows(blocks: Sequence[Block]) -> Iterator[tuple[str | None, Iterator[Block]]]:
    """Neighbouring charts stand side by side, and so do cards. Each run has its CSS class."""

    def row(block: Block) -> str | None:
        is_card = isinstance(block, Group) and block.look == "card"
        return "cards" if is_card else "panels" if isinstance(block, Chart) else None

    return itertools.groupby(blocks, row)


def _has_charts(section: Section) -> bool:
    return any(isinstance(block, Chart) and block.is_on_page for block in flattened(section.blocks))
