"""Cases under a user's axis pair only while the axis makes the same data."""

import json

import pytest

from pytest_erbench import Axis, UsageError, run
from pytest_erbench.analysis.pairing import pair_records
from pytest_erbench.results.file import read_results
from support.catalog import entry, save


def product(X, y):
    return "x0*x1"


@pytest.fixture
def run_with(tmp_path):
    suite = save(tmp_path / "mine.toml", entry())

    def records(apply, name, **keywords):
        axis, path = Axis("decimals", [2], apply), tmp_path / name
        run(product, suite=suite, axis=axis, json=path, in_process=True, **keywords)
        return read_results(path).records

    return records


def rounded(X, y, level, rng):
    return X, y.round(level)


def floored(X, y, level, rng):
    return X, y // 10**-level / 10**level


def test_other_data_end_the_pairing_and_other_wording_does_not(run_with):
    before = run_with(rounded, "before.json")
    reworded = run_with(lambda X, y, n, _: (X * (1 + 2e-16), y.round(n)), "reworded.json")
    assert len(pair_records(before, reworded).cases) == 2
    pairing = pair_records(before, run_with(floored, "after.json"))
    assert [pair.after.condition for pair in pairing.cases] == [{}]
    assert [pair.after.condition for pair in pairing.changed] == [{"decimals": 2}]


def test_a_file_without_the_hash_of_the_data_still_pairs(run_with, tmp_path):
    now, path = run_with(rounded, "old.json"), tmp_path / "old.json"
    stored = json.loads(path.read_text())
    assert [case.pop("data_digest", None) is None for case in stored["cases"]] == [True, False]
    path.write_text(json.dumps(stored))
    assert len(pair_records(read_results(path).records, now).cases) == 2


def test_a_run_is_not_resumed_across_a_change(run_with):
    assert run_with(rounded, "run.json") == run_with(rounded, "run.json", resume=True)
    with pytest.raises(UsageError, match="decimals-2-seed0 has changed"):
        run_with(floored, "run.json", resume=True)
