"""Sections as lines of plain text, laid out by Rich."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ...text import printable
from ..model import Block, Bullets, Fields, Group, Line, Section, Table, Text, Verbatim, plain

_NARROWEST, _WIDEST = 60, 100
_INDENT = "  "
_GAP = 2


def section_lines(sections: Iterable[Section], width: int | None = None) -> list[str]:
    """With an empty line between sections. The default width is the terminal's."""
    parts = []
    for section in sections:
        lines = block_lines([*section.notices, *section.blocks], width)
        if lines and section.title and not section.notices:
            lines.insert(0, f"{plain(section.title)}:")
        parts.append(lines)
    return _spaced(parts)


def block_lines(blocks: Iterable[Block], width: int | None = None) -> list[str]:
    """Tables, cases and groups are set off by empty lines."""
    width = width or min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST)
    parts: list[list[str]] = [[]]
    for block in blocks:
        lines = list(_lines(block, width))
        if isinstance(block, Table | Fields | Group):
            parts += [lines, []]
        else:
            parts[-1] += lines
    return _spaced(parts)


def _spaced(parts: Iterable[Sequence[str]]) -> list[str]:
    return [line for part in parts if part for line in ("", *part)][1:]


def _lines(block: Block, width: int) -> Iterator[str]:
    match block:
        case Text(line):
            yield from _wrapped(line, width)
        case Bullets(items):
            yield from (line for item in items for line in _wrapped(item, width, "- "))
        case Fields(title, values):
            yield from _wrapped(title, width)
            names = max(map(len, values), default=0) + 2
            for name, value in values.items():
                first, *rest = printable(value or "").strip().split("\n")
                if first:
                    yield f"{_INDENT}{name + ':':{names}}{first}"
                    yield from (f"{_INDENT}{'':{names}}{line}" for line in rest)
        case Verbatim(lines):
            yield from map(printable, lines)
        case Table():
            yield from _table_lines(block, width)
        case Group(title, blocks):
            if lines := block_lines(blocks, width - len(_INDENT)):
                yield from _wrapped(title, width)
                yield from (line and _INDENT + line for line in lines)


def _wrapped(line: Line, width: int, bullet: str = "") -> list[str]:
    """Options and ids are kept whole, so that they can be copied."""
    return textwrap.wrap(
        plain(line),
        width,
        initial_indent=bullet,
        subsequent_indent=_INDENT,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _table_lines(table: Table, width: int) -> list[str]:
    from rich.cells import cell_len  # Rich is slow to import, and most commands draw no table

    columns = zip(table.head, *table.rows, strict=True)
    widths = [_GAP + max(cell_len(plain(cell)) for cell in column) for column in columns]
    lines = _spaced(_aligned(part, width) for part in table.folded(widths, width + _GAP))
    return lines + _wrapped(table.note, width)


def _aligned(table: Table, width: int) -> list[str]:
    from rich import console, text
    from rich import table as layout

    grid = layout.Table.grid(padding=(0, _GAP))
    for index in range(len(table.head)):
        is_label = index < table.labels
        justify: console.JustifyMethod = "left" if is_label else "right"
        grid.add_column(justify=justify, no_wrap=not is_label, overflow="fold")
    for row in (table.head, *table.rows):
        if any(cells := [text.Text(plain(cell)) for cell in row]):
            grid.add_row(*cells)
    drawn = console.Console(width=width, height=1).render_lines(grid, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in drawn]
