"""Name, count and describe the suites that can be chosen, without parsing their formulas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import UsageError
from . import official
from .catalog import FRESH, is_toml, suite_files, suite_names
from .formats.csv_reader import row_collections
from .formats.text_file import read_text
from .formats.toml_reader import outline


class Listing(NamedTuple):
    name: str
    equations: int | None
    description: str


def available_suites() -> Iterator[Listing]:
    for name in suite_names():
        try:
            yield _installed(name)
        except UsageError as error:  # one broken package must not hide the other suites
            yield Listing(name, None, f"Unusable: {error}")
    yield Listing(f"{FRESH}:N", None, "N new random laws, drawn from the master seed")
    try:
        yield from _official()
    except UsageError as error:
        yield Listing(official.NAME, None, f"Unusable: {error}")


def _installed(name: str) -> Listing:
    paths = suite_files(name)
    outlines = [_outline(path) for path in paths]
    description = outlines[0][1] if len(paths) == 1 else ", ".join(path.stem for path in paths)
    return Listing(name, sum(count for count, _ in outlines), description)


def _outline(path: Path) -> tuple[int, str]:
    text = read_text(path)
    return outline(path, text) if is_toml(path, text) else (len(row_collections(path, text)), "")


def _official() -> Iterator[Listing]:
    path = official.fetched_file()
    if path is None:
        yield Listing(official.NAME, None, f"{official.DESCRIPTION}; run `erbench fetch` first")
        return
    counts = Counter(map(official.suite_name, row_collections(path, read_text(path))))
    yield Listing(official.NAME, counts.total(), official.DESCRIPTION)
    for name, count in sorted(counts.items()):
        yield Listing(name, count, f"Licence: {official.licence(name)}")
