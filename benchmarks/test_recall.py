"""Twins cost a method that searches nothing, and one that knows the laws nearly everything."""

import pytest

from pytest_erbench import load_datasets, run
from pytest_erbench.analysis.recall import recall_of
from pytest_erbench.results.file import read_results
from support.recall import table_of_laws

pytestmark = [
    pytest.mark.parametrize("suite", ["feynman", "laws"]),
    pytest.mark.filterwarnings("ignore:.*left out as infeasible"),
]


def measured(benchmark, folder, regressor, **keywords):
    path = folder / "results.json"
    keywords |= {"axis": "twin=1", "json": path, "in_process": True, "progress": False}
    results = benchmark.pedantic(run, (regressor,), keywords, rounds=1)
    recall = recall_of(read_results(path).records)
    benchmark.extra_info.update(
        laws=recall.laws.successes,
        twins=recall.twins.successes,
        pairs=recall.twins.total,
        interval=[round(100 * recall.low), round(100 * recall.high)],
        recalled=recall.recalled,
    )
    print(keywords["suite"], benchmark.extra_info)
    return recall, str(results)


def test_95_percent_of_the_laws_have_a_twin(suite):
    for seed in range(3):
        has_twin = [bool(d.condition) for d in load_datasets(suite, axis="twin=1", seed=seed)]
        assert has_twin.count(True) >= 0.95 * has_twin.count(False)


@pytest.mark.parametrize("seed", range(3))
def test_a_table_of_the_laws_loses_70_points_and_is_named(benchmark, tmp_path, suite, seed):
    recall, report = measured(benchmark, tmp_path, table_of_laws(suite), suite=suite, seed=seed)
    assert recall.gap >= 0.7
    assert "points to recall" in " ".join(report.split())


def test_sparse_has_no_gap(benchmark, tmp_path, suite):
    recall, _ = measured(benchmark, tmp_path, "sparse", suite=suite)
    assert recall.low <= 0 <= recall.high


def test_operon_has_no_gap(benchmark, tmp_path, suite):
    pytest.importorskip("pyoperon")
    recall, _ = measured(benchmark, tmp_path, "operon", suite=suite, evaluations=40_000)
    assert recall.laws.value > 0.1
    assert recall.low <= 0 <= recall.high
