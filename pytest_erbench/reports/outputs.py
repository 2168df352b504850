"""The reports that a run is asked to write."""

from __future__ import annotations

from ..engine.run import Run
from ..results.writing import write_whole


def write_run_reports(run: Run) -> list[str]:
    """Returns a line for each report. Their libraries are slow to import, so they wait."""
    markdown, html = run.options.markdown, run.options.html
    if not run.records:
        return []
    if markdown is not None:
        from .markdown import render_markdown

        write_whole(markdown, [render_markdown(run.results, run.outcome)])
    if html is not None:
        from .html import render_html

        write_whole(html, [render_html(run.results, run.outcome)])
    return [f"report: {path}" for path in (markdown, html) if path is not None]
