from collections import Counter
from pathlib import Path

from pytest_erbench.engine.oracle import Oracle
from pytest_erbench.engine.plan import make_plan
from pytest_erbench.options import Settings
from pytest_erbench.problems.conditions import BUILT_IN_AXES
from pytest_erbench.running.specs import RegressorSpec


def oracle_faults(suite, axes=("none",), statuses=None, **options):
    """The feasible cases on which the truth is not exact, or does not fit its own data."""
    statuses = Counter() if statuses is None else statuses
    oracle = RegressorSpec("oracle", "oracle")
    settings = Settings(regressors=(oracle,), suites=(suite,), axes=axes, **options)
    bench = Oracle(settings, BUILT_IN_AXES, Path())
    faults = []
    for job in make_plan(settings, BUILT_IN_AXES, Path()).jobs.values():
        record = bench.run(job).record
        statuses[record.status] += 1
        fits = record.r2 is not None and record.r2 > 0.999999 and record.disagreement is None
        if record.is_graded and not (record.passed and record.match == "exact" and fits):
            faults.append((record.id, record.match, record.r2, record.reason))
    assert statuses["ok"] > statuses["infeasible"]
    return faults
