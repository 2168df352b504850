"""The tables of a paper, which need only the booktabs package. A regressor is always a row."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..analysis.statistics import Outcome
from .columns import interval, share_text, short_name
from .overview import Breakdown, Overview
from .standings import ABOVE, BELOW, Cell, Column, Standings
from .text import one_line

_LETTERS_ACROSS = 80
"""What fits the text width of `article`, in footnote size."""
_GAP = 2
_LINES_PER_TABLE = 40
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},  # after `\\`, `!` or `?` they would be commands
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "²": "$^2$",
    "–": "--",
    BELOW: r"$\dagger$",
    ABOVE: r"$\ddagger$",
}


class _Block(NamedTuple):
    """One `tabular`. Columns that pass the width of the page go on in another below it."""

    title: str
    labels: Sequence[str]
    columns: list[Column]


def render_latex(overview: Overview) -> str:
    """The standings, and then the rates by complexity, number of variables and axis."""
    notes = " ".join(_escape(one_line(caveat.text, 1000)) for caveat in overview.caveats)
    if not overview.graded:
        return f"No case was graded. {notes}\n"
    standings = Standings(overview)
    legend = standings.legend + (" The best of each column is bold." if overview.duels else "")
    tables = list(_tables(legend, notes, _folded(_Block("", standings.labels, standings.columns))))
    for outcome in overview.outcomes:
        legend = f"Cases {overview.word(outcome)} at each level, in percent, with 95% intervals."
        tables += _tables(legend, notes, list(_breakdowns(overview, outcome, standings.labels)))
    labelled = (
        f"\\begin{{table}}\n{table}\n\\label{{tab:recovery-{number}}}\n\\end{{table}}\n"
        for number, table in enumerate(tables, start=1)
    )
    return "% Needs \\usepackage{booktabs}\n" + "\n".join(labelled)


def _breakdowns(overview: Overview, outcome: Outcome, labels: Sequence[str]) -> Iterator[_Block]:
    for part in overview.breakdowns[outcome]:
        if len(part.rates) > 1 and (part.is_axis or part.name != "suite" or len(part.filters) > 1):
            columns = [_level(part, level, labels) for level in part.rates]
            yield from _folded(_Block(part.name, ["(cases)", *labels], columns))


def _level(part: Breakdown, level: str, labels: Sequence[str]) -> Column:
    rates = part.rates[level]
    sizes = sorted({rate.total for rate in rates.values()})
    cases = str(sizes[0]) if len(sizes) == 1 else f"{sizes[0]}–{sizes[-1]}"
    cells = {label: Cell(share_text(r), interval=interval(r)) for label, r in rates.items()}
    return Column(level, [Cell(cases), *(cells.get(label, Cell()) for label in labels)])


def _folded(block: _Block) -> list[_Block]:
    room = _LETTERS_ACROSS - max(_width(short_name(name)) for name in (block.title, *block.labels))
    blocks, used = [block._replace(columns=[])], 0.0
    for column in block.columns:
        # Intervals are set smaller than the rest.
        widths = (len(cell.text + cell.mark) + 0.8 * len(cell.interval) for cell in column.cells)
        width = _GAP + max(*map(_width, _title_lines(column.title)), *widths)
        if used and used + width > room:
            blocks.append(block._replace(columns=[]))
            used = 0
        blocks[-1].columns.append(column)
        used += width
    return blocks


def _width(text: str) -> int:
    return sum(1 if letter in _ESCAPES else len(_typesettable(letter)) for letter in text)


def _tables(legend: str, notes: str, blocks: Sequence[_Block]) -> Iterator[str]:
    """As many as it takes to fit the height of a page."""
    if not blocks:
        return
    per_table = max(_LINES_PER_TABLE // (len(blocks[0].labels) + 3), 1)
    for start in range(0, len(blocks), per_table):
        yield "\n".join(
            [
                r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
                rf"\caption{{{f'{_escape(legend)} {notes}'.strip()}}}\smallskip",
                "\n\\par\\medskip\n".join(map(_tabular, blocks[start : start + per_table])),
            ]
        )


def _tabular(block: _Block) -> str:
    """Each column is two: the numbers, aligned to the right, and their marks and intervals."""
    heads = [rf"\multicolumn{{2}}{{c}}{{{_title(column.title)}}}" for column in block.columns]
    rows = [
        _line([_escape(short_name(label)), *(_cell(column.cells[i]) for column in block.columns)])
        for i, label in enumerate(block.labels)
    ]
    return "\n".join(
        [
            rf"\begin{{tabular}}{{l{'r@{}l' * len(block.columns)}}}",
            r"\toprule",
            _line([_escape(short_name(block.title)), *heads]),
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )


def _title_lines(title: str) -> list[str]:
    """The size of a subset goes under the name of its suite."""
    name, bracket, size = title.rpartition(" (")
    return [short_name(name), short_name(f"({size}")] if bracket else [short_name(title)]


def _title(title: str) -> str:
    lines = list(map(_escape, _title_lines(title)))
    return lines[0] if len(lines) == 1 else rf"\shortstack{{{lines[0]}\\{lines[1]}}}"


def _cell(cell: Cell) -> str:
    number = cell.text.replace("-", "$-$").replace("–", "--").replace("~", r"$\sim$")
    mark = cell.mark and rf"\textsuperscript{{{_ESCAPES[cell.mark]}}}"
    bounds = cell.interval and rf"\,{{\scriptsize {cell.interval}}}"
    if cell.is_best:
        number = rf"\textbf{{{number}}}"
    return f"{number} & {mark}{bounds}"


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escape(text: str) -> str:
    apart = re.split(r"(?<=-)(?=-)", text)  # or an option's hyphens would become a dash
    return "{}".join("".join(_ESCAPES.get(c) or _typesettable(c) for c in part) for part in apart)


def _typesettable(letter: str) -> str:
    """pdfLaTeX stops at most of Unicode, so all but accented Latin-1 letters are spelt out."""
    is_accented = ord(letter) < 256 and len(unicodedata.normalize("NFD", letter)) > 1
    return letter if letter.isascii() or is_accented else f"(U+{ord(letter):04X})"
