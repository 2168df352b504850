from dataclasses import replace
from pathlib import Path

import pytest

from pytest_erbench.cli.main import main
from pytest_erbench.engine.saving import write_results
from pytest_erbench.results.environment import Environment
from support.records import make_records, make_results


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    """Write the files, compare them, and return the status and the output without its padding."""
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        for name, results in files.items():
            write_results(results, Path(name))
        status = main(["compare", *files, *options])
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


def solving(regressor="method", *suites, **settings):
    """Eight equations in each of two suites, of which the named suites are solved."""
    return make_results(
        (
            record
            for suite in ("one", "two")
            for record in make_records([[suite in suites]] * 8, regressor=regressor, suite=suite)
        ),
        **settings,
    )


def test_two_files_give_the_table_of_one_run_with_both(compare):
    ours, theirs = solving("a", "one", "two"), solving("b", "two")
    status, text = compare({"a.json": ours, "b.json": theirs})
    assert status == 0
    assert "a: recovered 16/16 = 100.0% [80, 100]" in text
    assert "a b A is better 16 8 0 +50.0 0.0078" in text
    assert "median A median B p a b A is better 16 0 0.35" in text
    assert compare({"both.json": make_results(ours.records + theirs.records)}) == (0, text)


@pytest.mark.parametrize("names", [("old.json", "new.json"), ("old/r.json", "new/r.json")])
def test_one_label_in_two_files_is_told_apart(compare, names):
    _, text = compare({names[0]: solving(), names[1]: solving("method", "one")})
    assert "method (old): recovered 0/16" in text
    assert "method (new): recovered 8/16" in text


def test_suites_can_be_chosen_or_split(compare):
    files = {"a.json": solving("a", "one", "two"), "b.json": solving("b", "two")}
    one, two = (compare(files, f"--suite={suite}")[1] for suite in ("one", "two"))
    assert "a b A is better 8 8 0 +100.0" in one
    assert "b a open 8 0 0 +0.0" in two
    split = compare(files, "--by-suite")[1]
    assert split.index(one) < split.index(two)
    status, text = compare(files, "--suite=twoo")
    assert (status, "Did you mean 'two'" in text) == (4, True)


def test_the_chosen_opponent_may_have_no_graded_case_in_one_suite(compare):
    solved = make_records([[True]] * 8, regressor="a", suite="one")
    skipped = make_records([[True]] * 8, regressor="a", suite="two", status="skipped")
    files = {"a.json": make_results(solved + skipped), "b.json": solving("b", "two")}
    status, text = compare(files, "--by-suite", "--against=a")
    assert status == 0
    assert "a b A is better 8 8 0 +100.0" in text
    assert "b: recovered 8/8" in text


def test_unequal_terms_are_stated(compare):
    other = solving("b", timeout=5.0, complete=False)
    _, text = compare({"a.json": solving("a"), "b.json": other})
    assert "b: This run is incomplete" in text
    assert "timeout: 60 in a, 5 in b" in text


def test_cases_that_only_one_side_has_are_pointed_out(compare):
    _, text = compare({"a.json": solving("a"), "b.json": make_results(solving("b").records[:5])})
    assert "do not all have the same cases" in text
    assert "b a open 5 0 0" in text


def test_files_with_no_common_case_are_refused_with_the_reason(compare):
    other = make_results(make_records([[1]], suite="one", fingerprint="x"), seed=3)
    status, text = compare({"a.json": solving("a"), "b.json": other})
    assert status == 4
    assert "master seed: 0 in a.json, 3 in b.json" in text


def test_a_file_with_nothing_graded_is_refused(compare):
    status, text = compare({"a.json": solving("a"), "b.json": make_results([])})
    assert (status, "b.json has no graded case" in text) == (4, True)


@pytest.mark.parametrize("other", [{"stop": "found"}, {"hints": True}, {"judge": "sympy"}])
def test_runs_of_different_tasks_are_never_paired(compare, other):
    status, text = compare({"a.json": solving("a"), "b.json": solving("b", **other)})
    assert (status, f"cannot be compared ({next(iter(other))}: " in text) == (4, True)
    assert main(["report", "a.json", "b.json"]) == 4
    _, text = compare({"a.json": solving("a", stop="found"), "b.json": solving("b", stop="found")})
    assert "a: found 0/16" in text
    assert "recovered" not in text


def test_machines_of_other_speeds_matter_where_the_clock_stopped_fits(compare):
    def on_machine(speed, **fields):
        results = make_results(make_records([[1]], **fields))
        return replace(results, environment=Environment(speed=speed))

    _, text = compare({"a.json": on_machine(10), "b.json": on_machine(25, stopped="clock")})
    assert "the machine of b was 2.5 times as fast" in text
    assert "machine" not in compare({"a.json": on_machine(10), "b.json": on_machine(25)})[1]
