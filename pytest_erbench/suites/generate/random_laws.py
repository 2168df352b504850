"""Random expressions in the manner of ERBench's SynEq, each with a box on which it is tame.

A tree grows from the leaves up. An operator is refused if it is unsafe on a small starting box,
or if a rule of algebra would shorten the result, so few finished trees have to be thrown away.

SynEq checks each step of its box by sampling, and only keeps y below 1e10. Here `intervals` bounds
every part of the law, so that no pole lies inside the box.
"""

from __future__ import annotations

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ...formula.operators import FUNCTIONS, Node, leaf_value
from ...problems.domain import Range, Variable
from ...problems.equation import Equation, stable_hash
from ..audit import domain_points
from .intervals import Unsafe, bound, expand, to_box, to_ranges

_BINARY_WEIGHTS = {"add": 3, "sub": 2, "mul": 3, "div": 2}
_UNARY_WEIGHTS = {"sin": 4, "cos": 4, "exp": 4, "log": 4, "sqrt": 5, "pow": 5, "inv": 1, "neg": 1}
_COSTS = {"sqrt": 2}  # SymPy counts a root as a power and a division
_SUMS, _ARITHMETIC = ("add", "sub"), ("add", "sub", "mul", "div")
_NOTATION = {
    "add": ("{} + {}", (), ()),
    "sub": ("{} - {}", (), _SUMS),
    "mul": ("{}*{}", _SUMS, _SUMS),
    "div": ("{}/{}", _SUMS, _ARITHMETIC),
    "pow": ("{}**{}", _ARITHMETIC, ()),
    "neg": ("-{}", _SUMS, ()),
}
_UNARY_CHANCE = 0.45
_LONG = 10
"""Few functions are safe on an operand with more operators than this, so fewer are tried."""
_REGROWTHS = 4
_FEW_CALLS = 6
_DEEPEST_NESTING = 2
_CONSTANT_CHANCES = (0.0, 0.4)
_TRIES_PER_OPERATOR = 50
# Neighbours differ by 0.5% or more, which is well beyond the judge's tolerance.
_HUNDREDTHS = [n for n in (*range(11, 200), *range(200, 1000, 5)) if n % 100]
_EXPONENT_HUNDREDTHS = [n for n in _HUNDREDTHS if n < 260 and n != 50]
_SHARE_STEPS = 10**10  # so two names have the same share once in five billion
_START_TICKS = 10
_NUDGE = 0.1
_LEAST_EFFECT = 1e-3
_USUAL_LEAVES = 12
_LEAST_VARIATION = 0.02

_Factor = tuple[str | float, int]
"""A factor's identity, and its exponent: 1 or -1. The identity is its value at a random point, or
a kind whose members merge when they are multiplied, such as exponentials."""
_CONSTANT, _EXP, _ROOT, _LOG = "constant", "exp", "root", "log"


class _Tree(NamedTuple):
    text: str
    op: str
    ends: Range
    value: float
    """At one random point; trees that are the same function have the same."""
    factors: frozenset[_Factor]
    terms: tuple[frozenset[_Factor], ...] = ()
    """The factors of each term of the sums among its own factors."""
    calls: tuple[tuple[str, float], ...] = ()
    """Each function in the tree, with the value of its argument."""
    nesting: int = 0

    @property
    def is_sum(self) -> bool:
        return self.op in _SUMS

    @property
    def own_terms(self) -> tuple[frozenset[_Factor], ...]:
        return self.terms if self.is_sum else (self.factors,)

    def has_factor(self, *kinds: str) -> bool:
        return any(kind in kinds for kind, _ in self.factors)


def random_law(rng: Random, complexity: int, n_variables: int, name: str = "") -> Equation | None:
    """A law over its starting box, for `settle` to finish; None if this attempt came to nothing.

    With a `name`, the law has a decimal that no law of another name, or of none, can have.
    """
    lows = [rng.randint(1, 40) * rng.choice((1, 1, 1, -1)) for _ in range(n_variables)]
    ranges = to_ranges([(low, low + _START_TICKS) for low in lows])
    columns = rng.sample(range(n_variables), n_variables)
    tree = _Grower(rng, ranges, complexity, name).grow(complexity, columns)
    if tree is None or (name and "." not in tree.text):
        return None
    return _equation(tree.text, ranges, complexity)


def settle(law: Equation) -> Equation | None:
    """The law over its widest box; None if some part of it would not show in the data."""
    start = to_box([(variable.low, variable.high) for variable in law.variables])
    settled = _equation(law.formula, to_ranges(expand(law.truth, start)), law.stated_complexity)
    return settled if _every_leaf_shows(settled) else None


def _equation(formula: str, ranges: list[Range], complexity: int | None) -> Equation:
    variables = tuple(Variable(f"x{column}", *ends) for column, ends in enumerate(ranges))
    return Equation("", formula, variables, stated_complexity=complexity)


def _every_leaf_shows(law: Equation) -> bool:
    """Whether nudging each variable and decimal in turn visibly changes the law."""
    points = domain_points(law)[:100]
    leaves = sum(node.op in ("var", "dec") for node in law.truth.nodes)
    nudges = iter(1 + _NUDGE * np.eye(leaves + 1)[1:, :, None])

    def visit(node: Node, *operands: Any) -> Any:
        if operands:
            return FUNCTIONS[node.op](*operands)
        return leaf_value(node, points.T) * (1 if node.op == "int" else next(nudges))

    with np.errstate(all="ignore"):
        values = law.truth.fold(visit)
        size = np.abs(values[0]).mean()
        effects = np.abs(values[1:] - values[0]).mean(axis=1)
    varies = values[0].std() >= _LEAST_VARIATION * size
    least = _LEAST_EFFECT * min(1, _USUAL_LEAVES / leaves) ** 4  # a long law has fainter parts
    return bool(varies and not (effects < least * size).any())


class _Grower:
    def __init__(self, rng: Random, ranges: list[Range], complexity: int, name: str) -> None:
        self._rng = rng
        self._name = name
        self._ranges = ranges
        self._point = [rng.uniform(*ends) for ends in ranges]
        self._constant_chance = _CONSTANT_CHANCES[-1] if name else rng.choice(_CONSTANT_CHANCES)
        self._tries_left = _TRIES_PER_OPERATOR * complexity

    def grow(self, operators: int, columns: list[int]) -> _Tree | None:
        """A tree with this many operators, in which each of these columns occurs."""
        if not operators:
            return self._leaf(columns)
        while self._tries_left > 0:
            self._tries_left -= 1
            is_unary = self._rng.random() < _UNARY_CHANCE * min(1, _LONG / operators) ** 2
            for op, operands in (self._unary if is_unary else self._binary)(operators, columns):
                if len(operands) == 1 and op in ("inv", "pow"):
                    op, operands = self._as_binary(op, operands[0])
                tree = _combine(op, *operands)
                if tree is not None:
                    return tree
        return None

    def _leaf(self, columns: list[int]) -> _Tree:
        if not columns and self._rng.random() < self._constant_chance:
            return self._decimal(_HUNDREDTHS)
        column = columns[0] if columns else self._rng.randrange(len(self._ranges))
        value = self._point[column]
        return _Tree(f"x{column}", "var", self._ranges[column], value, _alone(value))

    def _decimal(self, choices: list[int]) -> _Tree:
        """A name moves it by its own share of the step to the next: a quarter to three quarters."""
        hundredths = self._rng.choice(choices)
        if not self._name:
            return _number(hundredths / 100)
        share = 0.25 + int(stable_hash(self._name), 16) % (_SHARE_STEPS // 2) / _SHARE_STEPS
        step = 1 if hundredths < 200 else 5
        return _number(round((hundredths + share * step) / 100, 12))

    def _pick(self, weights: dict[str, int]) -> str:
        return self._rng.choices(list(weights), list(weights.values()))[0]

    def _unary(self, operators: int, columns: list[int]) -> Iterator[tuple[str, list[_Tree]]]:
        op = self._pick(_UNARY_WEIGHTS)
        rest = operators - _COSTS.get(op, 1)
        if rest >= max(len(columns) - 1, 0):
            operand = self.grow(rest, columns)
            if operand is not None and operand.op != "number":
                yield op, [operand]

    def _binary(self, operators: int, columns: list[int]) -> Iterator[tuple[str, list[_Tree]]]:
        """Ways to join two operands. The larger is kept while the smaller is grown again."""
        fewer = self._rng.randrange((operators + 1) // 2)
        more = operators - 1 - fewer
        cut = self._rng.randint(max(0, len(columns) - fewer - 1), min(len(columns), more + 1))
        larger = self.grow(more, columns[:cut])
        for _ in range(_REGROWTHS):
            smaller = self.grow(fewer, columns[cut:])
            if larger is None or smaller is None:
                return
            for op in [self._pick(_BINARY_WEIGHTS) for _ in range(3)]:
                left, right = self._rng.sample([larger, smaller], 2)
                swap = (op, right.op) == ("mul", "number") or (op, left.op) == ("add", "number")
                yield op, [right, left] if swap else [left, right]

    def _as_binary(self, op: str, operand: _Tree) -> tuple[str, list[_Tree]]:
        if op == "inv":
            return "div", [_number(1), operand]
        if self._rng.random() < self._constant_chance:
            return op, [operand, self._decimal(_EXPONENT_HUNDREDTHS)]
        return op, [operand, _number(self._rng.choice((2, 2, 2, 3)))]


def _number(number: float) -> _Tree:
    return _Tree(
        str(number), "number", (float(number),) * 2, float(number), frozenset([(_CONSTANT, 1)])
    )


def _identity(value: float) -> float:
    return round(abs(value), 9)


def _alone(value: float, *kinds: str) -> frozenset[_Factor]:
    names: list[str | float] = [_identity(value), *kinds]
    return frozenset((name, 1) for name in names)


def _inverted(factors: frozenset[_Factor]) -> frozenset[_Factor]:
    return frozenset((name, -side) for name, side in factors)


def _combine(op: str, *operands: _Tree) -> _Tree | None:
    first, last = operands[0], operands[-1]
    if _shortens(op, first, last):
        return None
    try:
        ends = bound(op, *(operand.ends for operand in operands))
    except Unsafe:
        return None
    value = float(FUNCTIONS[op](*(operand.value for operand in operands)))
    calls = tuple(call for operand in operands for call in operand.calls)
    nesting = max(first.nesting, last.nesting)
    tree = _Tree(_write(op, first, last), op, ends, value, _alone(value), (), calls, nesting)
    if op in _SUMS:
        return tree._replace(terms=first.own_terms + last.own_terms)
    if op == "mul":
        return tree._replace(factors=first.factors | last.factors, terms=first.terms + last.terms)
    if op == "div":
        terms = first.terms + tuple(map(_inverted, last.terms))
        return tree._replace(factors=first.factors | _inverted(last.factors), terms=terms)
    if op in ("pow", "neg"):
        return tree._replace(factors=first.factors, terms=first.terms)
    factors = first.factors | {(_ROOT, 1)} if op == "sqrt" else _alone(value, *{op} & {_EXP, _LOG})
    calls += ((op, _identity(first.value)),)
    return tree._replace(factors=factors, calls=calls, nesting=first.nesting + 1)


def _write(op: str, first: _Tree, last: _Tree) -> str:
    """The text, without the brackets that only record the order in which a sum or product grew."""
    template, left_bracketed, right_bracketed = _NOTATION.get(op, (op + "({})", (), ()))
    return template.format(
        f"({first.text})" if first.op in left_bracketed else first.text,
        f"({last.text})" if last.op in right_bracketed else last.text,
    )


def _shortens(op: str, first: _Tree, last: _Tree) -> bool:
    """Whether a rule of algebra would merge or cancel parts of the result."""
    if op in _ARITHMETIC:
        if "neg" in (first.op, last.op) or _share_an_angle(first, last):
            return True
        if op in _SUMS:
            return _sum_shortens(first, last)
        return _product_shortens(first, last, op == "div")
    if op == "neg":
        return first.is_sum or first.op == op or bool(first.terms) or first.has_factor(_CONSTANT)
    if first.op == "neg" and op != "exp":
        return True
    if op == "pow":
        return first.op == op or first.has_factor(_CONSTANT, _EXP, _ROOT)
    if first.nesting >= _DEEPEST_NESTING:
        return True
    if op == "exp":  # exp(a*log(b)) is b**a, and exp(a + 2.5) has a constant factor
        return any((_LOG, 1) in term or term == {(_CONSTANT, 1)} for term in first.own_terms)
    if op in ("log", "sqrt"):
        return first.op == "pow" or first.has_factor(_CONSTANT, _EXP, _ROOT)
    return any(name in ("sin", "cos") for name, _ in first.calls)


def _share_an_angle(first: _Tree, last: _Tree) -> bool:
    """The sine and cosine of one angle often make a tangent, a double angle or a constant."""
    partner = {"sin": "cos", "cos": "sin"}
    if len(first.calls) + len(last.calls) > _FEW_CALLS:  # in a long law they are far apart
        return False
    return any((partner.get(name), angle) in last.calls for name, angle in first.calls)


def _sum_shortens(first: _Tree, last: _Tree) -> bool:
    for one in first.own_terms:
        for other in last.own_terms:
            shared = {name for name, _ in one & other} - {_EXP, _ROOT}
            only_logs = len(one) == len(other) == 2 and _LOG in shared
            if shared - {_CONSTANT, _LOG} or only_logs or one == other:
                return True
    return False


def _product_shortens(first: _Tree, last: _Tree, divides: bool) -> bool:
    if {name for name, _ in first.factors} & {name for name, _ in last.factors} - {_LOG}:
        return True
    if not divides and "1/" in (first.text[:2], last.text[:2]):
        return True
    if divides and (last.op == "div" or (_CONSTANT, 1) in last.factors):
        return True  # a/2.5 is 0.4*a, and a/(b/c) is a*c/b
    factors = _inverted(last.factors) if divides else last.factors
    terms = tuple(map(_inverted, last.terms)) if divides else last.terms
    return _spreads(first.factors, terms) or _spreads(factors, first.terms)


def _spreads(factors: frozenset[_Factor], terms: tuple[frozenset[_Factor], ...]) -> bool:
    """Whether these factors cancel or merge with a term when a sum is multiplied out."""
    merging = {(_CONSTANT, 1), (_CONSTANT, -1), (_EXP, 1), (_EXP, -1)}
    cancelling = _inverted(factors) | (merging if factors & merging else set())
    return any(term & cancelling - {(_LOG, 1), (_LOG, -1)} for term in terms)
