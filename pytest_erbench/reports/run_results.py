"""What `pytest_erbench.run` returns."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.rows import rows_of
from ..analysis.statistics import Rate, rate
from ..analysis.summary import write_results
from ..analysis.time_to_recovery import recovery_curve
from ..errors import UsageError, unknown_name
from ..gate import stored_verdict
from ..results.results import Results
from .terminal import summary_lines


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
        from .notebook import results_html  # its libraries are slow to import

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
