"""The fits of one search. Each is made once, and held to what the clean fit achieved."""

from __future__ import annotations

from dataclasses import replace

from ..engine.bench import Bench, Graded, hinted_names
from ..engine.plan import Job
from ..judging.rules import read_rule
from ..judging.verdict import rank
from ..problems.sampling import Infeasible
from ..results.record import Record
from .assessment import assess, note_problem
from .perturbation import CLEAN, Perturbation
from .problem import Problem

_CLOSE_FIT = 0.999


class Trials:
    """Seed N is the equation's ordinary case `base-seedN`: its data, and its `random_state`."""

    def __init__(self, bench: Bench, job: Job) -> None:
        self._bench, self._job = bench, job
        self._blank = bench.new_record(job)
        self._problems: dict[int, Problem] = {}
        self._graded: dict[tuple[Perturbation, int], Graded] = {}

    @property
    def used(self) -> int:
        return len(self._graded)

    @property
    def tried(self) -> int:
        return len({perturbation for perturbation, _ in self._graded} - {CLEAN})

    def problem(self, seed: int) -> Problem:
        """Raises Infeasible, as `graded` does."""
        if seed not in self._problems:
            job = self._job_at(seed)
            data = self._bench.draw(job, self._blank.rule)
            self._problems[seed] = Problem(job.case, self._bench.axes, data)
        return self._problems[seed]

    def cost(self, perturbation: Perturbation, seed: int) -> int:
        return int((perturbation, seed) not in self._graded)

    def fails(self, perturbation: Perturbation, seed: int) -> bool | None:
        try:
            return not self._holds(self.graded(perturbation, seed).record)
        except Infeasible:
            return None

    def graded(self, perturbation: Perturbation, seed: int) -> Graded:
        if (perturbation, seed) not in self._graded:
            self._graded[perturbation, seed] = self._fit(perturbation, seed)
        return self._graded[perturbation, seed]

    def _job_at(self, seed: int) -> Job:
        return replace(self._job, case=replace(self._job.case, is_search=False, repeat=seed))

    def _fit(self, perturbation: Perturbation, seed: int) -> Graded:
        settings, problem = self._bench.settings, perturbation.apply(self.problem(seed))
        if read_rule(self._blank.rule).kind == "extrapolation" and not problem.data.extrapolation:
            raise Infeasible("the law is not defined outside the training range")
        fit = self._bench.answer(self._job_at(seed), problem.given)
        blank = replace(self._blank)
        note_problem(blank, problem)
        if fit.took_names:
            blank.names = hinted_names(problem.case.equation, problem.data)
        # The literature's judge rounds constants, so new units alone can make it refuse the law.
        for judge in dict.fromkeys(["default"] * (perturbation != CLEAN) + [settings.judge]):
            record = replace(blank)
            assess(record, problem, fit, judge)
            if perturbation == CLEAN or self._holds(record):
                break
        return Graded(record, fit.output)

    def _holds(self, record: Record) -> bool:
        if read_rule(record.rule).threshold is not None:
            return record.passed
        if record.match == "undecided":  # the judge's limit is not the method's weakness
            return (record.r2 or 0) > _CLOSE_FIT
        return record.passed and rank(record.match) >= rank(self.graded(CLEAN, 0).record.match)
