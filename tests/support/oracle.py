from collections import Counter
from pathlib import Path

from pytest_erbench.engine.oracle import Oracle
from pytest_erbench.engine.plan import make_plan
from pytest_erbench.options import Settings
from pytest_erbench.problems.conditions import BUILT_IN_AXES
from pytest_erbench.problems.sampling import draw, is_constant
from pytest_erbench.running.specs import RegressorSpec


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
