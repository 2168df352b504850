"""A tool's output as tokens, without fences, comments, a left-hand side or the tool's habits."""

from __future__ import annotations

import re

from ...errors import FormulaError, shorten
from ..dialects import NAME, PRIMITIVE_CONSTANTS
from . import ambiguity
from .scope import Scope
from .tokens import END, INVISIBLE_TIMES, NUMBER, Tokens, to_ascii_signs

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

# What `repr` and SymPy's `srepr` put around a name or a number, such as PyTorch's tensor(2.5).
_CONSTRUCTORS = re.compile(
    r"\b(?:Symbol|Float)\((['\"])(?P<quoted>[^'\"]+)\1(?:, ?\w+=\w+)*\)"
    r"|\b(?:np|numpy)\.u?int[0-9]*\((?P<whole>-?[0-9]+)\)"
    rf"|\b(?:\w+\.)?(?:[tT]ensor|[aA]rray)\(\[{{0,2}}(?P<scalar>-?{NUMBER})\]{{0,2}}"
    r"(?:,\s*\w+=[\w.:<>']+)*\)"
    r"|\bExprCondPair(?=\()"
)
_UNCERTAIN = re.compile(rf"\( *(-?{NUMBER}) *± *{NUMBER} *\)")


def tokens_of(text: str, scope: Scope) -> Tokens:
    dialect = scope.dialect
    if dialect.name == "pysr":
        _refuse(ambiguity.julia_sign(text, dialect.index_base))
    left, text = _split_equation(unwrap(text), scope)
    _refuse(ambiguity.other_sign(text))
    tokens = scope.tokenize(_from_pysindy(left, text, scope) if dialect.name == "pysindy" else text)
    if tokens[0] == END:
        raise FormulaError("the formula is empty")
    if dialect.name == "dso" and "," in tokens and "(" not in tokens:
        return Tokens(_bracket_preorder(tokens[: tokens.index(END)], scope))
    return tokens


def _refuse(problem: str | None) -> None:
    if problem is not None:
        raise FormulaError(problem)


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
    return _CONSTRUCTORS.sub(_constructed, text).rstrip(";")


def _constructed(match: re.Match[str]) -> str:
    inside = match["quoted"] or match["whole"] or match["scalar"]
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


def _split_equation(text: str, scope: Scope) -> tuple[str, str]:
    """Its two sides. Text that does not begin with a target and `=` is all right-hand side."""
    left, equals, right = text.partition("=")
    if not equals or right.startswith("=") or len(left) > _LONGEST_LEFT_SIDE:
        return "", text
    if re.search(r"\w\s+\w", left) and "/" not in left:  # This is `log y`, or prose.
        return "", text
    match = _LEFT_SIDE.fullmatch("".join(left.split()))
    if match is None:
        return "", text
    if (match["arguments"] or "").startswith("(") and scope.is_function(match["name"]):
        raise FormulaError(f"solve `{shorten(match['name'])}(...) = ...` for the target")
    return match[0], right


def _from_pysindy(left: str, right: str, scope: Scope) -> str:
    """PySINDy may print x0[k] for a state, x0x1 for a product, and an error beside a number."""
    names = sorted(map(re.escape, scope.columns), key=len, reverse=True)
    variables = re.compile("|".join(names or ["x[0-9]+"])).findall

    def is_product(word: str) -> bool:
        is_taken = word in PRIMITIVE_CONSTANTS or scope.is_function(word)
        return "".join(variables(word)) == word and not is_taken

    if left and is_product(left.strip("()")):
        raise FormulaError(
            f"`{shorten(left)} = ...` has inputs on its left, so it is an implicit equation;"
            " solve it for the target"
        )
    return re.sub(
        rf"(?<![\w.]){NAME}",
        lambda word: INVISIBLE_TIMES.join(variables(word[0])) if is_product(word[0]) else word[0],
        _UNCERTAIN.sub(r"(\1)", right.replace("[k]", "")),
    )


def _bracket_preorder(tokens: list[str], scope: Scope) -> list[str]:
    """Turn DSO's `add,x1,sin,x2` into `add(x1,sin(x2))`."""
    bracketed: list[str] = []
    missing: list[int] = []  # How many arguments each open call still lacks.
    for token in [*tokens, ","]:
        if token != ",":
            bracketed.append(token)
        elif bracketed and bracketed[-1] not in scope.columns and scope.arities(bracketed[-1]):
            missing.append(scope.arities(bracketed[-1])[0])
            bracketed.append("(")
        else:
            while missing and missing[-1] == 1:
                missing.pop()
                bracketed.append(")")
            if missing:
                missing[-1] -= 1
            bracketed.append(",")
    if missing:
        raise FormulaError("the list of tokens ends before every operator has its operands")
    return bracketed[:-1]
