"""What a large regressor costs on Dask, as a ratio to an empty one in the same run."""

import contextlib
import json
import sys
import time

import psutil

RUN = """
import json, resource, sys, time
import numpy as np
from distributed import Client, LocalCluster
import pytest_erbench as erbench

class Pretrained:
    def __init__(self, size):
        self.weights = np.random.default_rng(0).random(size // 8)
    def fit(self, X, y):
        return self
    def expression(self):
        return "x0"

if __name__ == "__main__":
    options = dict(n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_port=0)
    with LocalCluster(dashboard_address=None, **options) as cluster, Client(cluster) as client:
        regressor, started = Pretrained(int(sys.argv[1])), time.perf_counter()
        results = erbench.run(regressor, executor=client, suite="feynman", axis="none")
        assert results.recovery.total == 120
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    json.dump({"seconds": seconds, "caller's memory": peak}, open("cost.json", "w"))
"""


def cost(folder, size):
    """The caller's process also holds Dask's scheduler."""
    (folder / "run.py").write_text(RUN)
    process, peak = psutil.Popen([sys.executable, "run.py", str(size)], cwd=folder), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    assert process.returncode == 0
    return json.loads((folder / "cost.json").read_text()) | {"all memory": peak}


def test_a_10_mb_regressor_costs_at_most_1_5_times_an_empty_one(tmp_path, benchmark):
    empty, large = cost(tmp_path, 0), benchmark.pedantic(cost, (tmp_path, 10**7), rounds=1)
    ratios = {name: round(large[name] / empty[name], 2) for name in empty}
    benchmark.extra_info.update(ratios)
    print(f"\n{ratios}, from {empty}")
    assert max(ratios.values()) <= 1.5
