"""Answers every case with its law, to prove that the truth scores 100%."""

from collections import Counter
from pathlib import Path

import numpy as np

from pytest_erbench.engine.harness import Harness
from pytest_erbench.engine.plan import make_plan
from pytest_erbench.options import Settings
from pytest_erbench.problems.conditions import BUILT_IN_AXES
from pytest_erbench.problems.sampling import draw, is_constant
from pytest_erbench.running.runner import FitResult
from pytest_erbench.running.specs import RegressorSpec

_FACTOR = "1.000000000001"
"""The judge accepts the law's own text unseen. With this factor it must fit and examine it."""
_NEUTRAL_FACTOR = "0.5*2"
"""Changes no value. For a law so flat that `_FACTOR` is not small beside its variation."""
_FLAT = 1e-6
"""A law is flat if the middle half of its values spans less than this share of their size."""


class Oracle(Harness):
    def answer(self, problem, regressor):
        data = problem.data
        low, high = np.quantile(data.test.y, [0.25, 0.75])
        factor = _NEUTRAL_FACTOR if high - low < _FLAT * abs(high) else _FACTOR
        formula = f"{factor}*({problem.case.equation.truth.text(data.column_names)})"
        held_out = [sample.y for sample in (data.test, data.extrapolation) if sample is not None]
        return FitResult("ok", formula, predicted=np.concatenate(held_out))


def oracle_faults(suite, axes=("none",), statuses=None, **options):
    """The feasible cases on which the truth is not exact, or does not fit its own data."""
    statuses = Counter() if statuses is None else statuses
    oracle = RegressorSpec("oracle", "oracle")
    settings = Settings(regressors=(oracle,), suites=(suite,), axes=axes, **options)
    harness = Oracle(settings, BUILT_IN_AXES, Path())
    faults = []
    for job in make_plan(settings, BUILT_IN_AXES, Path()).jobs.values():
        record = harness.run(job).record
        statuses[record.status] += 1
        if not record.is_graded:
            continue
        # A constant test set has no R².
        fits = is_constant(draw(job.case).test.y) if record.r2 is None else record.r2 > 0.999999
        if not (record.passed and record.match == "exact" and fits) or record.disagreement:
            faults.append((record.id, record.match, record.r2, record.reason))
    assert statuses["ok"] > statuses["infeasible"]
    return faults
