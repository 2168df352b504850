"""Run a benchmark from Python: in a script, a notebook or a tuning study."""

from __future__ import annotations

import os
import pickle
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
from tqdm.auto import tqdm

from .engine.choice import choose_cases
from .engine.configuration import checked_value, read_group, read_settings
from .engine.dataset import Dataset
from .engine.dispatch import BenchPool, dispatch, local_workers
from .engine.keywords import read_axes, regressor_specs
from .engine.run import Run
from .errors import UsageError, unknown_name
from .gate import stored_verdict
from .options import OPTIONS, Option, RunOptions
from .problems.problem import Problem
from .problems.sampling import Infeasible, draw
from .reports.outputs import conclude, renewal_lines, write_run_reports
from .reports.run_results import RunResults

_WORKERS = Option(int, "N", "Fits at once.", positive=True, name="workers")
_QUEUED = 1000
"""Enough jobs to keep a large cluster busy, and few enough for its scheduler."""


def run(
    regressor: Any,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
    **options: Any,
) -> RunResults:
    """Grade a regressor, as `pytest --erbench` does, and return the results.

    `regressor` is a class, an instance, a function `(X, y) -> formula`, or a spec as `--regressor`
    takes it; or a dict of labels and such regressors. Each other keyword is the option
    `--erbench-<keyword>`, with underscores for hyphens; `regressor_param` may be a dict.

    `workers` fits run at once on this machine. With an `executor`, they run wherever it sends
    them, and `workers` limits how many it is given at once.
    """
    for name in options:
        if name not in OPTIONS:
            raise unknown_name("keyword", name, [*OPTIONS, "workers", "executor", "progress"])
    axes, options = read_axes(options)
    settings = read_settings(options, regressor_specs(regressor, options))
    if workers is not None:
        workers = checked_value(_WORKERS, workers)
    if settings.in_process and (executor is not None or (workers or 1) > 1):
        raise UsageError("in_process fits one case at a time. Leave out workers and executor.")
    with closing(Run(settings, read_group(RunOptions, options), axes, Path.cwd())) as running:
        running.claim()
        _drive(running, workers, executor, progress)
        write_run_reports(running)
    if progress and (lines := renewal_lines(running)):
        print("\n".join(lines), file=sys.stderr)
    verdict = stored_verdict(running.results)
    for warning in verdict.warnings if verdict else ():
        warnings.warn(warning, stacklevel=2)
    return RunResults(running.results)


def _drive(running: Run, workers: int | None, executor: Executor | None, progress: bool) -> None:
    with ExitStack() as cleanup:
        pool = BenchPool(running.settings, running.axes, Path.cwd())
        sent: BenchPool | bytes
        if executor is None:
            at_once = workers or 1
            pool = replace(pool, notify=partial(tqdm.write, file=sys.stderr) if progress else None)
            sent, executor = cleanup.enter_context(local_workers(pool, at_once))
        else:
            # A gate that steers must see each outcome before many more jobs are given out.
            at_once, sent = workers or (1 if running.spending else _QUEUED), cloudpickle.dumps(pool)
            cleanup.callback(pool.close)

        def submit(*call: Any) -> Future[Any]:
            return executor.submit(_call, sent, *call)

        machine = {**submit("describe").result(), "workers": workers or 1}
        running.prepare(machine, fits_here=isinstance(sent, BenchPool))
        running.begin()
        done = len(running.records)
        total = done + len(running.waiting)
        bar = cleanup.enter_context(
            tqdm(total=total, initial=done, unit="case", disable=not progress)
        )
        recovered = sum(record.counts and record.recovered for record in running.records.values())
        try:
            for record in dispatch(running, partial(submit, "run"), at_once):
                recovered += record.counts and record.recovered
                bar.set_postfix_str(f"{recovered} recovered", refresh=False)
                bar.update()
        except BrokenExecutor as error:
            raise UsageError(
                f"the executor broke down: {error} With json=FILE the finished cases are kept, "
                "and resume=True goes on from them."
            ) from error
        finally:
            conclude(running)
            running.save()


def _call(pool: BenchPool | bytes, method: str, *arguments: Any) -> Any:
    """Runs on a worker. Only cloudpickle can carry an axis that was defined in a notebook."""
    return getattr(pickle.loads(pool) if isinstance(pool, bytes) else pool, method)(*arguments)


def load_datasets(
    suite: str | os.PathLike[str] | list[str] = "smoke", **keywords: Any
) -> Iterator[Dataset]:
    """The data of each case, with `X`, `y`, `judge(formula)` and `grade(regressor)`.

    The keywords choose cases as the options of the same names do, and `equation` picks equations
    by id. The default is the base condition alone. Infeasible cases are left out, with a warning.
    """
    axes, keywords = read_axes(keywords)
    cases = choose_cases({"suite": suite, **keywords}, axes)

    def datasets() -> Iterator[Dataset]:
        for case in cases:
            try:
                yield Dataset(Problem(case, axes, draw(case, axes)))
            except Infeasible as why:
                warnings.warn(f"{case.id} is left out as infeasible: {why}", stacklevel=2)

    return datasets()
