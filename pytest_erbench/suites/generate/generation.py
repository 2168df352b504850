"""Draw distinct, fair equations from a seed, evenly over complexity and number of variables."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from ...errors import UsageError, unknown_name
from ...problems.equation import Equation, stable_hash
from ..audit import HEAVY_TAIL, FunctionIndex, inspect
from ..selection import even_order, parse_spans
from . import random_laws, sequences

MOST_VARIABLES = 10
_PATIENCE = 3000
"""Give up after this many failed drafts in a row, divided by their number of operators."""
_LEAST_DRAFTS = 100
_MOST_OPERATORS = 200
_OPEN_END_OPERATORS = 15  # what a range such as `8-` ends at
_LONGEST_REWRITTEN = 20
"""Multiplying a longer law out can take minutes."""


class _Kind(NamedTuple):
    draft: Callable[[Random, int, int], Equation | None]
    settle: Callable[[Equation], Equation | None]
    prefix: str
    complexity: str
    variables: str
    most_variables: int
    rewrites: tuple[str, ...]
    """The SymPy functions that must not find a shorter form."""
    tolerated: tuple[str, ...] = ()


KINDS = {
    "synthetic": _Kind(
        draft=random_laws.random_law,
        settle=random_laws.settle,
        prefix="syn",
        complexity="1-15",
        variables="1-5",
        most_variables=MOST_VARIABLES,
        rewrites=("expand_mul", "together"),
    ),
    "sequences": _Kind(
        draft=sequences.random_sequence,
        settle=sequences.settle,
        prefix="seq",
        complexity="1-12",
        variables="1",
        most_variables=1,
        rewrites=("expand", "factor"),
        tolerated=(HEAVY_TAIL,),  # an exponential's last term outweighs the others
    ),
}


def generate(
    count: int,
    seed: int | str = 0,
    kind: str = "synthetic",
    complexity: str | None = None,
    variables: str | None = None,
    unlike: Iterable[str] = (),
) -> Iterator[Equation]:
    """`count` equations, one by one; a longer run starts with those of a shorter one.

    `complexity` and `variables` are written as in a selection. No equation is a rearrangement of
    one of the formulas in `unlike`.
    """
    if kind not in KINDS:
        raise unknown_name("kind of equation", kind, KINDS)
    if count < 1:
        raise UsageError(f"cannot generate {count} equations. Ask for at least 1.")
    rules = KINDS[kind]
    levels = _values(
        "complexity", complexity or rules.complexity, _OPEN_END_OPERATORS, _MOST_OPERATORS
    )
    most = rules.most_variables
    dimensions = _values(f"number of variables of {kind}", variables or rules.variables, most, most)
    if levels[-1] < dimensions[0] - 1:
        raise UsageError(
            f"a law in {dimensions[0]} variables needs at least {dimensions[0] - 1} operators, "
            f"but the complexity is at most {levels[-1]}. Raise it, or ask for fewer variables."
        )
    source = _Source(rules, seed, unlike)
    return _take_turns(source, count, [levels[i] for i in even_order(len(levels))], dimensions)


def _values(what: str, text: str, open_end: int, most: int) -> list[int]:
    values: set[int] = set()
    for low, high in parse_spans(what, text):
        last = max(low, open_end) if high == float("inf") else int(high)
        if not 1 <= last <= most:
            limits = f"from 1 to {most}" if most > 1 else "1"
            raise UsageError(f"the {what} must be {limits}, not {text}.")
        values.update(range(max(low, 1), last + 1))
    return sorted(values)


class _Source:
    """Draws laws that are sound and new."""

    def __init__(self, kind: _Kind, seed: int | str, unlike: Iterable[str]) -> None:
        self.kind = kind
        self._seed = seed
        self._avoided = set(map(_ingredients, unlike))
        self._written: set[str] = set()
        self._functions = FunctionIndex()

    def laws(self, complexity: int, n_variables: int) -> Iterator[Equation]:
        rng = Random(stable_hash(self.kind.prefix, self._seed, complexity, n_variables))
        failures = 0
        while failures < max(_PATIENCE // complexity, _LEAST_DRAFTS):
            draft = self.kind.draft(rng, complexity, n_variables)
            law = draft and self._accept(draft)
            failures = 0 if law else failures + 1
            if law:
                yield law

    def _accept(self, draft: Equation) -> Equation | None:
        if draft.formula in self._written or _ingredients(draft.formula) in self._avoided:
            return None
        law = self.kind.settle(draft)
        if law is None or any(found.kind not in self.kind.tolerated for found in inspect(law)):
            return None
        self._written.add(law.formula)
        if self._functions.find(law) or not _states_its_complexity(law, self.kind.rewrites):
            return None
        self._functions.add(law)
        return law


def _states_its_complexity(law: Equation, rewrites: tuple[str, ...]) -> bool:
    import sympy

    counted = law.truth.complexity()
    if counted is None or counted != law.stated_complexity:
        return False
    if counted > _LONGEST_REWRITTEN:
        return True
    written = law.truth.to_sympy()
    return all(sympy.count_ops(getattr(sympy, name)(written)) >= counted for name in rewrites)


def _ingredients(formula: str) -> tuple[str, ...]:
    """The sorted tokens, which stay the same when a formula is reordered or regrouped."""
    return tuple(sorted(re.findall(r"[\w.]+|[*/]", formula.replace("/", "*"))))


def _take_turns(
    source: _Source, count: int, levels: Sequence[int], dimensions: Sequence[int]
) -> Iterator[Equation]:
    """Take turns over the levels and, within each, over the numbers of variables."""
    queues: deque[deque[Iterator[Equation]]] = deque()
    for turn, level in enumerate(levels):
        queues.append(deque(source.laws(level, n) for n in dimensions if n <= level + 1))
        queues[-1].rotate(-turn)
    made = 0
    while made < count:
        if not queues:
            raise UsageError(
                f"found only {made} distinct laws of this complexity and number of variables, "
                f"not {count}. Ask for fewer, or for another complexity."
            )
        if not queues[0]:
            queues.popleft()
        elif (law := next(queues[0][0], None)) is None:
            queues[0].popleft()
        else:
            made += 1
            yield replace(law, id=f"{source.kind.prefix}-{made:05}")
            queues[0].rotate(-1)
            queues.rotate(-1)
