"""ERBench's graded metrics: how alike two formulas are as trees."""

from __future__ import annotations

from functools import lru_cache

from ..formula.expression import Expression
from .canonical import Tree, canonical_tree
from .edit_distance import edit_distance

MAX_NODES = 2000
MAX_EDITED_NODES = 250
MAX_NODE_PAIRS = 10_000
"""Edit distance costs at least the product of the two sizes."""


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
    return jaccard, edit_distance(first, second) / (first.size + second.size)


@lru_cache(maxsize=128)
def _with_subtrees(expression: Expression) -> tuple[Tree, frozenset[Tree]]:
    root = canonical_tree(expression)
    found = [root]
    for tree in found:
        found += tree.children
    return root, frozenset(found)
