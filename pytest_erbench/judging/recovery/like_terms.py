"""Another spelling of a formula, with its constants gathered and its like terms combined.

Coefficients stay formulas, such as `2.602 - 2.6`, so nothing is rounded. SymPy would do this too,
but takes no limit on its work.
"""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from typing import TypeAlias

from ...formula.expression import Expression
from ...formula.operators import Node

Tape: TypeAlias = tuple[Node, ...]
_Factors: TypeAlias = tuple[tuple[int, bool], ...]
"""The numbers of the parts that are multiplied, in order, each with whether it divides instead."""
_Sum: TypeAlias = dict[_Factors, Tape]
"""Each term's factors, with its coefficient."""

_ONE: Tape = (Node("int", 1),)
_ADD, _MUL, _DIV, _NEG, _POW = map(Node, ("add", "mul", "div", "neg", "pow"))
_HIGHEST_POWER = 12
_MOST_NODES = 4000
_MOST_COPIED = 400_000


class _TooLarge(Exception):
    pass


def folded(formula: Expression) -> Expression:
    """The same function; the formula itself if nothing combines, or if it is too large."""
    return _Folder(multiply_out=False).fold(formula)


def spellings(formula: Expression, shifted: bool) -> list[Expression]:
    """The spellings that are worth judging. In the first, like terms are combined."""
    folder = _Folder(multiply_out=False)
    found = [folder.fold(formula)]
    if shifted:  # A negligible term can then be spread over several that are not.
        found.append(_Folder(multiply_out=True).fold(formula))
    if folder.has_lost_freedom:
        found.append(formula)
    return list(dict.fromkeys(found))


class _Folder:
    def __init__(self, multiply_out: bool) -> None:
        self._multiply_out = multiply_out
        self._numbers: dict[Tape, int] = {}
        self._parts: list[Tape] = []
        self._copied = 0
        self._sums: dict[int, _Sum] = {}
        self._has_combined = False
        self.has_lost_freedom = False
        """Whether combining removed a term that could be dropped, or a constant to adjust."""

    def fold(self, formula: Expression) -> Expression:
        if formula.size > _MOST_NODES:
            return formula
        try:
            total = formula.fold(self.visit)
            return Expression(self.written(total)) if self._has_combined else formula
        except _TooLarge:
            return formula

    def visit(self, node: Node, *operands: _Sum) -> _Sum:
        if node.op == "var":
            return self._part((node,))
        constants = list(map(_constant, operands))
        if all(constants):
            return {(): self._checked((*(n for tape in constants for n in tape), node))}
        first, last = operands[0], operands[-1]
        if node.op in ("add", "sub"):
            return self._sum(first, last if node.op == "add" else _negated(last))
        if node.op == "neg":
            return _negated(first)
        if node.op == "mul":
            return self._product(first, last)
        if node.op == "div":
            return self._quotient(first, last)
        if node.op == "pow" and constants[1]:
            return self._power(first, constants[1])
        if node.op == "exp" and () in first:
            self._has_combined = self.has_lost_freedom = True
            rest = self.visit(node, {factors: first[factors] for factors in first if factors})
            return self._product({(): (*first[()], node)}, rest)
        return self._part((*(n for operand in operands for n in self.written(operand)), node))

    def written(self, total: _Sum) -> Tape:
        nodes: list[Node] = []
        for index, (factors, coefficient) in enumerate(sorted(total.items(), key=lambda t: t[0])):
            term = [] if coefficient == _ONE and factors else list(coefficient)
            for (part, divides), power in Counter(factors).items():
                factor = self._parts[part] + ((Node("int", power), _POW) if power > 1 else ())
                if divides:
                    term = [*(term or _ONE), *factor, _DIV]
                else:
                    term = [*term, *factor, _MUL] if term else list(factor)
            nodes += [*term, _ADD] if index else term
        return self._checked(tuple(nodes))

    def _checked(self, tape: Tape) -> Tape:
        self._copied += len(tape)
        if len(tape) > 2 * _MOST_NODES or self._copied > _MOST_COPIED:
            raise _TooLarge
        return tape

    def _part(self, tape: Tape) -> _Sum:
        """A factor that is not taken apart."""
        number = self._numbers.setdefault(self._checked(tape), len(self._parts))
        if number == len(self._parts):
            self._parts.append(tape)
        return {((number, False),): _ONE}

    def _one_term(self, total: _Sum) -> _Sum:
        if len(total) == 1:
            return total
        term = self._part(self.written(total))
        self._sums[next(iter(term))[0][0]] = total
        return term

    def _sum(self, total: _Sum, other: _Sum) -> _Sum:
        """This adds to `total` in place."""
        for factors, coefficient in other.items():
            if factors in total:
                self._has_combined = True
                self.has_lost_freedom |= bool(factors)
                coefficient = self._checked((*total[factors], *coefficient, _ADD))
            total[factors] = coefficient
        return total

    def _product(self, left: _Sum, right: _Sum) -> _Sum:
        if not (self._multiply_out or _constant(left) or _constant(right)):
            left, right = self._one_term(left), self._one_term(right)
        return self._each_by_each(left, right)

    def _each_by_each(self, left: _Sum, right: _Sum) -> _Sum:
        total: _Sum = {}
        for ours, first in left.items():
            for theirs, second in right.items():
                both = first if second == _ONE else second
                if _ONE not in (first, second):
                    both = (*first, *second, _MUL)
                self._copied += (1 + len(ours)) * (1 + len(theirs))
                self._sum(total, {self._joined(ours, theirs): self._checked(both)})
        return total

    def _joined(self, ours: _Factors, theirs: _Factors) -> _Factors:
        """The factors of a product. Sums of like terms are multiplied out, because the small terms
        of (x + 0.001)*(x - 0.001) are negligible only together."""
        for (a, divides), (b, also_divides) in itertools.product(ours, theirs):
            if a == b or divides != also_divides or a not in self._sums or b not in self._sums:
                continue
            if self._sums[a].keys() == self._sums[b].keys() and len(self._sums[a]) == 2:
                (((both, _),),) = self._one_term(self._each_by_each(self._sums[a], self._sums[b]))
                factors = [*ours, *theirs, (both, divides)]
                factors.remove((a, divides))
                factors.remove((b, divides))
                return tuple(sorted(factors))
        return tuple(sorted(ours + theirs))

    def _quotient(self, upper: _Sum, lower: _Sum) -> _Sum:
        ((factors, coefficient),) = self._one_term(lower).items()
        inverse = tuple(sorted((part, not divides) for part, divides in factors))
        reciprocal = _ONE if coefficient == _ONE else (*_ONE, *coefficient, _DIV)
        return self._product(upper, {inverse: reciprocal})

    def _power(self, base: _Sum, exponent: Tape) -> _Sum:
        is_whole = len(exponent) == 1 and exponent[0].op == "int"
        if is_whole and 1 <= exponent[0].value <= _HIGHEST_POWER:
            base = base if self._multiply_out else self._one_term(base)
            return functools.reduce(self._product, [base] * exponent[0].value)
        ((factors, coefficient),) = self._one_term(base).items()
        if coefficient == _ONE or not Expression(coefficient).evaluate([[]])[0] > 0:
            return self._part((*self.written(base), *exponent, _POW))
        # Otherwise moving the exponent would move the coefficient with it.
        if any(node.op == "dec" for node in exponent):
            self._has_combined = self.has_lost_freedom = True
        rest = self._power({factors: _ONE}, exponent)
        return self._product({(): (*coefficient, *exponent, _POW)}, rest)


def _constant(total: _Sum) -> Tape:
    """The sum's value if it has no variables, or else an empty tape."""
    return total.get((), ()) if len(total) == 1 else ()


def _negated(total: _Sum) -> _Sum:
    return {factors: (*coefficient, _NEG) for factors, coefficient in total.items()}
