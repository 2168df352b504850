"""What a run says about each case, and how it ends."""

import json
import xml.etree.ElementTree as ET

import pytest

from support.project import BASE

CONSTANT = '[[equation]]\nid = "flat"\nformula = "x - x + 2"\nvariables = { x = [1, 2] }\n'


def test_a_miss_shows_truth_formula_verdict_replay_and_output(project):
    project.write("chatty.py", "def fit(X, y):\n    print('generation 7')\n    return 'x0*x1'")
    run = project.grade("chatty:fit", "-k", "sum")
    assert run.status == 1
    for expected in (
        "3 cases; at worst 3.0 min",
        "truth:    x0 + x1   where x0 = a, x1 = b",
        "formula:  x0*x1",
        "verdict:  none: ",
        "replay:   pytest --erbench --regressor=chatty:fit --erbench-suite=tiny.toml 'erbench::",
        "generation 7",
        "equation recovery",
    ):
        assert expected in run.output
    assert "pytest_erbench" not in run.output


def test_the_results_file_has_one_case_to_a_line(project):
    project.grade("methods:product")
    lines = (project.path / "results.json").read_text().splitlines()
    cases = [json.loads(line.rstrip(",")) for line in lines if '"fingerprint"' in line]
    assert cases == project.cases()
    assert list(project.results()) == [
        "format",
        "judge_version",
        "settings",
        "environment",
        "summary",
        "cases",
    ]
    expected = {
        "id": "erbench::tiny::product::base-seed0[methods:product]",
        "case": "erbench::tiny::product::base-seed0",
        "regressor": "methods:product",
        "suite": "tiny",
        "condition": {},
        "seed": 0,
        "truth": "x0*x1",
        "domain": [[1, 5], [1, 5]],
        "columns": [0, 1],
        "status": "ok",
        "formula": "x0*x1",
        "match": "exact",
        "recovered": True,
        "passed": True,
        "r2": 1.0,
        "r2_extrapolation": 1.0,
        "extrapolation_error": 0.0,
        "jaccard": 1.0,
        "tree_distance": 0.0,
        "complexity": 1,
        "formula_complexity": 1,
    }
    found = project.by_equation()["product"]
    assert {name: found[name] for name in expected} == expected


def test_failed_fits_stay_in_the_rate(project):
    laws = (
        f'[[equation]]\nid = "e{n}"\nformula = "{n}*x"\nvariables = {{ x = [1, 2] }}\n'
        for n in range(1, 11)
    )
    project.write("tiny.toml", "".join(laws))
    project.write(
        "shaky.py",
        """
        def fit(X, y):
            slope = round(y[0] / X[0, 0])
            assert slope <= 4, "too steep"
            return f"{slope}*x0"
        """,
    )
    run = project.grade("shaky:fit", "--erbench-min-recovery=0.4")
    assert run.status == 0
    assert sorted(case["status"] for case in project.cases()) == ["error"] * 6 + ["ok"] * 4
    assert "5 passed, 6 xfailed" in run.last_line


@pytest.mark.parametrize(
    ("fault", "status", "reason", "workers"),
    [("os.abort()", "crash", "SIGABRT", "1"), ("time.sleep(99)", "timeout", "2 s", "0")],
)
def test_a_fault_costs_only_its_case(project, fault, status, reason, workers):
    project.write(
        "faulty.py",
        f"""
        import os, time, methods
        def fit(X, y):
            formula = methods.search(X, y)
            return {fault} if "+" in formula else formula
        """,
    )
    run = project.grade("faulty:fit", "--erbench-timeout=2", "-n", workers)
    assert "1 failed, 2 passed" in run.last_line
    assert project.by_equation()["sum"]["status"] == status
    assert reason in project.by_equation()["sum"]["reason"]


def test_the_gate_is_one_more_test_in_the_terminal_and_in_junit(project):
    run = project.grade("methods:product", "--erbench-min-recovery=0.5", "--junitxml=junit.xml")
    assert run.status == 1
    assert "1 failed, 1 passed, 2 xfailed" in run.last_line
    assert "FAILED erbench::gate" in run.output
    assert ET.parse(project.path / "junit.xml").find("testsuite").get("failures") == "1"


def test_a_baseline_gates_whatever_the_regressors_are_called(project):
    project.pytest(*BASE, "--regressor=methods:search", "--erbench-json=baseline.json")
    gate = ("--erbench-baseline=baseline.json", "--erbench-gate=strict")
    assert project.grade("renamed=methods:search", *gate).status == 0
    assert project.grade("methods:product", *gate).status == 1
    assert project.grade("methods:search", *gate, "--erbench-seed=1").status == 4


def test_a_run_cut_short_never_passes_the_gate(project):
    project.write("test_own.py", "def test_own():\n    assert False")
    run = project.grade("methods:search", "--erbench-min-recovery=0", "-x", "test_own.py")
    assert run.status == 1
    assert "passed" not in run.last_line


@pytest.mark.parametrize("gate", [(), ("--erbench-min-recovery=0",)])
def test_a_run_that_graded_nothing_is_never_green(project, gate):
    project.write("tiny.toml", CONSTANT)
    run = project.grade("methods:product", "-rs", *gate)
    assert run.status == 1
    assert "the target is constant" in run.output
    assert project.cases()[0]["status"] == "infeasible"


def test_an_infeasible_case_is_skipped_and_stays_out_of_the_rate(project):
    project.write("flat.toml", CONSTANT)
    run = project.grade("methods:search", "--erbench-suite=flat.toml", "--erbench-min-recovery=1")
    assert "4 passed, 1 skipped" in run.last_line


def test_only_the_first_misses_are_printed_and_all_are_counted(project):
    run = project.grade("methods:product", "--erbench-seeds=20")
    assert run.output.count("replay:") == 30
    assert "10 more misses" in run.output
    assert "40 failed, 20 passed" in run.last_line


def test_in_process_an_exception_reaches_the_debugger_in_the_users_frame(project):
    project.write("buggy.py", "def fit(X, y):\n    rows = len(X)\n    raise KeyError('oops')")
    options = (*BASE, "--regressor=buggy:fit", "--erbench-json=results.json", "-k", "sum")
    process = project.spawn(*options, "--pdb", stdin=-1)
    output, _ = process.communicate("p rows + 1\nc\n", timeout=120)
    assert "(Pdb) 201" in output
    assert [(c["status"], c["reason"]) for c in project.cases()] == [("error", "KeyError: 'oops'")]


def test_reports_are_written(project):
    project.grade("methods:product", "--erbench-html=out/a.html", "--erbench-markdown=out/a.md")
    assert "<svg" in (project.path / "out/a.html").read_text()
    assert "33" in (project.path / "out/a.md").read_text()


def test_progress_is_plain_when_not_on_a_terminal(project, monkeypatch):
    monkeypatch.setattr("pytest_erbench.progress._FIRST_SECONDS", 0)
    monkeypatch.setattr("pytest_erbench.progress._LONGEST_PAUSE", 0)
    run = project.grade("methods:product")
    assert "\nerbench: 1/3 cases done, 100% recovered so far\n" in run.output
    assert "\nerbench: 2/3 cases done, 50% recovered so far, about " in run.output
    assert "\x1b" not in run.output


@pytest.mark.parametrize("fault", ["1 / 0", "pytest.skip('too hard')"])
def test_in_process_an_exception_is_a_miss_as_in_a_child(project, fault):
    project.write("buggy.py", f"import pytest\ndef fit(X, y): {fault}")
    assert "3 failed" in project.grade("buggy:fit", "--erbench-in-process", "--tb=native").last_line
    gated = project.grade(
        "buggy:fit", "--erbench-in-process", "--erbench-min-recovery=0", "--tb=native"
    )
    assert "3 xfailed" in gated.last_line
