import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from pytest_erbench.engine.regrade import changed_verdicts, regrade
from pytest_erbench.engine.saving import write_results
from pytest_erbench.errors import UsageError
from pytest_erbench.results.file import read_results
from pytest_erbench.results.writing import write_whole

STORED = Path(__file__).with_name("format-1.json")


def test_a_file_of_format_1_opens_whole_and_is_judged_the_same(tmp_path):
    results = read_results(STORED)
    write_results(results, tmp_path / "again.json")
    stored, again = (json.loads(path.read_text()) for path in (STORED, tmp_path / "again.json"))
    assert again["environment"].items() >= stored["environment"].items()
    for case, stored_case in zip(again["cases"], stored["cases"], strict=True):
        assert case.items() >= stored_case.items()
    assert again["settings"].items() >= stored["settings"].items()
    assert changed_verdicts(results, regrade(results)) == []


def test_numbers_that_json_lacks_become_null(tmp_path):
    results = read_results(STORED)
    details = {"losses": np.array([1.0, np.inf])}
    results.records[0] = replace(results.records[0], r2=np.float64("nan"), details=details)
    write_results(results, tmp_path / "out.json")
    first = read_results(tmp_path / "out.json").records[0]
    assert (first.r2, first.details) == (None, {"losses": [1.0, None]})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format=2), "Upgrade pytest-erbench"),
        (lambda d: d.pop("cases"), 'no list of "cases"'),
        (lambda d: d["cases"][1].pop("passed"), "case 2 is no record: .* missing .*`passed`"),
        (lambda d: d["cases"][0].update(recovered="no"), "at `.*recovered"),
        (lambda d: d["cases"][0].update(status="fine"), "at `.*status"),
        (lambda d: d["cases"][0].update(domain=[["a", 2]]), "at `.*domain"),
        (lambda d: d["cases"][0].update(columns=[0, 5]), "each variable once"),
        (lambda d: d["cases"][0].update(variables=[{}]), "do not describe its domain"),
        (lambda d: d["cases"][0]["variables"].pop(), "do not describe its domain"),
        (lambda d: d["cases"][0]["variables"][0].update(tie="w"), "do not describe its domain"),
        (lambda d: d["cases"][0].update(condition={"samples": "few"}), "whole number of samples"),
        (lambda d: d["cases"][1].update(decoys=[7]), "a variable for each irrelevant column"),
        (lambda d: d["cases"][0].update(r2=10**400), "at `.*r2"),
        (
            lambda d: d["cases"][0].update(case="a::perturb", perturbation=[{}]),
            "at `.*perturbation",
        ),
        (
            lambda d: d["cases"][0].update(case="a::perturb", search={"confirmation": 1}),
            "at `.*search",
        ),
        (lambda d: d["cases"][0].update(disagreement={}), "at `.*disagreement"),
        (lambda d: d["settings"]["regressors"][0].update(spec=3), "at `.*regressors"),
        (lambda d: d["environment"].update(left_out=3), "at `.*left_out"),
        (lambda d: d["cases"].append(d["cases"][0]), "twice"),
        (lambda d: d.update(settings=[]), "damaged"),
        (lambda d: d["settings"].update(require=3), "at `.*require"),
        (lambda d: d["settings"].update(shard="first"), "cannot read the shard"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    document = json.loads(STORED.read_text())
    damage(document)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(UsageError, match=message):
        read_results(tmp_path / "bad.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved_again_opens(tmp_path, encoding):
    (tmp_path / "saved.json").write_text(STORED.read_text(), encoding=encoding, newline="\r\n")
    assert read_results(tmp_path / "saved.json") == read_results(STORED)


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    def chunks():
        yield "new"
        raise OSError(28, "No space left on device")

    path = tmp_path / "results.json"
    path.write_text("old")
    with pytest.raises(UsageError, match="No space left"):
        write_whole(path, chunks())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
