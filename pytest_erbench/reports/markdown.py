"""A summary that is short enough for a pull request, whatever the size of the run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ..analysis.gate import GateOutcome
from ..analysis.statistics import Outcome, Rate
from ..results.run import Results
from .columns import counted, interval, percent, short_name
from .gate_text import gate_lines
from .overview import Entry, Overview, Run
from .text import one_line, printable

_MOST_REGRESSORS = 12
_MOST_COLUMNS = 5
_MOST_ROWS = 48
_MOST_LEVELS = 10
_MOST_NOTES = 6
_MOST_FINDINGS = 5
_MOST_GATE_LINES = 40
_LONGEST_LINE = 500

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Markup, and what GitHub would turn into a link. An underscore inside a word is neither.
_SPECIAL = re.compile(r"[\\`*\[\]|~$&<>]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
_MENTION = re.compile(r"\S*(?:@|#|:[\w+\\-]+:)\S*")


def render_markdown(results: Results, outcome: GateOutcome | None = None) -> str:
    return markdown_of(Overview([Run(results, outcome)]))


def markdown_of(overview: Overview) -> str:
    notes = [f"> **Note:** {_escape(caveat)}" for caveat in overview.caveats]
    blocks = ["## Equation recovery", *_first(notes, _MOST_NOTES, "note")]
    if overview.graded:
        blocks += _headline(overview)
    else:
        blocks.append("**No case was graded.**")
    blocks += _gates(overview)
    blocks += _findings(overview)
    if overview.graded:
        for outcome in overview.outcomes:
            blocks += _breakdown(overview, outcome)
    return "\n\n".join(blocks) + "\n"


def _headline(overview: Overview) -> Iterator[str]:
    heads = [f"{outcome.capitalize()} [95%]" for outcome in overview.outcomes]
    rows = [
        [
            _name(entry.label),
            *(_headline_rate(getattr(entry.totals, outcome)) for outcome in overview.outcomes),
            f"{entry.totals.equations:,}",
            _misses(entry),
        ]
        for entry in overview.entries[:_MOST_REGRESSORS]
    ]
    yield _table(["Regressor", *heads, "Equations", "Misses"], rows)
    yield from _left_off(len(overview.entries) - len(rows), "regressor")
    if left_out := sum(not (r.is_graded or r.is_search) for r in overview.records):
        yield f"Left out of the rates: {counted(left_out, 'infeasible case')}."


def _headline_rate(rate: Rate) -> str:
    if not rate.total:
        return "no case graded"
    return f"**{percent(rate.value)}** {interval(rate)} ({rate.successes}/{rate.total})"


def _misses(entry: Entry) -> str:
    text = ", ".join(f"{count:,} {kind}" for kind, count in entry.totals.misses.items()) or "none"
    if disagreements := entry.totals.disagreements:
        text += f"; the formula disagrees with predict in {counted(disagreements, 'case')}"
    return text


def _gates(overview: Overview) -> Iterator[str]:
    gated = [(run, run.outcome) for run in overview.runs if run.outcome is not None]
    for run, outcome in gated[:_MOST_COLUMNS]:
        verdict, *grounds = gate_lines(outcome, run.results)
        where = f"For {_name(run.name)}: " if len(overview.runs) > 1 else ""
        yield f"**{where}{_escape(verdict, _LONGEST_LINE)}**"
        if grounds:
            yield f"<details{'' if outcome.passed else ' open'}><summary>What changed</summary>"
            yield _code(_first(grounds, max(_MOST_GATE_LINES // len(gated), 8), "line"))
            yield "</details>"
    yield from _left_off(len(gated) - _MOST_COLUMNS, "gate")


def _findings(overview: Overview) -> Iterator[str]:
    searches = sum(record.is_graded for entry in overview.entries for record in entry.searches)
    findings = [record for entry in overview.entries for record in entry.findings]
    if not any(entry.searches for entry in overview.entries):
        return
    searched = counted(searches, "search", "searches")
    yield f"### Perturbations: {counted(len(findings), 'finding')} in {searched}"
    if broken := sum(entry.broken_searches for entry in overview.entries):
        yield f"{counted(broken, 'search', 'searches')} broke off."
    if findings:
        yield "\n".join(
            f"- **{_name(record.regressor)}** on {_name(record.equation)}: "
            + _escape(record.reason.partition("\n")[0])
            for record in findings[:_MOST_FINDINGS]
        )
    yield from _left_off(len(findings) - _MOST_FINDINGS, "finding")


def _breakdown(overview: Overview, outcome: Outcome) -> Iterator[str]:
    labels = [entry.label for entry in overview.graded[:_MOST_COLUMNS]]
    parts = [part for part in overview.breakdowns[outcome] if len(part.rates) > 1]
    rows = [
        [
            "" if index else f"**{_name(part.name)}**",
            _name(level),
            *(_cell(rates.get(label)) for label in labels),
        ]
        for part in parts
        for index, (level, rates) in enumerate(list(part.rates.items())[:_MOST_LEVELS])
    ][:_MOST_ROWS]
    if rows:
        yield f"<details><summary>Where cases are {outcome}</summary>"
        yield _table(["", "", *map(_name, labels)], rows)
        yield from _left_off(sum(len(part.rates) for part in parts) - len(rows), "row")
        yield from _left_off(len(overview.graded) - len(labels), "regressor")
        yield "</details>"


def _cell(rate: Rate | None) -> str:
    return "–" if rate is None else f"{percent(rate.value)} {interval(rate)}"


def _first(lines: Sequence[str], most: int, noun: str) -> list[str]:
    return [*lines[:most], *_left_off(len(lines) - most, noun)]


def _left_off(number: int, noun: str) -> Iterator[str]:
    if number > 0:
        yield f"The HTML report has {counted(number, f'more {noun}')}."


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def _code(lines: Iterable[str]) -> str:
    shown = (line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..." for line in lines)
    text = printable("\n".join(shown)).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _name(name: str) -> str:
    return _escape(short_name(name))


def _escape(text: str, limit: int = 300) -> str:
    """For use inside a line. GitHub makes no mention, reference or emoji of what is in `code`."""
    line = one_line(text, limit)
    escaped = _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), line)
    return _MENTION.sub(r"<code>\g<0></code>", escaped)
