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

from .analysis.rows import rows_of
from .analysis.statistics import Rate, rate
from .analysis.time_to_recovery import recovery_curve
from .engine.choice import choose_cases
from .engine.configuration import checked_value, read_group, read_settings
from .engine.dataset import Dataset
from .engine.dispatch import HarnessPool, dispatch, local_workers
from .engine.keywords import read_axes, regressor_specs
from .engine.run import Run
from .engine.saving import write_results
from .errors import UsageError, unknown_name
from .finishing import conclude, renewal_lines, write_run_reports
from .gate import stored_verdict
from .options import OPTIONS, Option, RunOptions
from .problems.problem import Problem
from .problems.sampling import Infeasible, draw
from .reports.terminal import summary_lines
from .results.results import Results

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
        pool = HarnessPool(running.settings, running.axes, Path.cwd())
        sent: HarnessPool | bytes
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

        machine, regressors = submit("describe").result()
        machine = replace(machine, workers=workers or 1)
        running.prepare(machine, regressors, fits_here=isinstance(sent, HarnessPool))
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


def _call(pool: HarnessPool | bytes, method: str, *arguments: Any) -> Any:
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


class RunResults:
    """The results of a run. Printed, it is the table that closes a pytest run."""

    def __init__(self, results: Results) -> None:
        self._results, self._verdict = results, stored_verdict(results)

    @property
    def regressors(self) -> list[str]:
        """Their labels. `results[label]` has the results of one."""
        labels = [spec.label for spec in self._results.settings.regressors]
        return [label for label in labels if label in self._results.by_regressor()]

    def __getitem__(self, label: str) -> RunResults:
        if label not in self.regressors:
            raise unknown_name("regressor", str(label), self.regressors)
        whole = self._results
        specs = tuple(spec for spec in whole.settings.regressors if spec.label == label)
        own = replace(
            whole,
            settings=replace(whole.settings, regressors=specs),
            records=whole.by_regressor()[label],
            planned=whole.planned and whole.planned // len(whole.settings.regressors),
            gate=None,
        )
        return RunResults(own)

    @property
    def recovery(self) -> Rate:
        """The share of cases recovered: `value`, and `low` and `high` of its 95% interval."""
        return rate(self._of_one("recovery").records)

    @property
    def score(self) -> float:
        """The area under the curve of recovery against log budget, from 0 to 1. For tuning."""
        results = self._of_one("score")
        curve = recovery_curve(results.records, results.settings)
        if curve is None and any(record.recovered for record in results.records):
            raise UsageError(
                "there is no score, since the regressor does not say how many evaluations it used. "
                "Pass them to on_candidate, or set evaluations_ in fit."
            )
        return (curve and curve.score) or 0.0

    @property
    def complete(self) -> bool:
        """Whether every case was graded."""
        return self._results.complete

    @property
    def passed(self) -> bool:
        """What pytest would say: the gate's verdict or, with no gate, whether every case passed."""
        if self._verdict is not None:
            return self._verdict.passed
        graded = [record for record in self._results.records if record.is_graded]
        return self.complete and bool(graded) and all(record.passed for record in graded)

    def __bool__(self) -> bool:
        # Otherwise `assert run(...)` could never fail.
        return self.passed

    def rows(self, *, details: bool = False) -> list[dict[str, Any]]:
        """The records, as `load_results` gives them."""
        return rows_of(self._results, details)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the results file, which every report and gate takes."""
        write_results(self._results, Path(path).expanduser())

    def __repr__(self) -> str:
        lines = summary_lines(self._results)
        if self._verdict is not None:
            lines += ["", *self._verdict.lines]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from .reports.notebook import results_html  # its libraries are slow to import

        return results_html(self._results)

    def _of_one(self, figure: str) -> Results:
        """A figure of several regressors together, or of some cases only, would mislead."""
        if len(labels := self.regressors) > 1:
            raise UsageError(
                f"this run has the regressors {', '.join(labels)}. "
                f"Choose one, as in results[{labels[0]!r}].{figure}."
            )
        if self._results.settings.budget is not None:
            raise UsageError(
                f"there is no {figure}, since a gate chose these cases within its budget. Use "
                "passed, or run without the budget."
            )
        if lost := [record for record in self._results.records if record.status == "ungraded"]:
            raise UsageError(
                f"there is no {figure}, since {len(lost)} of the cases could not be graded. "
                f"rows() has the rest. {lost[0].id}: {lost[0].reason}"
            )
        return self._results
