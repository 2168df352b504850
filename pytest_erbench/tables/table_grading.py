"""Grade the answers of a table as a run would, and collect the records as results."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..engine.grading import unanswered
from ..engine.harness import Harness
from ..engine.machine import package_versions
from ..engine.plan import Job
from ..errors import FormulaError
from ..formula.parser import parse_open
from ..problems.conditions import BUILT_IN_AXES
from ..problems.problem import Problem
from ..problems.sampling import Infeasible
from ..progress import tracked
from ..results.environment import Environment, GradedFrom
from ..results.record import Record
from ..results.results import Results
from ..running.runner import FitResult
from ..running.specs import RegressorSpec
from .answer_tables import Answer, AnswerTable

NO_ANSWER = "the table has no answer for this case"


@dataclasses.dataclass(frozen=True)
class _NamedProblem(Problem):
    """A problem whose columns have the names that a table's formula uses."""

    names: Sequence[str] = ()

    @property
    def hinted_names(self) -> list[str]:
        return list(self.names)


def grade_table(table: AnswerTable, origin: GradedFrom, dialects: Mapping[str, Any]) -> Results:
    """`dialects` has an entry for each regressor. `origin` is stored as `graded_from`."""
    selection = table.selection
    harness = Harness(selection.settings, BUILT_IN_AXES, Path())
    prefers_numbers = _prefer_numbers(table.answers, dialects)
    records = []
    for answer in tracked(table.answers, "formula"):
        dialect = dialects[answer.regressor]
        names = _names(answer, dialect, answer.regressor in prefers_numbers)
        records.append(_graded(harness, answer, dialect, names))
    regressors = tuple(RegressorSpec(label, f"table:{origin.table}") for label in dialects)
    return Results(
        settings=dataclasses.replace(selection.settings, regressors=regressors),
        records=sorted(records, key=lambda record: record.id),
        environment=Environment(
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            packages=package_versions(),
            graded_from=origin,
            suites=selection.suites,
            coverage=selection.coverage,
            left_out=table.warnings,
        ),
        complete=all(record.status != "ungraded" for record in records),
        planned=len(records),
    )


def _graded(harness: Harness, answer: Answer, dialect: Any, names: Sequence[str] | None) -> Record:
    try:
        posed = harness.pose(answer.case)
    except Infeasible as why:
        job = Job(answer.case, answer.regressor)
        return unanswered(job, harness.settings, harness.axes, "infeasible", str(why))
    fit = FitResult("invalid", message=NO_ANSWER)
    if answer.formula:
        fit = FitResult("ok", answer.formula, dialect, took_names=names is not None)
    fit = dataclasses.replace(fit, details=answer.source, seconds=answer.seconds or 0.0)
    problem = _NamedProblem(posed.case, posed.axes, posed.data, names=names or ())
    record = harness.grade(problem, fit, answer.regressor, harness.settings.judge)
    if answer.seconds is None:
        return replace(record, fit_seconds=None, found_seconds=None)
    return record


def _reads(answer: Answer, dialect: Any, names: Sequence[str] | None) -> bool:
    try:
        parse_open(answer.formula, len(answer.case.equation.variables), names, dialect)
    except FormulaError:
        return False
    return True


def _prefer_numbers(answers: Iterable[Answer], dialects: Mapping[str, Any]) -> set[str]:
    """The regressors that mostly write x0, x1, ..., which settles `x1` where it is also a name."""
    balance: Counter[str] = Counter()
    for answer in answers:
        if answer.namings:
            is_numbered = _reads(answer, dialects[answer.regressor], None)
            balance[answer.regressor] += 1 if is_numbered else -1
    return {regressor for regressor, lead in balance.items() if lead > 0}


def _names(answer: Answer, dialect: Any, prefers_numbers: bool) -> Sequence[str] | None:
    """The first naming in which the formula reads; else the likeliest, for its error message."""
    namings = [None, *answer.namings] if prefers_numbers else [*answer.namings, None]
    return next((names for names in namings if _reads(answer, dialect, names)), namings[0])
