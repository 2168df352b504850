import json
from dataclasses import replace

import pytest

from pytest_erbench.engine.regrade import regrade
from pytest_erbench.gate import Gate
from pytest_erbench.gate.baseline import slim_line, update_baseline
from pytest_erbench.results.environment import Environment
from pytest_erbench.results.record import TracePoint
from pytest_erbench.results.soundness import sound_record
from support.records import make_record, make_results


def run(seconds=1.0, source="a", needed=100):
    """A deterministic method with candidates, whose every time varies with `seconds`."""
    trace = [TracePoint(seconds / 9, 5, "x0"), TracePoint(seconds / 3, needed, "x0*x1", True, 1.0)]
    varying = {"fit_seconds": seconds, "found_seconds": seconds / 3, "details": {"took": seconds}}
    records = [
        make_record(f"eq{n}", trace=trace, found_evaluations=needed, evaluations=900, **varying)
        for n in range(10)
    ]
    records.append(make_record(status="error", reason=f"ValueError\nFile /tmp/{seconds}/a.py"))
    environment = Environment(started=str(seconds), sources={"method": source})
    return replace(make_results(records), environment=environment)


def stored(results):
    baseline = update_baseline(results, None, gates_time=False).baseline
    records = [sound_record(json.loads(slim_line(record))) for record in baseline.records]
    return replace(baseline, records=records)


@pytest.mark.parametrize(
    ("now", "gates_time", "rewritten"),
    [
        (run(3.0), False, 0),
        (run(1.1, source="b"), True, 0),
        (run(3.0, source="b"), False, 10),
        (run(3.0), True, 10),
        (run(needed=101), False, 10),
    ],
)
def test_times_are_renewed_only_if_they_moved_for_a_reason(now, gates_time, rewritten):
    update = update_baseline(now, stored(run()), gates_time)
    assert (update.rewritten, update.is_needed) == (rewritten, bool(rewritten))


@pytest.mark.parametrize("judged", [lambda results: results, regrade], ids=["as is", "again"])
def test_a_slim_baseline_still_gates_on_time_and_evaluations(judged):
    gate = Gate(baseline=judged(stored(run())), max_slowdown=2)
    assert gate.decide(run()).passed
    failures = gate.decide(run(3.0, needed=300)).failures
    assert [failure.cause for failure in failures] == ["slower to find", "slowdown"]
