"""A summary that is short enough for a pull request, whatever the size of the run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ..analysis.statistics import Outcome, Rate
from ..results.results import Results
from .columns import counted, interval, percent, share_text, short_name
from .diagnosis_text import diagnosis_sentences
from .entry import Entry
from .facts import facts
from .findings_text import search_tally
from .overview import Overview
from .standings import Cell, Standings
from .text import one_line, printable

_MOST_REGRESSORS = 12
_MOST_COLUMNS = 5
_MOST_ROWS = 48
_MOST_LEVELS = 10
_MOST_NOTES = 10
_MOST_REMARKS = 16
_MOST_FINDINGS = 5
_MOST_GATE_LINES = 40
_LONGEST_LINE = 500

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Markup, and what GitHub would turn into a link. An underscore inside a word is neither.
_SPECIAL = re.compile(r"[\\`*\[\]|~$&<>]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
_MENTION = re.compile(r"\S*(?:@|#|:[\w+\\-]+:)\S*")


def render_markdown(results: Results) -> str:
    return markdown_of(Overview.of_run(results))


def markdown_of(overview: Overview) -> str:
    blocks = ["## Equation recovery", *_notes(overview)]
    if overview.graded:
        blocks += _headline(overview)
    elif not overview.has_only_searches:
        blocks.append("**No case was graded.**")
    blocks += _gates(overview)
    blocks += _findings(overview)
    if overview.graded:
        blocks += _remarks(overview)
        blocks += _standings(overview)
        for outcome in overview.outcomes:
            blocks += _breakdown(overview, outcome)
    return "\n\n".join(blocks) + "\n"


def _notes(overview: Overview) -> Iterator[str]:
    """Past the first few, a caveat is shortened to its tag, but none is dropped."""
    for caveat in overview.caveats[:_MOST_NOTES]:
        yield f"> **Note:** {_escape(caveat.text, _LONGEST_LINE)}"
    if rest := dict.fromkeys(caveat.tag for caveat in overview.caveats[_MOST_NOTES:]):
        yield f"> **Also:** {'; '.join(map(_escape, rest))}. The HTML report says more."


def _headline(overview: Overview) -> Iterator[str]:
    heads = [f"{overview.word(outcome).capitalize()} [95%]" for outcome in overview.outcomes]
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


def _headline_rate(rate: Rate) -> str:
    if not rate.total:
        return "no case graded"
    return f"**{percent(rate.value)}** {interval(rate)} ({rate.successes}/{rate.total})"


def _misses(entry: Entry) -> str:
    text = ", ".join(f"{count:,} {kind}" for kind, count in entry.totals.misses.items()) or "none"
    if (supported := entry.totals.supported) and supported.total:
        text += f"; {_cell(supported)} on supported cases"
    return text


def _gates(overview: Overview) -> Iterator[str]:
    gated = [(run, run.verdict) for run in overview.runs if run.verdict is not None]
    for run, verdict in gated[:_MOST_COLUMNS]:
        sentence, *grounds = verdict.lines
        where = f"For {_name(run.name)}: " if len(overview.runs) > 1 else ""
        yield f"**{where}{_escape(sentence, _LONGEST_LINE)}**"
        for warning in verdict.warnings[:_MOST_NOTES]:
            yield f"> **Warning:** {_escape(warning, _LONGEST_LINE)}"
        if grounds:
            yield f"<details{'' if verdict.passed else ' open'}><summary>What changed</summary>"
            yield _code(_first(grounds, max(_MOST_GATE_LINES // len(gated), 8), "line"))
            yield "</details>"
    yield from _left_off(len(gated) - _MOST_COLUMNS, "gate")


def _findings(overview: Overview) -> Iterator[str]:
    searches = [record for entry in overview.entries for record in entry.searches]
    findings = [record for entry in overview.entries for record in entry.findings]
    if not searches:
        return
    yield "### Perturbations"
    yield f"{counted(len(searches), 'search', 'searches')}: {search_tally(searches)}."
    if findings:
        yield "\n".join(
            f"- **{_name(record.regressor)}** on {_name(record.equation)}: "
            + _escape(record.reason.partition("\n")[0])
            for record in findings[:_MOST_FINDINGS]
        )
    yield from _left_off(len(findings) - _MOST_FINDINGS, "finding")


def _remarks(overview: Overview) -> Iterator[str]:
    """For each regressor, its diagnosis and the facts that stand under its rate."""
    for entry in overview.own[:_MOST_COLUMNS]:
        remarks = diagnosis_sentences(entry, overview.word()) + [f.text for f in facts(entry)]
        if remarks:
            yield f"### {_name(entry.label)}"
            yield "\n".join(f"- {_escape(remark)}" for remark in remarks[:_MOST_REMARKS])
            yield from _left_off(len(remarks) - _MOST_REMARKS, "remark")


def _standings(overview: Overview) -> Iterator[str]:
    if not 1 < len(overview.graded) <= _MOST_REGRESSORS:
        return
    standings = Standings(overview)
    columns = standings.columns[-_MOST_LEVELS:]  # the first are suites, which come again below
    rows = [
        [_name(label), *(_standing(column.cells[place]) for column in columns)]
        for place, label in enumerate(standings.labels)
    ]
    yield "### Side by side"
    yield from map(_escape, standings.placings)
    yield _table(["", *(_name(column.title) for column in columns)], rows)
    yield _escape(standings.legend, 2 * _LONGEST_LINE)


def _standing(cell: Cell) -> str:
    text = f"**{_escape(cell.text)}**" if cell.is_best else _escape(cell.text)
    return f"{text}{cell.mark} {cell.interval}".strip()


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
        yield f"<details><summary>Where cases are {overview.word(outcome)}</summary>"
        yield _table(["", "", *map(_name, labels)], rows)
        yield from _left_off(sum(len(part.rates) for part in parts) - len(rows), "row")
        yield from _left_off(len(overview.graded) - len(labels), "regressor")
        yield "</details>"


def _cell(rate: Rate | None) -> str:
    return "–" if rate is None else f"{_escape(share_text(rate))}% {interval(rate)}"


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
