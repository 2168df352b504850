"""The fits of one search. Each is made once, and compared with what the clean fit achieved."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, Protocol

from ..judging.rules import read_rule
from ..judging.verdict import rank
from ..options import Settings
from ..problems.case import Case
from ..problems.problem import NO_EXTRAPOLATION, Problem
from ..problems.sampling import Infeasible
from ..results.record import Record
from ..running.runner import FitResult
from .perturbation import CLEAN, Perturbation

_CLOSE_FIT = 0.999


class Solver(Protocol):
    """What a search needs of the engine."""

    settings: Settings

    def pose(self, case: Case) -> Problem: ...

    def answer(self, problem: Problem, regressor: str) -> FitResult: ...

    def grade(self, problem: Problem, answer: FitResult, regressor: str, judge: str) -> Record: ...


class GradedFit(NamedTuple):
    record: Record
    output: str


class NotGraded(Exception):
    """A fit was lost through no fault of the regressor, so the search can conclude nothing."""


class FitCache:
    """Seed N is the equation's ordinary case `base-seedN`: its data, and its `random_state`."""

    def __init__(self, solver: Solver, case: Case, regressor: str) -> None:
        self._solver, self._case, self._regressor = solver, case, regressor
        self._problems: dict[int, Problem] = {}
        self._trials: dict[tuple[Perturbation, int], GradedFit] = {}

    @property
    def used(self) -> int:
        return len(self._trials)

    @property
    def tried(self) -> int:
        return len({perturbation for perturbation, _ in self._trials} - {CLEAN})

    @property
    def clean(self) -> Record:
        return self.trial(CLEAN, 0).record

    def problem(self, seed: int) -> Problem:
        """Raises Infeasible, as `trial` does."""
        if seed not in self._problems:
            case = replace(self._case, is_search=False, repeat=seed)
            self._problems[seed] = self._solver.pose(case)
        return self._problems[seed]

    def cost(self, perturbation: Perturbation, seed: int) -> int:
        return int((perturbation, seed) not in self._trials)

    def fails(self, perturbation: Perturbation, seed: int) -> bool | None:
        try:
            return not self._holds(self.trial(perturbation, seed).record)
        except Infeasible:
            return None

    def trial(self, perturbation: Perturbation, seed: int) -> GradedFit:
        if (perturbation, seed) not in self._trials:
            self._trials[perturbation, seed] = self._fit(perturbation, seed)
        return self._trials[perturbation, seed]

    def _fit(self, perturbation: Perturbation, seed: int) -> GradedFit:
        problem, judge = perturbation.apply(self.problem(seed)), self._solver.settings.judge
        is_perturbed = perturbation != CLEAN
        needs_extrapolation = is_perturbed and read_rule(self.clean.rule).kind == "extrapolation"
        if needs_extrapolation and problem.data.extrapolation is None:
            raise Infeasible(NO_EXTRAPOLATION)
        answer = self._solver.answer(problem, self._regressor)
        record = self._solver.grade(problem, answer, self._regressor, judge)
        if is_perturbed and judge != "default" and not self._holds(record):
            # The literature's judge rounds constants, so new units alone can make it refuse a law.
            second_opinion = self._solver.grade(problem, answer, self._regressor, "default")
            record = second_opinion if self._holds(second_opinion) else record
        if record.status == "ungraded":
            raise NotGraded(record.reason)
        return GradedFit(record, answer.output)

    def _holds(self, record: Record) -> bool:
        if read_rule(record.rule).threshold is not None:
            return record.passed
        if record.match == "undecided":  # the judge's limit is not the method's weakness
            return (record.r2 or 0) > _CLOSE_FIT
        return record.passed and rank(record.match) >= rank(self.clean.match)
