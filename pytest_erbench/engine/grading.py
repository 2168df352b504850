"""Grading: one pure function from a problem and a regressor's answer to a record."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import FormulaError
from ..formula.expression import Expression
from ..formula.parser import parse, parse_open
from ..judging.definition import tolerance_for
from ..judging.judge import has_params
from ..judging.metrics.accuracy import r_squared, relative_error
from ..judging.metrics.agreement import dialect_hint, disagreement
from ..judging.rules import read_rule
from ..judging.verdict import Verdict
from ..options import PROTOCOL_RULE, Settings
from ..problems.case import Case
from ..problems.conditions import Axis, noise_level
from ..problems.domain import bounds
from ..problems.problem import Problem
from ..problems.protocols import own_rule
from ..results.record import Disagreement, Record, SearchRecord, Status, TracePoint
from ..running.runner import FitResult
from .plan import Job
from .verdicts import CaseJudge, with_verdicts

_NO_FORMULA = "the regressor has no formula, so it is scored on accuracy alone"
_FIRST_GENERATION = 2000
"""The evaluations that a search may need before it can stop at all."""


def grade(problem: Problem, answer: FitResult, settings: Settings, regressor: str = "") -> Record:
    """Measure the answer's accuracy on the problem's data, judge it, and apply the pass rule."""
    answer = _held_to(settings.evaluations, answer)
    fields = _problem_fields(problem, settings, regressor) | _answer_fields(problem, answer)
    reader = _Reader(problem, answer)
    if answer.trace:
        fields["trace"] = [
            TracePoint(round(c.seconds, 6), c.evaluations, c.formula, r2=reader.r2(c.formula))
            for c in answer.trace
        ]
    if answer.status == "ok":
        fields |= reader.accuracy() | {"warning": answer.message or None}
        fields |= reader.reading() if answer.formula is not None else {"reason": _NO_FORMULA}
        if answer.front is not None:
            fields |= {"front": answer.front, "front_r2": list(map(reader.r2, answer.front))}
    return with_verdicts(Record(**fields), settings.judge, problem.rescaling)


def _held_to(budget: int | None, answer: FitResult) -> FitResult:
    """A search may end its generation, but a fit that ignored its budget is an error."""
    used = answer.evaluations or 0
    if budget is None or answer.status != "ok" or used <= 2 * budget + _FIRST_GENERATION:
        return answer
    message = f"it reported {used:,} evaluations, far over its budget of {budget:,}"
    return replace(answer, status="error", message=message)


def is_law(problem: Problem, candidate: FitResult, settings: Settings) -> bool:
    """Whether `grade` would call it recovered, without the work of a whole record."""
    text = candidate.formula or ""
    r2 = _Reader(problem, candidate).r2(text)
    return _judge_of(problem, candidate, settings).recovers(text, r2)


def verdict_on(problem: Problem, formula: Any, dialect: Any) -> Verdict:
    """What `grade` would say of it under the default settings. Bad text raises FormulaError."""
    answer = FitResult("ok", dialect=dialect)
    r2 = _Reader(problem, answer).r2(formula)
    return _judge_of(problem, answer, Settings()).verdict(formula, r2)


def _judge_of(problem: Problem, answer: FitResult, settings: Settings) -> CaseJudge:
    record = Record(**_problem_fields(problem, settings, "") | _answer_fields(problem, answer))
    return CaseJudge(record, settings.judge, problem.rescaling)


def unanswered(
    job: Job, settings: Settings, axes: Mapping[str, Axis], status: Status, reason: str
) -> Record:
    """For a case that was never fitted, or whose fit never came back."""
    fields = _case_fields(job.case, settings, job.regressor, noise_level(job.case.condition, axes))
    return (SearchRecord if job.case.is_search else Record)(**fields, status=status, reason=reason)


def ungraded_record(
    problem: Problem, answer: FitResult, settings: Settings, regressor: str, reason: str
) -> Record:
    """For an answer that `grade` failed on. It is kept, and counts neither for nor against."""
    fields = _problem_fields(problem, settings, regressor) | _answer_fields(problem, answer)
    fields.update(status="ungraded", reason=reason)
    return Record(**fields)


def rule_for(case: Case, settings: Settings) -> str:
    rule = own_rule(case.condition) if settings.require == PROTOCOL_RULE else settings.require
    return str(read_rule(rule))


def _case_fields(case: Case, settings: Settings, regressor: str, noise: float) -> dict[str, Any]:
    equation = case.equation
    noise = math.hypot(equation.scatter, noise)
    return {
        "id": Job(case, regressor).id,
        "case": case.id,
        "regressor": regressor,
        "suite": case.suite,
        "equation": equation.id,
        "condition": case.condition,
        "seed": case.repeat,
        "truth": equation.truth.text(),
        "domain": [list(ends) for ends in bounds(equation.variables)],
        "columns": list(range(len(equation.variables))),
        "fingerprint": case.fingerprint,
        "twin_of": equation.original_law,
        "complexity": equation.complexity,
        "rule": rule_for(case, settings),
        "tolerance": tolerance_for(noise),
        "variables": [variable.to_json() for variable in equation.variables],
        "field": equation.field or None,
        "law": equation.open_law,
        "constants": equation.constants or None,
        "scatter": noise if equation.constants else None,
        "system": equation.system and equation.system.id,
        "state": equation.system and equation.state,
        "dynamics": equation.system,
        "recovered": False,
        "passed": False,
    }


def _problem_fields(problem: Problem, settings: Settings, regressor: str) -> dict[str, Any]:
    data, fields = problem.data, _case_fields(problem.case, settings, regressor, problem.noise)
    window = [list(ends) for ends in bounds(data.window)]
    return fields | {
        "columns": data.columns,
        "rows": len(data.train.y),
        "data_digest": data.digest,
        "decoys": data.decoys or None,
        "no_extrapolation_set": True if data.extrapolation is None else None,
        "window": None if window == fields["domain"] else window,
    }


def _answer_fields(problem: Problem, answer: FitResult) -> dict[str, Any]:
    return {
        "status": "ungraded" if answer.status == "interrupted" else answer.status,
        "reason": answer.message,
        "formula": answer.formula,
        "names": problem.hinted_names if answer.took_names else None,
        "dialect": answer.dialect,
        "fit_seconds": round(answer.seconds, 6),
        "cpu_seconds": answer.cpu_seconds,
        "evaluations": answer.evaluations,
        "stopped": answer.stopped,
        "details": answer.details or None,
    }


class _Reader:
    """Reads an answer's formulas over the columns that the regressor was given."""

    def __init__(self, problem: Problem, answer: FitResult) -> None:
        self._problem, self._answer, self._test = problem, answer, problem.given.test
        self._names = problem.hinted_names if answer.took_names else None

    def _parse(self, text: str) -> Expression | None:
        try:
            return parse(text, self._test.X.shape[1], self._names, self._answer.dialect)
        except FormulaError:
            return None

    def r2(self, text: str) -> float | None:
        formula = self._parse(text)
        return None if formula is None else r_squared(self._test.y, formula.evaluate(self._test.X))

    def accuracy(self) -> dict[str, Any]:
        """Of the formula or, if there is none, of `predict`."""
        predicted, beyond = self._answer.predicted, self._problem.given.extrapolation
        if self._answer.formula is not None:
            formula = self._parse(self._answer.formula)
            predicted = None if formula is None else formula.evaluate(self._problem.probe)
        if predicted is None:
            return {}
        inside, outside = np.split(predicted, [len(self._test.y)])
        scores = {"r2": r_squared(self._test.y, inside)}
        if beyond is not None:
            scores["r2_extrapolation"] = r_squared(beyond.y, outside)
            scores["extrapolation_error"] = relative_error(beyond.y, outside)
        return scores

    def reading(self) -> dict[str, Any]:
        """Says if the text is not what `predict` computes, or would read in another dialect."""
        answer, X = self._answer, self._test.X
        text, names, dialect = answer.formula or "", self._names, answer.dialect
        predicted = None if answer.predicted is None else answer.predicted[: len(X)]
        try:
            formula = parse_open(text, X.shape[1], names, dialect)
        except FormulaError as error:
            hint = dialect_hint(text, X, predicted, names, dialect)
            return {"status": "invalid", "reason": f"{error}{hint}"}
        if predicted is None or has_params(formula, X.shape[1]):
            return {}
        found = disagreement(text, formula, X, predicted, names, dialect)
        return {"disagreement": found and Disagreement(found.error, found.message)}
