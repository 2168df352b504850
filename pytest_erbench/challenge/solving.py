"""Run a regressor on a bundle, with several warm children at once."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

from ..errors import FormulaError, UsageError
from ..formula.parser import parse
from ..problems.equation import stable_hash
from ..running.runner import FitRequest, FitResult, Runner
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
    bundle: Bundle, answers: Answers, output: Path, new_runner: Callable[[], Runner], workers: int
) -> Generator[str | None, None, None]:
    """Answer the open problems, saving on the way. Yields, for each, what went wrong or None."""
    names = [name for name in bundle.problems if name not in answers.formulas]
    saved = time.monotonic()
    try:
        for name, fit in _fits(bundle, names, new_runner, workers):
            answers.formulas[name], fault = _answer(fit, bundle.problems[name].X.shape[1])
            if time.monotonic() - saved > _SAVE_SECONDS:
                write_answers(answers, output)
                saved = time.monotonic()
            yield fault and f"problem {name}: {fault}"
    finally:
        if answers.formulas:
            write_answers(answers, output)


def _answer(fit: FitResult, columns: int) -> tuple[str | None, str | None]:
    """The formula in the default dialect, or else what went wrong."""
    if fit.status != "ok" or fit.formula is None:
        return None, f"{fit.status}: {fit.message or 'the regressor has no formula'}"
    try:
        return parse(fit.formula, n_features=columns, dialect=fit.dialect).text(), None
    except FormulaError as error:
        return None, f"invalid: {error}"


def _fits(
    bundle: Bundle, names: list[str], new_runner: Callable[[], Runner], workers: int
) -> Iterator[tuple[str, FitResult]]:
    waiting, finished = (
        list(reversed(names)),
        queue.SimpleQueue[tuple[str, FitResult] | Exception](),
    )

    def work() -> None:
        try:
            with new_runner() as runner:
                while (name := _take(waiting)) is not None:
                    X, y = bundle.problems[name]
                    seed = int(stable_hash(bundle.request, name), 16) % 2**31
                    finished.put((name, runner.fit(FitRequest(X, y, seed, probe=X[:0]))))
        except Exception as error:
            finished.put(error)

    # Daemons, so that Ctrl-C does not wait for a fit; the children end with this process.
    threads = [threading.Thread(target=work, daemon=True) for _ in names[:workers]]
    for thread in threads:
        thread.start()
    try:
        for _ in names:
            if isinstance(outcome := finished.get(), Exception):
                raise outcome
            yield outcome
    finally:
        waiting.clear()
    for thread in threads:
        thread.join()


def _take(waiting: list[str]) -> str | None:
    try:
        return waiting.pop()
    except IndexError:
        return None
