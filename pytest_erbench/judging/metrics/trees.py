"""ERBench's graded metrics: how alike two formulas are as canonical trees.

Sums and products are flat and sorted, like terms and factors are collected, constants are folded,
and nothing is multiplied out. That is much as SymPy arranges a formula, but it is far cheaper, its
work is bounded by the formula's size, and it does not change with SymPy's version.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from apted import APTED

from ...formula.expression import Expression
from ...formula.operators import UNGUARDED, Node, apply, leaf_value

MAX_NODES = 2000
MAX_EDITED_NODES = 250
MAX_NODE_PAIRS = 10_000
"""Edit distance costs at least the product of the two sizes."""

_COMMUTATIVE = frozenset(["min", "max", "and", "or", "eq", "ne"])
_MIRRORED = {"gt": "lt", "ge": "le"}
_ROOTS = {"sqrt": 1 / 2, "cbrt": 1 / 3}
_CANCELLED = 1e-12


class Tree(str):
    """A tree that is also the text that spells it, so that comparing never has to descend.

    The text begins with the tree's variables. Sorting by those first keeps a term in its place
    when only its function changes.
    """

    __slots__ = ("children", "name", "size", "text", "variables")
    name: str
    children: tuple[Tree, ...]
    size: int
    text: str
    variables: set[str]

    @classmethod
    def of(cls, name: str, children: Iterable[Tree] = ()) -> Tree:
        below = tuple(children)
        text, size, variables = name, 1, {name} if name[0] == "x" else set()
        if below:
            text = f"{name}({','.join([child.text for child in below])})"
            for child in below:
                size += child.size
                variables |= child.variables
        tree = cls(",".join(sorted(variables)) + " " + text)
        tree.name, tree.children, tree.size = name, below, size
        tree.text, tree.variables = text, variables
        return tree


_Product: TypeAlias = tuple[tuple[Tree, float], ...]  # sorted bases, with their exponents
_Sum: TypeAlias = dict[_Product, float]  # products, with their coefficients; () is the constant


def tree_metrics(truth: Expression, formula: Expression) -> tuple[float | None, float | None]:
    """The Jaccard index and the normalised tree edit distance; None for what is too large."""
    if max(truth.size, formula.size) > MAX_NODES:
        return None, None
    (first, ours), (second, theirs) = _with_subtrees(truth), _with_subtrees(formula)
    if first == second:
        return 1.0, 0.0
    jaccard = len(ours & theirs) / len(ours | theirs)
    if max(first.size, second.size) > MAX_EDITED_NODES or first.size * second.size > MAX_NODE_PAIRS:
        return jaccard, None
    edits: int = APTED(first, second).compute_edit_distance()
    return jaccard, edits / (first.size + second.size)


@lru_cache(maxsize=128)
def _with_subtrees(expression: Expression) -> tuple[Tree, frozenset[Tree]]:
    with np.errstate(all="ignore"):
        root = _sum_tree(expression.fold(_visit))
    found = [root]
    for tree in found:
        found += tree.children
    return root, frozenset(found)


def _visit(node: Node, *operands: _Sum) -> _Sum:
    op, value = node
    if op == "var":
        return _alone(Tree.of(f"x{value}"))
    if not operands:
        return _constant(leaf_value(node))
    if all(map(_is_constant, operands)):
        return _constant(float(apply(node, *(operand.get((), 0.0) for operand in operands))))
    plain = UNGUARDED.get(op, op)
    return operands[0] if plain is None else _operate(plain, *operands)


def _operate(op: str, first: _Sum, *others: _Sum) -> _Sum:
    if op == "neg":
        return _scale(first, -1.0)
    if op in ("add", "sub"):
        return _add(first, others[0] if op == "add" else _scale(others[0], -1.0))
    if op in ("mul", "div"):
        return _multiply(first, others[0] if op == "mul" else _power(others[0], -1.0))
    if op in _ROOTS:
        return _power(first, _ROOTS[op])
    if op == "expm1":
        return _add(_operate("exp", first), _constant(-1.0))
    if op == "log1p":
        return _operate("log", _add(first, _constant(1.0)))
    if op == "pow" and _is_constant(others[0]):
        return _power(first, others[0].get((), 0.0))
    if op == "pow" and first == _constant(math.e):
        return _operate("exp", others[0])
    children = [_sum_tree(operand) for operand in (first, *others)]
    if op in _MIRRORED:
        return _alone(Tree.of(_MIRRORED[op], reversed(children)))
    return _alone(Tree.of(op, sorted(children) if op in _COMMUTATIVE else children))


def _constant(value: float) -> _Sum:
    return {(): value} if value else {}


def _is_constant(terms: _Sum) -> bool:
    return not terms or (len(terms) == 1 and () in terms)


def _alone(tree: Tree) -> _Sum:
    return {((tree, 1.0),): 1.0}


def _scale(terms: _Sum, factor: float) -> _Sum:
    return {product: scaled for product, old in terms.items() if (scaled := old * factor)}


def _add(first: _Sum, second: _Sum) -> _Sum:
    """It changes its operands, since copies would make a long sum quadratic."""
    shorter, longer = sorted([first, second], key=len)
    for product, coefficient in shorter.items():
        total = longer.pop(product, 0.0) + coefficient
        if not abs(total) < _CANCELLED * abs(coefficient) and total:
            longer[product] = total
    return longer


def _multiply(first: _Sum, second: _Sum) -> _Sum:
    for number, other in (first, second), (second, first):
        if _is_constant(number):
            return _scale(other, number.get((), 0.0))
    (left, left_factor), (right, right_factor) = _as_product(first), _as_product(second)
    powers = dict(left)
    for base, exponent in right:
        powers[base] = powers.get(base, 0.0) + exponent
    product = tuple(sorted(power for power in powers.items() if abs(power[1]) > _CANCELLED))
    return _scale({product: left_factor}, right_factor)


def _power(terms: _Sum, exponent: float) -> _Sum:
    if _is_constant(terms) or exponent == 0:
        return _constant(float(np.power(terms.get((), 0.0), exponent)))
    if exponent == 1:
        return terms
    product, factor = _as_product(terms)
    if not exponent.is_integer() and (factor < 0 or [power for _, power in product] != [1]):
        # A root does not distribute: sqrt(x**2) is not x.
        factor = abs(factor)
        product = ((_sum_tree(_scale(terms, 1 / factor)), 1.0),)
    raised = tuple((base, power * exponent) for base, power in product)
    return _scale({raised: 1.0}, float(np.power(factor, exponent)))


def _as_product(terms: _Sum) -> tuple[_Product, float]:
    """A sum gives up its first coefficient, so that (2*a + 2*b)*c equals 2*(a + b)*c."""
    first = min(terms)
    factor = terms[first]
    if len(terms) == 1:
        return first, factor
    return ((_sum_tree(_scale(terms, 1 / factor)), 1.0),), factor


def _sum_tree(terms: _Sum) -> Tree:
    trees = [_product_tree(product, terms[product]) for product in sorted(terms)]
    return _joined("add", trees) if trees else _number(0.0)


def _product_tree(product: _Product, coefficient: float) -> Tree:
    factors = []
    for base, exponent in product:
        power = _number(exponent)
        factors.append(base if power.name == "1" else Tree.of("pow", [base, power]))
    number = _number(coefficient)
    return _joined("mul", factors if factors and number.name == "1" else [number, *factors])


def _joined(name: str, trees: list[Tree]) -> Tree:
    return trees[0] if len(trees) == 1 else Tree.of(name, trees)


def _number(value: float) -> Tree:
    return Tree.of(f"{value:.3g}")
