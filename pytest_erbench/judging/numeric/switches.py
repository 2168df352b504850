"""Points on both sides of the surfaces where a formula switches from one piece to another.

Random points miss a piece that covers a millionth of the domain, so each switch is searched for.
The search runs in float64 and only proposes points, which are then checked at high precision.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from ...formula.expression import Expression
from ...formula.operators import TESTS, Node
from ...problems.domain import Array, Variable, bounds, from_unit
from . import points
from .balls import NAN
from .graph import Graph, Key
from .limits import WorkLimit

Tape: TypeAlias = tuple[Node, ...]
Margin: TypeAlias = Callable[[Array], Array]

_SEARCH_OPERATIONS = 20
"""What the search costs for each evaluation, beside the formula's own operations."""
_STARTS = 4
_STEEP_POWER = 20
_NEAR_ZERO = 0.25
"""A margin that stays above this share of its median hides no narrow piece."""
_SMALL_SIDE = 0.02
"""A side with less of the points than this is searched for its deepest part."""
_MOVE_LENGTHS, _GROWTHS, _SHRINK_IF_STILL = (1.0, 0.3, 0.1), (1.2, 0.7, 0.4), 0.2
"""The pattern search's radius changes by the growth that goes with the length of its best move."""
_MOVES_OF_EACH, _FIRST_RADIUS = 16, 0.2
_ROUNDS, _ROUNDS_PER_COLUMN, _MOST_ROUNDS = 12, 6, 48
_CUTS, _KEPT_DEPTHS = 64, (1, 4)
"""A line across a surface is split into this many parts repeatedly; these rounds' ends are kept."""
_CROSSINGS, _RANDOM_COLUMNS = 1024, 32
_ROOTS = frozenset({"sqrt", "log", "pow", "exp"})
_SUB, _ABS, _NEG = Node("sub"), Node("abs"), Node("neg")


class Switch(NamedTuple):
    margin: Expression
    """Zero on the surface."""
    explicit: bool
    """If not, the surface is where a root or a logarithm ends, or the middle of a narrow peak."""


class SwitchPoints(NamedTuple):
    beside_switches: Array
    others: Array
    has_pieces: bool
    """Whether an explicit switch changes sides somewhere in the domain."""


def switch_points(
    expression: Expression, variables: tuple[Variable, ...], work: WorkLimit
) -> SwitchPoints:
    none = np.empty((0, len(variables)))
    found = {}
    for switch in _switches(expression):
        work.spend_on_floats(switch.margin.size, 0)
        if switch.margin.variables and switch not in found:
            found[switch], evaluations = _explored(switch, variables)
            for count in evaluations:
                work.spend_on_floats(switch.margin.size + _SEARCH_OPERATIONS, count)
    explicit = {s.margin: unit for s, unit in found.items() if s.explicit and len(unit)}
    others = [unit for switch, unit in found.items() if not switch.explicit]
    if len(explicit) > 1:
        others.append(_crossings(explicit, len(variables)))
    stacked = (np.vstack([none, *parts]) for parts in (explicit.values(), others))
    beside, rest = (from_unit(variables, unit) if len(unit) else none for unit in stacked)
    return SwitchPoints(beside, rest, any(len(unit) > _STARTS for unit in explicit.values()))


def is_smooth(graph: Graph, variables: Sequence[Variable]) -> bool:
    """Whether it has no pieces, edges or steep tails, so that a few points are representative."""
    if any(variable.integer for variable in variables):
        return False
    box = bounds(variables)
    positive: set[Key] = set()
    for key, (node, operands) in graph.steps.items():
        if node.op == "const":
            is_positive = graph.constants[key] > 0
        elif node.op == "var":
            is_positive = box[node.value][0] >= 0 and box[node.value][1] > 0
        elif node.op == "pow":
            is_positive, exponent = operands[0] in positive, graph.constants.get(operands[1], NAN)
            if not (abs(exponent) < _STEEP_POWER and (is_positive or exponent.is_integer())):
                return False
        elif node.op in ("sub", "neg", "sin", "cos", "tan"):
            is_positive = False
        else:
            is_positive = positive.issuperset(operands) and node.op != "log"
            needs_positive = node.op in ("sqrt", "log", "abs") and operands[0] in positive
            if node.op not in ("add", "mul", "div") and not needs_positive:
                return False
        if is_positive:
            positive.add(key)
    return True


def _switches(expression: Expression) -> Iterator[Switch]:
    nodes = expression.nodes
    starts: list[int] = []
    conditions: dict[int, Tape] = {}
    squared: dict[int, Tape] = {}
    for position, (node, operands) in enumerate(zip(nodes, expression.operands, strict=True)):
        starts.append(starts[operands[0]] if operands else position)
        if node.op in ("add", "sub", "div", "neg") or not operands:
            continue
        parts = [nodes[starts[operand] : operand + 1] for operand in operands]
        margin = _margin(node, [conditions.get(k, p) for k, p in zip(operands, parts, strict=True)])
        if margin:
            yield Switch(Expression(margin), explicit=True)
            if node.op in TESTS:
                conditions[position] = margin
        elif _is_square(node, parts):
            squared[position] = parts[0]
        elif node.op in _ROOTS and not (node.op == "pow" and _is_whole(parts[1])):
            inside = [squared.pop(k) for k in list(squared) if k >= starts[position]]
            for tape in inside if node.op == "exp" else [*inside, parts[0]]:
                if len(tape) > 1:  # For a bare variable, the corners suffice.
                    yield Switch(Expression(tape), explicit=False)


def _margin(node: Node, parts: list[Tape]) -> Tape | None:
    """What changes sign where an operator switches; for a condition, positive where it holds."""
    op, first, last = node.op, parts[0], parts[-1]
    if op in ("gt", "ge", "eq", "ne", "min", "max"):
        return (*first, *last, _SUB)
    if op in ("lt", "le"):
        return (*last, *first, _SUB)
    if op in ("and", "or"):
        return (*first, *last, Node("min" if op == "and" else "max"))
    if op in ("abs", "sign", "atan2", "guarded_abs", "not"):
        return (*first, _NEG) if op == "not" else first
    if op in ("floor", "ceil", "mod"):
        steps = (*first, *last, Node("div")) if op == "mod" else first
        return (*steps, Node("pi"), Node("mul"), Node("sin"))
    if node.value is not None:
        return (*last, _ABS, Node("dec", node.value.threshold), _SUB)
    return None


def _is_whole(tape: Tape) -> bool:
    return tape[0].op in ("int", "dec") and tape[1:] in ((), (_NEG,)) and tape[0].value % 1 == 0


def _is_square(node: Node, parts: list[Tape]) -> bool:
    if node.op == "mul":
        return parts[0] == parts[1]
    return node.op == "pow" and _is_whole(parts[1]) and parts[1][0].value % 2 == 0


@lru_cache(maxsize=256)  # a formula and its law tend to share their switches
def _explored(switch: Switch, variables: tuple[Variable, ...]) -> tuple[Array, list[int]]:
    """The points that `_explore` finds, and the size of each evaluation that it makes."""
    evaluations = []

    def margin(unit: Array) -> Array:
        evaluations.append(len(unit))
        return switch.margin.evaluate(from_unit(variables, unit))

    return _explore(margin, switch, len(variables)), evaluations


def _explore(margin: Margin, switch: Switch, columns: int) -> Array:
    """Points of the unit cube deep in the smaller side and, if one is found, by the surface."""
    unit = points.sample(columns, points.EDGE if switch.explicit else points.MARGIN)
    values = margin(unit)
    if not (finite := np.isfinite(values)).all():
        unit, values = unit[finite], values[finite]
    if not len(values):
        return unit
    side = 1.0 if np.mean(values > 0) >= np.mean(values < 0) else -1.0
    values = side * values
    rare = unit[values <= 0]
    lowest = unit[np.argsort(values, kind="stable")[:_STARTS]]
    # A margin that is lowest in a corner, or nowhere near zero, hides no piece in the interior.
    in_corner = bool(np.all(np.abs(lowest[0] - 0.5) >= 0.5 - 2 * points.MARGIN))
    if (
        not switch.explicit
        and not len(rare)
        and (in_corner or values.min() > _NEAR_ZERO * np.median(values))
    ):
        return unit[:0]
    if len(rare) < _SMALL_SIDE * len(unit) and not in_corner:
        lowest = _descend(lambda u: side * margin(u), lowest)
        rare = np.vstack([lowest[side * margin(lowest) <= 0], rare])
    common = unit[values > 0]
    pairs = min(len(common), len(rare), _STARTS)
    if not pairs:
        return lowest
    sides = _bisect(lambda u: side * margin(u), common[:pairs], rare[:pairs])
    return np.vstack([lowest[:2], sides])


def _descend(margin: Margin, starts: Array) -> Array:
    """Pattern search from each start, for the lowest margin."""
    count, columns = starts.shape
    lengths = np.repeat(_MOVE_LENGTHS, _MOVES_OF_EACH)[:, None]
    moves = np.vstack(
        [np.zeros(columns), (2 * points.latin_hypercube(len(lengths), columns) - 1) * lengths]
    )
    growths = np.array([_SHRINK_IF_STILL, *np.repeat(_GROWTHS, _MOVES_OF_EACH)])
    best, radius = starts, np.full(count, _FIRST_RADIUS)
    for _ in range(min(_ROUNDS + _ROUNDS_PER_COLUMN * columns, _MOST_ROUNDS)):
        tried = np.clip(best[:, None] + radius[:, None, None] * moves, points.EDGE, 1 - points.EDGE)
        values = np.nan_to_num(margin(tried.reshape(-1, columns)), nan=np.inf)
        choice = values.reshape(count, -1).argmin(axis=1)
        best = tried[np.arange(count), choice]
        radius = radius * growths[choice]
    return best


def _bisect(margin: Margin, positive: Array, negative: Array) -> Array:
    """Close in on the surface between each pair; both sides, at two distances."""
    count, columns = positive.shape
    shares, rows, found = np.linspace(0, 1, _CUTS + 1)[:, None], np.arange(count), []
    for depth in range(_KEPT_DEPTHS[-1] + 1):
        line = positive[:, None] * (1 - shares) + negative[:, None] * shares
        crossed = ~(margin(line.reshape(-1, columns)) > 0).reshape(count, -1)
        crossed[:, 0], crossed[:, -1] = False, True
        first = crossed.argmax(axis=1)
        positive, negative = line[rows, first - 1], line[rows, first]
        if depth in _KEPT_DEPTHS:
            found += [positive, negative]
    return np.vstack(found)


def _crossings(found: dict[Expression, Array], columns: int) -> Array:
    """Points that take some coordinates from one surface and some from another."""
    count = _CROSSINGS
    mixed = points.latin_hypercube(count, columns).copy()
    uniform = points.latin_hypercube(count, min(len(found), _RANDOM_COLUMNS))
    for index, (margin, unit) in enumerate(found.items()):
        draws = (uniform[:, index % _RANDOM_COLUMNS] * 2 * len(unit)).astype(int)
        rows, used = np.flatnonzero(draws < len(unit)), np.array(sorted(margin.variables))
        mixed[np.ix_(rows, used)] = unit[np.ix_(draws[rows], used)]
    return mixed
