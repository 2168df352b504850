"""Signs and implied products that people and tools use in more than one sense.

Each function returns why the text cannot be read, or None. `index` is the token in question.
"""

from __future__ import annotations

import re

from .scope import Scope
from .tokens import Tokens, is_number

ADD_A_SIGN = "a product without a sign is ambiguous here; add * or brackets"
BARS = "these bars may separate several equations; give one formula, and write abs(...)"

_OTHER_SIGNS = re.compile(r"---|\s(?:--|\+-|<-)\s|(?<=[0-9])%\s*[-+]|\s\*\*\([0-9]\)√")
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
_LONGEST_ARGUMENT = 200  # In tokens. It bounds the work on deeply nested products.


def other_sign(text: str) -> str | None:
    """Runs of operators that stand for something else: a rule, ±, an arrow, a percentage, ∛."""
    if not (match := _OTHER_SIGNS.search(text)):
        return None
    return (
        f"`{match[0].strip()}` has more than one meaning; write it with brackets, or leave it out"
    )


def julia_sign(text: str, index_base: int) -> str | None:
    """Signs that mean one thing in Julia, which PySR prints, and another everywhere else."""
    if "%" in text:
        return "% has the dividend's sign in Julia, the divisor's in Python; write rem or mod(a, b)"
    if "÷" in text:
        return "÷ rounds towards zero in Julia; write a/b or trunc(a/b)"
    if index_base == 0 and re.search(r"\b[xX]\[", text):
        return "x[1] is the first column in Julia and the second in Python; write x0, x1, ..."
    return None


def implied_product(tokens: Tokens, index: int, scope: Scope) -> str | None:
    """The token begins an operand, and follows one."""
    before, token, after = tokens[index - 1], tokens[index], tokens[index + 1]
    gap = tokens.gap(index)
    if gap not in ("", " "):
        return "a wide gap may separate two formulas; give one formula, with * for a product"
    if token == "|" and tokens.gap(index + 1):
        return BARS
    if token == "[" and after.isdigit() and tokens[index + 2] == "]":
        return "this may be an index or a product; name the variable, or add *"
    if gap and token == "(" and is_number(after) and tokens[index + 2] == ")":
        return "this may be a score or an equation's number, or a product; leave it out, or add *"
    if is_number(before):
        return _after_number(tokens, index, scope)
    if token in ("(", "[") and scope.is_word(before) and _may_be_call(tokens, index, scope):
        return (
            f"{before}{token}... may be a function of what follows, or a product;"
            f" write {before} alone, or {before}*{token}..."
        )
    return None


def _after_number(tokens: Tokens, index: int, scope: Scope) -> str | None:
    before, token, after = tokens[index - 1], tokens[index], tokens[index + 1]
    raised = after in ("^", "**")
    if token in ("e", "E") and token not in scope.columns and not raised:
        return "this may be a broken number such as 1.5e-3, or a product with e; add *"
    if token in ("x10", "X10") and raised:
        return "this may be a power of ten, or a product with the variable x10; add *"
    in_brackets = token == "(" and after.isdigit() and tokens[index + 2] == ")"
    if in_brackets and "." in before:
        return "this may be a number with its uncertainty, or a product; add *"
    return None


def _may_be_call(tokens: Tokens, index: int, scope: Scope) -> bool:
    """Whether a word and the bracket after it may be like P(t), P(t - 1) or e(-x)."""
    word = tokens[index - 1]
    if not scope.is_variable(word):
        return word in ("e", "E")
    inside = _inside(tokens, index)
    if word in inside:  # P(1 - P) is no function of itself.
        return False
    if len(inside) == 1:
        return True
    # Nobody means a function by x0(x1 + 1) over nameless columns, or by k (T - 20) with its space.
    return not tokens.gap(index) and (word in scope.columns or tokens[index] == "[")


def _inside(tokens: Tokens, opening: int) -> list[str]:
    ahead, depth = tokens[opening : opening + _LONGEST_ARGUMENT], 0
    for length, token in enumerate(ahead):
        depth += _BRACKETS.get(token, 0)
        if depth == 0:
            return ahead[1:length]
    return ahead[1:]


def product_in_exponent(tokens: Tokens, index: int, base: str, scope: Scope) -> str | None:
    """An implied product follows an exponent. `base` is the operator of the power's base.

    x0^2x1 is a product, but e^2x0, e^-k t and 2^3x0 are mostly meant to be all exponent. In
    Julia, so is the first.
    """
    before, touches = tokens[index - 1], not tokens.gap(index)
    if scope.dialect.name == "pysr":
        return ADD_A_SIGN
    if before in (")", "]", "|"):
        return None
    if touches and (base in ("e", "int", "dec") or not is_number(before)):
        return ADD_A_SIGN
    if base == "e" and (is_number(before) or tokens[index - 2] == "-"):
        return ADD_A_SIGN
    return None


def prefix_notation(tokens: Tokens, first: int) -> str | None:
    """The bracket or text that begins at `first` has two operands with only a space between."""
    if tokens[first] not in ("+", "-") or not tokens.gap(first + 1):
        return None
    depth, missing = 0, 1
    for index in range(first, min(first + _LONGEST_ARGUMENT, len(tokens) - 1)):
        token = tokens[index]
        if depth == 0 and token in ("+", "-", "*", "/", "^", "**") and tokens.gap(index + 1):
            if missing <= 0:  # In prefix notation, the formula would have ended.
                return None
            missing += 1
        elif depth == 0 and tokens.gap(index):
            missing -= 1
        depth += _BRACKETS.get(token, 0)
        if depth < 0:
            break
    return "this may be prefix notation, which is not read; write a + b, a - b or a*b"


def julia_fraction(tokens: Tokens, index: int) -> str | None:
    """The token is `//` after a whole number."""
    right = [token for token in tokens[index + 1 : index + 5] if token not in ("(", "-", "+")]
    if right and right[0].isdigit():
        return (
            "// between whole numbers is a fraction in Julia and rounds down in Python;"
            " write a/b or floor(a/b), or use the pysr dialect"
        )
    return None


def variable_as_function(name: str, scope: Scope) -> str | None:
    """A function with a variable's name is called on a sum. No tool means a product by that."""
    if scope.dialect.name != "default":
        return None
    return (
        f"{name} is both a variable and a function;"
        f" write {name}*(...) for a product, or sympy.{name}(...) for the function"
    )
