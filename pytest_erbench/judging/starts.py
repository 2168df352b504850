"""Where a fit starts from. Some constants cannot be found by following a slope.

A threshold has no slope, and a frequency has a local best for each turn of the phase.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial

from flint import arb

from ..formula.operators import Node
from .balls import ONE
from .gap import MULTIPLIER, gap_between
from .law import Law
from .polish import FREELY, Polisher
from .program import Constants, Program
from .rough_fit import rough_fit
from .steps import Instruction, Key, number
from .trial import Trial
from .work import Unsettled

_TESTS = frozenset({"lt", "le", "gt", "ge", "eq", "ne", "sign"})
_STEPPED = frozenset({"floor", "ceil", "mod", "binomial"})
_PERIODIC = frozenset({"sin", "cos", "tan"})
_RIGID = _TESTS | _STEPPED | _PERIODIC | {"pow", "exp"}
_MOST_ALIGNMENTS = 12
_SPARE_PROBES, _MOST_PROBES = 3, 12
_LARGEST_WHOLE = 1000
"""A larger decimal that is whole may only have been printed so."""
_UNMOVED = 1e-30
_LONG_TURN = 0.1
"""If the tolerance can move a phase further than this, a fit may end at another turn."""


def other_starts(trial: Trial, formula: Program, came_close: bool) -> Iterator[Constants]:
    """Changes to the formula's decimals, for when a fit from their own values has failed."""
    if _may_mislead(trial, formula, came_close):
        snapped = _snapped(trial, formula)
        if snapped:
            yield snapped
        if inner := aligned(trial, formula):
            yield snapped | inner


def stiffened(formula: Program, law: Law) -> Program:
    """The formula with fewer free decimals: equal ones move together, and some not at all.

    Those are the whole numbers and the law's own. Copies of a constant that may drift apart make
    the solution singular, and a fit slow to end.
    """
    steps: dict[Key, Instruction] = {}
    leaders: dict[tuple[float, bool], Key] = {}
    constants, held = formula.constants, set()
    right = {abs(float(law.program.constants[key])) for key in law.program.decimals}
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
    return Program(steps, held)


def _inner_parts(program: Program) -> Iterator[tuple[str, Program]]:
    """Each rigid operator with its argument: for a comparison, the difference of its sides."""
    for node, operands in program.steps.values():
        if node.op in _TESTS and len(operands) == 2:
            sides = program.part(operands[0]).steps | program.part(operands[1]).steps
            yield "sign", Program(sides | {"sides": Instruction(Node("sub"), operands)})
        elif node.op in _RIGID:
            for operand in operands[1:] if node.op == "pow" else operands:
                yield node.op, program.part(operand)


def _inner_sums(program: Program) -> Iterator[tuple[str, Program]]:
    """Sums in denominators and under powers: a fit cannot carry their zeros across the probes."""
    for node, operands in program.steps.values():
        if node.op in ("div", "pow"):
            inner = operands[1 if node.op == "div" else 0]
            if program.steps[inner].node.op in ("add", "sub"):
                yield "sum", program.part(inner)


def _may_mislead(trial: Trial, formula: Program, came_close: bool) -> bool:
    """Whether slopes alone could have failed to find constants within the tolerance."""
    if not formula.decimals or not any(step.node.op in _RIGID for step in formula.steps.values()):
        return False
    if trial.law.is_discrete:
        return True
    table = formula.table_at(trial.law.few_probes, trial.budget)
    for node, operands in formula.steps.values():
        if node.op in _TESTS or node.op in _STEPPED:
            return True
        arguments = table[operands[0]] if operands else []
        is_swift = node.op in _PERIODIC or node.op == "exp"
        if (
            is_swift
            and not came_close
            and any(abs(a) * trial.tolerance > _LONG_TURN for a in arguments)
        ):
            return True
    return False


def _snapped(trial: Trial, formula: Program) -> Constants:
    """Decimals inside rigid operators, at the nearest of the law's constants or of simple ones."""
    known = [abs(value) for value in trial.law.program.constants.values() if value.is_finite()]
    snapped: Constants = {}
    has_pieces = trial.law.landmarks.has_pieces
    parts = [part for op, part in _inner_parts(formula) if op != "sign" or has_pieces]
    for key in dict.fromkeys(key for part in parts for key in part.decimals):
        value = formula.constants[key]
        size = abs(value)
        simple = [(size / unit + 0.5).mid().floor() * unit for unit in (ONE, ONE / 6, arb.pi() / 2)]
        for options in known, simple[:1], simple[1:]:
            near = [option for option in options if abs(option - size) < size * trial.tolerance]
            if near:
                snapped[key] = value.sgn() * min(near, key=lambda option: abs(option - size).mid())
                break
    return snapped


def aligned(trial: Trial, formula: Program, unbounded: Collection[Key] | None = None) -> Constants:
    """Decimals, or `unbounded` constants, that make rigid operators' arguments those of the law."""
    bounded = unbounded is None
    finders = [_inner_parts] if bounded else [_inner_parts, _inner_sums]
    targets = [found for find in finders for found in find(trial.law.program)]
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
            if (option := _match(trial, part, target, keys, changed, kind in ("sign", "sum")))
        ]
        nearest = min(options, key=partial(_largest_move, part), default=None)
        if nearest and (not bounded or _largest_move(part, nearest) <= trial.tolerance):
            changed |= nearest
        attempts_left -= len(alike)
        if attempts_left <= 0:
            break
    return changed if changed and _largest_move(formula, changed) > _UNMOVED else {}


def _largest_move(program: Program, changed: Constants) -> float:
    return max(float(abs(changed[key] / program.constants[key] - 1)) for key in changed)


def _match(
    trial: Trial,
    part: Program,
    target: Program,
    keys: list[Key],
    start: Constants,
    any_factor: bool,
) -> Constants:
    """Values of these constants for which `part` is `target`, or a multiple of it, if any."""
    if len(part.steps) == len(target.steps) == 1 and not any_factor:  # Two plain exponents.
        return {part.root: target.constants[target.root].mid()}
    probes = trial.law.probes[: min(len(keys) + _SPARE_PROBES, _MOST_PROBES)]
    ours, theirs = (program.values(probes, {}, trial.budget) for program in (part, target))
    rows = [row for row in range(len(probes)) if (ours[row] - theirs[row]).is_finite()]
    sizes = [sum((abs(values[row]) for row in rows), arb(0)).mid() for values in (ours, theirs)]
    if not all(size > 0 for size in sizes):
        return {}
    if all(ours[row].overlaps(theirs[row]) for row in rows):
        return {key: part.constants[key] for key in keys}
    units = {key: abs(part.constants[key]).mid() for key in keys}
    if any_factor:
        start = start | {MULTIPLIER: (sizes[1] / sizes[0]).mid()}
        units[MULTIPLIER] = start[MULTIPLIER] * FREELY
    gap = gap_between(part, target, start)
    points, scales = [probes[row] for row in rows], [sizes[1]] * len(rows)
    solution = None
    if (closer := rough_fit(trial, gap, units, start, sizes[1])) is not None:
        with suppress(Unsettled):
            polisher = Polisher(gap, points, scales, units, {}, False, trial.budget)
            solution = polisher.solve(closer)
    if solution is None:
        return {}
    return {key: solution.constants.get(key, part.constants[key]) for key in keys}
