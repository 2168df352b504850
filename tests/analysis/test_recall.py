"""The verdict on recall: laws against their twins."""

import numpy as np
import pytest

from pytest_erbench import run
from pytest_erbench.analysis.recall import recall_of
from support.catalog import command
from support.recall import table_of_laws
from support.records import make_record


def pairs(outcomes, seed=0, **condition):
    """For each law, whether it and its twin were recovered."""
    for number, (law, twin) in enumerate(outcomes):
        yield make_record(f"law-{number}", law, seed=seed, condition=condition)
        twinned = condition | {"twin": 1}
        yield make_record(f"law-{number}", twin, seed=seed, condition=twinned, twin_of="x0/x1")


def test_a_method_that_remembers_is_named_in_every_report(tmp_path, capsys):
    by_heart = {"ohm": "x0/x1", "newton-second-law": "x0*x1"}
    results = run(table_of_laws("smoke"), axis="twin=1", in_process=True)
    results.save(path := tmp_path / "results.json")
    rows = [row for row in results.rows() if row["twin"] and row["counted"]]
    assert sum(row["recovered"] for row in rows) <= 2
    assert {row["equation"]: row["twin_of"] for row in rows}.items() >= by_heart.items()
    recalled = [row for row in rows if row["recalled"]]
    assert recalled
    assert all(row["formula"].endswith(f"({row['twin_of']})") for row in recalled)

    files = {kind: tmp_path / f"report.{kind}" for kind in ("html", "markdown", "latex")}
    command(capsys, "report", path, *(f"--{kind}={file}" for kind, file in files.items()))
    assert all("gap in points" in file.read_text() for file in files.values())
    terminal = " ".join(repr(results).split())
    assert "points to recall" in terminal
    assert "Recall" in terminal.partition("What defeats")[2]


def test_a_twin_pairs_with_its_law_under_the_same_condition_and_seed():
    records = [*pairs([(True, False)] * 8), *pairs([(False, False)] * 8, noise=0.1)]
    unpaired = make_record("law-0", condition={"twin": 1}, seed=1, twin_of="x0/x1")
    recall = recall_of([*records, unpaired])
    assert (recall.twins.total, recall.gap, recall.twins.successes) == (16, 0.5, 0)
    assert recall_of([unpaired]) is None


def test_many_seeds_of_a_few_laws_prove_no_gap():
    records = [record for seed in range(50) for record in pairs([(True, False)] * 3, seed)]
    assert not recall_of(records).is_real
    assert recall_of(pairs([(True, False)] * 7)).is_real


@pytest.mark.parametrize(("laws", "law_rate", "twin_rate"), [(12, 0.5, 0.5), (40, 0.6, 0.3)])
def test_the_interval_holds_the_true_gap(laws, law_rate, twin_rate):
    draws = np.random.default_rng(0).random((200, laws, 2)) < [law_rate, twin_rate]
    found = [recall_of(pairs(outcomes.tolist())) for outcomes in draws]
    assert np.mean([it.low <= law_rate - twin_rate <= it.high for it in found]) >= 0.93
