"""Turn jobs into records one after another, with a warm child for each regressor."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ..errors import UsageError, unknown_name
from ..judging.rules import read_rule
from ..options import Settings
from ..perturb.search import NotGraded, run_search
from ..problems.case import Case
from ..problems.conditions import Axis
from ..problems.problem import NO_EXTRAPOLATION, Problem
from ..problems.sampling import Infeasible, draw, is_constant
from ..results.record import Record, Status
from ..running.fits import IsLaw
from ..running.runner import FitRequest, FitResult, Limits, RegressorInfo, Runner
from ..suites.units import units_hint
from .grading import grade, is_law, rule_for, unanswered, unjudged
from .plan import Job

_GRADING = threading.Lock()
"""The judge's precision is set for the whole process, so one thread grades at a time."""


class Graded(NamedTuple):
    record: Record
    output: str = ""
    """What the regressor printed."""
    raised: BaseException | None = None
    """What an in-process regressor raised, for a debugger."""


class _RaisedInProcess(Exception):
    """Its cause came from the regressor, and not from us."""


class Harness:
    def __init__(
        self,
        settings: Settings,
        axes: Mapping[str, Axis],
        directory: Path,
        threads: int = 1,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        """`notify` is told of a long warm-up."""
        self.settings, self.axes = settings, axes
        if not directory.is_dir():  # on another machine
            directory = Path.cwd()
        limits = limits_of(settings, threads)
        self.runners = {
            spec.label: Runner(spec, limits, directory, settings.in_process, notify)
            for spec in settings.regressors
        }
        self._started = self._is_aborted = False

    def load(self) -> dict[str, RegressorInfo]:
        """Import every regressor."""
        return {label: runner.load() for label, runner in self.runners.items()}

    def close(self) -> None:
        for runner in self.runners.values():
            runner.close()

    def abort(self) -> None:
        """End the fit that another thread is waiting for."""
        self._is_aborted = True
        for runner in self.runners.values():
            runner.abort()

    def run(self, job: Job) -> Graded:
        """Whatever goes wrong becomes a record. Only misuse and Ctrl-C are raised."""
        graded = self._run(job)
        if files := self.runners[job.regressor].files.take_new():
            return graded._replace(record=msgspec.structs.replace(graded.record, used_files=files))
        return graded

    def _run(self, job: Job) -> Graded:
        try:
            if job.case.is_search:
                return Graded(*run_search(self, job.case, job.regressor, job.id))
            problem = self.pose(job.case)
            answer = self.answer(problem, job.regressor)
            record = self.grade(problem, answer, job.regressor, self.settings.judge)
            return Graded(record, answer.output)
        except UsageError:
            raise
        except Infeasible as why:
            return self._unanswered(job, "infeasible", str(why))
        except _RaisedInProcess as fault:
            cause = fault.__cause__
            reason = self.runners[job.regressor].secrets.hide(f"{type(cause).__name__}: {cause}")
            return self._unanswered(job, "error", reason)._replace(raised=cause)
        except NotGraded as why:
            return self._unanswered(job, "ungraded", str(why))
        except Exception as error:
            return self._unanswered(job, "ungraded", _our_fault(error))

    def pose(self, case: Case) -> Problem:
        return pose(case, self.axes, self.settings)

    def answer(self, problem: Problem, regressor: str) -> FitResult:
        X, y = problem.given.train
        request = FitRequest(X, y, problem.case.random_state, problem.probe)
        request = replace(request, trajectories=problem.trajectories, state=problem.state)
        if self.settings.hints:
            equation, data = problem.case.equation, problem.data
            names, units = problem.hinted_names, units_hint(equation, data.columns, data.decoys)
            request = replace(
                request, variable_names=names, description=equation.description, units=units
            )
        stop_at = partial(self._is_law, problem) if self.settings.stop == "found" else None
        return self.fit(regressor, request, stop_at)

    def fit(self, regressor: str, request: FitRequest, stop_at: IsLaw | None = None) -> FitResult:
        if not self._started:  # a warm-up that fails must stop the run before any fit
            for runner in self.runners.values():
                runner.start()
            self._started = True
        try:
            answer = self.runners[regressor].fit(request, stop_at)
            if answer.status == "interrupted" and not self._is_aborted:
                # A scheduler signals each process in turn. If it spares this one, the case goes on.
                answer = self.runners[regressor].fit(request, stop_at)
            return answer
        except (UsageError, KeyboardInterrupt):
            raise
        except BaseException as error:
            if self.settings.in_process:
                raise _RaisedInProcess from error
            raise

    def grade(self, problem: Problem, answer: FitResult, regressor: str, judge: str) -> Record:
        settings = replace(self.settings, judge=judge)
        try:
            with _GRADING:
                return grade(problem, answer, settings, regressor)
        except Exception as error:  # The answer is kept, and counts neither for nor against.
            record = unjudged(problem, answer, settings, regressor)
            return msgspec.structs.replace(record, status="ungraded", reason=_our_fault(error))

    def _is_law(self, problem: Problem, formula: str, dialect: Any, took_names: bool) -> bool:
        candidate = FitResult("ok", formula, dialect, took_names=took_names)
        # A fault of ours must not end the fit. Grading meets it again, and keeps the answer.
        with _GRADING, suppress(Exception):
            return is_law(problem, candidate, self.settings)
        return False

    def _unanswered(self, job: Job, status: Status, reason: str) -> Graded:
        return Graded(unanswered(job, self.settings, self.axes, status, reason))


def pose(case: Case, axes: Mapping[str, Axis], settings: Settings) -> Problem:
    """Draw the case's data. Raises Infeasible if no method could pass by the settings' rule."""
    for axis in case.condition:
        if axis not in axes:
            otherwise = "copy the conftest.py that adds it to every worker"
            raise unknown_name("axis", axis, axes, otherwise)
    data, rule = draw(case, axes), read_rule(rule_for(case, settings))
    if rule.threshold is not None:
        scored_on = data.test if rule.kind == "r2" else data.extrapolation
        if scored_on is None:
            raise Infeasible(NO_EXTRAPOLATION)
        if is_constant(scored_on.y):
            raise Infeasible(f"the target is constant on the points that the rule {rule} scores")
    return Problem(case, axes, data)


def limits_of(settings: Settings, threads: int = 1) -> Limits:
    return Limits(
        settings.timeout,
        settings.memory,
        threads,
        evaluations=settings.evaluations,
        seconds=settings.seconds,
    )


def _our_fault(error: Exception) -> str:
    trace = "".join(traceback.format_exception(error, limit=-6)).rstrip()
    return f"a fault of pytest-erbench, not of the regressor: {error!r}. Please report it.\n{trace}"
