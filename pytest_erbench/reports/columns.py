"""Numbers, tables and paragraphs as plain text of a bounded width."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence

from ..analysis.statistics import Rate
from ..analysis.subset import Estimate
from .text import one_line

WIDTH = 100
NAME_WIDTH = 31
_GAP = "  "


def percent(share: float) -> str:
    """To one decimal, and never 0% or 100% for a share that is not."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def interval(rate: Rate) -> str:
    """In whole percents, rounded outwards."""
    return f"[{math.floor(100 * rate.low)}, {math.ceil(100 * rate.high)}]"


def rate_text(rate: Rate) -> str:
    if isinstance(rate, Estimate):
        return f"about {percent(rate.value)} {interval(rate)}"
    return f"{rate.successes}/{rate.total} = {percent(rate.value)} {interval(rate)}"


def share_text(rate: Rate) -> str:
    """In percent, without the sign."""
    return ("~" if isinstance(rate, Estimate) else "") + percent(rate.value).removesuffix("%")


def amount(number: float | None) -> str:
    """Seconds or evaluations, to three digits or whole."""
    if number is None:
        return "–"
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def r2_text(r2: float) -> str:
    """To five decimals, cut rather than rounded, so that only an exact fit shows as 1."""
    return f"{r2:.12f}"[:7] if r2 >= 0 else f"{r2:.2g}"


def p_text(p: float) -> str:
    return "<1e-9" if p < 1e-9 else f"{p:.2g}"


def error_text(error: float) -> str:
    return "infinite" if math.isinf(error) else f"{error:.2g}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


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
