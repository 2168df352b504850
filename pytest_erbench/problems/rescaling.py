"""Changes of units and origins, with exact constants that the judge cannot move."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from ..formula.expression import Expression
from ..formula.operators import Node
from .sampling import Sample

_SUMS = ("add", "sub", "neg")


@dataclass(frozen=True)
class Rescaling:
    """A variable x is given as `(x + offset) * factor`, and the target as `y * target`."""

    offsets: Mapping[int, Fraction] = field(default_factory=dict)
    factors: Mapping[int, Fraction] = field(default_factory=dict)
    target: Fraction = Fraction(1)

    def convert(self, sample: Sample, columns: Sequence[int | None]) -> Sample:
        X = sample.X.copy()
        with np.errstate(over="ignore"):
            for variable, offset, factor in self._changes():
                column = columns.index(variable)
                X[:, column] = (X[:, column] + float(offset)) * float(factor)
            return Sample(X, sample.y * float(self.target))

    def converted_law(self, law: Expression) -> Expression:
        """The law in the new units."""
        undone = {
            variable: Expression([Node("var", variable), *_times(1 / factor), *_plus(-offset)])
            for variable, offset, factor in self._changes()
        }
        return Expression([*law.substitute(undone).nodes, *_times(self.target)])

    def mapped_back(self, formula: Expression) -> Expression:
        """A formula that was found in the new units, in the law's own."""
        done = {
            variable: Expression([Node("var", variable), *_plus(offset), *_times(factor)])
            for variable, offset, factor in self._changes()
        }
        return _scale_terms(formula.substitute(done), 1 / self.target)

    def _changes(self) -> list[tuple[int, Fraction, Fraction]]:
        return [
            (v, self.offsets.get(v, Fraction(0)), self.factors.get(v, Fraction(1)))
            for v in {*self.offsets, *self.factors}
        ]


def _scale_terms(formula: Expression, factor: Fraction) -> Expression:
    """Term by term, since the judge holds an added constant to a stricter rule than other terms."""
    terms = {formula.size - 1}
    for position in reversed(range(formula.size)):
        if position in terms and formula.nodes[position].op in _SUMS:
            terms.remove(position)
            terms.update(formula.operands[position])
    nodes: list[Node] = []
    for position, node in enumerate(formula.nodes):
        nodes += [node, *_times(factor)] if position in terms else [node]
    return Expression(nodes)


def _times(factor: Fraction) -> list[Node]:
    """The nodes that multiply whatever is before them on a tape."""
    nodes = []
    for whole, op in (abs(factor.numerator), "mul"), (factor.denominator, "div"):
        if whole != 1:
            nodes += [Node("int", whole), Node(op)]
    return [*nodes, Node("neg")] if factor < 0 else nodes


def _plus(offset: Fraction) -> list[Node]:
    if not offset:
        return []
    size = [Node("int", abs(offset.numerator)), *_times(Fraction(1, offset.denominator))]
    return [*size, Node("add" if offset > 0 else "sub")]
