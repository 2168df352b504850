"""What cancels or vanishes through an adjustment, and so counts as a dropped term.

Each part of the formula is followed twice, as written and as adjusted. Parts are alike if their
adjusted values are proportional, so no algebra is needed to see that `x**1.015 - x` has cancelled.
"""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Collection, Hashable
from operator import sub
from typing import NamedTuple

from flint import arb

from ...formula.operators import Node
from ..numeric.balls import ONE, ZERO, apply_to_all
from ..numeric.context import Context
from ..numeric.graph import Constants, Graph, Instruction, Key, Table, number

_ADD, _MUL, _DIV, _NEG = map(Node, ("add", "mul", "div", "neg"))
_VANISHED = 1e-20
"""A fit leaves far less than this share of what it cancels, even at a multiple root."""
_SHAPE_DIGITS = 11
_MOST_TERMS = 64
"""A larger product of sums is not multiplied out."""
_HIGHEST_POWER = 8
_STEPS_PER_VALUE = 16


class _Part(NamedTuple):
    written: Key
    adjusted: Key

    @property
    def as_adjusted(self) -> _Part:
        """The part with its adjustment already made on the written side."""
        return _Part(self.adjusted, self.adjusted)


def without_cancelled(
    context: Context, formula: Graph, constants: Constants, tolerance: float
) -> tuple[Graph, Constants] | None:
    """The formula as written, less what cancels when it gets these constants; None if nothing does.

    Like terms cancel in part if their sum moves by over `tolerance` more than they do. Terms
    that cancel in the law's own spelling are part of its form, and may cancel here too.
    """
    tracer = _Tracer(context, formula, constants, tolerance, ())
    if not tracer.has_cancelled:
        return None
    if in_law := _Tracer(context, context.law.graph, {}, tolerance, ()).opposed:
        tracer = _Tracer(context, formula, constants, tolerance, in_law)
    return Graph(tracer.steps).part(tracer.result.written), tracer.constants


class _Tracer:
    def __init__(
        self,
        context: Context,
        formula: Graph,
        constants: Constants,
        tolerance: float,
        exempt: Collection[Hashable],
    ) -> None:
        self._work, self._tolerance, self._exempt = context.work, tolerance, exempt
        self.steps: dict[Key, Instruction] = {}
        self.constants: Constants = {}
        self.opposed: set[Hashable] = set()
        """The shapes of the like terms that have opposite signs."""
        self.has_cancelled = False
        self._values: Table = {}
        self._shapes: dict[Key, Hashable] = {}
        self._terms: dict[_Part, list[_Part]] = {}
        self._factors: dict[_Part, list[tuple[_Part, Node]]] = {}

        probes = context.law.few_probes
        written = formula.run(probes, {}, context.work)
        in_products = {
            operand
            for node, operands in formula.steps.values()
            if node in (_MUL, _DIV)
            for operand in operands
        }
        parts: dict[Key, _Part] = {}
        for key, step in formula.steps.items():
            if step.operands:
                operands = [parts[operand] for operand in step.operands]
                parts[key] = self._trace(step.node, operands, key in in_products)
                continue
            leaf = adjusted = self._emit(step, written[key])
            if key in constants:
                adjusted = self._emit(step, [constants[key]] * len(probes))
                self.constants[adjusted] = constants[key]
            parts[key] = _Part(leaf, adjusted)
        self.result = parts[formula.root]

    def _emit(self, step: Instruction, values: list[arb]) -> Key:
        key = len(self.steps)
        self.steps[key], self._values[key] = step, values
        return key

    def _apply(self, node: Node, *operands: _Part) -> _Part:
        self._work.spend(_STEPS_PER_VALUE * len(self._values[0]))
        written, adjusted = zip(*operands, strict=True)
        keys = [
            self._emit(
                Instruction(node, side), apply_to_all(node, [self._values[key] for key in side])
            )
            for side in dict.fromkeys([written, adjusted])
        ]
        return _Part(keys[0], keys[-1])

    def _total(self, parts: list[_Part]) -> _Part:
        return functools.reduce(functools.partial(self._apply, _ADD), parts)

    def _trace(self, node: Node, operands: list[_Part], is_a_factor: bool) -> _Part:
        part = self._apply(node, *operands)
        terms = self._multiplied_out(node, operands)
        if len(terms) > 1:
            terms, has_cancelled = self._combined(terms)
            part = self._total(terms) if has_cancelled else part
        if node in (_MUL, _DIV):
            left, right = (self._factors.get(each, [(each, _MUL)]) for each in operands)
            factors = left + [(each, _MUL if way == node else _DIV) for each, way in right]
            self._factors[part] = factors
            if not is_a_factor and (reduced := self._reduced(factors)):
                return reduced
        elif self._has_become_constant(part):
            self.has_cancelled = True
            return part.as_adjusted
        if terms:
            self._terms[part] = terms
        return part

    def _multiplied_out(self, node: Node, operands: list[_Part]) -> list[_Part]:
        """The terms of a step; none if it is not taken apart."""
        first, last = (self._terms.get(each, [each]) for each in (operands[0], operands[-1]))
        if node.op in ("add", "sub", "neg"):
            added = last if node == _ADD else [self._apply(_NEG, term) for term in last]
            terms = added if node == _NEG else first + added
            return terms if len(terms) <= _MOST_TERMS else []
        if node in (_MUL, _DIV):
            return self._products(node, first, last if node == _MUL else operands[1:])
        power = self._values[operands[-1].adjusted]
        if node.op != "pow" or not all(map(power[0].overlaps, self._values[operands[-1].written])):
            return []
        if not (power[0].is_integer() and 1 <= power[0] <= _HIGHEST_POWER):
            return []
        terms = first
        for _ in range(round(float(power[0])) - 1):
            terms = self._products(_MUL, terms, first)
        return terms

    def _products(self, node: Node, left: list[_Part], right: list[_Part]) -> list[_Part]:
        if not 1 < len(left) * len(right) <= _MOST_TERMS:
            return []
        return [self._apply(node, a, b) for a in left for b in right]

    def _combined(self, terms: list[_Part]) -> tuple[list[_Part], bool]:
        """One term for each group of like ones, and whether a group has cancelled."""
        groups: dict[Hashable, list[_Part]] = defaultdict(list)
        for term in terms:
            groups[self._shape(term.adjusted)].append(term)
        combined, has_cancelled = [], False
        for shape, group in groups.items():
            total = self._total(group)
            if len(group) > 1 and self._cancels(shape, group, total):
                total, has_cancelled = total.as_adjusted, True
            combined.append(total)
        self.has_cancelled |= has_cancelled
        return combined, has_cancelled

    def _shape(self, key: Key) -> Hashable:
        """What values have in common with their multiples, also after adding a constant, as
        sin(x)**2 has with cos(x)**2. It is empty for a constant."""
        if key not in self._shapes:
            ratios = [] if self._is_constant(key) else _ratios(_centred(self._values[key]))
            self._shapes[key] = tuple((r < 0, _rounded(float(abs(r).log()))) for r in ratios)
        return self._shapes[key]

    def _cancels(self, shape: Hashable, group: list[_Part], total: _Part) -> bool:
        def norm(values: list[arb]) -> arb:
            return _norm(_centred(values) if shape else values)

        def movement(part: _Part) -> arb:
            return norm(list(map(sub, self._values[part.written], self._values[part.adjusted])))

        sizes = [norm(self._values[term.adjusted]) for term in group]
        gross, net = sum(sizes, ZERO), norm(self._values[total.adjusted])
        if not net < gross * (1 - arb(_VANISHED)):
            return False
        self.opposed.add(shape)
        moved = movement(total)
        if shape in self._exempt or not moved > _VANISHED * gross:
            return False
        own = max(float(movement(term) / size) for term, size in zip(group, sizes, strict=True))
        return bool(net < _VANISHED * gross or moved > (self._tolerance + own) * net)

    def _reduced(self, factors: list[tuple[_Part, Node]]) -> _Part | None:
        """A product in which factors that cancel have their adjusted values; None if none do."""
        groups: dict[Hashable, list[tuple[_Part, Node]]] = defaultdict(list)
        for factor in factors:
            groups[_log_shape(self._values[factor[0].adjusted]) or factor].append(factor)
        if len(groups) == len(factors):
            return None
        products = [self._product(group) for group in groups.values()]
        gone = [product for product in products if self._has_become_constant(product)]
        if not gone:
            return None
        self.has_cancelled = True
        return self._product(
            [(each.as_adjusted if each in gone else each, _MUL) for each in products]
        )

    def _product(self, factors: list[tuple[_Part, Node]]) -> _Part:
        one = self._emit(number(1), [ONE] * len(self._values[0]))
        product = _Part(one, one)
        for factor, way in factors:
            product = self._apply(way, product, factor)
        return product

    def _has_become_constant(self, part: _Part) -> bool:
        if part.written == part.adjusted:
            return False
        if _norm(self._values[part.adjusted]) < _VANISHED * _norm(self._values[part.written]):
            return True
        written, adjusted = (_norm(_centred(self._values[key])) for key in part)
        return bool(adjusted < _VANISHED * written) and not self._is_constant(part.written)

    def _is_constant(self, key: Key) -> bool:
        values = self._values[key]
        return not _norm(_centred(values)) > _VANISHED * _norm(values)


def _norm(values: list[arb]) -> arb:
    return sum(filter(arb.is_finite, map(abs, values)), ZERO)


def _centred(values: list[arb]) -> list[arb]:
    first = next(filter(arb.is_finite, values), ZERO)
    return [ZERO if value.overlaps(first) else value - first for value in values]


def _log_shape(values: list[arb]) -> tuple[str, ...]:
    """What the powers of a function have in common; empty for a constant."""
    logs = [float(abs(ratio).log()) for ratio in _ratios(values)]
    unit = next((log for log in logs if _VANISHED < abs(log) < math.inf), None)
    return tuple(_rounded(log / unit) for log in logs) if unit else ()


def _ratios(values: list[arb]) -> list[arb]:
    unit = next((v for v in values if v.is_finite() and not v.contains(ZERO)), None)
    return [] if unit is None else [value / unit for value in values]


def _rounded(value: float) -> str:
    return f"{round(value, _SHAPE_DIGITS) + 0.0}"
