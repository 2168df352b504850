"""Loading a suite costs little beside a plain way to do the same job."""

import time
import tracemalloc

import numpy as np

from pytest_erbench import load_datasets
from pytest_erbench.suites.catalog import load_suites, suite_files
from pytest_erbench.suites.formats.toml_reader import read_toml


def cpu_seconds(work, *arguments, **keywords):
    start = time.process_time()
    work(*arguments, **keywords)
    return time.process_time() - start


def chosen(suite, **keywords):
    return [dataset.equation for dataset in load_datasets(suite, **keywords)]


def test_a_sample_of_40_is_five_times_as_fast_as_reading_all(benchmark):
    (path,) = suite_files("synthetic")
    ours = benchmark.pedantic(cpu_seconds, (chosen, "synthetic"), {"sample": 40}, rounds=1)
    ratio = cpu_seconds(read_toml, path, path.read_text()) / ours
    benchmark.extra_info["times as fast as reading all"] = round(ratio, 1)
    assert ratio >= 5


def test_one_of_500_fresh_laws_takes_a_third_of_the_time_of_all(benchmark):
    sample, whole = [], []
    ours = benchmark.pedantic(
        cpu_seconds, (lambda: sample.extend(chosen("fresh:500", sample=1)),), rounds=1
    )
    ratio = cpu_seconds(lambda: whole.extend(chosen("fresh:500"))) / ours
    benchmark.extra_info["times as fast as drawing all"] = round(ratio, 1)
    assert len(sample) == 1
    assert sample[0] in whole
    assert ratio >= 3


def test_a_million_measured_rows_take_ten_times_loadtxt(benchmark, tmp_path):
    table, one, three = (tmp_path / name for name in ("rows.csv", "one.toml", "three.toml"))
    m, v, noise = np.random.default_rng(0).uniform(1, 5, (3, 1_000_000))
    rows = np.column_stack([m, v, m * v**2 / 2 + noise / 100])
    np.savetxt(table, rows, "%.10g", ",", header="m,v,E", comments="")
    entry = "[[equation]]\nid = {}\nformula = 'E = c*m*v**2'\ndata = 'rows.csv'\nconstants = 'c'\n"
    one.write_text(entry.format(0))
    three.write_text("".join(map(entry.format, range(3))))

    plain = min(cpu_seconds(np.loadtxt, table, delimiter=",", skiprows=1) for _ in range(2))
    ours = benchmark.pedantic(cpu_seconds, (load_suites, [str(one)]), rounds=1)
    each_further = (cpu_seconds(load_suites, [str(three)]) - ours) / 2
    tracemalloc.start()
    load_suites([str(one)])
    peak = tracemalloc.get_traced_memory()[1] / table.stat().st_size
    tracemalloc.stop()
    benchmark.extra_info["times loadtxt"] = round(ours / plain, 1)
    benchmark.extra_info["times loadtxt, each further equation"] = round(each_further / plain, 1)
    benchmark.extra_info["peak memory, times the file"] = round(peak, 1)
    assert ours <= 10 * plain
    assert each_further <= ours / 2
    assert peak <= 10
