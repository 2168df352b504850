"""Starting values for constants that a local fit cannot find.

A threshold has no derivative, and a frequency has a local minimum for each period of the phase.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial

from flint import arb

from ...formula.operators import Node
from ..numeric.balls import ONE
from ..numeric.context import Context
from ..numeric.graph import Constants, Graph, Instruction, Key, number
from ..numeric.law import Law
from ..numeric.limits import FitUndecided
from .gap import MULTIPLIER, gap_between
from .rough_fit import rough_fit
from .solver import FREE_UNIT, Solver

_TESTS = frozenset({"lt", "le", "gt", "ge", "eq", "ne", "sign"})
_STEPPED = frozenset({"floor", "ceil", "mod", "binomial"})
_PERIODIC = frozenset({"sin", "cos", "tan"})
_HARD_TO_FIT = _TESTS | _STEPPED | _PERIODIC | {"pow", "exp"}
"""Operators with steps or many local minima, whose arguments must start nearly right."""
_MOST_ALIGNMENTS = 12
_SPARE_PROBES, _MOST_PROBES = 3, 12
_LARGEST_WHOLE = 1000
"""A larger decimal that is whole may only have been printed so."""
_UNMOVED = 1e-30
_LARGE_PHASE_SHIFT = 0.1
"""If the tolerance can shift a phase by more than this, a fit may end in another period."""


def other_starts(context: Context, formula: Graph, came_close: bool) -> Iterator[Constants]:
    """Changes to the formula's decimals, for when a fit from their own values has failed."""
    if _may_mislead(context, formula, came_close):
        snapped = _snapped(context, formula)
        if snapped:
            yield snapped
        if inner := aligned(context, formula):
            yield snapped | inner


def with_tied_decimals(formula: Graph, law: Law) -> Graph:
    """The formula with equal decimals tied together, and whole numbers and the law's own fixed.

    Independent copies of one constant make the Jacobian singular, and convergence slow.
    """
    steps: dict[Key, Instruction] = {}
    leaders: dict[tuple[float, bool], Key] = {}
    constants, held = formula.constants, set()
    right = {abs(float(law.graph.constants[key])) for key in law.graph.decimals}
    for key, step in formula.steps.items():
        size = abs(float(constants[key])) if key in formula.decimals else 0.0
        if size in right or (size < _LARGEST_WHOLE and size.is_integer()):
            held.add(key)
        elif (
            size < math.inf
            and (leader := leaders.setdefault((size, key in formula.exponents), key)) != key
        ):
            steps["sign", key] = number(1 if constants[key] / constants[leader] > 0 else -1)
            step = Instruction(Node("mul"), (leader, ("sign", key)))
        steps[key] = step
    return Graph(steps, held)


def _inner_parts(graph: Graph) -> Iterator[tuple[str, Graph]]:
    """Each hard operator with its argument: for a comparison, the difference of its sides."""
    for node, operands in graph.steps.values():
        if node.op in _TESTS and len(operands) == 2:
            sides = graph.part(operands[0]).steps | graph.part(operands[1]).steps
            yield "sign", Graph(sides | {"sides": Instruction(Node("sub"), operands)})
        elif node.op in _HARD_TO_FIT:
            for operand in operands[1:] if node.op == "pow" else operands:
                yield node.op, graph.part(operand)


def _inner_sums(graph: Graph) -> Iterator[tuple[str, Graph]]:
    """Sums in denominators and under powers: a fit cannot carry their zeros across the probes."""
    for node, operands in graph.steps.values():
        if node.op in ("div", "pow"):
            inner = operands[1 if node.op == "div" else 0]
            if graph.steps[inner].node.op in ("add", "sub"):
                yield "sum", graph.part(inner)


def _may_mislead(context: Context, formula: Graph, came_close: bool) -> bool:
    """Whether a local fit could have missed constants that are within the tolerance."""
    if not formula.decimals or not any(
        step.node.op in _HARD_TO_FIT for step in formula.steps.values()
    ):
        return False
    if context.law.is_discrete:
        return True
    table = formula.table_at(context.law.few_probes, context.work)
    for node, operands in formula.steps.values():
        if node.op in _TESTS or node.op in _STEPPED:
            return True
        arguments = table[operands[0]] if operands else []
        is_sensitive = node.op in _PERIODIC or node.op == "exp"
        if (
            is_sensitive
            and not came_close
            and any(abs(a) * context.tolerance > _LARGE_PHASE_SHIFT for a in arguments)
        ):
            return True
    return False


def _snapped(context: Context, formula: Graph) -> Constants:
    """Decimals inside hard operators, rounded to a constant of the law or to a simple one."""
    known = [abs(value) for value in context.law.graph.constants.values() if value.is_finite()]
    snapped: Constants = {}
    has_pieces = context.law.switch_points.has_pieces
    parts = [part for op, part in _inner_parts(formula) if op != "sign" or has_pieces]
    for key in dict.fromkeys(key for part in parts for key in part.decimals):
        value = formula.constants[key]
        size = abs(value)
        simple = [(size / unit + 0.5).mid().floor() * unit for unit in (ONE, ONE / 6, arb.pi() / 2)]
        for options in known, simple[:1], simple[1:]:
            near = [option for option in options if abs(option - size) < size * context.tolerance]
            if near:
                snapped[key] = value.sgn() * min(near, key=lambda option: abs(option - size).mid())
                break
    return snapped


def aligned(
    context: Context, formula: Graph, unbounded: Collection[Key] | None = None
) -> Constants:
    """Decimals, or `unbounded` constants, that give hard operators the law's arguments."""
    bounded = unbounded is None
    finders = [_inner_parts] if bounded else [_inner_parts, _inner_sums]
    targets = [found for find in finders for found in find(context.law.graph)]
    parts = (found for find in finders for found in find(formula)) if targets else ()
    free = set(unbounded or formula.decimals)
    changed: Constants = {}
    attempts_left = _MOST_ALIGNMENTS
    for kind, part in parts:
        keys = [key for key in part.constants if key in free and key not in changed]
        alike = [t for k, t in targets if keys and k == kind and t.variables == part.variables]
        options = [
            option
            for target in alike[:attempts_left]
            if (option := _match(context, part, target, keys, changed, kind in ("sign", "sum")))
        ]
        nearest = min(options, key=partial(_largest_move, part), default=None)
        if nearest and (not bounded or _largest_move(part, nearest) <= context.tolerance):
            changed |= nearest
        attempts_left -= len(alike)
        if attempts_left <= 0:
            break
    return changed if changed and _largest_move(formula, changed) > _UNMOVED else {}


def _largest_move(graph: Graph, changed: Constants) -> float:
    return max(float(abs(changed[key] / graph.constants[key] - 1)) for key in changed)


def _match(
    context: Context,
    part: Graph,
    target: Graph,
    keys: list[Key],
    start: Constants,
    any_factor: bool,
) -> Constants:
    """Values of these constants for which `part` is `target`, or a multiple of it, if any."""
    if len(part.steps) == len(target.steps) == 1 and not any_factor:  # Two plain exponents.
        return {part.root: target.constants[target.root].mid()}
    probes = context.law.probes[: min(len(keys) + _SPARE_PROBES, _MOST_PROBES)]
    ours, theirs = (graph.values(probes, {}, context.work) for graph in (part, target))
    rows = [row for row in range(len(probes)) if (ours[row] - theirs[row]).is_finite()]
    sizes = [sum((abs(values[row]) for row in rows), arb(0)).mid() for values in (ours, theirs)]
    if not all(size > 0 for size in sizes):
        return {}
    if all(ours[row].overlaps(theirs[row]) for row in rows):
        return {key: part.constants[key] for key in keys}
    units = {key: abs(part.constants[key]).mid() for key in keys}
    if any_factor:
        start = start | {MULTIPLIER: (sizes[1] / sizes[0]).mid()}
        units[MULTIPLIER] = start[MULTIPLIER] * FREE_UNIT
    gap = gap_between(part, target, start)
    points, scales = [probes[row] for row in rows], [sizes[1]] * len(rows)
    solution = None
    if (closer := rough_fit(context, gap, units, start, sizes[1])) is not None:
        with suppress(FitUndecided):
            solver = Solver(gap, points, scales, units, {}, False, context.work)
            solution = solver.solve(closer)
    if solution is None:
        return {}
    return {key: solution.constants.get(key, part.constants[key]) for key in keys}
