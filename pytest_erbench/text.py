"""Keep text from a method or a suite harmless and short, and count things in words."""

from __future__ import annotations

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence

_NAME_WIDTH = 31
# Control characters, lone surrogates, and the marks that reorder or break lines.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """The text with every character that a terminal would obey spelt out; lines are kept."""
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], text)


def one_line(text: str, limit: int = 300) -> str:
    """Printable, on one line, and cut to `limit` characters."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else f"{line[: limit - 3]}..."


def shell_command(words: Iterable[str]) -> str:
    """A command to paste into this system's shell."""
    return " ".join(map(_windows_word if os.name == "nt" else shlex.quote, words))


def _windows_word(word: str) -> str:
    """`subprocess.list2cmdline` would leave bare what the shell acts on, such as & and ^."""
    if re.fullmatch(r"[\w=:./\\-]+", word):
        return word
    doubled = re.sub(r'(\\+)(?="|$)', r"\1\1", word)
    return '"' + doubled.replace('"', r"\"") + '"'


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int) -> str:
    """As in "a, b and 3 more"."""
    more = f" and {len(names) - most} more" if names[most:] else ""
    return ", ".join(names[:most]) + more


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.{int(seconds < 10 * size)}f} {unit}"
    return f"{seconds:.0f} s"


def short_name(name: str) -> str:
    """Cut in the middle, since long names tend to differ at either end."""
    text, keep = one_line(name, 1000), (_NAME_WIDTH - 3) // 2
    return text if len(text) <= _NAME_WIDTH else f"{text[:keep]}...{text[-keep:]}"


def abbreviations(names: Iterable[str]) -> dict[str, str]:
    """A short form of each name that no other has. Names that are cut alike show their middles."""
    short = {name: short_name(name) for name in names}
    for cut, count in Counter(short.values()).items():
        if count > 1:
            alike = [name for name in short if short[name] == cut]
            start = max(len(os.path.commonprefix(alike)) - 8, 0)  # noqa: RUF071 (no paths)
            middles = [f"{cut[:8]}...{one_line(name[start:], _NAME_WIDTH - 11)}" for name in alike]
            is_distinct = len(set(middles)) == count
            short.update(zip(alike, middles if is_distinct else map(one_line, alike), strict=True))
    return short
