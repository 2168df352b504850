"""What a report is made of: sections of text, tables and charts. A format only draws them.

All text is plain and may come from a user. Each format escapes it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias
from urllib.parse import urlencode

from ..text import one_line, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST_SPAN = 2000


class Detail(IntEnum):
    """How much the reader has asked for."""

    BRIEF = 1
    """The end of a run, and a notebook."""
    FULL = 2
    """With the statistics for a paper: `-v`, `erbench compare`, Markdown and LaTeX."""
    PAGE = 3
    """Everything: the HTML page and the figures."""


@dataclass(frozen=True)
class Span:
    """Some words of a line or of a cell."""

    text: str
    style: Literal["plain", "strong", "faint"] = "plain"
    cases: Mapping[str, object] | None = None
    """The filters that list its cases on the page. `cases.js` has their names."""
    regressor: int | None = None
    """The place of the regressor that it names. The page adds that regressor's symbol."""

    @property
    def link(self) -> str | None:
        """The address of its cases on the page."""
        if self.cases is None:
            return None
        texts = {name: printable(str(value)) for name, value in self.cases.items()}
        return f"#cases?{urlencode(texts, safe=',')}"


Line: TypeAlias = str | Span | Sequence[str | Span]
Tone: TypeAlias = Literal["plain", "aside", "good", "warning", "bad"]
Look: TypeAlias = Literal["open", "folded", "card"]


def spans(line: Line) -> list[Span]:
    """The line's parts, each printable and on one line."""
    parts = [line] if isinstance(line, str | Span) else line
    return [
        Span(_within_a_line(part))
        if isinstance(part, str)
        else replace(part, text=_within_a_line(part.text))
        for part in parts
    ]


def _within_a_line(text: str) -> str:
    before, after = (" " if end.isspace() else "" for end in (text[:1], text.lstrip()[-1:]))
    return f"{before}{one_line(text, _LONGEST_SPAN)}{after}"


def plain(line: Line) -> str:
    return "".join(span.text for span in spans(line)).strip()


def joined(lines: Iterable[Line], separator: str = ", ") -> list[Span]:
    return [span for line in lines for span in (Span(separator), *spans(line))][1:]


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    line: Line
    tone: Tone = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Line]


@dataclass(frozen=True)
class Fields:
    """One case or the like, with named values."""

    title: Line
    values: Mapping[str, str | None]
    """Empty ones are left out."""
    wraps: bool = False
    """By default a terminal breaks none of its lines, so that a command can be copied."""


@dataclass(frozen=True)
class Verbatim:
    """Lines that are laid out already."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Table:
    head: Sequence[Line]
    rows: Sequence[Sequence[Line]]
    note: str = ""
    """What the columns mean. It stands under the table, and in LaTeX in the caption."""
    labels: int = 1
    """How many columns, from the left, hold words. The others hold numbers, and the parts of
    their cells line up, such as a rate and its interval. A strong number is the best."""
    title: str = ""
    """What it shows, as a phrase. It stands above the table, and opens the caption."""

    def folded(self, widths: Sequence[float], room: float) -> Iterator[Table]:
        """In parts that each fit the room and repeat the labels, given each column's width."""
        labels = start = self.labels
        room -= sum(widths[:labels])
        for end in range(labels + 1, len(widths)):
            if sum(widths[start : end + 1]) > room:
                yield self._columns(start, end)
                start = end
        yield self._columns(start, len(widths))

    def parts(self) -> list[list[list[Span]]]:
        """By row and column, each cell's spans. A column of numbers has as many in each cell."""
        cells = [list(map(spans, row)) for row in self.rows]
        for column in list(zip(*cells, strict=True))[self.labels :]:
            most = max(map(len, column))
            for cell in column:
                cell += [Span("")] * (most - len(cell))
        return cells

    def _columns(self, start: int, end: int) -> Table:
        head, *rows = ([*row[: self.labels], *row[start:end]] for row in (self.head, *self.rows))
        return replace(self, head=head, rows=rows)


@dataclass(frozen=True)
class Gauge:
    """A regressor's rate and its interval, as a bar. Only the page draws it."""

    value: float
    low: float
    high: float
    regressor: int


class Margins(NamedTuple):
    """Inches. A layout engine would take several times as long as the drawing."""

    left: float = 0.6
    bottom: float = 0.5
    right: float = 0.12
    top: float = 0.1


@dataclass(frozen=True)
class Chart:
    """Only the page and `--figures` draw it."""

    name: str
    """The stem of its files."""
    title: str
    draw: Callable[[Axes], None]
    size: tuple[float, float] = (3.3, 2.4)
    """Inches: one column of a paper, or the width of a telephone."""
    margins: Margins = Margins()  # noqa: RUF009 (it is immutable)
    is_on_page: bool = True
    """False for one that is only written as a file, since the page shows the same otherwise."""


@dataclass(frozen=True)
class Group:
    title: Line
    blocks: Sequence[Block]
    look: Look = "open"
    """Where a format can fold or frame it."""


Block: TypeAlias = Text | Bullets | Fields | Verbatim | Table | Gauge | Chart | Group


@dataclass(frozen=True)
class Section:
    """One with no blocks and no notices is left out."""

    name: str
    """Its anchor on the page."""
    title: str
    blocks: Sequence[Block] = ()
    notices: Sequence[Text] = ()
    """What must not be missed. They head a document, and open the section in a terminal."""
    is_caption: bool = False
    """Whether its notices hold for every table and figure, and so go in their captions."""


def caption_of(sections: Iterable[Section]) -> str:
    return " ".join(plain(text.line) for s in sections if s.is_caption for text in s.notices)


def flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    """Every block, also those within groups."""
    for block in blocks:
        yield block
        if isinstance(block, Group):
            yield from flattened(block.blocks)
