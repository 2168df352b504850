"""The rates as LaTeX tables, which need only the booktabs package."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..analysis.statistics import Outcome, Rate
from .columns import interval, percent, short_name
from .overview import Overview
from .text import one_line

_REGRESSORS_PER_TABLE = 3
_ROWS_PER_TABLE = 36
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
}


class _Row(NamedTuple):
    section: str
    name: str
    rates: Mapping[str, Rate]


def render_latex(overview: Overview) -> str:
    """As many tables as it takes to fit the page: one, for most runs."""
    labels = [entry.label for entry in overview.graded]
    tables = []
    for outcome in overview.outcomes:
        caption = " ".join([f"Cases {outcome}, in percent, with 95% intervals.", *overview.caveats])
        rows = list(_rows(overview, outcome))
        for left in range(0, len(labels), _REGRESSORS_PER_TABLE):
            for top in range(0, len(rows), _ROWS_PER_TABLE):
                columns = labels[left : left + _REGRESSORS_PER_TABLE]
                tables.append(_table(caption, columns, rows[top : top + _ROWS_PER_TABLE]))
    body = "\n\n".join(tables) or "No case was graded."
    return f"% Needs \\usepackage{{booktabs}}\n{body}\n"


def _rows(overview: Overview, outcome: Outcome) -> Iterator[_Row]:
    yield _Row("all cases", "", {e.label: getattr(e.totals, outcome) for e in overview.graded})
    for part in overview.breakdowns[outcome]:
        if len(part.rates) > 1:
            yield from (_Row(part.name, name, rates) for name, rates in part.rates.items())


def _table(caption: str, labels: Sequence[str], rows: Sequence[_Row]) -> str:
    heads = (rf"\multicolumn{{3}}{{c}}{{{_escape(short_name(label))}}}" for label in labels)
    rules = (rf"\cmidrule(l){{{3 + 3 * i}-{5 + 3 * i}}}" for i in range(len(labels)))
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_escape(one_line(caption, 1000))}}}",
        rf"\begin{{tabular}}{{ll{'rrl' * len(labels)}}}",
        r"\toprule",
        _line(["", "", *heads]),
        "".join(rules),
        _line(["", "", *(["$n$", r"\%", r"95\% CI"] * len(labels))]),
    ]
    section = None
    for row in rows:
        title = ""
        if row.section != section:
            title = section = row.section
            lines.append(r"\midrule")
        cells = [cell for label in labels for cell in _cells(row.rates.get(label))]
        lines.append(_line([_escape(short_name(title)), _escape(short_name(row.name)), *cells]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}"])


def _cells(rate: Rate | None) -> list[str]:
    if rate is None:
        return ["0", "--", ""]
    return [str(rate.total), percent(rate.value).removesuffix("%"), interval(rate)]


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escape(text: str) -> str:
    return "".join(_ESCAPES.get(letter) or _typesettable(letter) for letter in text)


def _typesettable(letter: str) -> str:
    """pdfLaTeX stops at most of Unicode, so all but accented Latin-1 letters are spelt out."""
    is_accented = ord(letter) < 256 and len(unicodedata.normalize("NFD", letter)) > 1
    return letter if letter.isascii() or is_accented else f"(U+{ord(letter):04X})"
