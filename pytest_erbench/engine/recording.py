"""Turn a job, its data and a fit into a record."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..errors import FormulaError
from ..judging.accuracy import r_squared, relative_error
from ..judging.agreement import dialect_hint, disagreement
from ..judging.judge import tolerance_for
from ..judging.rules import read_rule
from ..problems.conditions import Axis, noise_level
from ..problems.domain import Array, bounds
from ..problems.protocols import own_rule
from ..problems.sampling import CaseData
from ..results.reading import as_written
from ..results.record import Record
from ..results.settings import PROTOCOL_RULE, Settings
from ..running.runner import FitResult
from .plan import Job
from .scoring import grade

NO_EXTRAPOLATION = "the law is not defined outside the training range"


def new_record(job: Job, settings: Settings, axes: Mapping[str, Axis]) -> Record:
    """The record before any fit. It is an `error` until something says otherwise."""
    case, equation = job.case, job.case.equation
    rule = own_rule(case.condition) if settings.require == PROTOCOL_RULE else settings.require
    return Record(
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
        status="error",
        complexity=equation.complexity,
        rule=str(read_rule(rule)),
        tolerance=tolerance_for(noise_level(case.condition, axes)),
        variables=[variable.to_json() for variable in equation.variables],
        field=equation.field or None,
    )


def note_data(record: Record, data: CaseData) -> None:
    window = [list(ends) for ends in bounds(data.window)]
    record.columns, record.decoys = data.columns, data.decoys or None
    record.no_extrapolation_set = data.extrapolation is None or None
    record.window = None if window == record.domain else window


def probe_points(data: CaseData) -> Array:
    """Where `predict` is asked: the test inputs, then the extrapolation inputs."""
    if data.extrapolation is None:
        return data.test.X
    return np.concatenate([data.test.X, data.extrapolation.X])


def note_fit(record: Record, data: CaseData, fit: FitResult, judge: str) -> None:
    record.status, record.reason, record.formula = fit.status, fit.message, fit.formula
    record.fit_seconds = round(fit.seconds, 6)
    record.dialect, record.details = fit.dialect, fit.details or None
    if fit.status != "ok":
        return
    record.warning = fit.message or None
    predicted = fit.predicted
    if fit.formula is None:
        record.reason = "the regressor has no formula, so it is scored on accuracy alone"
    else:
        predicted = _values(record, fit.formula, probe_points(data))
    if predicted is not None:
        _note_accuracy(record, data, predicted)
    if fit.front is not None:
        values = (_values(record, text, data.test.X) for text in fit.front)
        record.front = fit.front
        record.front_r2 = [None if y is None else r_squared(data.test.y, y) for y in values]
    grade(record, judge)
    if fit.formula is not None:
        inside = None if fit.predicted is None else fit.predicted[: len(data.test.y)]
        _check_reading(record, fit.formula, data.test.X, inside)


def _values(record: Record, text: str, X: Array) -> Array | None:
    try:
        return as_written(record, text).evaluate(X)
    except FormulaError:
        return None


def _note_accuracy(record: Record, data: CaseData, predicted: Array) -> None:
    inside, beyond = predicted[: len(data.test.y)], predicted[len(data.test.y) :]
    record.r2 = r_squared(data.test.y, inside)
    if data.extrapolation is not None:
        record.r2_extrapolation = r_squared(data.extrapolation.y, beyond)
        record.extrapolation_error = relative_error(data.extrapolation.y, beyond)


def _check_reading(record: Record, text: str, X: Array, predicted: Array | None) -> None:
    """Say so if the text is not what `predict` computes, or would read in another dialect."""
    names, dialect = record.names, record.dialect
    if record.status == "invalid":
        record.reason += dialect_hint(text, X, predicted, names, dialect)
    elif predicted is not None:
        found = disagreement(text, as_written(record, text), X, predicted, names, dialect)
        if found is not None:
            record.disagreement = {"error": found.error, "message": found.message}
