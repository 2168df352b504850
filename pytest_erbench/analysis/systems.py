"""Systems recovered whole, and how a formula misses a rate."""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from decimal import Context
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from ..errors import FormulaError
from ..formula.expression import Expression
from ..formula.operators import Node
from ..grouping import grouped
from ..judging.definition import negligible_share
from ..problems.conditions import label
from ..problems.domain import Array, from_unit
from ..problems.system import TIME
from ..results.reading import as_written, mapped_back, truth_of
from ..results.record import Record
from ..suites.audit import unit_points
from .statistics import Rate, grouped_rate

_MOST_NODES = 2000
_MOST_TERMS = 200
_HIGHEST_POWER = 8
_POINTS = 200
_SPEED_TOLERANCE = 0.05
_ALIKE = 0.9999  # the cosine above which two spellings are one term
_FOUR_DIGITS = Context(prec=4)

_Term: TypeAlias = frozenset[tuple[Expression, int]]
"""Factors with their powers. The empty one is the constant."""
_Sum: TypeAlias = dict[_Term, float]
_ONE: _Term = frozenset()


def experiment_of(record: Record) -> Hashable:
    """What the states that were observed together share. Each twin is a system of its own."""
    twin = record.twin_of and record.state
    return record.suite, record.system, label(record.condition), record.seed, twin


def whole_systems(records: Iterable[Record]) -> Rate:
    """From one regressor's records. A system counts where every state of it was posed."""
    posed = (r for r in records if r.system and (r.counts or r.status == "infeasible"))
    outcomes = defaultdict(list)
    for states in grouped(posed, experiment_of).values():
        first, graded = states[0], [record for record in states if record.counts]
        if graded and len(states) == sum(v.name != TIME for v in first.truth_variables):
            outcomes[first.suite, first.system].append(all(r.recovered for r in graded))
    return grouped_rate([(sum(each), len(each)) for each in outcomes.values()])


def rate_of(record: Record) -> Expression | None:
    """The answer over the states, if it is a formula that can be evaluated."""
    if record.status != "ok" or record.formula is None or record.is_search:
        return None
    try:
        formula = mapped_back(record, as_written(record, record.formula))
    except FormulaError:
        return None
    return formula if formula.size <= _MOST_NODES else None


def wrong_speed(record: Record, formula: Expression) -> float | None:
    """The formula's typical ratio to the law, if that makes it another system under any noise.

    Each decimal may move by the tolerance, so a product of several may be off by far more.
    """
    points = _points(record)
    with np.errstate(all="ignore"):
        ratios = formula.evaluate(points) / truth_of(record).evaluate(points)
    ratios = ratios[np.isfinite(ratios)]
    speed = float(np.median(ratios)) if len(ratios) else 1.0
    return speed if abs(speed - 1) > _SPEED_TOLERANCE else None


def _points(record: Record) -> Array:
    """Fixed points of the box at which the law is defined."""
    points = from_unit(record.truth_variables, unit_points(_POINTS, len(record.domain)))
    return points[np.isfinite(truth_of(record).evaluate(points))]


class WrongTerms(NamedTuple):
    missing: list[str]
    extra: list[str]

    def __str__(self) -> str:
        lists = (f"{kind} {', '.join(terms)}" for kind, terms in self._asdict().items() if terms)
        return "; ".join(lists) or "the right terms, with wrong weights"


def wrong_terms(record: Record) -> WrongTerms | None:
    """With products multiplied out. None unless the record is a formula that missed a rate."""
    formula = rate_of(record) if record.system and not record.recovered else None
    if formula is None:
        return None
    truth, points = truth_of(record), _points(record)
    with np.errstate(all="ignore"):
        law, found = (_term_values(each, points) for each in (truth, formula))
        missing = [term for term in law if not _has_like(found, term, law[term])]
        least = negligible_share(record.tolerance) * np.abs(truth.evaluate(points)).mean()
        visible = (term for term in found if not np.abs(found[term]).mean() < least)
        extra = [term for term in visible if not _has_like(law, term, found[term])]
    names = [variable.name for variable in record.truth_variables]
    return WrongTerms(*([_text(term, names) for term in terms] for terms in (missing, extra)))


def _term_values(formula: Expression, points: Array) -> dict[_Term, Array]:
    terms = {term: weight for term, weight in _expanded(formula).items() if weight}
    return {term: weight * _expression(term).evaluate(points) for term, weight in terms.items()}


def _has_like(terms: dict[_Term, Array], term: _Term, values: Array) -> bool:
    size = np.linalg.norm
    cosines = (abs(values @ other) / size(values) / size(other) for other in terms.values())
    return term in terms or any(cosine > _ALIKE for cosine in cosines)


def _expanded(formula: Expression) -> _Sum:
    """A part that is no sum or product, or that would give too many terms, is one factor."""
    positions = itertools.count()

    def visit(node: Node, *operands: tuple[int, _Sum]) -> tuple[int, _Sum]:
        last = next(positions)
        first = operands[0][0] if operands else last
        part, sums = Expression(formula.nodes[first : last + 1]), [each for _, each in operands]
        if not part.variables:
            return first, {_ONE: float(part.evaluate(np.zeros((1, 1)))[0])}
        if node.op == "div" and len(sums[1]) > 1:
            sums[1] = _factor(Expression(formula.nodes[operands[1][0] : last]))
        return first, _combined(node.op, sums) or _factor(part)

    return formula.fold(visit)[1]


def _factor(part: Expression) -> _Sum:
    return {frozenset([(part, 1)]): 1.0}


def _combined(op: str, sums: list[_Sum]) -> _Sum | None:
    if op in ("add", "sub", "neg"):
        total, sign = {} if op == "neg" else sums[0], 1 if op == "add" else -1
        return total | {term: total.get(term, 0) + sign * w for term, w in sums[-1].items()}
    if op == "div":
        ((term, weight),) = sums[1].items()
        sums = [sums[0], {frozenset((f, -n) for f, n in term): 1 / weight if weight else np.nan}]
    elif op == "pow" and len(sums[1]) == 1 and sums[1].get(_ONE) in range(1, _HIGHEST_POWER + 1):
        sums = [sums[0]] * int(sums[1][_ONE])
    elif op != "mul":
        return None
    return reduce(_product, sums) if math.prod(map(len, sums)) <= _MOST_TERMS else None


def _product(left: _Sum, right: _Sum) -> _Sum:
    total: _Sum = defaultdict(float)
    for (one, a), (other, b) in itertools.product(left.items(), right.items()):
        powers = Counter(dict(one))
        powers.update(dict(other))
        total[frozenset((factor, n) for factor, n in powers.items() if n)] += a * b
    return dict(total)


def _expression(term: _Term) -> Expression:
    nodes: list[Node] = []
    for factor, power in sorted(term, key=lambda f: (f[1] < 0, f[0].size, f[0].text())):
        raised = list(factor.nodes)
        if abs(power) > 1:
            raised += [Node("int", abs(power)), Node("pow")]
        if power < 0:
            nodes = [*(nodes or [Node("int", 1)]), *raised, Node("div")]
        else:
            nodes = [*nodes, *raised, Node("mul")] if nodes else raised
    return Expression(nodes or [Node("int", 1)])


def _text(term: _Term, names: Sequence[str]) -> str:
    nodes = _expression(term).nodes
    rounded = (Node("dec", _FOUR_DIGITS.plus(n.value)) if n.op == "dec" else n for n in nodes)
    return Expression(rounded).text(names) if term else "a constant"
