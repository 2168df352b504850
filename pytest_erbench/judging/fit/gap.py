"""The gap `multiplier*formula - truth - offset`, as a graph whose constants a fit may move."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from flint import arb

from ...formula.operators import Node
from ..numeric.balls import ONE, ZERO
from ..numeric.context import Context
from ..numeric.graph import Constants, Graph, Instruction, Key, number
from ..verdict import Match

# With the factor on the truth's side instead, a fit could close the gap by shrinking both sides.
MULTIPLIER, OFFSET = "multiplier", "offset"
_UNMOVED = 1e-20


def truth_key(key: Key) -> Key:
    return "truth", key


def weight_key(key: Key) -> Key:
    return "weight", key


def factor_of(constants: Constants) -> arb:
    """How many times the law the formula is."""
    return 1 / constants.get(MULTIPLIER, ONE)


def has_factor_or_offset(context: Context, constants: Constants) -> bool:
    """Whether the factor is not one, or the offset not zero."""
    offset = constants.get(OFFSET, ZERO) / context.law.magnitude
    return bool(abs(factor_of(constants) - 1) + abs(offset) > _UNMOVED)


class Affine(NamedTuple):
    """Which of multiplier and offset a kind of match allows, with a first guess at each."""

    multiplier: arb | None = None
    offset: arb | None = None

    @classmethod
    def guess(
        cls, context: Context, matches: Collection[Match], changed: Constants | None = None
    ) -> Affine:
        """What the most lenient of these matches allows, after these changes to constants."""
        if "scale" not in matches and "offset" not in matches:
            return cls()
        probes, values = context.law.few_probes, context.as_written[context.formula.root]
        if changed:
            values = context.formula.values(probes, changed, context.work)
        pairs = [(f, probe[-1]) for f, probe in zip(values, probes, strict=True) if f.is_finite()]
        if "offset" in matches:
            return cls(
                ONE if "scale" in matches else None, _median([f - t for f, t in pairs], ZERO)
            )
        pairs.sort(key=lambda pair: -abs(pair[1]).mid())
        ratios = [t / f for f, t in pairs[: len(pairs) // 2 + 1]]
        return cls(_median([r for r in ratios if r.is_finite() and not r.contains(ZERO)], ONE))

    @property
    def constants(self) -> Constants:
        guesses: dict[Key, arb | None] = {MULTIPLIER: self.multiplier, OFFSET: self.offset}
        return {key: guess for key, guess in guesses.items() if guess is not None}


def _median(values: list[arb], otherwise: arb) -> arb:
    return sorted(value.mid() for value in values)[len(values) // 2] if values else otherwise


def gap_between(
    formula: Graph, truth: Graph | int, free: Collection[Key], weighted: Collection[Key] = ()
) -> Graph:
    """`free` has MULTIPLIER, OFFSET, both or neither; `truth` may be a column that holds its value.

    Each of the `weighted` terms is multiplied by a further constant, which starts at one.
    """
    steps: dict[Key, Instruction] = {}
    for key, (node, operands) in formula.steps.items():
        steps[key] = Instruction(
            node, tuple(("weighted", k) if k in weighted else k for k in operands)
        )
        if key in weighted:
            steps[weight_key(key)] = number(1)
            steps["weighted", key] = Instruction(Node("mul"), (key, weight_key(key)))
    left = formula.root
    for key, op, neutral in (MULTIPLIER, "mul", 1), (OFFSET, "sub", 0):
        if key in free:
            steps[key] = number(neutral)
            steps["with", key] = Instruction(Node(op), (left, key))
            left = "with", key
    if isinstance(truth, int):
        steps["truth"] = Instruction(Node("var", truth))
    else:
        for key, (node, operands) in truth.steps.items():
            steps[truth_key(key)] = Instruction(node, tuple(map(truth_key, operands)))
    steps["gap"] = Instruction(Node("sub"), (left, next(reversed(steps))))
    return Graph(steps)


def scaled_difference(before: Graph, after: Graph, constants: Constants) -> tuple[Graph, Constants]:
    """`multiplier*(before - after)`, and the constants of `after` by their keys in it."""
    steps = gap_between(before, after, ()).steps
    steps[MULTIPLIER] = number(1)
    steps["scaled"] = Instruction(Node("mul"), ("gap", MULTIPLIER))
    return Graph(steps), {truth_key(key): value for key, value in constants.items()}
