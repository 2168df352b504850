"""Draw distinct, fair equations from a seed, evenly over complexity and number of variables."""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from random import Random
from typing import NamedTuple, TypeVar

from ...errors import UsageError, unknown_name
from ...problems.equation import Equation, stable_hash
from ..audit import HEAVY_TAIL, FunctionIndex, inspect
from ..selection import even_order, in_turn, parse_spans
from . import random_laws, sequences

MOST_VARIABLES = 10
MOST_LAWS = 100_000
_PATIENCE = 3000
"""Give up after this many failed drafts in a row, divided by their number of operators."""
_LEAST_DRAFTS = 100
_MOST_OPERATORS = 200
_OPEN_END_OPERATORS = 15  # what a range such as `8-` ends at
_LONGEST_REWRITTEN = 20
"""Multiplying a longer law out can take minutes."""

T = TypeVar("T")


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
    _check_count(count)
    levels, dimensions = _sizes(kind, complexity, variables)
    generator = _Generator(KINDS[kind], seed, set(map(_ingredients, unlike)), dimensions)
    laws = in_turn(generator.laws(level, turn) for turn, level in enumerate(levels))
    return (replace(law, id=id_) for id_, law in _with_ids(laws, count, KINDS[kind]))


class FreshLaws:
    """The laws of `fresh:N`, or of `fresh:N:NAME`, of which a run draws only those that it needs.

    Each level of complexity has its own generator, so a law needs only the earlier ones of its
    level.
    """

    def __init__(self, count: int, seed: int, name: str, unlike: Iterable[str]) -> None:
        _check_count(count)
        kind = KINDS["synthetic"]._replace(draft=partial(random_laws.random_law, name=name))
        stream = f"fresh-{seed}:{name}" if name else f"fresh-{seed}"
        levels, dimensions = _sizes("synthetic", None, None)
        avoided = set(map(_ingredients, unlike))
        self._undrawn = {
            level: _Generator(kind, stream, avoided, dimensions).laws(level, turn)
            for turn, level in enumerate(levels)
        }
        self._drawn: dict[int, list[Equation]] = {level: [] for level in levels}
        self._places = dict(_with_ids(in_turn(map(self._places_in, levels)), count, kind))

    def outlines(self) -> tuple[Equation, ...]:
        """Each law's id and complexity, without a formula."""
        places = self._places.items()
        return tuple(Equation(id_, "", (), stated_complexity=level) for id_, (level, _) in places)

    def draw(self, outline: Equation) -> Equation:
        level, index = self._places[outline.id]
        return replace(self._first(level, index + 1)[index], id=outline.id)

    def _first(self, level: int, count: int) -> list[Equation]:
        """The level's laws, with at least this many drawn if there are so many."""
        drawn = self._drawn[level]
        drawn += itertools.islice(self._undrawn[level], max(count - len(drawn), 0))
        return drawn

    def _places_in(self, level: int) -> Iterator[tuple[int, int]]:
        for index in itertools.count():
            # Only the laws of one operator can run out, which moves the ids of all later laws.
            if level == 1 and len(self._first(level, index + 1)) <= index:
                return
            yield level, index


def _check_count(count: int) -> None:
    if not 1 <= count <= MOST_LAWS:
        raise UsageError(
            f"cannot generate {count:,} equations. Ask for at least 1 and at most {MOST_LAWS:,}."
        )


def _sizes(kind: str, complexity: str | None, variables: str | None) -> tuple[list[int], list[int]]:
    """The levels of complexity, in the order of their turns, and the numbers of variables."""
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
    return [levels[index] for index in even_order(len(levels))], dimensions


def _values(what: str, text: str, open_end: int, most: int) -> list[int]:
    values: set[int] = set()
    for low, high in parse_spans(what, text):
        last = max(low, open_end) if high == float("inf") else int(high)
        if not 1 <= last <= most:
            limits = f"from 1 to {most}" if most > 1 else "1"
            raise UsageError(f"the {what} must be {limits}, not {text}.")
        values.update(range(max(low, 1), last + 1))
    return sorted(values)


class _Generator:
    """Draws laws that are sound and new."""

    def __init__(
        self, kind: _Kind, seed: int | str, avoided: set[tuple[str, ...]], dimensions: list[int]
    ) -> None:
        self._kind, self._seed, self._avoided, self._dimensions = kind, seed, avoided, dimensions
        self._written: set[str] = set()
        self._functions = FunctionIndex()

    def laws(self, complexity: int, turn: int) -> Iterator[Equation]:
        """The numbers of variables take turns, and each level starts with another."""
        by_size = deque(self._sized(complexity, n) for n in self._dimensions if n <= complexity + 1)
        by_size.rotate(-turn)
        return in_turn(by_size)

    def _sized(self, complexity: int, n_variables: int) -> Iterator[Equation]:
        rng = Random(stable_hash(self._kind.prefix, self._seed, complexity, n_variables))
        failures = 0
        while failures < max(_PATIENCE // complexity, _LEAST_DRAFTS):
            draft = self._kind.draft(rng, complexity, n_variables)
            law = draft and self._accept(draft)
            failures = 0 if law else failures + 1
            if law:
                yield law

    def _accept(self, draft: Equation) -> Equation | None:
        if draft.formula in self._written or _ingredients(draft.formula) in self._avoided:
            return None
        law = self._kind.settle(draft)
        if law is None or any(found.kind not in self._kind.tolerated for found in inspect(law)):
            return None
        self._written.add(law.formula)
        if self._functions.find(law) or not _states_its_complexity(law, self._kind.rewrites):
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


def _with_ids(laws: Iterator[T], count: int, kind: _Kind) -> Iterator[tuple[str, T]]:
    for made in range(count):
        if (law := next(laws, None)) is None:
            raise UsageError(
                f"found only {made} distinct laws of this complexity and number of variables, "
                f"not {count}. Ask for fewer, or for another complexity."
            )
        yield f"{kind.prefix}-{made + 1:05}", law
