"""Sections as lines of plain text, laid out by Rich."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from ...text import printable
from ..model import Block, Bullets, Fields, Group, Section, Table, Text, Verbatim, plain

_NARROWEST, _WIDEST = 60, 100
_INDENT = "  "
_GAP = 2
_MOST_ROWS = 200
"""Rich needs seconds for a suite's list, so a longer table that fits is printed as padded."""


def section_lines(sections: Iterable[Section]) -> list[str]:
    """With an empty line between sections."""
    parts = []
    for section in sections:
        lines = block_lines([*section.notices, *section.blocks])
        opens_itself = section.notices or any(_has_title(block) for block in section.blocks[:1])
        if lines and section.title and not opens_itself:
            lines.insert(0, f"{plain(section.title)}:")
        parts.append(lines)
    return _spaced(parts)


def _has_title(block: Block) -> bool:
    return isinstance(block, Table) and bool(block.title)


def block_lines(blocks: Iterable[Block], width: int | None = None) -> list[str]:
    """Empty lines set off tables, cases and groups. The default width is the terminal's."""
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
        case Text(line, "good" | "bad"):  # a verdict stays on one line, to be found in a log
            yield plain(line)
        case Text(line):
            yield from _wrapped(plain(line), width)
        case Bullets(items):
            yield from (line for item in items for line in _wrapped(plain(item), width, "- "))
        case Fields():
            yield from _field_lines(block, width)
        case Verbatim(lines):
            yield from map(printable, lines)
        case Table():
            yield from _table_lines(block, width)
        case Group(title, blocks, look):
            lines = block_lines(blocks, width - len(_INDENT))
            if lines or look == "card":
                yield from _wrapped(plain(title), width)
                yield from (line and _INDENT + line for line in lines)


def _wrapped(text: str, width: int, first: str = "", rest: str = _INDENT) -> list[str]:
    """Options and ids are kept whole, so that they can be copied."""
    wrapper = textwrap.TextWrapper(width, first, rest, break_on_hyphens=False)
    wrapper.break_long_words = False
    return wrapper.wrap(text)


def _field_lines(fields: Fields, width: int) -> Iterator[str]:
    yield from _wrapped(plain(fields.title), width) if fields.wraps else [plain(fields.title)]
    margin = " " * (len(_INDENT) + max(map(len, fields.values), default=0) + 2)
    for name, value in fields.values.items():
        lines = printable(value or "").strip().splitlines()
        if fields.wraps:
            lines = [
                part for line in lines for part in _wrapped(line, width - len(margin), rest="")
            ]
        for number, line in enumerate(lines):
            yield (margin if number else f"{_INDENT}{name}:".ljust(len(margin))) + line


def _table_lines(table: Table, width: int) -> list[str]:
    """Numbers that pass the width go on in a part below. Labels wrap past three quarters of it."""
    columns = list(_columns(table))
    widths = [_GAP + cell_len(column[0]) for column in columns]
    room = width + _GAP + max(sum(widths[: table.labels]) - width * 3 // 4, 0)
    if len(table.rows) > _MOST_ROWS and sum(widths) <= width:
        lines = [(" " * _GAP).join(row).rstrip() for row in zip(*columns, strict=True)]
    else:
        lines = _spaced(_laid_out(part, width) for part in table.folded(widths, room))
    title = _wrapped(plain(table.title) + ":", width) if table.title else []
    return title + lines + _wrapped(plain(table.note), width, rest="")


def _columns(table: Table) -> Iterator[list[str]]:
    """Each has its head first, and is padded to one width. The parts of numbers line up."""
    rows = table.parts()
    for index, head in enumerate(table.head):
        is_label = index < table.labels
        parts = [[span.text for span in row[index]] for row in rows]
        if not is_label:
            sizes = [max(map(len, part)) for part in zip(*parts, strict=True)]
            parts = [list(map(str.rjust, cell, sizes)) for cell in parts]
        cells = [plain(head), *map("".join, parts)]
        size = max(map(cell_len, cells))
        gaps = ((cell, " " * (size - cell_len(cell))) for cell in cells)
        yield [cell + gap if is_label else gap + cell for cell, gap in gaps]


def _laid_out(table: Table, width: int) -> list[str]:
    from rich import console, text  # slow to import, and a worker draws no table
    from rich import table as layout

    grid = layout.Table.grid(padding=(0, _GAP))
    for index in range(len(table.head)):
        grid.add_column(overflow="fold", no_wrap=index >= table.labels)
    for row in zip(*_columns(table), strict=True):
        if "".join(row).strip():
            labels, numbers = map(str.rstrip, row[: table.labels]), row[table.labels :]
            grid.add_row(*map(text.Text, [*labels, *numbers]))
    drawn = console.Console(width=width, height=1).render_lines(grid, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in drawn]
