"""Results as a small table of HTML, which brings no script and inherits the notebook's colours."""

from __future__ import annotations

from html import escape

from ..results.results import Results
from .diagnosis_text import diagnosis_sentences
from .facts import facts
from .overview import Overview
from .standings import Cell, Standings
from .text import one_line


def results_html(results: Results) -> str:
    overview = Overview.of_run(results)
    run = overview.runs[0]
    parts = [_tag("p", caveat.text) for caveat in overview.caveats]
    if run.verdict:
        parts.insert(0, f"<p>{_tag('b', run.verdict.lines[0])}</p>")
    parts.append(_table(Standings(overview)) if overview.graded else "<p>No case was graded.</p>")
    for entry in overview.own:
        notes = [fact.text for fact in facts(entry)] + diagnosis_sentences(entry, overview.word())
        if notes:
            items = "".join(_tag("li", note) for note in notes)
            parts.append(f"<details>{_tag('summary', entry.label)}<ul>{items}</ul></details>")
    # The classes keep MathJax from reading a label with dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(standings: Standings) -> str:
    head = "".join(_tag("th", column.title) for column in standings.columns)
    rows = [f"<tr><td></td>{head}</tr>"]
    for place, label in enumerate(standings.labels):
        cells = "".join(_cell(column.cells[place]) for column in standings.columns)
        rows.append(f"<tr>{_tag('th', label)}{cells}</tr>")
    return f"<table>{''.join(rows)}</table><p>{_tag('small', standings.legend)}</p>"


def _cell(cell: Cell) -> str:
    return f"<td>{_tag('b' if cell.is_best else 'span', cell.text)}{cell.mark} {cell.interval}</td>"


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(one_line(text, 2000))}</{name}>"
