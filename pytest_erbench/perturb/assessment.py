"""Grade a fit to a perturbed problem, as if it had been made in the law's own units."""

from __future__ import annotations

import math
from decimal import Decimal

import numpy as np

from ..errors import FormulaError
from ..formula.expression import Expression
from ..formula.operators import Node
from ..grading.accuracy import r_squared
from ..grading.judge import tolerance_for
from ..grading.rules import read_rule
from ..grading.verdict import Match, Verdict
from ..harness.recording import note_data, probe_points
from ..harness.scoring import counts_as_recovered, verdict_on
from ..problems.conditions import noise_level
from ..problems.domain import Array
from ..results.reading import as_written, judged_variables, mapped_back
from ..results.record import Record
from ..running.runner import FitResult
from .problem import Problem, sizes

_RANKS = {"exact": 3, "scale": 2, "offset": 2, "form": 1}
_AGREEING = 0.9
"""The share of points on which values must agree; the rest may lie beside a pole or a jump."""
_POINTS = 200
_BY_VALUES: dict[Match, str] = {
    "exact": "the law, with its constants combined in another way",
    "scale": "the law's form, but its values are off by a factor",
    "offset": "the law's form, but its values are off by an offset",
    "form": "the law's form, but its constants are too rough to cancel as they must",
}


def rank(match: str | None) -> int:
    return _RANKS.get(match or "", 0)


def note_problem(record: Record, problem: Problem) -> None:
    note_data(record, problem.data)
    stated = noise_level(problem.case.condition, problem.axes)
    record.tolerance = tolerance_for(math.hypot(stated, problem.noise))


def assess(record: Record, problem: Problem, fit: FitResult, judge: str = "default") -> None:
    """Fill in the verdict and the accuracy. The record has been through `note_problem`."""
    record.status, record.reason, record.formula = fit.status, fit.message, fit.formula
    record.fit_seconds, record.dialect = round(fit.seconds, 6), fit.dialect
    if fit.status != "ok":
        return
    if fit.formula is None:
        record.reason = "the regressor has no formula, so it is scored on accuracy alone"
        _note_accuracy(record, problem, fit.predicted)
    else:
        try:
            formula = as_written(record, fit.formula)
        except FormulaError as error:
            record.status, record.reason = "invalid", str(error)
            return
        _note_accuracy(record, problem, formula.evaluate(probe_points(problem.given)))
        verdict = judge_formula(record, problem, formula, judge)
        record.match, record.reason = verdict.match, verdict.reason
        record.recovered = counts_as_recovered(verdict, record.r2, judge)
    scores = (record.r2, record.r2_extrapolation)
    record.passed = read_rule(record.rule).passes(record.match, record.recovered, *scores)


def _note_accuracy(record: Record, problem: Problem, predicted: Array | None) -> None:
    test, far = problem.given.test, problem.given.extrapolation
    if predicted is not None:
        record.r2 = r_squared(test.y, predicted[: len(test.y)])
        record.r2_extrapolation = far and r_squared(far.y, predicted[len(test.y) :])


def judge_formula(
    record: Record, problem: Problem, formula: Expression, judge: str = "default"
) -> Verdict:
    """`formula` is over the given columns, in the given units."""
    restored = problem.units.mapped_back(mapped_back(record, formula))
    truth, variables = problem.case.equation.truth, judged_variables(record)
    verdict = verdict_on(truth, restored, variables, record.tolerance, judge)
    if judge == "default" and problem.units.entangle_constants and rank(verdict.match):
        with np.errstate(all="ignore"):
            return _checked_by_values(verdict, problem, formula, record.tolerance)
    return verdict


def _checked_by_values(
    verdict: Verdict, problem: Problem, formula: Expression, tolerance: float
) -> Verdict:
    """The formula has the law's form; its values say whether its constants are close enough.

    A tolerance on each constant misleads here, both ways. The 1000.9 in `x0 - 1000.9` is within
    0.1% of a shift by 1000, yet far off. And in `c*x0**1.5001`, a scale of 1e6 moves the best c by
    more than 0.1%, yet the formula is as good as it was.
    """
    X, y = (part[:_POINTS] for part in problem.data.test)
    values = formula.evaluate(problem.given.test.X[:_POINTS]) / float(problem.units.target)
    strict = tolerance * sizes(y)
    at_least = _match_of_values(values, y, strict)
    if rank(at_least) > rank(verdict.match):
        return Verdict(at_least, _BY_VALUES[at_least])
    known = np.isfinite(values)  # (-2)**2.0000001 is no number, which says nothing of constants
    if rank(at_least) < rank(verdict.match) and known.any():
        loose = strict + _leeway(problem.plain_truth, X, tolerance)
        at_most = _match_of_values(values[known], y[known], loose[known])
        if rank(at_most) < rank(verdict.match):
            return Verdict(at_most, _BY_VALUES[at_most])
    return verdict


def _match_of_values(values: Array, y: Array, allowed: Array) -> Match:
    known = np.isfinite(values) & (y != 0)
    readings: dict[Match, Array] = {"exact": values}
    if known.any():
        readings["scale"] = values / np.median(values[known] / y[known])
        readings["offset"] = values - np.median(values[known] - y[known])
    agreeing = (m for m in readings if np.mean(np.abs(readings[m] - y) <= allowed) >= _AGREEING)
    return next(agreeing, "form")


def _leeway(law: Expression, X: Array, tolerance: float) -> Array:
    """How far the law's values could move if every part of it had a constant within tolerance."""
    nudge = (Node("dec", Decimal(1 + tolerance)), Node("mul"))
    y, total = law.evaluate(X), np.zeros(len(X))
    for end in range(1, law.size + 1):
        moved = Expression([*law.nodes[:end], *nudge, *law.nodes[end:]]).evaluate(X)
        total += np.nan_to_num(np.abs(moved - y))
    return total
