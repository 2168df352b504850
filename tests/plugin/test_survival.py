"""However a run is split or ended, no finished case is lost and the verdicts are the same."""

import os
import resource
import signal
from functools import partial

import psutil
import pytest

from pytest_erbench.cli.main import main
from support.project import BASE

# Its formula carries a trace of its data and its seed, so equal verdicts mean equal inputs.
TRACING = """
import os, time
from pathlib import Path
import methods

HERE = Path(__file__).parent

def fit(X, y, random_state=None):
    formula = methods.search(X, y)
    with (HERE / "fits").open("a") as log:
        log.write(".")
    if "/" in formula and (HERE / "hang").exists():
        (HERE / "pid.tmp").write_text(str(os.getpid()))
        (HERE / "pid.tmp").rename(HERE / "pid")
        time.sleep(300)
    if "/" in formula and (HERE / "kill").exists():
        import psutil
        (HERE / "kill").unlink()
        above = psutil.Process().parents()
        next(p for p in above if any("exec(eval" in word for word in p.cmdline())).kill()
        time.sleep(300)
    return f"{formula} + 0*{X.sum() + y.sum() + random_state}"
"""
RUN = (*BASE, "--regressor=tracing:fit", "--erbench-json=results.json")


@pytest.fixture(autouse=True)
def tracing(project):
    project.write("tracing.py", TRACING)


def fits(project):
    return len((project.path / "fits").read_text())


def stop_at_the_third_case(project, signal_number, *options):
    hang = project.write("hang", "")
    # A background job inherits an ignored SIGINT, which a user's terminal does not.
    obey_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = project.spawn(*RUN, *options, preexec_fn=obey_ctrl_c)
    project.wait_for("pid")
    child = psutil.Process(int((project.path / "pid").read_text()))
    os.killpg(process.pid, signal_number)
    output, _ = process.communicate(timeout=60)
    _, alive = psutil.wait_procs([child], timeout=10)
    assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
    hang.unlink()
    return process.returncode, output


def test_serial_parallel_and_sharded_runs_agree(project):
    options = (*RUN, "--erbench-axis=quick", "--erbench-min-recovery=0")
    project.pytest(*options)
    assert len({case["formula"] for case in project.cases()}) == 18
    project.pytest(*options, "-n", "2", "--erbench-json=parallel.json")
    assert project.verdicts("parallel.json") == project.verdicts()
    shards = [str(project.path / f"{part}.json") for part in (1, 2)]
    for part, path in enumerate(shards, start=1):
        project.pytest(*options, f"--erbench-shard={part}/2", f"--erbench-json={path}")
    assert main(["merge", *shards, f"--output={project.path / 'merged.json'}"]) == 0
    assert project.verdicts("merged.json") == project.verdicts()


def test_several_regressors_see_the_same_data(project):
    project.pytest(*RUN, "--regressor=twin=tracing:fit", "--erbench-axis=noise=0.1")
    cases = project.cases()
    assert len(cases) == 12
    assert [case["formula"] for case in cases[::2]] == [case["formula"] for case in cases[1::2]]


def test_ctrl_c_keeps_the_finished_cases_and_leaves_no_process(project):
    status, _ = stop_at_the_third_case(project, signal.SIGINT, "--erbench-min-recovery=0")
    assert status == 2
    assert len(project.cases()) == 2
    assert project.results()["summary"]["complete"] is False
    assert "3 passed" in project.pytest(*RUN, "--erbench-resume").last_line
    assert fits(project) == 4


@pytest.mark.slow
def test_resume_after_kill_9_and_a_torn_record(project):
    project.pytest(*RUN)
    before, serial = (project.path / "results.json").read_text(), project.verdicts()
    stop_at_the_third_case(project, signal.SIGKILL)
    assert (project.path / "results.json").read_text() == before
    journal = project.path / "results.json.partial"
    journal.write_text(journal.read_text()[:-40])

    refused = project.pytest(*RUN, "--erbench-resume", "--erbench-seed=1")
    assert refused.status == 4
    assert "seed was 0, not 1" in refused.output
    assert "3 passed" in project.pytest(*RUN, "--erbench-resume", "-n", "1").last_line
    assert fits(project) == 3 + 3 + 2
    assert project.verdicts() == serial
    assert not journal.exists()


@pytest.mark.slow
def test_resume_after_a_full_disk(project):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    full = project.run(*RUN, "--erbench-seeds=5", "-p", "no:cacheprovider", preexec_fn=little_room)
    assert full.status == 4
    assert "--erbench-resume keeps" in full.output
    assert "Traceback" not in full.output
    assert 1 < fits(project) < 15
    assert "15 passed" in project.pytest(*RUN, "--erbench-seeds=5", "--erbench-resume").last_line
    assert fits(project) == 16


def test_a_resumed_miss_still_fails_and_a_changed_suite_is_refused(project):
    project.grade("methods:product")
    assert "2 failed, 1 passed" in project.grade("methods:product", "--erbench-resume").last_line
    project.write("tiny.toml", (project.path / "tiny.toml").read_text().replace("5]", "6]"))
    assert project.grade("methods:product", "--erbench-resume").status == 4


def test_an_unfinished_or_smaller_run_loses_no_earlier_results(project):
    project.grade("methods:product")
    full = project.cases()
    assert "results.json is unchanged" in project.grade("methods:product", "-x").output
    assert project.cases() == full
    project.grade("methods:product", "-k", "sum")
    assert (len(project.cases()), project.cases("results.json.previous")) == (1, full)
    assert (project.path / "results.json.partial.previous").exists()


@pytest.mark.slow
def test_the_case_of_a_lost_worker_is_fitted_again(project):
    project.write("kill", "")
    run = project.run(*RUN, "-n", "1", "--erbench-min-recovery=1")
    assert run.status == 0, run.output
    assert [case["status"] for case in project.cases()] == ["ok"] * 3
    assert fits(project) == 4


@pytest.mark.slow
def test_no_series_of_smaller_runs_loses_the_full_results(project):
    project.grade("methods:product")
    full = project.cases()
    for part in ("erbench::tiny::sum", "--erbench-sample=2", "--erbench-shard=1/2", "-kI.1"):
        project.grade("methods:product", part)
        assert project.cases("results.json.previous") == full
    assert "previous" not in project.grade("methods:product", "-kI.1").output


def test_resume_refuses_another_version_of_the_regressor(project):
    project.write("versioned.py", "from methods import search\n__version__ = '1'")
    project.grade("versioned:search", "-k", "sum")
    project.write("versioned.py", "from methods import search\n__version__ = '2.0'")
    run = project.grade("versioned:search", "--erbench-resume")
    assert run.status == 4
    assert "version of versioned:search was 1, not 2.0" in run.output
