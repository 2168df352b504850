import shutil
from pathlib import Path

import pytest

import pytest_erbench as erbench
from pytest_erbench.engine.regrade import regrade
from pytest_erbench.gate import Gate
from pytest_erbench.gate.baseline import BaselineFile
from pytest_erbench.results.file import read_results
from pytest_erbench.results.record import TracePoint
from pytest_erbench.running.specs import RegressorSpec
from support.records import make_record, make_results
from support.reference import PROJECT


def run(seconds=1.0, steps="10", needed=100):
    """A deterministic method with candidates, whose every time varies with `seconds`."""
    trace = [TracePoint(seconds / 9, 5, "x0"), TracePoint(seconds / 3, needed, "x0*x1", True, 1.0)]
    varying = {"fit_seconds": seconds, "found_seconds": seconds / 3, "details": {"took": seconds}}
    records = [
        make_record(f"eq{n}", trace=trace, found_evaluations=needed, evaluations=900, **varying)
        for n in range(10)
    ]
    records.append(make_record(status="error", reason=f"ValueError\nFile /tmp/{seconds}/a.py"))
    return make_results(records, regressors=(RegressorSpec("method", "m:M", {"steps": steps}),))


@pytest.fixture
def path(tmp_path):
    BaselineFile(tmp_path / "baseline.json", gates_time=False, is_forced=False).write(run())
    return tmp_path / "baseline.json"


@pytest.mark.parametrize(
    ("now", "gates_time", "rewritten"),
    [
        (run(3.0), False, 0),
        (run(1.1, steps="20"), True, 0),
        (run(3.0, steps="20"), False, 10),
        (run(3.0), True, 10),
        (run(needed=101), False, 10),
    ],
)
def test_times_are_renewed_only_if_they_moved_for_a_reason(path, now, gates_time, rewritten):
    before = path.read_text().splitlines()
    BaselineFile(path, gates_time, is_forced=False).write(now)
    changed = set(path.read_text().splitlines()) - set(before)
    assert sum('"fingerprint"' in line for line in changed) == rewritten


@pytest.mark.parametrize("judged", [lambda results: results, regrade], ids=["as is", "again"])
def test_a_slim_baseline_still_gates_on_time_and_evaluations(path, judged):
    gate = Gate(baseline=judged(read_results(path)), max_slowdown=2)
    assert gate.decide(run()).passed
    headline = gate.decide(run(3.0, needed=300)).lines[0]
    assert "3.00 times as many evaluations" in headline
    assert "3.00 times as long" in headline


@pytest.mark.parametrize("release", ["a663563", "35dac79"])
def test_the_baseline_of_each_release_still_gates(project, monkeypatch, release):
    """Each release wrote its file for the example's method, with the default options."""
    monkeypatch.chdir(project.path)
    method = Path(shutil.copy(PROJECT / "examples/power-law/power_law.py", project.path))
    project.write("slipped.py", method.read_text().replace(" / 2", ""))
    baseline = Path(__file__).parent / "baselines" / f"{release}.json"

    def verdict(module, **options):
        options |= {"baseline": baseline, "in_process": True, "progress": False}
        return erbench.run(f"{module}:PowerLaw", **options).verdict

    assert verdict("power_law", gate="strict") == "passed"
    assert verdict("power_law", budget=20) == "passed"
    assert verdict("slipped", budget=20) == "failed"
