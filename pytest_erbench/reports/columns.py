"""Numbers, tables and paragraphs as plain text of a bounded width."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from ..analysis.wording import amount as amount
from ..analysis.wording import error_text as error_text
from ..analysis.wording import interval as interval
from ..analysis.wording import p_text as p_text
from ..analysis.wording import percent as percent
from ..analysis.wording import r2_text as r2_text
from ..analysis.wording import rate_text as rate_text
from ..analysis.wording import share_text as share_text
from ..text import counted as counted
from ..text import one_line

WIDTH = 100
NAME_WIDTH = 31
_GAP = "  "


def short_name(name: str) -> str:
    """Cut in the middle, since long labels tend to differ at either end."""
    text, keep = one_line(name, 1000), (NAME_WIDTH - 3) // 2
    return text if len(text) <= NAME_WIDTH else f"{text[:keep]}...{text[-keep:]}"


def paragraph(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        one_line(text, 2000),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + _GAP,
        break_on_hyphens=False,
    )


def table(rows: Sequence[Sequence[str]], labels: int = 1) -> list[str]:
    """Align the rows: the first `labels` columns to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        _GAP.join(
            cell.ljust(width) if index < labels else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def folded_table(rows: Sequence[Sequence[str]], labels: int = 1) -> list[str]:
    """A table whose columns, where they pass the width, go on below under the same labels."""
    widths = [max(map(len, column)) + len(_GAP) for column in zip(*rows, strict=True)]
    room = WIDTH + len(_GAP) - sum(widths[:labels])
    lines: list[str] = []
    start = labels
    for end in range(labels + 1, len(widths) + 1):
        if end == len(widths) or sum(widths[start : end + 1]) > room:
            lines += ["", *table([[*row[:labels], *row[start:end]] for row in rows], labels)]
            start = end
    return lines[1:]
