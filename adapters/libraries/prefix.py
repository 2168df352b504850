"""Programs that a library keeps as a list of tokens, with each operator before its operands."""

from __future__ import annotations

from typing import Sequence


def prefix_text(tokens: Sequence[tuple[str, int]]) -> str:
    """Turn names and their arities, as in `add x0 sin x1`, into `add(x0, sin(x1))`."""
    stack: list[str] = []
    for name, arity in reversed(tokens):
        arguments = [stack.pop() for _ in range(arity)]
        stack.append(f"{name}({', '.join(arguments)})" if arguments else name)
    return stack.pop()
