"""What the warm child costs for each case, beside what a new child for each case would."""

import time

from support.running import problem, runner_for, write


def test_a_warm_round_trip_is_a_hundred_times_cheaper_than_a_start(benchmark, tmp_path):
    write(tmp_path / "instant.py", "def fit(X, y): return 'x0*x1'")
    request = problem(rows=200)
    with runner_for("instant:fit", tmp_path) as runner:
        started = time.perf_counter()
        runner.start()
        start = time.perf_counter() - started
        assert benchmark(runner.fit, request).formula == "x0*x1"
    assert benchmark.stats.stats.median < start / 100
