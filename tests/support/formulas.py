"""Random formulas, as text."""

from hypothesis import strategies as st


def formulas(leaves, layouts, max_leaves=6):
    """Trees whose inner nodes are `layouts` such as "sin({})" or "({} + {})"."""

    def extend(smaller):
        return st.builds(str.format, st.sampled_from(layouts), smaller, smaller, smaller)

    return st.recursive(st.sampled_from(leaves), extend, max_leaves=3 * max_leaves)
