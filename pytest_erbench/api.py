"""Run a benchmark from Python: in a script, a notebook or a tuning study."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from .analysis.rows import rows_of
from .analysis.statistics import Rate, rate
from .analysis.time_to_recovery import recovery_curve
from .engine.cluster import workers_of
from .engine.configuration import (
    checked_value,
    read_axes,
    read_group,
    read_regressors,
    read_settings,
)
from .engine.dataset import Dataset, choose_cases, draw_dataset
from .engine.dispatch import HarnessPool, describe_workers, dispatch, local_workers
from .engine.regrade import read_current
from .engine.run import Run
from .engine.saving import write_results
from .errors import UsageError, unknown_name
from .finishing import write_outputs
from .gate import stored_verdict
from .options import OPTIONS, Option, RunOptions
from .problems.sampling import Infeasible
from .progress import displayed
from .reports.report import notebook_html, summary_lines
from .results.results import Results
from .text import printable

_WORKERS = Option(int, "N", "Fits at once.", positive=True, name="workers")


def run(
    regressor: Any,
    *,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
    **options: Any,
) -> RunResults:
    """Grade a regressor, as `pytest --erbench` does, and return the results.

    `regressor` is a class, an instance, a function `(X, y) -> formula`, or a spec as `--regressor`
    takes it; or a dict of labels and such regressors. Each other keyword is the option
    `--erbench-<keyword>`, with underscores for hyphens; `regressor_param` may be a dict.

    `workers` fits run at once on this machine. With an `executor` or a Dask client, they run
    there, and `workers` limits how many it is given at once.
    """
    for name in options:
        if name not in OPTIONS:
            raise unknown_name("keyword", name, [*OPTIONS, "workers", "executor", "progress"])
    axes, options = read_axes(options)
    settings = read_settings(options, read_regressors(options | {"regressor": regressor}))
    if workers is not None:
        workers = checked_value(_WORKERS, workers)
    if settings.in_process and (executor is not None or (workers or 1) > 1):
        raise UsageError("in_process fits one case at a time. Leave out workers and executor.")

    def notify(sentence: str) -> None:
        if progress:
            print(printable(sentence), file=sys.stderr)

    with ExitStack() as cleanup:
        running = Run(settings, read_group(RunOptions, options), axes, Path.cwd())
        cleanup.callback(running.close)
        running.claim()
        pool = HarnessPool(running.settings, axes, Path.cwd())
        if executor is None:
            workers = workers or 1
            fitters = cleanup.enter_context(local_workers(replace(pool, notify=notify), workers))
        else:
            fitters = cleanup.enter_context(workers_of(executor, pool))
        running.prepare(describe_workers(fitters), notify, fits_here=executor is None)
        running.begin()
        allow_bar = progress and not settings.in_process  # it would overwrite a debugger
        try:
            with displayed(running.progress, allow_bar) as refresh:
                for _ in dispatch(running, fitters, workers):
                    if progress:
                        refresh()
        finally:
            running.finish()
            for note in write_outputs(running):
                notify(note)
    return RunResults(running.results, running.expects_misses)


def load_results(path: str | os.PathLike[str], *, details: bool = False) -> list[dict[str, Any]]:
    """The records of a results file, as rows of plain values that all have the same keys.

    `pandas.DataFrame(load_results(path))` is a table with one column for each axis. Rates are over
    the rows where `counted` is true. With `details`, each row also has the method's `details`, its
    `front` and its `trace`.
    """
    return rows_of(read_current(Path(path).expanduser()), details)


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
                yield draw_dataset(case, axes)
            except Infeasible as why:
                warnings.warn(f"{case.id} is left out as infeasible: {why}", stacklevel=2)

    return datasets()


class RunResults:
    """The results of a run. Printed, it is the table that closes a pytest run."""

    def __init__(self, results: Results, expects_misses: bool = False) -> None:
        self._results, self._verdict = results, stored_verdict(results)
        self._expects_misses = expects_misses

    @property
    def regressors(self) -> list[str]:
        """Their labels. `results[label]` has the results of one."""
        fitted = self._results.by_regressor()
        return [spec.label for spec in self._results.settings.regressors if spec.label in fitted]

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
    def verdict(self) -> str | None:
        """`passed`, `failed` or `inconclusive`; None if there was no gate."""
        return None if self._verdict is None else self._verdict.verdict

    @property
    def passed(self) -> bool:
        """What pytest would say: the gate's verdict or, with no gate, whether every case passed."""
        if self._verdict is not None:
            return self._verdict.passed
        graded = [record for record in self._results.records if record.is_graded]
        has_no_miss = self._expects_misses or all(record.passed for record in graded)
        return self.complete and bool(graded) and has_no_miss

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
        return "\n".join(summary_lines(self._results))

    def _repr_html_(self) -> str:
        return notebook_html(self._results)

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
