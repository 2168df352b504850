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
_GAP = "  "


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
