"""Cases as users' own tests choose and see them, by `load_datasets`, the fixture or a strategy."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ..errors import UsageError, unknown_name
from ..judging.verdict import Verdict
from ..options import Role, Settings, settings_with
from ..perturb.perturbation import CLEAN, Perturbation
from ..problems.case import Case
from ..problems.conditions import Axis, Condition, label
from ..problems.domain import Array
from ..problems.equation import Equation, Suite
from ..problems.observation import Trajectory
from ..problems.problem import Problem
from ..problems.sampling import Infeasible, Sample, draw
from ..running.loaders.project import add_to_path
from ..running.loaders.regressors import Regressor
from ..running.runner import FitResult, Limits
from ..suites.catalog import open_suites
from .configuration import read_settings, words
from .grading import grade, verdict_on
from .plan import cases_of, chosen_equations

_KEYWORDS = [
    *(o.name for o in settings_with(Role.SELECTS) if o.name not in ("shard", "perturb")),
    *("seeds", "skip_bad_rows", "equation"),
]


@dataclass(frozen=True)
class Grade:
    """What became of one fit; the fields mean what they do in a results file."""

    recovered: bool
    match: str | None
    formula: str | None
    reason: str
    r2: float | None
    r2_extrapolation: float | None
    fit_seconds: float

    def __bool__(self) -> bool:
        # Otherwise `assert erbench.grade(...)` could never fail.
        return self.recovered


class Dataset:
    """One case's data, with the law behind them."""

    def __init__(self, clean: Problem, perturbation: Perturbation = CLEAN) -> None:
        self._clean, self._perturbation = clean, perturbation
        self._problem = problem = perturbation.apply(clean)
        self.equation: Equation = clean.case.equation
        self.condition: Condition = dict(clean.case.condition)
        self.random_state: int = clean.case.random_state
        self.truth: str = problem.truth.text()
        """The law over the columns of `X`, in their units."""
        # Copies, so that a method that changes its inputs cannot change a later verdict.
        given = problem.given
        self.X: Array = given.train.X.copy()
        self.y: Array = given.train.y.copy()
        self.test: Sample = _copied(given.test)
        self.extrapolation: Sample | None = given.extrapolation and _copied(given.extrapolation)
        self.trajectories: list[Trajectory] | None = problem.trajectories
        """For a system, the `(times, states)` behind `X`."""
        self.state: int | None = problem.state

    def __repr__(self) -> str:
        changed = f" with {self._perturbation}" if self._perturbation.steps else ""
        case = f"{self.equation.id} {label(self.condition)}{changed}"
        return f"<Dataset {case}: y = {self.truth}, {len(self.y)} rows>"

    def judge(self, formula: Any, dialect: Any = None) -> Verdict:
        """Judge text or SymPy over the columns of `X` as a run would, or raise FormulaError."""
        return verdict_on(self._problem, formula, dialect)

    def grade(self, regressor: Any, /, **params: Any) -> Grade:
        """Fit a regressor, in this process and with no limits, and grade it as a run would.

        It is a class, a factory, an instance, a function `(X, y) -> formula`, or a spec as
        `--regressor` takes it. Whatever it raises is passed on.
        """
        __tracebackhide__ = True
        limit, given = Limits().time_limit, self._problem.given
        if isinstance(regressor, str) and ":" in regressor:
            add_to_path([os.getcwd()])
        method = Regressor(regressor, params, limit)
        method.warm_up()
        started = time.perf_counter()
        observed: dict[str, Any] = {"trajectories": self._problem.trajectories, "state": self.state}
        model = method.fit(*_copied(given.train), self.random_state, limit, **observed)
        formula, seconds = model.formula(), time.perf_counter() - started
        predicted = model.predict(self._problem.probe) if formula is None else None
        fit = FitResult("ok", formula, model.dialect, predicted, seconds=seconds)
        record = grade(self._problem, fit, Settings())
        return Grade(**{field.name: getattr(record, field.name) for field in fields(Grade)})

    def perturbed(self, perturbation: str) -> Dataset:
        """The data after a change such as `scale-input:x1=1000`, with the truth carried along."""
        steps = (*self._perturbation.steps, *Perturbation.read(perturbation).steps)
        try:
            return Dataset(self._clean, Perturbation.of(steps))
        except Infeasible as why:
            raise UsageError(
                f"{perturbation} does not apply to {self.equation.id}: {why}. Choose another, or "
                "draw one from strategies.perturbations(dataset)."
            ) from None


def draw_dataset(case: Case, axes: Mapping[str, Axis]) -> Dataset:
    """Raises Infeasible."""
    return Dataset(Problem(case, axes, draw(case, axes)))


def origin(dataset: Dataset) -> tuple[Problem, Perturbation]:
    """The clean problem, and what has been done to it."""
    return dataset._clean, dataset._perturbation


def _copied(sample: Sample) -> Sample:
    return Sample(sample.X.copy(), sample.y.copy())


def choose_cases(
    keywords: Mapping[str, Any], axes: Mapping[str, Axis], directory: Path | None = None
) -> list[Case]:
    """Each keyword is the option `--erbench-<keyword>`, and `equation` picks equations by id."""
    given = {name: value for name, value in keywords.items() if value is not None}
    for name in given:
        if name not in _KEYWORDS:
            raise unknown_name("keyword", name, _KEYWORDS)
    settings = read_settings({"axis": "none"} | given)
    suites = open_suites(settings.suites, settings.seed, settings.skip_bad_rows, directory)
    if "equation" in given:
        suites = _with_ids(suites, words("equation", given["equation"]))
    return list(cases_of(chosen_equations(suites, settings), settings, axes))


def _with_ids(suites: list[Suite], ids: tuple[str, ...]) -> list[Suite]:
    known = dict.fromkeys(equation.id for suite in suites for equation in suite.equations)
    for wanted in ids:
        if wanted not in known:
            raise unknown_name("equation", wanted, known)
    return [replace(s, equations=tuple(e for e in s.equations if e.id in ids)) for s in suites]
