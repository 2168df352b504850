"""Run a regressor on a challenge's problems, with several warm children at once."""

from __future__ import annotations

import time
from collections.abc import Generator
from concurrent.futures import as_completed
from pathlib import Path

from ..engine.dispatch import HarnessPool, local_workers
from ..errors import FormulaError, UsageError
from ..formula.parser import parse
from ..options import Settings
from ..problems.domain import Array
from ..problems.equation import stable_hash
from ..running.runner import FitRequest, FitResult
from ..text import counted
from .files import Answers, Tasks, read_answers, write_answers
from .sympify_text import sympify_text

_SAVE_SECONDS = 1.0


def earlier_answers(output: Path, resume: bool) -> Answers | None:
    if output.exists() and not resume:
        raise UsageError(f"{output} exists. Add --resume to go on with it, or name a new file.")
    return read_answers(output) if output.exists() else None


def solve(
    tasks: Tasks, answers: Answers, output: Path, settings: Settings, workers: int
) -> Generator[str | None, None, None]:
    """Fit the problems that have no formula yet. Yields what went wrong with each, or None."""
    (regressor,) = settings.regressors

    def fit(pool: HarnessPool, name: str) -> tuple[str, FitResult]:
        X, y = tasks.problems[name]
        seed = int(stable_hash(tasks.request, name), 16) % 2**31
        with pool.borrow() as harness:
            return name, harness.fit(regressor.label, FitRequest(X, y, seed, probe=X[:0]))

    names = [name for name in tasks.problems if answers.formulas.get(name) is None]
    saved, postponed = time.monotonic(), 0
    try:
        with local_workers(HarnessPool(settings, {}, Path.cwd()), workers) as threads:
            for future in as_completed([threads.submit(fit, name) for name in names]):
                name, result = future.result()
                postponed += result.status in ("ungraded", "interrupted")
                answers.formulas[name], fault = _answer(result, tasks, tasks.problems[name].X)
                if time.monotonic() - saved > _SAVE_SECONDS and answers.given:
                    write_answers(answers, tasks, output)
                    saved = time.monotonic()
                yield fault and f"problem {name}: {fault}"
    finally:
        if answers.given:
            write_answers(answers, tasks, output)
    if not answers.given:
        raise UsageError(
            f"{regressor.label} gave no formula for any problem, so no answers were written. "
            "Mend the faults above; `erbench check` helps to find them."
        )
    if postponed:
        raise UsageError(
            f"{counted(postponed, 'problem')} could not be fitted, through no fault of "
            f"{regressor.label}. The other answers are saved: run the same command with --resume."
        )


def _answer(fit: FitResult, tasks: Tasks, X: Array) -> tuple[str | None, str | None]:
    """The formula as the tasks' organiser reads it, or else what went wrong."""
    if fit.status != "ok" or fit.formula is None:
        return None, f"{fit.status}: {fit.message or 'the regressor has no formula'}"
    try:
        formula = parse(fit.formula, n_features=X.shape[1], dialect=fit.dialect)
        return formula.text() if tasks.is_bundle else sympify_text(formula, X), None
    except FormulaError as error:
        return None, f"invalid: {error}"
