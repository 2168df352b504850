from dataclasses import replace
from statistics import mean

import pytest

from pytest_erbench.analysis.statistics import rate
from pytest_erbench.analysis.subset import estimates, subsets
from support.records import make_record, make_results
from support.shipped_runs import selected_run


def is_easy(equation):
    return equation.complexity <= 5


def test_weights_undo_a_samples_lean_to_hard_equations():
    whole = rate(selected_run(is_easy).records).value
    runs = [selected_run(is_easy, sample=40, seed=seed) for seed in range(12)]
    found = [estimates(run, run.records)["feynman (all 120, est.)"] for run in runs]
    assert mean(rate(run.records).value for run in runs) < whole - 0.08
    assert mean(estimate.value for estimate in found) == pytest.approx(whole, abs=0.02)
    assert all(estimate.low < whole < estimate.high for estimate in found)


def test_a_sample_with_fewer_equations_than_levels_still_weighs_them_all():
    run = selected_run(bool, sample=3)
    assert estimates(run, run.records)["feynman (all 120, est.)"].value == 1


def test_nothing_is_estimated_beyond_a_filter_or_from_part_of_a_sample():
    filtered = selected_run(is_easy, complexity="1-8")
    assert subsets(filtered) == {"feynman": f"{len(filtered.records)} of 120"}
    assert estimates(filtered, filtered.records) == {}
    both = selected_run(is_easy, complexity="1-8", sample=20)
    assert list(estimates(both, both.records)) == [
        f"feynman (filtered {len(filtered.records)}, est.)"
    ]
    part = replace(both, records=both.records[:7])
    assert (subsets(part), estimates(part, part.records)) == ({"feynman": "7 of 120"}, {})


def test_a_whole_suite_is_no_subset_and_an_older_file_is_known_by_its_settings():
    assert (
        subsets(selected_run(is_easy, sample=500)) == subsets(make_results([make_record()])) == {}
    )
    assert subsets(make_results([make_record()], sample=1)) == {"smoke": "1 selected"}
