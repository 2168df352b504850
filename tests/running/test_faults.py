"""Whatever a regressor does costs its own case, and no other."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pytest_erbench.errors import UsageError
from support.running import (
    FAULTY,
    eventually,
    forget_imports,  # noqa: F401
    has_ended,
    problem,
    runner_for,
    write,
)

SPEC = f"{FAULTY}:Faulty"


@pytest.fixture(scope="module")
def runner():
    with runner_for(SPEC, FAULTY.parent) as shared:
        yield shared


def fit(runner, fault=None, **options):
    return runner.fit(problem(description=fault, **options))


def assert_all_gone(notes):
    *pids, scratch = notes.read_text().split()
    assert eventually(lambda: all(has_ended(int(pid)) for pid in pids))
    assert eventually(lambda: not Path(scratch).parent.exists())


def test_one_warm_child_takes_every_case(runner):
    first, second = fit(runner, seed=5), fit(runner, seed=6)
    assert (first.status, first.formula, first.message) == ("ok", "x0*x1", "")
    assert first.details["pid"] == second.details["pid"] != os.getpid()
    assert second.details["warm_ups"] == 1
    assert (first.details["seed"], first.details["time_limit"]) == (5, 48)
    assert np.array_equal(first.predicted, problem().probe.prod(axis=1))


def test_global_generators_are_seeded_for_each_case(runner):
    first, other, again = (fit(runner, seed=seed).details["draws"] for seed in (1, 2**40, 1))
    assert first == again
    assert not set(first) & set(other)


def test_the_child_gets_the_exact_data_in_a_scratch_directory(monkeypatch, tmp_path):
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    monkeypatch.setenv("MKL_NUM_THREADS", "1")
    with runner_for(SPEC, tmp_path, threads=2) as runner:
        seen = fit(runner, "looks_around").details
    assert (seen["X"], seen["y"]) == (problem().X.tolist(), problem().y.tolist())
    assert (seen["dtype"], seen["stdin"]) == ("float64", "")
    assert seen["environment"]["OMP_NUM_THREADS"] == "2"
    assert seen["environment"]["MKL_NUM_THREADS"] == "1"
    assert "PYTEST_CURRENT_TEST" not in seen["environment"]  # it would name the equation
    assert not Path(seen["cwd"]).exists()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ("raises", "error", "ValueError: no luck"),
        ("raises_surrogate", "error", "bad \\udc80"),
        ("opens_a_project_file", "error", f"use the full path, {FAULTY}"),
        ("interrupts", "error", "KeyboardInterrupt"),
        ("exits", "error", "sys.exit(3)"),
        ("has_no_answer", "error", "predict() failed: ZeroDivisionError"),
        ("returns_a_list", "invalid", "not list ['x0']"),
        ("returns_nothing", "invalid", "empty"),
        ("returns_too_much", "invalid", "3,000,000 characters"),
        ("returns_a_surrogate", "invalid", "not valid Unicode"),
        ("exits_hard", "crash", "exited with code 7"),
        ("aborts", "crash", "SIGABRT"),
        ("segfaults", "crash", "SIGSEGV"),
        ("kills_its_group", "crash", "SIGKILL"),
        ("dies_leaving_a_fork", "crash", "exited with code 9"),
    ],
)
def test_a_fault_costs_one_case(runner, fault, status, message):
    result = fit(runner, fault)
    assert (result.status, result.formula) == (status, None)
    assert message in result.message
    assert len(result.message.encode()) < 5000
    assert "pytest_erbench" not in result.message + result.output
    after = fit(runner)
    assert (after.status, after.output) == ("ok", "")


def test_a_failure_shows_the_regressors_frames_and_output(runner):
    raised, aborted = fit(runner, "raises"), fit(runner, "aborts")
    assert 'raise ValueError("no luck")' in raised.message
    assert raised.output == "about to fail\n"
    assert aborted.output.startswith("last words\n")
    assert "in aborts" in aborted.output


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("predict_raises", "predict() failed: ZeroDivisionError"),
        ("predicts_a_matrix", "shape (30,) for 30 rows, not (30, 2)"),
        ("predicts_none", "must return numbers, not None"),
        ("has_a_bad_front", "candidates() failed: it must return a list"),
        ("has_bad_details", "details() failed: it must be plain JSON"),
    ],
)
def test_a_failing_optional_method_keeps_the_formula(runner, fault, message):
    result = fit(runner, fault)
    assert (result.status, result.formula) == ("ok", "x0*x1")
    assert message in result.message
    assert (result.predicted is None) == fault.startswith("predict")


def test_optional_answers_arrive_as_plain_data(runner):
    assert fit(runner, "has_a_front").front == ["x0", "2.5", "x0*x1"]
    assert fit(runner, "predicts_a_column").predicted.shape == (30,)
    details = fit(runner, "has_numpy_details").details
    assert json.dumps(details) == '{"loss": null, "sizes": [0, 1], "1": [true, null]}'
    silent = fit(runner, "only_predicts")
    assert (silent.status, silent.formula, len(silent.predicted)) == ("ok", None, 30)


def test_a_fork_that_returns_does_not_answer(runner):
    assert [fit(runner, fault).formula for fault in ("forks", None)] == ["x0*x1"] * 2


def test_output_of_every_kind_is_captured_and_bounded(runner):
    assert fit(runner, "prints").output == "python\nstderr\nnative\n\ufffd\n"
    flood = fit(runner, "floods")
    assert flood.status == "ok"
    assert flood.output.startswith("first\n")
    assert flood.output.endswith("last\n")
    assert "bytes left out" in flood.output
    assert len(flood.output) < 10_000


def test_large_data_cross_whole(runner):
    request = problem(columns=12, rows=10_000)
    result = runner.fit(type(request)(request.X, request.y, 0, np.asfortranarray(request.X)))
    assert np.array_equal(result.predicted, request.y)


def test_the_timeout_covers_the_constructor(tmp_path):
    write(
        tmp_path / "slow.py",
        """
        import time
        def build(random_state):
            time.sleep(random_state)
            from erbench_adapters.builtin.linear import Linear
            return Linear()
        """,
    )
    with runner_for("slow:build", tmp_path, timeout=0.2) as runner:
        assert fit(runner, seed=600).status == "timeout"


@pytest.mark.parametrize(
    ("fault", "status"),
    [("hangs", "timeout"), ("crashes_with_helpers", "crash"), ("starts_helpers", "ok")],
)
def test_the_whole_tree_ends(tmp_path, fault, status):
    notes = tmp_path / "notes"
    with runner_for(SPEC, tmp_path, f"notes={notes}", timeout=2, grace=0.1) as runner:
        assert fit(runner, fault).status == status
        if status != "ok":
            assert_all_gone(notes)
    assert_all_gone(notes)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
@pytest.mark.slow
def test_the_tree_ends_with_the_parent(tmp_path, how):
    notes = tmp_path / "notes"
    script = f"""
        import signal
        import numpy as np
        from pytest_erbench.running.runner import FitRequest, Limits, Runner
        from pytest_erbench.running.arguments import resolve_regressors
        signal.signal(signal.SIGINT, signal.default_int_handler)
        (spec,) = resolve_regressors([{SPEC!r}], ["notes={notes}"])
        X = np.ones((3, 2))
        Runner(spec, Limits(), ".").fit(FitRequest(X, X[:, 0], 0, X, description="hangs"))
        """
    command = [sys.executable, write(tmp_path / "parent.py", script)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as parent:
        started = eventually(notes.exists)
        parent.send_signal(how)
    assert started
    assert parent.returncode == -how
    assert_all_gone(notes)


def test_a_death_between_cases_is_not_charged_to_the_next(tmp_path):
    notes = tmp_path / "notes"
    with runner_for(SPEC, tmp_path, f"notes={notes}") as runner:
        pid = fit(runner, "dies_later").details["pid"]
        notes.touch()
        assert eventually(lambda: has_ended(pid))
        assert fit(runner).status == "ok"


@pytest.mark.slow
def test_the_memory_limit_counts_the_resident_memory_of_the_tree(tmp_path):
    with runner_for(SPEC, tmp_path, memory_gb=0.2) as runner:
        assert fit(runner, "reserves").status == "ok"
        for fault in ("spikes", "has_a_greedy_helper"):
            result = fit(runner, fault)
            assert result.status == "crash"
            assert "over the limit of 0.2 GB" in result.message


def test_a_memory_limit_that_no_fit_could_keep_is_misuse(tmp_path):
    with pytest.raises(UsageError, match=r"before any fit\. Raise --erbench-memory"):
        runner_for("linear", tmp_path, memory_gb=0.001).start()


def test_a_long_temporary_path_does_not_break_the_socket(tmp_path, monkeypatch):
    deep = tmp_path / ("d" * 120)
    deep.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    with runner_for("linear", tmp_path) as runner:
        assert fit(runner).status == "ok"


def test_in_process_exceptions_reach_the_debugger(tmp_path):
    shutil.copy(FAULTY, tmp_path / "debugged.py")
    before = os.getcwd()
    with runner_for("debugged:Faulty", tmp_path, in_process=True) as runner:
        with pytest.raises(ValueError, match="no luck") as caught:
            fit(runner, "raises")
        assert caught.traceback[-1].name == "raises"
        assert fit(runner, "returns_a_list").status == "invalid"
        assert fit(runner).details["pid"] == os.getpid()
        assert os.getcwd() == before


POOLED = """
import time
from concurrent.futures import ProcessPoolExecutor

def burn(seconds):
    started = time.process_time()
    while time.process_time() - started < seconds:
        pass

class Pooled:
    pool = ProcessPoolExecutor(1)

    def warm_up(self):
        self.pool.submit(burn, 0.3).result()

    def fit(self, X, y):
        self.pool.submit(burn, 0.1).result()

    def expression(self):
        return "x0"
"""


def test_a_fit_is_charged_what_its_lasting_pool_spent_on_it(tmp_path):
    write(tmp_path / "pooled.py", POOLED)
    with runner_for("pooled:Pooled", tmp_path) as runner:
        costs = [fit(runner).cpu_seconds for _ in range(3)]
    assert costs == pytest.approx([0.15] * 3, abs=0.07)
