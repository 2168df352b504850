"""What systems cost, and the figures of docs/dynamics.md."""

import time

import pytest

from pytest_erbench import load_datasets, run
from pytest_erbench.analysis.systems import whole_systems
from pytest_erbench.results.file import read_results

METHODS = {
    "pysindy": ("pysindy", {}),
    "differences": ("pysindy", {"regressor_param": {"differentiation": "finite-difference"}}),
    "sparse": ("sparse", {}),
    "operon": ("operon", {"evaluations": 50_000}),
}


def test_further_cases_cost_less_than_integrating(benchmark, tmp_path):
    def seconds(**keywords):
        started = time.process_time()
        assert list(load_datasets(path, **keywords))
        return time.process_time() - started

    path = tmp_path / "lorenz.toml"
    path.write_text(
        '[[system]]\nid = "lorenz"\nstarts = [[2, 8, 12]]\ntime = [0, 50]\n'
        'rates = { x = "10*(y - x)", y = "28*x - y - x*z", z = "x*y - 8*z/3" }\n'
    )
    first = seconds()
    assert benchmark.pedantic(seconds, kwargs={"seeds": 3}, rounds=1) < 0.5 * first


@pytest.mark.parametrize("method", METHODS)
def test_recovery_on_odebench(benchmark, tmp_path, method):
    regressor, options = METHODS[method]
    path = tmp_path / "results.json"
    options = options | {"suite": "odebench", "axis": "noise=0.001,0.01", "json": path}
    benchmark.pedantic(run, (regressor,), options | {"progress": False}, rounds=1)
    records, found = read_results(path).records, {}
    for noise in (0, 0.001, 0.01):
        own = [record for record in records if record.condition.get("noise", 0) == noise]
        found[noise] = whole_systems(own).successes, sum(record.recovered for record in own)
    benchmark.extra_info["systems and states"] = found
    print(method, found)
    assert found[0] > found[0.01]
