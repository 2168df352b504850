"""Take off what surrounds a formula in a tool's output: fences, comments and a left-hand side."""

from __future__ import annotations

import re

from ...errors import FormulaError
from ..dialects import NAME
from .tokens import to_ascii_signs

_FENCE = re.compile(
    r"\A`+(?:(?:python3?|py|sympy|julia|math|latex|text|txt|plaintext)\s*\n)?", re.I
)
_COMMENT = re.compile(r"(?<!\S)# .*")
_OPERANDS_ON_TWO_LINES = re.compile(r"[\w)\].]\n\s*[\w(\[.]")
_ONLY_SIGNS = re.compile(r"[-+*/_=\s]+")
_INDENTED_TERM = re.compile(r"\s+- ")
_BULLET_OR_EXPONENTS = re.compile(r"- .*|[0-9\s]+")

_ORDER = r"(?:(?:\*\*|\^)\(?[0-9]\)?)?"
_STATE = rf"(?:{NAME}|\({NAME}\))"
_ARGUMENTS = r"(?:\([\w,]*\)|\[[\w+-]*\])?"
# It is matched without spaces: y, f(x0,x1), x[k+1], (x0)', dy/dt, d^2y/dt^2 or d/dt(y).
_LEFT_SIDE = re.compile(
    rf"(?:(?P<name>{_STATE})['′\u0302\u0307\u0308]*(?P<arguments>{_ARGUMENTS})"
    rf"|[d∂]{_ORDER}{_STATE}{_ARGUMENTS}/[d∂]{NAME}{_ORDER}"
    rf"|[d∂]{_ORDER}/[d∂]{NAME}{_ORDER}(?:{_STATE})?{_ARGUMENTS}):?"
)
_LONGEST_LEFT_SIDE = 2000  # A longer one is no name, and the pattern could take long to fail.

# What `repr` and SymPy's `srepr` put around a name or a number.
_CONSTRUCTORS = re.compile(
    r"\b(?:Symbol|Float)\((['\"])(?P<quoted>[^'\"]+)\1(?:, ?\w+=\w+)*\)"
    r"|\b(?:np|numpy)\.u?int[0-9]*\((?P<whole>-?[0-9]+)\)"
    r"|\bExprCondPair(?=\()"
)


def unwrap(text: str) -> str:
    """The text in ASCII signs, without fences, dollar signs, comments and a closing semicolon."""
    text = to_ascii_signs(text).strip()
    if text.startswith("`") and text.endswith("`"):
        text = _FENCE.sub("", text).rstrip("`").strip()
    if text.startswith("$") and text.endswith("$"):
        text = text.strip("$")
    if "#" in text:
        text = _COMMENT.sub("", text).strip()
    if not text.isprintable():
        _check_lines([line.rstrip() for line in text.splitlines() if line.strip()])
    if "'" in text or '"' in text or "int" in text or "Pair" in text:
        text = _CONSTRUCTORS.sub(_constructed, text)
    return text.rstrip(";")


def _constructed(match: re.Match[str]) -> str:
    inside = match["quoted"] or match["whole"]
    return f"({inside})" if inside else ""


def _check_lines(lines: list[str]) -> None:
    """Refuse lines that may be something else than one formula that goes on."""
    if len(lines) > 1 and any(map(_ONLY_SIGNS.fullmatch, lines)):
        raise FormulaError("the formula is drawn over several lines; write a fraction as (a)/(b)")
    if _OPERANDS_ON_TWO_LINES.search("\n".join(lines)):
        raise FormulaError("the text has several lines of code or prose; give one formula alone")
    open_brackets = 0
    for line, following in zip(lines, lines[1:]):
        open_brackets += sum(map(line.count, "([")) - sum(map(line.count, ")]"))
        goes_on = open_brackets or line[-1] in "+-*/^="
        if _INDENTED_TERM.match(following) and not _BULLET_OR_EXPONENTS.fullmatch(lines[0]):
            goes_on = True
        if following.lstrip()[0] == "-" and not goes_on:
            raise FormulaError(
                "the text has several lines, and one that begins with a minus may be another"
                " formula; give one formula, on one line or in brackets"
            )


def split_equation(text: str) -> tuple[str | None, str]:
    """The function that the left-hand side calls, if any, and the right-hand side.

    Text that does not begin with a target and `=` is all right-hand side.
    """
    left, equals, right = text.partition("=")
    if not equals or right.startswith("=") or len(left) > _LONGEST_LEFT_SIDE:
        return None, text
    if re.search(r"\w\s+\w", left) and "/" not in left:  # This is `log y`, or prose.
        return None, text
    match = _LEFT_SIDE.fullmatch("".join(left.split()))
    if match is None:
        return None, text
    return match["name"] if (match["arguments"] or "").startswith("(") else None, right
