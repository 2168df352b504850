"""ERBench's graded metrics: how alike two formulas are as trees."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from apted import APTED, Config

from ..formula.expression import Expression

MAX_TREE_NODES = 300
MAX_NODE_PAIRS = 5000
"""Edit distance costs at least the product of the two sizes."""

_NEUTRAL = {"Add": "0", "Mul": "1"}


class _Tree(NamedTuple):
    text: str
    """Spells the whole tree, so it serves to sort and to compare."""
    name: str
    children: tuple[_Tree, ...]
    size: int


def tree_metrics(truth: Expression, formula: Expression) -> tuple[float | None, float | None]:
    """The Jaccard index and the normalised tree edit distance; None for what is too large."""
    if truth == formula:
        return 1.0, 0.0
    second = _canonical_tree(formula)
    first = second and _canonical_tree(truth)
    if first is None or second is None:
        return None, None
    if first.text == second.text:
        return 1.0, 0.0
    ours, theirs = _subtrees(first), _subtrees(second)
    jaccard = len(ours & theirs) / len(ours | theirs)
    if first.size * second.size > MAX_NODE_PAIRS:
        return jaccard, None
    edits = APTED(first, second, Config()).compute_edit_distance()
    return jaccard, edits / (first.size + second.size)


def _subtrees(tree: _Tree) -> set[str]:
    found, pending = set(), [tree]
    while pending:
        found.add(pending[-1].text)
        pending += pending.pop().children
    return found


@lru_cache(maxsize=256)
def _canonical_tree(expression: Expression) -> _Tree | None:
    from ..formula.sympy_export import SYMPY_FAILURES, canonical_form

    form = canonical_form(expression)
    if form is None:
        return None
    hidden: dict[Any, _Tree] = {}
    try:
        for symbol, part in form.hidden.items():
            hidden[symbol] = _convert(part, hidden)
        tree = _convert(form.root, hidden)
    except SYMPY_FAILURES:
        return None
    return tree if tree.size <= MAX_TREE_NODES else None


def _convert(part: Any, hidden: dict[Any, _Tree]) -> _Tree:
    if part.is_Symbol:
        return hidden.get(part) or _tree(part.name)
    if getattr(part, "is_number", False):
        return _number(_value(part))
    name = type(part).__name__
    if name in _NEUTRAL:
        return _sum_or_product(name, part.args, hidden)
    children = [_convert(argument, hidden) for argument in part.args]
    if name == "Pow" and children[1].text == "1":
        return children[0]
    return _tree(name, sorted(children) if name in ("Min", "Max", "And", "Or") else children)


def _sum_or_product(name: str, parts: Iterable[Any], hidden: dict[Any, _Tree]) -> _Tree:
    """Flat and sorted, with all its constants as one number, which is left out if it is neutral."""
    numbers = [_value(part) for part in parts if part.is_number]
    trees = [_convert(part, hidden) for part in parts if not part.is_number]
    flat = [leaf for tree in trees for leaf in (tree.children if tree.name == name else [tree])]
    constant = _number(sum(numbers) if name == "Add" else math.prod(numbers))
    children = [constant] * (constant.text != _NEUTRAL[name]) + sorted(flat)
    return children[0] if len(children) == 1 else _tree(name, children)


def _value(part: Any) -> complex:
    return float(part) if part.is_Number else complex(part.n(8))


def _number(value: complex) -> _Tree:
    real = value.imag == 0 and cmath.isfinite(value)
    return _tree(f"{value.real + 0.0:.3g}" if real else "undefined")


def _tree(name: str, children: Iterable[_Tree] = ()) -> _Tree:
    below = tuple(children)
    text = f"{name}({','.join(child.text for child in below)})" if below else name
    return _Tree(text, name, below, 1 + sum(child.size for child in below))
