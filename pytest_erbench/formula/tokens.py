"""Text to tokens: the wrapping comes off, Unicode becomes ASCII, and numbers become nodes."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from ..errors import FormulaError
from .operators import Node

MAX_DIGITS = 1000

NAME = r"[^\W\d]\w*"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_JULIA_NUMBER = r"[0-9]+\.[0-9]+f[-+]?[0-9]+"
_TOKEN = (
    r"[-+(),]"
    r"|[xX]\[(?:\s*(?::|\.\.\.)\s*,)?\s*[0-9]+\s*\]"
    rf"|{NAME}(?:\.{NAME})*|{_NUMBER}"
    r"|\*\*|//|&&|!!|[<>=!]=|\.[*/^]|\S"
)
is_number = re.compile(f"{_JULIA_NUMBER}|{_NUMBER}").fullmatch
is_name = re.compile(NAME).fullmatch

_FENCE = re.compile(
    r"\A`+(?:(?:python3?|py|sympy|julia|math|latex|text|txt|plaintext)\s*\n)?", re.I
)
_COMMENT = re.compile(r"(?<!\S)# .*")
_LINE_BREAK = re.compile(r"[\w)\].][^\S\n]*\n\s*[\w(\[.]")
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
        "π": " π ",
        "ℯ": "e",
        **dict.fromkeys("\u200b\ufeff", ""),
    }
)


def to_ascii_signs(text: str) -> str:
    if text.isascii():
        return text
    # NFKC alone would turn x₀² into x02.
    text = _SUPERSCRIPT.sub(r"**(\g<0>)", _FRACTION.sub(r"(\1+\2)", text))
    text = _END_OF_SUBSCRIPT.sub(" ", text)
    return unicodedata.normalize("NFKC", text).translate(_SIGNS)


def unwrap(text: str) -> str:
    """The formula, without code fences, dollar signs, comments and a closing semicolon."""
    text = to_ascii_signs(text).strip()
    if text.startswith("`") and text.endswith("`"):
        text = _FENCE.sub("", text).rstrip("`").strip()
    if text.startswith("$") and text.endswith("$"):
        text = text.strip("$")
    if "#" in text:
        text = _COMMENT.sub("", text).strip()
    if "\n" in text and _LINE_BREAK.search(text):
        raise FormulaError("the text has several lines of code or prose; give one formula alone")
    return text.rstrip(";")


def tokenizer(names: Sequence[str]) -> re.Pattern[str]:
    """A pattern whose `findall` gives tokens. Names such as `mass (kg)` stay in one piece."""
    odd = sorted((name for name in names if not is_name(name)), key=len, reverse=True)
    patterns = [re.escape(name) + (r"(?!\w)" if name[-1].isalnum() else "") for name in odd]
    if not any(re.fullmatch("f[0-9]*", name) for name in names):
        patterns.append(_JULIA_NUMBER)
    return re.compile("|".join([*patterns, _TOKEN]))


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


def shorten(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
