"""Grading: one pure function from a problem and a regressor's answer to a record."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from ..errors import FormulaError
from ..judging.definition import tolerance_for
from ..judging.judge import has_params
from ..judging.metrics.accuracy import r_squared, relative_error
from ..judging.metrics.agreement import dialect_hint, disagreement
from ..judging.rules import read_rule
from ..judging.verdict import Verdict
from ..options import PROTOCOL_RULE, Settings
from ..problems.case import Case
from ..problems.conditions import Axis, noise_level
from ..problems.domain import Array, bounds
from ..problems.problem import Problem
from ..problems.protocols import own_rule
from ..results.reading import as_written, with_open_params
from ..results.record import Record, SearchRecord, Status, TracePoint
from ..running.runner import FitResult
from .plan import Job
from .verdicts import CaseJudge, with_verdicts

_NO_FORMULA = "the regressor has no formula, so it is scored on accuracy alone"
_FIRST_GENERATION = 2000
"""The evaluations that a search may need before it can stop at all."""


def grade(problem: Problem, answer: FitResult, settings: Settings, regressor: str = "") -> Record:
    """Measure the answer's accuracy on the problem's data, judge it, and apply the pass rule."""
    answer = _held_to(settings.evaluations, answer)
    record = unjudged(problem, answer, settings, regressor)
    test_r2 = partial(_test_r2, problem, record)
    fields: dict[str, Any] = {}
    if answer.trace:
        fields["trace"] = [
            TracePoint(round(c.seconds, 6), c.evaluations, c.formula, r2=test_r2(c.formula))
            for c in answer.trace
        ]
    if answer.status == "ok":
        fields["warning"] = answer.message or None
        fields |= _accuracy(problem, record, answer.predicted)
        fields |= _reading(problem, record, answer.predicted)
        if answer.front is not None:
            fields |= {"front": answer.front, "front_r2": list(map(test_r2, answer.front))}
    return with_verdicts(replace(record, **fields), settings.judge, problem.rescaling)


def _held_to(budget: int | None, answer: FitResult) -> FitResult:
    """A search may end its generation, but a fit that ignored its budget is an error."""
    used = answer.evaluations or 0
    if budget is None or answer.status != "ok" or used <= 2 * budget + _FIRST_GENERATION:
        return answer
    message = f"it reported {used:,} evaluations, far over its budget of {budget:,}"
    return dataclasses.replace(answer, status="error", message=message)


def is_law(problem: Problem, candidate: FitResult, settings: Settings) -> bool:
    """Whether `grade` would call it recovered, without the work of a whole record."""
    record, text = unjudged(problem, candidate, settings), candidate.formula or ""
    judge = CaseJudge(record, settings.judge, problem.rescaling)
    return judge.recovers(text, _test_r2(problem, record, text))


def verdict_on(problem: Problem, formula: Any, dialect: Any) -> Verdict:
    """What `grade` would say of it under the default settings. Bad text raises FormulaError."""
    record = unjudged(problem, FitResult("ok", dialect=dialect), Settings())
    judge = CaseJudge(record, Settings.judge, problem.rescaling)
    return judge.verdict(formula, _test_r2(problem, record, formula))


def unanswered(
    job: Job, settings: Settings, axes: Mapping[str, Axis], status: Status, reason: str
) -> Record:
    """For a case that was never fitted, or whose fit never came back."""
    record = _case_record(job, settings, noise_level(job.case.condition, axes))
    return replace(record, status=status, reason=reason)


def unjudged(
    problem: Problem, answer: FitResult, settings: Settings, regressor: str = ""
) -> Record:
    """The problem and the answer, with no accuracy and no verdict."""
    record = _case_record(Job(problem.case, regressor), settings, problem.noise)
    data = problem.data
    window = [list(ends) for ends in bounds(data.window)]
    return replace(
        record,
        columns=data.columns,
        rows=len(data.train.y),
        data_digest=data.digest,
        decoys=data.decoys or None,
        no_extrapolation_set=True if data.extrapolation is None else None,
        window=None if window == record.domain else window,
        status="ungraded" if answer.status == "interrupted" else answer.status,
        reason=answer.message,
        formula=answer.formula,
        names=problem.hinted_names if answer.took_names else None,
        dialect=answer.dialect,
        fit_seconds=round(answer.seconds, 6),
        cpu_seconds=answer.cpu_seconds,
        evaluations=answer.evaluations,
        stopped=answer.stopped,
        details=answer.details or None,
    )


def rule_for(case: Case, settings: Settings) -> str:
    rule = own_rule(case.condition) if settings.require == PROTOCOL_RULE else settings.require
    return str(read_rule(rule))


def _case_record(job: Job, settings: Settings, noise: float) -> Record:
    case, equation = job.case, job.case.equation
    noise = math.hypot(equation.scatter, noise)
    return (SearchRecord if case.is_search else Record)(
        id=job.id,
        case=case.id,
        regressor=job.regressor,
        suite=case.suite,
        equation=equation.id,
        condition=case.condition,
        seed=case.repeat,
        truth=equation.truth.text(),
        domain=[list(ends) for ends in bounds(equation.variables)],
        columns=list(range(len(equation.variables))),
        fingerprint=case.fingerprint,
        twin_of=equation.original_law,
        complexity=equation.complexity,
        rule=rule_for(case, settings),
        tolerance=tolerance_for(noise),
        variables=[variable.to_json() for variable in equation.variables],
        field=equation.field or None,
        law=equation.open_law,
        constants=equation.constants or None,
        scatter=noise if equation.constants else None,
        system=equation.system.id if equation.system else None,
        state=equation.state if equation.system else None,
        dynamics=equation.system,
        status="ungraded",
        recovered=False,
        passed=False,
    )


def _values(record: Record, text: str, X: Array) -> Array | None:
    try:
        return as_written(record, text).evaluate(X)
    except FormulaError:
        return None


def _test_r2(problem: Problem, record: Record, text: str) -> float | None:
    X, y = problem.given.test
    values = _values(record, text, X)
    return None if values is None else r_squared(y, values)


def _accuracy(problem: Problem, record: Record, predicted: Array | None) -> dict[str, Any]:
    """Of the formula or, if there is none, of `predict`."""
    if record.formula is not None:
        predicted = _values(record, record.formula, problem.probe)
    if predicted is None:
        return {}
    test, beyond = problem.given.test, problem.given.extrapolation
    inside, outside = np.split(predicted, [len(test.y)])
    scores = {"r2": r_squared(test.y, inside)}
    if beyond is not None:
        scores["r2_extrapolation"] = r_squared(beyond.y, outside)
        scores["extrapolation_error"] = relative_error(beyond.y, outside)
    return scores


def _reading(problem: Problem, record: Record, predicted: Array | None) -> dict[str, Any]:
    """Says if the text is not what `predict` computes, or would read in another dialect."""
    text, X = record.formula, problem.given.test.X
    if text is None:
        return {"reason": _NO_FORMULA}
    predicted = None if predicted is None else predicted[: len(X)]
    try:
        formula = with_open_params(record, text)
    except FormulaError as error:
        hint = dialect_hint(text, X, predicted, record.names, record.dialect)
        return {"status": "invalid", "reason": f"{error}{hint}"}
    if predicted is None or has_params(formula, X.shape[1]):
        return {}
    return {"disagreement": disagreement(text, formula, X, predicted, record.names, record.dialect)}
