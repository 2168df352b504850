"""`sympy.count_ops`. Polynomials, the commonest answers, are counted without importing SymPy."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from .operators import Node
from .tape import fold

MAX_COUNTED_NODES = 1000


class _Term(NamedTuple):
    """A product of at most one number and of powers of different variables."""

    powers: dict[int, int]
    number: Node | None = None
    negative: bool = False


@lru_cache(maxsize=1024)
def count_operations(tape: tuple[Node, ...]) -> int | None:
    if len(tape) > MAX_COUNTED_NODES:
        return None
    terms = fold(tape, _terms)
    if terms and len({frozenset(term.powers.items()) for term in terms}) == len(terms):
        return _count_polynomial(terms)
    from .sympy_export import count_ops

    return count_ops(tape)


def _terms(node: Node, *operands: list[_Term]) -> list[_Term]:
    """The terms of a polynomial in which SymPy would find nothing to work out; else none."""
    op, value = node
    if not all(operands):
        return []
    if op == "var":
        return [_Term({value: 1})]
    if op in ("int", "dec"):
        return [_Term({}, node)] if value else []
    if op == "add":
        return operands[0] + operands[1]
    if op in ("neg", "sub"):
        negated = [term._replace(negative=not term.negative) for term in operands[-1]]
        return negated if op == "neg" else operands[0] + negated
    if op in ("mul", "pow") and len(operands[0]) == len(operands[1]) == 1:
        return (_product if op == "mul" else _power)(operands[0][0], operands[1][0])
    return []


def _product(left: _Term, right: _Term) -> list[_Term]:
    if (left.number and right.number) or left.powers.keys() & right.powers.keys():
        return []
    powers = {**left.powers, **right.powers}
    return [_Term(powers, left.number or right.number, left.negative != right.negative)]


def _power(base: _Term, exponent: _Term) -> list[_Term]:
    if base.number or base.negative or exponent.powers or exponent.negative:
        return []
    if exponent.number is None or exponent.number.op != "int":
        return []
    return [_Term({column: n * exponent.number.value for column, n in base.powers.items()})]


def _count_polynomial(terms: list[_Term]) -> int:
    first = terms[0]
    if len(terms) == 1 and not first.powers and first.number and first.number.op == "dec":
        return 0  # to SymPy, a lone decimal's minus sign is no operation
    count = len(terms) - 1 + all(term.negative for term in terms)
    for powers, number, _ in terms:
        factors = len(powers) + (number not in (None, Node("int", 1)))
        count += max(factors - 1, 0) + sum(exponent > 1 for exponent in powers.values())
    return count
