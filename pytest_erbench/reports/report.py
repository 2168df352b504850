"""Reports of results, in each format. Jinja and matplotlib are imported only for a page."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from ..results.results import Results
from .formats.csv_rows import render_csv
from .formats.latex import draw_latex
from .formats.markdown import draw_markdown
from .formats.terminal import section_lines
from .model import Detail
from .overview import Overview
from .sections import sections_of


def _page(overview: Overview) -> str:
    from .formats.html.page import draw_page

    return draw_page(sections_of(overview, Detail.PAGE), overview)


DOCUMENTS: dict[str, Callable[[Overview], str]] = {
    "html": _page,
    "markdown": lambda overview: draw_markdown(sections_of(overview, Detail.FULL)),
    "csv": render_csv,
    "latex": lambda overview: draw_latex(sections_of(overview, Detail.FULL)),
}
_CONCLUSIONS = ("comparison", "tests", "gate")


def _of_run(results: Results) -> Overview:
    return Overview([("this run", results)])


def report_text(results: Results, kind: str) -> str:
    """One run as `html`, `markdown`, `csv` or `latex`."""
    return DOCUMENTS[kind](_of_run(results))


def notebook_html(results: Results) -> str:
    from .formats.html.page import draw_fragment

    return draw_fragment(sections_of(_of_run(results), Detail.BRIEF))


def summary_lines(results: Results, verbose: bool = False, told: Collection[str] = ()) -> list[str]:
    """What closes a run. Sections that were `told` in full further up keep only their notices."""
    return terminal_lines(_of_run(results), Detail.FULL if verbose else Detail.BRIEF, told)


def terminal_lines(overview: Overview, detail: Detail, told: Collection[str] = ()) -> list[str]:
    """A terminal is read from its end, so the conclusions go there."""
    sections = sorted(sections_of(overview, detail), key=lambda each: each.name in _CONCLUSIONS)
    return section_lines(replace(s, blocks=()) if s.name in told else s for s in sections)
