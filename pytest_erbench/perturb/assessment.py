"""Grade a fit to a perturbed problem, as if it had been made in the law's own units."""

from __future__ import annotations

import math

from ..engine.recording import note_data, probe_points
from ..engine.scoring import counts_as_recovered, verdict_on
from ..errors import FormulaError
from ..formula.expression import Expression
from ..judging.accuracy import r_squared
from ..judging.judge import tolerance_for
from ..judging.rescaled import judge_rescaled
from ..judging.rules import read_rule
from ..judging.verdict import Verdict
from ..problems.conditions import noise_level
from ..problems.domain import Array
from ..results.reading import as_written, judged_variables, mapped_back
from ..results.record import Record
from ..running.runner import FitResult
from .problem import Problem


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
    truth, variables = problem.case.equation.truth, judged_variables(record)
    formula = mapped_back(record, formula)
    if judge == "default":
        return judge_rescaled(truth, formula, variables, record.tolerance, problem.rescaling)
    restored = problem.rescaling.mapped_back(formula)
    return verdict_on(truth, restored, variables, record.tolerance, judge)
