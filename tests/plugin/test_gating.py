"""A gate within a budget, and a baseline that is written anew, as a user runs them."""

import shlex
import shutil
import sys

import pytest

import pytest_erbench as erbench
from pytest_erbench.cli.main import main
from pytest_erbench.errors import UsageError
from support.project import BASE

METHOD = """
from methods import search

def method(X, y):
    formula = search(X, y)
    return formula if {works} else "x0"
"""
GATE = (*BASE, "--regressor=mine:method", "--erbench-baseline=baseline.json")
QUICKLY = (*GATE, "--erbench-in-process")


def works(project, condition):
    project.write("mine.py", METHOD.format(works=condition))
    shutil.rmtree(project.path / "__pycache__", ignore_errors=True)
    sys.modules.pop("mine", None)


def update(project, *more):
    return project.pytest(*QUICKLY, "--erbench-seeds=8", "--erbench-update-baseline", *more)


@pytest.fixture
def gated(project):
    """Its baseline has eight seeds, and recovers the product and the sum."""
    works(project, '"/" not in formula')
    assert "Wrote the baseline" in update(project).output
    return project


def test_a_budget_runs_only_what_tells_and_its_file_is_no_whole_run(gated, capsys):
    gated.write("results.json", "an earlier file")
    done = gated.pytest(*QUICKLY, "--erbench-budget=6", "--erbench-json=results.json")
    assert done.status == 0, done.output
    assert "7 passed" in done.last_line
    assert "[100%]" in done.output
    assert "missing" not in done.output
    assert "unfinished" not in done.output
    assert {(case["equation"], case["seed"]) for case in gated.cases()} == {
        (equation, seed) for equation in ("product", "sum") for seed in (4, 5, 6)
    }
    assert gated.results()["summary"]["complete"] is False
    assert gated.results()["gate"]["lines"][0] in done.output

    refused = gated.pytest(*QUICKLY, "--erbench-baseline=results.json")
    assert (refused.status, "only the cases that a gate chose" in refused.output) == (4, True)
    assert main(["merge", str(gated.path / "results.json"), "--min-recovery=0.9"]) == 4
    assert "no whole run" in capsys.readouterr().err


@pytest.mark.parametrize("workers", [(), ("-n", "2")], ids=["serial", "xdist"])
def test_a_budget_stops_at_a_regression(gated, workers):
    works(gated, "False")
    options = GATE if workers else QUICKLY
    done = gated.pytest(*options, *workers, "--erbench-budget=50", "--erbench-json=results.json")
    assert done.status == 1, done.output
    gate = gated.results()["gate"]
    # One worker may run far ahead of another, but outcomes count in the planned order.
    assert (gate["verdict"], len(gate["changes"]["mine:method"]["lost"]) <= 6) == ("failed", True)
    assert workers or len(gated.cases()) <= 6


def test_a_budget_keeps_to_the_selection(gated):
    done = gated.pytest(*QUICKLY, "--erbench-budget=50", "-k", "sum")
    assert done.status == 0, done.output
    assert "lost 0 and gained 0 of 4 chosen cases" in done.output


def test_the_command_of_an_inconclusive_gate_settles_it(gated):
    done = gated.pytest(*QUICKLY, "--erbench-budget=3", "--erbench-json=results.json")
    gate = gated.results()["gate"]
    assert (done.status, gate["verdict"], gate["passed"]) == (1, "inconclusive", False)
    (command,) = gate["commands"].values()
    assert command in done.output
    assert gated.pytest(*shlex.split(command)[1:]).status == 0


def test_a_report_shows_the_verdict_that_was_stored(gated, monkeypatch):
    monkeypatch.chdir(gated.path)
    report = ["report", "results.json", "--baseline=baseline.json", "--markdown=out.md"]
    gated.pytest(*QUICKLY, "--erbench-budget=6", "--erbench-json=results.json")
    assert main(report) == 0
    assert "The gate passed" in (gated.path / "out.md").read_text()
    works(gated, '"+" in formula')
    gated.pytest(*QUICKLY, "--erbench-gate=strict", "--erbench-json=results.json")
    assert main(report) == 0
    assert "The gate failed" in (gated.path / "out.md").read_text()


def test_a_fit_that_ignores_its_evaluations_is_an_error(project):
    class Greedy:
        def __init__(self, max_evaluations):
            self.evaluations_ = 100_000

        def fit(self, X, y):
            pass

        def expression(self):
            return "x0*x1"

    options = {"suite": project.path / "tiny.toml", "axis": "none", "in_process": True}
    rows = erbench.run(Greedy, evaluations=100, progress=False, **options).rows()
    assert {(row["status"], row["passed"]) for row in rows} == {("error", False)}


def test_a_run_that_only_reports_announces_no_gate(project):
    done = project.grade("methods:product", "--erbench-min-recovery=0", "--erbench-in-process")
    assert (done.status, "gate" in project.results()) == (0, False)
    assert "1 passed, 2 xfailed" in done.last_line
    assert "The gate" not in done.output


@pytest.mark.parametrize(
    ("condition", "options"),
    [
        ("1 / 0", []),
        ("False", []),
        ("True", ["--erbench-sample=2"]),
        ("True", ["--erbench-seeds=1"]),
    ],
)
def test_an_update_that_would_guard_much_less_takes_force(gated, condition, options):
    before = (gated.path / "baseline.json").read_text()
    works(gated, condition)
    refused = update(gated, *options)
    assert (refused.status, "--erbench-force-update" in refused.output) == (4, True)
    assert (gated.path / "baseline.json").read_text() == before
    assert update(gated, *options, "--erbench-force-update").status == 0
    assert (gated.path / "baseline.json").read_text() != before


def test_a_budget_that_is_cut_short_never_passes(gated):
    hook = "def pytest_runtest_call(item): item.session.shouldfail = "
    gated.write("conftest.py", hook + "not item.config.option.erbench_resume and 'enough'")
    done = gated.pytest(*QUICKLY, "--erbench-budget=6", "--erbench-json=results.json")
    assert (done.status, gated.results()["gate"]["passed"]) == (1, False)
    resumed = gated.pytest(
        *QUICKLY, "--erbench-budget=6", "--erbench-json=results.json", "--erbench-resume"
    )
    assert (resumed.status, len(gated.cases())) == (0, 6), resumed.output


def test_run_takes_a_budget_too(gated, monkeypatch):
    monkeypatch.chdir(gated.path)
    options = {"suite": "tiny.toml", "axis": "none", "baseline": "baseline.json", "budget": 5}
    results = erbench.run("mine:method", workers=2, progress=False, **options)
    assert (results.verdict, results.passed, len(results.rows())) == ("passed", True, 5)
    with pytest.raises(UsageError, match="chose these cases"):
        _ = results.recovery


def test_an_update_changes_only_the_lines_of_cases_that_changed(gated):
    baseline = gated.path / "baseline.json"
    before = baseline.read_text()
    assert "is up to date: none of its 24 cases changed" in update(gated).output
    assert baseline.read_text() == before

    works(gated, "True")
    assert update(gated, "-k", "sum").status == 4
    assert baseline.read_text() == before
    done = update(gated)
    assert "8 of 24 cases changed" in done.output
    assert "Gained (8)" in done.output
    changed = set(baseline.read_text().splitlines()) - set(before.splitlines())
    assert {"::I.1::" in line for line in changed if '"fingerprint"' in line} == {True}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--erbench-budget=50"], "add --erbench-baseline=FILE or --erbench-against"),
        (["--erbench-update-baseline"], "needs the file to write"),
        (["--erbench-baseline=none.json"], "add --erbench-update-baseline"),
        (["--erbench-baseline=methods.py", "--erbench-update-baseline"], "not a results file"),
        (["--erbench-baseline=b", "--erbench-update-baseline", "--erbench-budget=9"], "whole run"),
        (["--erbench-against=x", "--erbench-budget=soon"], "cannot read the budget"),
        (["--erbench-against=x", "--erbench-budget=9", "--erbench-min-recovery=0.5"], "nothing"),
        (["--erbench-against=x", "--erbench-budget=9", "--erbench-shard=1/2"], "in one run"),
        (["--erbench-against=x", "--erbench-in-process"], "two versions of the same code"),
    ],
)
def test_misuse_is_refused_before_any_fit(project, options, message):
    done = project.pytest(*BASE, "--regressor=methods:search", *options)
    assert (done.status, message in done.output) == (4, True), done.output
