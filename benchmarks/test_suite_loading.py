"""A small sample of a large shipped suite costs a small share of reading and checking all of it."""

import time

from pytest_erbench.suites.catalog import load_suites, suite_files
from pytest_erbench.suites.formats.toml_reader import read_toml
from pytest_erbench.suites.selection import select


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def sample_of_40():
    (suite,) = select(load_suites(["synthetic"]), sample=40)
    return [equation.truth for equation in suite.equations]


def test_a_sample_of_40_is_five_times_as_fast_as_reading_all(benchmark):
    (path,) = suite_files("synthetic")
    ours = benchmark.pedantic(cpu_seconds, (sample_of_40,), rounds=1)
    ratio = cpu_seconds(lambda: read_toml(path, path.read_text())) / ours
    benchmark.extra_info["times as fast as reading all"] = round(ratio, 1)
    assert ratio >= 5
