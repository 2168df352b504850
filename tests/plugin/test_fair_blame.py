"""Only the method's faults count against it, and nothing is green by accident."""

import json
import os
from functools import partial

import pytest

import pytest_erbench as erbench
from pytest_erbench.cli.main import main
from pytest_erbench.engine import harness
from support.project import BASE

GATED = "--erbench-min-recovery=0"


def statuses(project):
    return [case["status"] for case in project.cases()]


def test_old_shards_beside_newer_journals_are_not_merged(project, capsys):
    project.write("mine.py", "from methods import search")
    shards = [project.path / f"{part}.json" for part in (1, 2)]

    def shard(part):
        options = (
            f"--erbench-shard={part}/2",
            f"--erbench-json={part}.json",
            "--erbench-in-process",
        )
        return (*BASE, "--regressor=mine:search", *options)

    for part in (1, 2):
        assert project.pytest(*shard(part)).status == 0
    assert main(["merge", *map(str, shards)]) == 0
    project.write("mine.py", "import os\ndef search(X, y): os.kill(os.getpid(), 9)")
    assert project.run(*shard(1)).status == -9  # before it has a single record
    assert main(["merge", *map(str, shards)]) == 4
    assert "1.json is out of date" in capsys.readouterr().err


def test_old_results_are_not_merged_after_the_method_failed_to_load(project):
    project.grade("methods:search")
    project.write("methods.py", "import no_such_thing")
    assert project.grade("methods:search").status == 4
    assert main(["merge", str(project.path / "results.json")]) == 4
    assert len(project.cases()) == 3


def test_a_finished_run_keeps_its_machine_when_resumed_and_says_what_it_could_not_check(project):
    project.grade("methods:search")
    stored = project.results()
    stored["environment"] |= {"speed": 123.0, "cpu": "another", "files": {}}
    project.write("results.json", json.dumps(stored))
    run = project.grade("methods:search", "--erbench-resume")
    assert "could not be checked" in " ".join(run.output.split())
    environment = project.results()["environment"]
    assert (environment["speed"], environment["cpu"]) == (123, "another")


def test_our_fault_in_judging_a_candidate_does_not_end_the_fit(project, monkeypatch):
    project.write("mine.py", "def fit(X, y, on_candidate): on_candidate('x0'); return 'x0*x1'")
    monkeypatch.setattr(harness, "is_law", lambda *arguments: 1 / 0)
    project.grade("mine:fit", "--erbench-stop=found", "--erbench-in-process", "-k", "product")
    assert [(case["status"], case["formula"]) for case in project.cases()] == [("ok", "x0*x1")]


def test_resuming_after_the_code_changed_is_refused_unless_the_user_insists(project):
    project.write("mine.py", "from methods import search as fit")
    project.grade("mine:fit", "-k", "sum")
    started = project.results()["environment"]["started"]
    project.write("methods.py", "def search(X, y): return 'x0'")  # a helper, not the named file
    refused = project.grade("mine:fit", "--erbench-resume")
    assert refused.status == 4
    assert "the code of mine:fit has changed" in refused.output

    forced = project.grade("mine:fit", "--erbench-force-resume", "--erbench-markdown=report.md")
    assert "2 failed, 1 passed" in forced.last_line
    environment = project.results()["environment"]
    assert environment["started"] == started
    assert (environment["resumed"]["cases"], environment["resumed"]["changed"]) == (1, ["mine:fit"])
    for report in (forced.output, (project.path / "report.md").read_text()):
        assert "resumed" in report.lower()


def test_a_parameter_that_only_looks_secret_is_still_compared(project):
    project.write("keyed.py", "def fit(X, y, sort_key, api_key): return 'x0*x1'")
    options = ("--regressor-param=api_key=sk-123456789abcdef", "--erbench-resume", GATED)
    assert project.grade("keyed:fit", *options, "--regressor-param=sort_key=good").status == 0
    other = project.grade("keyed:fit", *options, "--regressor-param=sort_key=bad")
    assert (other.status, "sort_key" in other.output) == (4, True)
    assert "sk-123456789abcdef" not in other.output + (project.path / "results.json").read_text()


def test_our_own_fault_keeps_the_formula_and_the_run_is_not_complete(project, monkeypatch):
    def broken(problem, *arguments, grade=harness.grade):
        if problem.case.equation.id == "sum":
            raise ZeroDivisionError("ours")
        return grade(problem, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(harness, "grade", broken)
        run = project.grade("methods:search", GATED)
    assert run.status == 1
    assert "a fault of pytest-erbench, not of the regressor" in run.output
    ours = project.by_equation()["sum"]
    assert (ours["status"], ours["formula"]) == ("ungraded", "x0 + x1")
    summary = project.results()["summary"]
    assert not summary["complete"]
    assert summary["regressors"]["methods:search"]["recovered"]["total"] == 2

    assert project.grade("methods:search", GATED, "--erbench-resume").status == 0
    assert statuses(project) == ["ok"] * 3


def test_a_second_run_on_the_same_file_is_refused_at_the_start(project):
    project.write(
        "waits.py",
        f"""
        import os, time
        def fit(X, y):
            open({str(project.path / "fitting")!r}, "w").close()
            while not os.path.exists({str(project.path / "go")!r}):
                time.sleep(0.02)
            return "x0*x1"
        """,
    )
    first = project.spawn(*BASE, "--regressor=waits:fit", "--erbench-json=results.json", GATED)
    project.wait_for("fitting")
    second = project.grade("methods:search")
    project.write("go", "")
    first.communicate(timeout=120)
    assert (second.status, "another run is writing" in second.output) == (4, True)
    assert (first.returncode, len(project.cases())) == (0, 3)
    assert not list(project.path.glob(".*.lock"))


def test_a_rerun_is_no_second_chance(project):
    project.write(
        "second.py",
        """
        import methods
        seen = set()
        def fit(X, y):
            is_new = y[0] not in seen
            seen.add(y[0])
            return "x0" if is_new else methods.search(X, y)
        """,
    )
    run = project.grade("second:fit", "--reruns=1")
    assert (run.status, "3 failed" in run.last_line, "recovered 0/3" in run.output) == (
        1,
        True,
        True,
    )


def test_pytest_timeout_does_not_time_a_warm_up(project):
    project.write(
        "slow.py",
        """
        import time
        from methods import search
        search.warm_up = lambda: time.sleep(0.5)
        """,
    )
    assert project.grade("slow:search", "--timeout=0.1").status == 0


@pytest.mark.parametrize("options", [["--forked"], ["-n2", "--dist=each"]])
def test_what_cannot_work_is_refused_before_any_fit(project, options):
    run = project.grade("methods:search", *options)
    assert (run.status, options[-1] in run.output) == (4, True)
    assert not list(project.path.glob("results.json*"))


@pytest.mark.slow
def test_grouping_by_file_still_spreads_the_cases(project):
    run = project.grade("methods:search", "-n2", "--dist=loadfile", "-v", "--erbench-seeds=2")
    assert run.status == 0
    assert "[gw0]" in run.output
    assert "[gw1]" in run.output


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_auto_counts_only_the_cores_that_may_be_used(project):
    one_core = partial(os.sched_setaffinity, 0, [min(os.sched_getaffinity(0))])
    run = project.run(*BASE, "--regressor=methods:search", "-nauto", "-ksum", preexec_fn=one_core)
    assert (run.status, "on 1 worker" in run.output) == (0, True)


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs a folder that root cannot write")
@pytest.mark.parametrize("output", ["json", "html"])
def test_a_read_only_folder_is_found_before_any_fit(project, output):
    run = project.grade("methods:search", f"--erbench-{output}=/proc/out")
    assert (run.status, "no writable folder" in run.output) == (4, True)
    assert "session starts" not in run.output


def test_a_baseline_of_an_older_judge_is_judged_again(project):
    project.grade("methods:search")
    old = (project.path / "results.json").read_text()
    old = old.replace('"judge_version": ', '"was": ').replace(
        '"recovered": true', '"recovered": false'
    )
    project.write("old.json", old.replace('"passed": true', '"passed": false'))
    run = project.grade("methods:product", "--erbench-baseline=old.json", "--erbench-gate=strict")
    assert (run.status, "judged again" in " ".join(run.output.split())) == (1, True)

    assert all(row["recovered"] for row in erbench.load_results(project.path / "old.json"))

    corrected = project.by_equation()["sum"]["fingerprint"]
    project.write("results.json", (project.path / "old.json").read_text().replace(corrected, "0"))
    assert "3 passed" in project.grade("methods:search", "--erbench-resume").last_line
    assert project.results()["environment"]["regraded"] == {"cases": 3, "changed": 3}
    assert project.results()["environment"]["resumed"]["cases"] == 2
