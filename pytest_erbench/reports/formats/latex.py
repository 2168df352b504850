"""The tables of a paper, which need only the booktabs package. Other text becomes comments."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model import Group, Section, Span, Table, caption_of, flattened, plain
from .terminal import block_lines

_LETTERS_ACROSS = 84
"""What fits the text width of `article`, in footnote size."""
_CAPTION_LETTERS = 90
_GAP = 2
_LINES_PER_PAGE = 52
_FEWEST_LINES = 12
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
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "±": r"$\pm$",
    "−": "$-$",
}


def draw_latex(sections: Sequence[Section]) -> str:
    """Each caption has the terms of the run, so that a table can be used by itself."""
    terms, numbers = caption_of(sections), itertools.count(1)
    parts = [r"% Needs \usepackage{booktabs}"]
    for section in sections:
        for block in flattened([*section.notices, *section.blocks]):
            if isinstance(block, Table):
                caption = _caption(block, section, terms)
                parts += [_float(body, caption, next(numbers)) for body in _bodies(block, caption)]
            else:
                lines = (
                    [plain(block.title)] if isinstance(block, Group) else block_lines([block], 98)
                )
                parts += [f"% {_escape(line)}" for line in lines]
    if next(numbers) == 1:
        parts.append(_escape(terms))
    return "\n".join(parts) + "\n"


def _caption(table: Table, section: Section, terms: str) -> str:
    numbers = (span for row in table.parts() for cell in row[table.labels :] for span in cell)
    bold = "The best of a column is bold." if any(s.style == "strong" for s in numbers) else ""
    return f"{plain(f'{table.title or section.title}. {table.note} {bold}')} {terms}"


def _float(body: str, caption: str, number: int) -> str:
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{\footnotesize {_escape(caption)}}}\label{{tab:recovery-{number}}}\smallskip",
        body,
        r"\end{table}",
    ]
    return "\n".join(["", *lines, ""])


def _bodies(table: Table, caption: str) -> Iterator[str]:
    """Columns that pass the page's width go on below, and rows that pass its height overleaf."""
    room = max(_LINES_PER_PAGE - len(caption) // _CAPTION_LETTERS, _FEWEST_LINES)
    rows = table.parts()
    widths = [
        _GAP + max(*map(_width, _title_lines(plain(head))), *(_cell_width(r[index]) for r in rows))
        for index, head in enumerate(table.head)
    ]
    for start in range(0, len(rows), room - 4):
        page = replace(table, rows=table.rows[start : start + room - 4])
        tabulars = list(map(_tabular, page.folded(widths, _LETTERS_ACROSS)))
        together = room // (len(page.rows) + 4)
        for first in range(0, len(tabulars), together):
            yield "\n\\par\\medskip\n".join(tabulars[first : first + together])


def _cell_width(cell: Sequence[Span]) -> float:
    return sum(_width(span.text) * (0.8 if span.style == "faint" else 1) for span in cell)


def _width(text: str) -> int:
    return sum(1 if letter in _ESCAPES else len(_typesettable(letter)) for letter in text)


def _tabular(table: Table) -> str:
    """Each part of a cell of numbers has a column of its own, so that the parts line up."""
    rows, labels = table.parts(), table.labels
    sizes = [len(cell) for cell in rows[0][labels:]]
    head = [_escape(plain(cell)) for cell in table.head[:labels]] + [
        rf"\multicolumn{{{size}}}{{c}}{{{_title(plain(cell))}}}"
        for cell, size in zip(table.head[labels:], sizes, strict=True)
    ]
    body = (
        ["".join(map(_span, cell)) for cell in row[:labels]]
        + [_span(span, is_number=True) for cell in row[labels:] for span in cell]
        for row in rows
    )
    columns = "l" * labels + "".join(
        "@{}".join("r" * (size - 1) + ("l" if size > 1 else "r")) for size in sizes
    )
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", _row(head), r"\midrule"]
    return "\n".join([*lines, *map(_row, body), r"\bottomrule", r"\end{tabular}"])


def _title_lines(title: str) -> list[str]:
    """What is in brackets, such as the size of a subset, goes under the name."""
    name, bracket, rest = title.rpartition(" (")
    return [name, f"({rest}"] if bracket else [title]


def _title(title: str) -> str:
    lines = list(map(_escape, _title_lines(title)))
    return lines[0] if len(lines) == 1 else rf"\shortstack{{{lines[0]}\\{lines[1]}}}"


def _span(span: Span, is_number: bool = False) -> str:
    text = _escape(span.text.replace("-", "−") if is_number else span.text)
    if is_number:
        text = re.sub("^ ", r"\\,", text).replace(_ESCAPES["~"], r"$\sim$")
    looks = {"strong": rf"\textbf{{{text}}}", "faint": rf"{{\scriptsize{{}}{text}}}"}
    return text and looks.get(span.style, text)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escape(text: str) -> str:
    apart = re.split(r"(?<=-)(?=-)", text)  # or an option's hyphens would become a dash
    return "{}".join("".join(_ESCAPES.get(c) or _typesettable(c) for c in part) for part in apart)


def _typesettable(letter: str) -> str:
    """pdfLaTeX stops at most of Unicode, so all but accented Latin-1 letters are spelt out."""
    is_accented = ord(letter) < 256 and len(unicodedata.normalize("NFD", letter)) > 1
    return letter if letter.isascii() or is_accented else f"(U+{ord(letter):04X})"
