"""What the warm child costs for each case, beside what a new child for each case would."""

import statistics
import time
import timeit

from support.running import problem, runner_for, write


def test_a_warm_round_trip_is_a_hundred_times_cheaper_than_a_start(benchmark, tmp_path):
    write(tmp_path / "instant.py", "def fit(X, y): return 'x0*x1'")
    request = problem(rows=200)
    with runner_for("instant:fit", tmp_path) as runner:
        started = time.perf_counter()
        runner.start()
        start = time.perf_counter() - started
        assert benchmark(runner.fit, request).formula == "x0*x1"
        round_trip = statistics.median(
            timeit.repeat(lambda: runner.fit(request), number=1, repeat=99)
        )
    print(f"\na start takes {start / round_trip:.0f} round trips")
    assert round_trip < start / 100
