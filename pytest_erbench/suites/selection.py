"""Choose equations by complexity, number of variables, operators and field, and sample them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

from ..errors import UsageError, unknown_name
from ..grouping import grouped
from ..problems.equation import Equation, Suite, stable_hash
from ..progress import tracked
from .operator_needs import can_write, read_operators

_SPAN = re.compile(r"\s*(\d{1,9})?\s*(-|–|\.\.)?\s*(\d{1,9})?\s*")

Span = tuple[int, float]
T = TypeVar("T")


def select(
    suites: Sequence[Suite],
    complexity: str | None = None,
    variables: str | None = None,
    fields: Sequence[str] = (),
    sample: int | None = None,
    seed: int = 0,
    operators: Sequence[str] = (),
    most_columns: int | None = None,
) -> list[Suite]:
    """The suites cut down to the chosen equations, in their own order; empty ones are dropped."""
    chosen = list(suites)
    if variables is not None or most_columns is not None or operators:
        chosen = drawn(chosen)
    if fields:
        chosen = _by_field(chosen, fields)
    if variables is not None:
        chosen = _by_count(chosen, "number of variables", variables, lambda e: len(e.variables))
    if most_columns is not None:
        chosen = _by_count(chosen, "columns", f"-{most_columns}", lambda e: len(e.variables))
    if operators:
        chosen = _by_operators(chosen, operators)
    if complexity is not None:  # last, because counting may need SymPy
        chosen = _by_count(chosen, "complexity", complexity, lambda e: e.complexity)
    if sample is not None:
        chosen = _sample(chosen, sample, seed)
    # A row that was left out may have been one of the chosen, so its warning must stay.
    names = {suite.name for suite in chosen}
    orphans = tuple(w for suite in suites if suite.name not in names for w in suite.warnings)
    if orphans:
        chosen[0] = replace(chosen[0], warnings=chosen[0].warnings + orphans)
    return chosen


def drawn(suites: Iterable[Suite]) -> list[Suite]:
    """The suites, with the formulas of any equations that were still to be drawn."""

    def finished(suite: Suite) -> Suite:
        if suite.draw is None:
            return suite
        outlines = tracked(suite.equations, "equation")
        return replace(suite, equations=tuple(map(suite.draw, outlines)), draw=None)

    return list(map(finished, suites))


def coverage(
    whole: Sequence[Suite], eligible: Sequence[Suite], chosen: Sequence[Suite]
) -> dict[str, dict[str, Any]]:
    """How much of each suite the filters left (`eligible`), and a sample of those (`chosen`).

    Where the sample cut a suite, it also gives the levels over which the sample was spread.
    """
    left, taken = ({suite.name: suite.equations for suite in each} for each in (eligible, chosen))
    covered = {}
    for suite in whole:
        candidates, sample = left.get(suite.name, ()), taken.get(suite.name, ())
        entry: dict[str, Any] = {
            "equations": len(suite.equations),
            "eligible": len(candidates),
            "chosen": len(sample),
        }
        if len(sample) < len(candidates):
            entry["levels"] = dict(Counter(str(_level(equation)) for equation in candidates))
            entry["sampled"] = {equation.id: _level(equation) for equation in sample}
        covered[suite.name] = entry
    return covered


def parse_spans(what: str, text: str) -> list[Span]:
    """Read `3`, `1-5`, `8-` or `-5`, or several of them with commas. An open end is infinite."""
    spans: list[Span] = []
    for part in text.split(","):
        found = _SPAN.fullmatch(part)
        low, dash, high = found.groups() if found else (None, None, None)
        if not (low or high) or (high and not dash):
            raise UsageError(f"cannot read the {what} {text!r}. Write it as 3, 1-5, 8- or 2,4.")
        start = int(low or 0)
        end = int(high) if high else math.inf if dash else start
        if start > end:
            raise UsageError(f"the {what} {part.strip()!r} is reversed. Write {high}-{low}.")
        spans.append((start, end))
    return spans


def _equations(suites: Iterable[Suite]) -> Iterator[Equation]:
    return (equation for suite in suites for equation in suite.equations)


def _keep(suites: list[Suite], wanted: Callable[[Equation], bool]) -> list[Suite]:
    cut = (replace(suite, equations=tuple(filter(wanted, suite.equations))) for suite in suites)
    return [suite for suite in cut if suite.equations]


def _by_field(suites: list[Suite], fields: Sequence[str]) -> list[Suite]:
    known = {_fold(e.field): e.field for e in _equations(suites) if e.field}
    if not known:
        raise UsageError(
            f"no equation of {_listed(suites)} states a field, so the field filter leaves none."
        )
    wanted, parts = set(), list(fields)
    while parts:  # The option was split at commas, which a field's own name may have.
        names = {_fold(" ".join(parts[:count])): count for count in range(len(parts), 0, -1)}
        if (longest := next((name for name in names if name in known), None)) is None:
            raise unknown_name("field", parts[0], sorted(known.values()))
        wanted.add(longest)
        del parts[: names[longest]]
    return _keep(suites, lambda equation: _fold(equation.field) in wanted)


def _by_operators(suites: list[Suite], names: Sequence[str]) -> list[Suite]:
    operators = read_operators(names)
    kept = _keep(suites, lambda equation: can_write(equation.truth, operators))
    if not kept:
        raise UsageError(
            f"every equation of {_listed(suites)} needs more operators than {','.join(names)}. "
            "Add some, or choose another suite."
        )
    return kept


def _fold(field: str) -> str:
    """The same for `Earth sciences`, `earth-sciences` and `EARTH_SCIENCES.`"""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", field).casefold()))


def _by_count(
    suites: list[Suite], what: str, text: str, count: Callable[[Equation], int | None]
) -> list[Suite]:
    spans = parse_spans(what, text)

    def wanted(equation: Equation) -> bool:
        value = _or_infinite(count(equation))
        return any(low <= value <= high for low, high in spans)

    kept = _keep(suites, wanted)
    if not kept:
        values = [_or_infinite(count(equation)) for equation in _equations(suites)]
        raise UsageError(
            f"the filter on {what} ({text}) leaves no equation: among the {len(values)} chosen "
            f"from {_listed(suites)}, it runs from {min(values)} to {max(values)}."
        )
    return kept


def _or_infinite(count: int | None) -> float:
    return math.inf if count is None else count


def _listed(suites: list[Suite]) -> str:
    return ", ".join(suite.name for suite in suites)


def _sample(suites: list[Suite], size: int, seed: int) -> list[Suite]:
    """Take turns over the suites and, within each, over its levels of complexity.

    Every order comes from a hash, so it is the same everywhere, and a larger sample holds a
    smaller one.
    """
    if size < 1:
        raise UsageError(f"a sample of {size} leaves no equation. Ask for at least 1.")
    if size >= sum(len(suite.equations) for suite in suites):
        return suites
    shuffled = sorted(suites, key=lambda suite: stable_hash(seed, suite.name))
    order = in_turn(_sample_order(suite, seed) for suite in shuffled)
    taken = set(map(id, islice(order, size)))
    return _keep(suites, lambda equation: id(equation) in taken)


def in_turn(iterables: Iterable[Iterable[T]]) -> Iterator[T]:
    """One item from each in turn, until all have ended. None is taken before it is needed."""
    queue = deque(map(iter, iterables))
    while queue:
        iterator = queue.popleft()
        for item in islice(iterator, 1):
            yield item
            queue.append(iterator)


def _sample_order(suite: Suite, seed: int) -> Iterator[Equation]:
    levels = grouped(sorted(suite.equations, key=lambda e: stable_hash(seed, e.id)), _level)
    ascending = [levels[level] for level in sorted(levels)]
    start = int(stable_hash(seed, suite.name, "start"), 16) / 16**16
    return in_turn(ascending[index] for index in even_order(len(ascending), start))


def _level(equation: Equation) -> int:
    """The stated complexity, or a count of the operators as written, which needs no SymPy."""
    if equation.stated_complexity is not None:
        return equation.stated_complexity
    return len(re.findall(r"\*\*|[*/^]|(?<![\d.][eE])[-+]|\w\(", equation.formula))


def even_order(count: int, start: float = 0.0) -> list[int]:
    """0 to count - 1, in an order whose every beginning covers the whole span evenly."""
    order: dict[int, None] = {}
    step = 0
    while len(order) < count:
        mirrored = int(f"{step:032b}"[::-1], 2) / 2**32  # 0, 1/2, 1/4, 3/4, ...
        order[int((start + mirrored) % 1 * count)] = None
        step += 1
    return list(order)
