"""`run` on a user's executor, and on a real Dask cluster."""

import os
import signal
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import psutil
import pytest

import pytest_erbench as erbench

TINY = {"suite": "tiny.toml", "axis": "none", "progress": False}
CLUSTER = {
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": None,
}
COUNT_CHILDREN = "len(__import__('psutil').Process().children(recursive=True))"
# On a worker, this makes that worker's first job fail, outside the regressor.
FAILS_ONCE = """
from pytest_erbench.engine.harness import Harness

def fail(*arguments):
    Harness.run = run
    raise OSError("the disk went away")

run, Harness.run = Harness.run, fail
"""


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.path)


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    with LocalCluster(n_workers=2, **CLUSTER) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.slow
def test_a_dask_job_that_fails_once_is_tried_again_and_no_child_is_left(project, client):
    client.run(exec, FAILS_ONCE, {})
    results = erbench.run("methods:search", executor=client, json="results.json", **TINY)
    assert (results.complete, results.recovery.successes) == (True, 3)
    assert project.results()["environment"]["workers"] == 2
    assert set(client.run(eval, COUNT_CHILDREN).values()) == {0}


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_loses_no_case(project, client):
    folder = project.path

    def kills_its_worker_once(X, y):
        import methods

        if not (folder / "killed").exists():
            (folder / "killed").touch()
            above = psutil.Process().parents()
            next(each for each in above if each.pid in workers).kill()
            time.sleep(300)
        return methods.search(X, y)

    shift = erbench.Axis("shift", [1], lambda X, y, level, rng: (X, y + level * 1e-9))
    workers = set(client.run(os.getpid).values())
    keywords = TINY | {"axis": shift, "executor": client.get_executor()}
    results = erbench.run(kills_its_worker_once, **keywords)
    assert sum(map(psutil.pid_exists, workers)) == 1
    assert (results.complete, results.recovery.successes, results.recovery.total) == (True, 6, 6)


@pytest.mark.slow
def test_a_dask_cluster_that_loses_all_its_workers_still_has_the_regressor(project):
    from distributed import Client, LocalCluster

    killed, caller = project.path / "killed", os.getpid()

    def kills_its_worker_once(X, y):
        if not killed.exists():
            killed.touch()
            next(each for each in psutil.Process().parents() if each.ppid() == caller).kill()
            time.sleep(300)
        return "x0"

    with LocalCluster(n_workers=1, **CLUSTER) as cluster, Client(cluster) as client:
        assert erbench.run(kills_its_worker_once, executor=client, **TINY).complete


@pytest.mark.slow
def test_the_children_of_earlier_runs_do_not_pile_up():
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        counts = []
        for _ in range(2):
            erbench.run("methods:product", executor=executor, sample=1, **TINY)
            counts.append(executor.submit(eval, COUNT_CHILDREN).result())
    assert counts[0] == counts[1] > 0


class ShutsDown(ThreadPoolExecutor):
    """Its owner cancels what is queued, as soon as the first fit has ended."""

    def submit(self, function, *arguments):
        future = super().submit(function, *arguments)
        if "::product::" in getattr(arguments[-1], "id", ""):
            future.add_done_callback(lambda _: self.shutdown(wait=False, cancel_futures=True))
        return future


def test_cancelled_futures_end_the_run_and_keep_what_is_done(project):
    with ShutsDown(1) as executor, pytest.raises(erbench.UsageError, match="resume=True"):
        erbench.run("methods:search", executor=executor, json="results.json", **TINY)
    assert [case["equation"] for case in project.cases()] == ["product"]


def test_what_is_no_executor_is_refused():
    with pytest.raises(erbench.UsageError, match="executor cannot be 4"):
        erbench.run("methods:search", executor=4, **TINY)


class LosesSums(Executor):
    def submit(self, function, *arguments):
        future = Future()
        if "::sum::" in getattr(arguments[-1], "id", ""):
            future.set_exception(OSError("the node went down"))
        else:
            future.set_result(function(*arguments))
        return future


def test_a_case_that_the_executor_keeps_losing_is_not_the_methods_miss():
    results = erbench.run("methods:search", executor=LosesSums(), **TINY)
    assert [row["status"] for row in results.rows()] == ["ok", "ok", "ungraded"]
    assert not results.complete
    assert not results
    with pytest.raises(erbench.UsageError, match="the node went down"):
        _ = results.recovery


@pytest.mark.slow
def test_ctrl_c_ends_a_long_fit_beside_an_idle_thread(project, monkeypatch):
    monkeypatch.setattr("pytest_erbench.engine.cluster._IDLE_SECONDS", 0.05)
    folder, caller = project.path, os.getpid()

    def hangs_on_sums(X, y):
        if np.allclose(y, X.sum(axis=1)):
            while len((folder / "results.json.partial").read_text().splitlines()) < 3:
                time.sleep(0.02)
            time.sleep(0.3)  # the other thread has now been idle for too long
            os.kill(caller, signal.SIGINT)
            time.sleep(20)
            (folder / "outlived").touch()
        return "x0*x1"

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor(2) as executor, pytest.raises(KeyboardInterrupt):
        erbench.run(hangs_on_sums, executor=executor, json="results.json", **TINY)
    signal.signal(signal.SIGINT, previous)
    assert not (folder / "outlived").exists()
