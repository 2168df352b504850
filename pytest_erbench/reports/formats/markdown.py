"""Sections as Markdown that is short enough for a pull request, whatever the size of the run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ...text import counted, printable
from ..model import Block, Bullets, Fields, Group, Line, Look, Section, Table, Text, Verbatim, spans
from .terminal import block_lines

_SECTION_LENGTH = 3000
"""In characters. A section ends after the block that passes it."""
_MOST_ROWS = 40
_MOST_COLUMNS = 10
_MOST_ITEMS = 16
_LONGEST_LINE = 500

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Markup, and what GitHub would turn into a link. An underscore inside a word is neither.
_SPECIAL = re.compile(r"[\\`*\[\]|~$&<>]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
_MENTION = re.compile(r"\S*(?:@|#|:[\w+\\-]+:)\S*")


def draw_markdown(sections: Sequence[Section]) -> str:
    parts = ["## Equation recovery"]
    parts += [_notice(text) for section in sections for text in section.notices]
    for section in sections:
        if not section.title:
            parts.append(_bounded(section.blocks))
        elif section.blocks:  # only what has a notice is worth a reader's scrolling
            look: Look = "open" if section.notices else "folded"
            parts += _parts(Group(section.title, section.blocks, look))
    return "\n\n".join(filter(None, parts)) + "\n"


def _notice(text: Text) -> str:
    line = _line(text.line)
    return {"good": f"**{line}**", "bad": f"**{line}**", "aside": line}.get(text.tone, f"> {line}")


def _bounded(blocks: Sequence[Block]) -> str:
    parts: list[str] = []
    for block in blocks:
        if sum(map(len, parts)) > _SECTION_LENGTH:
            parts.append("The HTML report has the rest.")
            break
        parts += _parts(block)
    return "\n\n".join(parts)


def _parts(block: Block) -> Iterator[str]:
    match block:
        case Text(line):
            yield _line(line)
        case Bullets(items) if items:
            yield "\n".join(f"- {_line(item)}" for item in items[:_MOST_ITEMS])
            yield from _left_off(len(items) - _MOST_ITEMS, "item")
        case Fields():
            yield from _code(block_lines([block], width=100))
        case Verbatim(lines):
            yield from _code(lines)
        case Table():
            yield from _table(block)
        case Group(title, blocks, "folded"):
            # Within `summary`, GitHub reads no Markdown, so there is none to escape.
            text = "".join(span.text for span in spans(title)).translate(str.maketrans(_ENTITIES))
            if body := _bounded(blocks):
                yield f"<details><summary>{_MENTION.sub(_as_code, text)}</summary>"
                yield from (body, "</details>")
        case Group(title, blocks):
            yield from filter(None, [f"### {_line(title)}", _bounded(blocks)])


def _table(table: Table) -> Iterator[str]:
    head, *rows = (list(map(_line, row[:_MOST_COLUMNS])) for row in (table.head, *table.rows))
    if table.title:
        yield f"{_line(table.title)}:"
    rule = ["---" if index < table.labels else "--:" for index in range(len(head))]
    yield "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows[:_MOST_ROWS]])
    yield from filter(None, [_line(table.note)])
    yield from _left_off(len(rows) - _MOST_ROWS, "row")
    yield from _left_off(len(table.head) - _MOST_COLUMNS, "column")


def _code(lines: Sequence[str]) -> Iterator[str]:
    shown: Iterable[str] = lines[:_MOST_ROWS]
    shown = (line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..." for line in shown)
    text = printable("\n".join(shown)).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    yield f"{fence}text\n{text}\n{fence}"
    yield from _left_off(len(lines) - _MOST_ROWS, "line")


def _left_off(number: int, noun: str) -> Iterator[str]:
    if number > 0:
        yield f"The HTML report has {counted(number, f'more {noun}')}."


def _line(line: Line) -> str:
    """GitHub makes no mention, reference or emoji of what is in `code`."""
    parts = []
    for span in spans(line):
        text = _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), span.text)
        text = _MENTION.sub(_as_code, text)
        parts.append(re.sub(r"\S(.*\S)?", r"**\g<0>**", text) if span.style == "strong" else text)
    return "".join(parts).strip()


def _as_code(found: re.Match[str]) -> str:
    return f"<code>{found[0]}</code>"
