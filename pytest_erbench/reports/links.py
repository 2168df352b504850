"""Addresses that filter the HTML report's case table. `assets/cases.js` has the filters."""

from __future__ import annotations

from urllib.parse import urlencode

from .entry import Entry
from .text import printable


def cases_link(entry: Entry | None = None, /, **filters: object) -> str:
    own = {} if entry is None else {"regressor": entry.place}
    texts = {name: printable(str(value)) for name, value in (own | filters).items()}
    return f"#cases?{urlencode(texts, safe=',')}"
