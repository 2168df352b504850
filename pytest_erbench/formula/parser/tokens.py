"""Text to tokens: Unicode signs become ASCII ones, and numbers become nodes."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import List

from ...errors import FormulaError, shorten
from ..dialects import NAME
from ..operators import Node

MAX_DIGITS = 1000
END = ""
INVISIBLE_TIMES = "\u2062"  # It ends a name, as in 2πr, but is no space.

NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_JULIA_NUMBER = r"[0-9]+\.[0-9]+f[-+]?[0-9]+"
_TOKEN = (
    r"[xX]\[(?:\s*(?::|\.\.\.)\s*,)?\s*[0-9]+\s*\]"
    rf"|{NAME}(?:\.{NAME})*|{NUMBER}"
    rf"|\*\*|//|&&|!!|[<>=!]=|\.[*/^]|[^\s{INVISIBLE_TIMES}]"
)
is_number = re.compile(f"{_JULIA_NUMBER}|{NUMBER}").fullmatch
is_name = re.compile(NAME).fullmatch

_SUPERSCRIPT = re.compile("[⁰¹²³ⁱ⁴-ⁿʰ-ʸˠ-ˤᴬ-ᵡᶛ-ᶿ]+")
_END_OF_SUBSCRIPT = re.compile(r"(?<=[₀-₉])(?=[^\W\d_₀-₉])")
_FRACTION = re.compile(r"((?<![\w.])[0-9]+ ?)?([¼-¾⅐-⅞])")  # as in 2½
_SIGNS = str.maketrans(
    {
        **dict.fromkeys("−–‐‑", "-"),
        **dict.fromkeys("·×⋅∗∙•", "*"),
        **dict.fromkeys("÷∕⁄", "/"),
        "≤": "<=",
        "≥": ">=",
        "≠": "!=",
        "≈": "=",
        "∣": "|",
        "π": f"{INVISIBLE_TIMES}π{INVISIBLE_TIMES}",
        "ℯ": "e",
        **dict.fromkeys("\u200b\ufeff", ""),
    }
)


def to_ascii_signs(text: str) -> str:
    if text.isascii():
        return text
    # NFKC alone would turn x₀² into x02.
    text = _SUPERSCRIPT.sub(r"**(\g<0>)", _FRACTION.sub(r"(\1+\2)", text))
    text = _END_OF_SUBSCRIPT.sub(INVISIBLE_TIMES, text)
    return unicodedata.normalize("NFKC", text).translate(_SIGNS)


def spelling(name: str) -> str:
    """The token for a variable with this name."""
    return to_ascii_signs(name).strip().strip(INVISIBLE_TIMES)


class Tokens(List[str]):
    """The tokens of a text, then `END` twice, so that a reader may always look ahead."""

    def __init__(self, tokens: Iterable[str], text: str = "") -> None:
        super().__init__(tokens)
        self += (END, END)
        self._text = text

    def gap(self, index: int) -> str:
        """The white space before a token."""
        return self._gaps[index] if self._text else ""

    @cached_property
    def _gaps(self) -> list[str]:
        gaps, end = [], 0
        for token in self:
            start = self._text.index(token, end)
            gaps.append(self._text[end:start].replace(INVISIBLE_TIMES, ""))
            end = start + len(token)
        return gaps


def tokenizer(names: Sequence[str]) -> re.Pattern[str]:
    """A pattern whose `findall` gives tokens. Names such as `mass (kg)` stay in one piece."""
    odd = sorted((name for name in names if not is_name(name)), key=len, reverse=True)
    patterns = [re.escape(name) + (r"(?!\w)" if name[-1].isalnum() else "") for name in odd]
    patterns.append("[-+(),]")
    if not any(re.fullmatch("f[0-9]*", name) for name in names):
        patterns.append(_JULIA_NUMBER)
    return re.compile(f" ?({'|'.join([*patterns, _TOKEN])})")


@lru_cache(maxsize=4096)
def literal(token: str) -> Node:
    if len(token) > MAX_DIGITS:
        raise FormulaError(f"a number has more than {MAX_DIGITS:,} digits")
    token = token.replace("f", "e")
    rounded = float(token)
    underflows = rounded == 0 and token.lower().partition("e")[0].strip("0.")
    if math.isinf(rounded) or underflows:
        raise FormulaError(f"the number {shorten(token)} is beyond the range of float64")
    if token.isdigit():
        return Node("int", int(token))
    return Node("dec", Decimal(token if rounded else "0.0"))
