"""Run a regressor on a bundle, with several warm children at once."""

from __future__ import annotations

import time
from collections.abc import Generator
from concurrent.futures import as_completed
from pathlib import Path

from ..engine.dispatch import HarnessPool, local_workers
from ..errors import FormulaError, UsageError
from ..formula.parser import parse
from ..options import Settings
from ..problems.equation import stable_hash
from ..running.runner import FitRequest, FitResult
from .files import Answers, Bundle, read_answers, write_answers

_SAVE_SECONDS = 1.0


def earlier_answers(bundle: Bundle, output: Path, resume: bool) -> Answers:
    if not output.exists():
        return Answers(bundle.request)
    if not resume:
        raise UsageError(f"{output} exists. Add --resume to go on with it, or name a new file.")
    answers = read_answers(output)
    if answers.request != bundle.request:
        raise UsageError(f"{output} holds the answers to another bundle. Name a new file.")
    return answers


def solve(
    bundle: Bundle, answers: Answers, output: Path, settings: Settings, workers: int
) -> Generator[str | None, None, None]:
    """Fit the problems that have no formula yet. Yields what went wrong with each, or None."""
    (regressor,) = settings.regressors

    def fit(pool: HarnessPool, name: str) -> tuple[str, FitResult]:
        X, y = bundle.problems[name]
        seed = int(stable_hash(bundle.request, name), 16) % 2**31
        with pool.borrow() as harness:
            return name, harness.fit(regressor.label, FitRequest(X, y, seed, probe=X[:0]))

    names = [name for name in bundle.problems if answers.formulas.get(name) is None]
    saved = time.monotonic()
    try:
        with local_workers(HarnessPool(settings, {}, Path.cwd()), workers) as (pool, threads):
            for future in as_completed([threads.submit(fit, pool, name) for name in names]):
                name, answer = future.result()
                answers.formulas[name], fault = _answer(answer, bundle.problems[name].X.shape[1])
                if time.monotonic() - saved > _SAVE_SECONDS and answers.answered:
                    write_answers(answers, output)
                    saved = time.monotonic()
                yield fault and f"problem {name}: {fault}"
    finally:
        if answers.answered:
            write_answers(answers, output)
    if not answers.answered:
        raise UsageError(
            f"{regressor.label} gave no formula for any problem, so no answers were written. "
            "Mend the faults above; `erbench check` helps to find them."
        )


def _answer(fit: FitResult, columns: int) -> tuple[str | None, str | None]:
    """The formula in the default dialect, or else what went wrong."""
    if fit.status != "ok" or fit.formula is None:
        return None, f"{fit.status}: {fit.message or 'the regressor has no formula'}"
    try:
        return parse(fit.formula, n_features=columns, dialect=fit.dialect).text(), None
    except FormulaError as error:
        return None, f"invalid: {error}"
