from dataclasses import replace
from pathlib import Path

import pytest

from pytest_erbench.cli.main import main
from pytest_erbench.engine.saving import write_results
from pytest_erbench.results.environment import Environment
from pytest_erbench.results.file import read_results
from support.records import make_records, make_results

RECORDS = sorted(make_records([[1, 1, 0]] * 9), key=lambda record: record.id)
SHARDS = ["1.json", "2.json", "3.json"]


def shard(part, records=None, **settings):
    own = RECORDS[part - 1 :: 3] if records is None else records
    return replace(make_results(own, **{"shard": f"{part}/3"} | settings), planned=len(RECORDS))


@pytest.fixture(autouse=True)
def folder_of_shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part in (1, 2, 3):
        write_results(shard(part), Path(f"{part}.json"))
    write_results(make_results(RECORDS), Path("serial.json"))
    write_results(make_results(make_records([[1, 1, 1]] * 9)), Path("better.json"))


def test_shards_in_any_order_give_the_serial_runs_file(capsys):
    assert main(["merge", "3.json", "1.json", "2.json", "--output=all.json"]) == 0
    assert Path("all.json").read_text() == Path("serial.json").read_text()
    assert "recovered 18/27" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("third", "message"),
    [
        (shard(2), "shard 2/3 overlaps: it is in 2.json and 3.json"),
        (shard(2), "shard 3/3 is missing"),
        (shard(3, complete=False), "shard 3/3 (3.json) is incomplete"),
        (shard(3, seed=4), "master seed: 0 in 1.json, 4 in 3.json"),
        (shard(3, shard="3/4"), "number of shards: 3 in 1.json, 4 in 3.json"),
        (shard(3, shard=None), "3.json is no shard"),
        (shard(3, RECORDS[:1]), f"1.json and 3.json overlap: both hold {RECORDS[0].id}"),
        (replace(shard(3), planned=30), "cases in all shards: 27 in 1.json, 30 in 3.json"),
    ],
)
def test_what_is_no_whole_run_is_named_and_overwrites_nothing(third, message, capsys):
    write_results(third, Path("3.json"))
    Path("all.json").write_text("earlier")
    assert main(["merge", *SHARDS, "--output=all.json"]) == 4
    assert message in capsys.readouterr().err
    assert Path("all.json").read_text() == "earlier"


def test_two_versions_of_a_method_are_not_merged(capsys):
    for part in (1, 2):
        versions = Environment(regressors={"method": f"{part}.0"})
        write_results(replace(shard(part), environment=versions), Path(f"{part}.json"))
    assert main(["merge", *SHARDS]) == 4
    assert "version of method: 1.0 in 1.json, 2.0 in 2.json" in capsys.readouterr().err


def test_deselected_cases_are_pointed_out(capsys):
    write_results(shard(3, RECORDS[2:3]), Path("3.json"))
    assert main(["merge", *SHARDS]) == 0
    assert "Only 19 of the 27 cases" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--min-recovery=0.6"], 0),
        (["--min-recovery=0.7"], 1),
        (["--baseline=serial.json", "--gate=strict", "--max-slowdown=1.1"], 0),
        (["--baseline=better.json"], 1),
    ],
)
def test_the_gate_decides_the_exit_code_and_the_results_are_kept(options, status, capsys):
    assert main(["merge", *SHARDS, "--output=all.json", *options]) == status
    assert ("The gate failed" if status else "The gate passed") in capsys.readouterr().out
    assert read_results(Path("all.json")).records == RECORDS


def test_a_whole_run_can_be_gated_afterwards():
    assert main(["merge", "serial.json", "--baseline=better.json"]) == 1


def test_a_failed_gate_does_not_replace_its_baseline():
    before = Path("better.json").read_text()
    assert main(["merge", *SHARDS, "--baseline=better.json", "--output=./better.json"]) == 1
    assert Path("better.json").read_text() == before


def test_a_merge_of_nothing_graded_is_not_green():
    write_results(make_results(make_records([[1]], status="infeasible")), Path("none.json"))
    assert main(["merge", "none.json"]) == 1


@pytest.mark.parametrize("extra", ["4.json", "--baseline=4.json", "--min-recovery=2", "--output=."])
def test_misuse_is_exit_4(extra):
    assert main(["merge", *SHARDS, extra]) == 4


def test_shards_can_renew_the_baseline(capsys):
    assert main(["merge", *SHARDS, "--baseline=better.json", "--update-baseline"]) == 0
    assert "Lost (9)" in capsys.readouterr().out
    assert main(["merge", *SHARDS, "--baseline=better.json", "--gate=strict"]) == 0


def test_shards_of_two_versions_are_gated_against_the_earlier_and_keep_the_verdict():
    both = RECORDS + make_records([[1, 1, 1]] * 9, regressor="method@main")
    write_results(make_results(both, against="main"), Path("both.json"))
    assert main(["merge", "both.json", "--output=all.json"]) == 1
    assert read_results(Path("all.json")).gate["baseline"] == "main"
    assert main(["merge", "both.json", "--baseline=serial.json", "--update-baseline"]) == 4
