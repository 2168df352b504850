"""Every record as a line of CSV that a spreadsheet will not run."""

from __future__ import annotations

import csv
import io
from typing import Any

from ...analysis.rows import column_names, flat_rows, moved_axes
from ...text import printable
from ..overview import Overview

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def render_csv(overview: Overview) -> str:
    axes, text = moved_axes(overview.records), io.StringIO()
    # With all text quoted, a spreadsheet that splits at semicolons cannot start a cell inside one.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_inert, column_names(axes)))
    for entry in overview.entries:
        rows = flat_rows(entry.run.results, entry.records, axes)
        if entry.run.is_reference:
            rows = (row | {"caveats": f"reference; {row['caveats']}".strip("; ")} for row in rows)
        writer.writerows(map(_inert, row.values()) for row in rows)
    return text.getvalue()


def _inert(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = printable(value).replace("\n", "\\n").replace("\t", "\\t")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
