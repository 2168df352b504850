"""Tree edit distance at unit costs, by the algorithm of Zhang and Shasha (1989).

On trees as small as formulas it is over ten times as fast as the `apted` package, which the tests
check it against.
"""

from __future__ import annotations

from typing import NamedTuple

from .canonical import Tree


class _Listing(NamedTuple):
    """A tree's mirror image in post-order. Mirrored, a product's large last factor comes first."""

    labels: list[str]
    sizes: list[int]
    keyroots: list[int]
    """The inner nodes that are nobody's first child, from the bottom up."""

    @classmethod
    def of(cls, root: Tree) -> _Listing:
        nodes, pending = [], [root]
        while pending:
            nodes.append(pending.pop())
            pending += reversed(nodes[-1].children)
        sizes = [node.size for node in reversed(nodes)]
        highest = {index - size: index for index, size in enumerate(sizes) if size > 1}
        return cls([node.name for node in reversed(nodes)], sizes, sorted(highest.values()))

    def distances_to_leaf(self, label: str) -> list[int]:
        """For each subtree: all its nodes go but one, which is relabelled unless it matches."""
        distances, since_match = [], len(self.sizes)
        for own, size in zip(self.labels, self.sizes, strict=True):
            since_match = 0 if own == label else since_match + 1
            distances.append(size - 1 if since_match < size else size)
        return distances


def edit_distance(first: Tree, second: Tree) -> int:
    rows, columns = _Listing.of(first), _Listing.of(second)
    # The distance between each pair of subtrees. Pairs with a leaf need no search.
    between = [
        columns.distances_to_leaf(label) if size == 1 else [0] * second.size
        for label, size in zip(rows.labels, rows.sizes, strict=True)
    ]
    to_leaf = {label: rows.distances_to_leaf(label) for label in {"", *rows.labels}}
    for column, size in enumerate(columns.sizes):
        if size == 1:
            distances = to_leaf.get(columns.labels[column], to_leaf[""])
            for row, distance in zip(between, distances, strict=True):
                row[column] = distance
    for root in columns.keyroots:
        start = root + 1 - columns.sizes[root]
        # Each node, with how many nodes of this subtree come before its own subtree.
        nodes = [(j, j + 1 - columns.sizes[j] - start) for j in range(start, root + 1)]
        for other in rows.keyroots:
            _compare_forests(rows, other, columns.labels, nodes, between)
    return between[-1][-1]


def _compare_forests(
    rows: _Listing,
    root: int,
    labels: list[str],
    nodes: list[tuple[int, int]],
    between: list[list[int]],
) -> None:
    """Fill in `between` for the nodes on the leftmost paths of two subtrees."""
    start = root + 1 - rows.sizes[root]
    table = [list(range(len(nodes) + 1))]
    for i in range(start, root + 1):
        before = i + 1 - rows.sizes[i] - start
        above, earlier, subtrees = table[-1], table[before], between[i]
        best = above[0] + 1
        row = [best]
        for position, (j, preceding) in enumerate(nodes):
            if before or preceding:
                matched = earlier[preceding] + subtrees[j]
            else:
                matched = above[position] + (rows.labels[i] != labels[j])
            # The least of inserting, deleting and matching. `min` would double the time.
            deleted = above[position + 1]
            best = 1 + (deleted if deleted < best else best)
            if matched < best:
                best = matched
            if not (before or preceding):
                subtrees[j] = best
            row.append(best)
        table.append(row)
