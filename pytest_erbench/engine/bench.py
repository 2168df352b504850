"""Grade jobs one after another, with a warm child for each regressor."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import unknown_name
from ..judging.rules import read_rule
from ..problems.conditions import Axis
from ..problems.equation import Equation
from ..problems.sampling import CaseData, Infeasible, draw, is_constant
from ..results.record import Record
from ..results.settings import Settings
from ..running.runner import FitRequest, FitResult, Limits, Runner
from .plan import Job
from .recording import NO_EXTRAPOLATION, new_record, note_data, note_fit, probe_points


class Graded(NamedTuple):
    record: Record
    output: str = ""
    """What the regressor printed."""


class Bench:
    def __init__(
        self, settings: Settings, axes: Mapping[str, Axis], directory: Path, threads: int = 1
    ) -> None:
        self.settings, self.axes = settings, axes
        limits = Limits(settings.timeout, settings.memory, threads)
        self._runners = {
            spec.label: Runner(spec, limits, directory, settings.in_process)
            for spec in settings.regressors
        }
        self._started = False

    def load(self) -> dict[str, str | None]:
        """Import every regressor, and return their versions."""
        return {label: runner.load().version for label, runner in self._runners.items()}

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close()

    def new_record(self, job: Job) -> Record:
        return new_record(job, self.settings, self.axes)

    def run(self, job: Job) -> Graded:
        record = self.new_record(job)
        try:
            data = self.draw(job, record.rule)
        except Infeasible as why:
            record.status, record.reason = "infeasible", str(why)
            return Graded(record)
        note_data(record, data)
        fit = self.answer(job, data)
        if fit.took_names:
            record.names = hinted_names(job.case.equation, data)
        note_fit(record, data, fit, self.settings.judge)
        return Graded(record, fit.output)

    def answer(self, job: Job, data: CaseData) -> FitResult:
        equation = job.case.equation
        request = FitRequest(*data.train, job.case.random_state, probe_points(data))
        if self.settings.hints:
            names = hinted_names(equation, data)
            request = replace(request, variable_names=names, description=equation.description)
        return self.fit(job.regressor, request)

    def draw(self, job: Job, rule: str) -> CaseData:
        """Raises Infeasible if no method could pass by this rule."""
        for axis in job.case.condition:
            if axis not in self.axes:
                otherwise = "copy the conftest.py that adds it to every worker"
                raise unknown_name("axis", axis, self.axes, otherwise)
        data = draw(job.case, self.axes)
        kind = read_rule(rule).kind
        scored_on = {"r2": data.test, "extrapolation": data.extrapolation}.get(kind, data.train)
        if scored_on is None:
            raise Infeasible(NO_EXTRAPOLATION)
        if scored_on is not data.train and is_constant(scored_on.y):
            raise Infeasible(f"the target is constant on the points that the rule {rule} scores")
        return data

    def fit(self, regressor: str, request: FitRequest) -> FitResult:
        if not self._started:  # a warm-up that fails must stop the run before any fit
            for runner in self._runners.values():
                runner.start()
            self._started = True
        return self._runners[regressor].fit(request)


def hinted_names(equation: Equation, data: CaseData) -> list[str]:
    names = equation.names
    unused = (name for n in itertools.count(1) if (name := f"u{n}") not in names)
    return [next(unused) if variable is None else names[variable] for variable in data.columns]
