"""Candidates, budgets, and fits that end before the method is done."""

import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from pytest_erbench.errors import UsageError
from support import searching
from support.running import (
    eventually,
    forget_imports,  # noqa: F401
    problem,
    runner_for,
    write,
)
from support.searching import LAW

SPEC = f"{searching.__file__}:Searching"
SHORT = 0.5


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searching")
    with runner_for(SPEC, folder, f"notes={folder / 'notes'}", evaluations=500) as shared:
        yield shared


@pytest.fixture(params=["child", "in-process"])
def either(request, runner, tmp_path):
    if request.param == "child":
        yield runner
    else:
        with runner_for(SPEC, tmp_path, in_process=True, evaluations=500) as here:
            yield here


def fit(runner, search=None, is_law=None, timeout=60, grace=30):
    runner.start()  # so that the child is told of the usual limit
    usual, runner.limits = runner.limits, replace(runner.limits, timeout=timeout, grace=grace)
    try:
        return runner.fit(problem(description=search), is_law)
    finally:
        runner.limits = usual


def pid(runner):
    return fit(runner).details["pid"]


def is_law(formula, dialect, took_names):
    assert (dialect, took_names) == ("pysr", False)
    return formula == LAW


@pytest.mark.parametrize("search", ["finds_and_loses", "reports_from_a_thread"])
def test_each_change_of_the_best_formula_is_kept(either, search):
    result = fit(either, search)
    assert [(c.formula, c.evaluations) for c in result.trace] == [("x1", 10), (LAW, 20), ("x0", 30)]
    assert 0 < result.trace[0].seconds < result.trace[2].seconds < result.seconds
    assert (result.formula, result.evaluations, result.stopped) == ("x0", 30, None)
    assert fit(either).trace is None


def test_the_budget_and_the_units_arrive_and_the_count_comes_back(either):
    units = {"X": [{"length": 1}, None], "y": {"time": -2}}
    result = either.fit(problem(description="counts", units=units))
    assert (result.details["budget"], result.details["units"]) == (500, units)
    assert result.evaluations == 99


def test_a_bad_report_is_noted_and_costs_nothing_else(runner):
    result = fit(runner, "reports_nonsense")
    assert (result.status, [c.formula for c in result.trace]) == ("ok", ["x0"])
    assert result.message.startswith("on_candidate() failed: the formula must be text")


def test_a_flood_is_thinned_and_outlives_a_crash(runner):
    result = fit(runner, "floods_and_dies")
    counts = [candidate.evaluations for candidate in result.trace]
    assert (result.status, result.formula, counts[:100]) == ("crash", None, list(range(1, 101)))
    assert counts == sorted(set(counts))
    assert len(counts) < 400


def test_a_flood_of_sympy_objects_keeps_its_last(tmp_path):
    with runner_for(SPEC, tmp_path, in_process=True) as here:
        trace = fit(here, "floods_with_sympy").trace
    assert (trace[-1].formula, trace[-1].evaluations) == ("2000*x0", 2000)


def test_a_flood_is_not_judged_whole(either):
    judged = Counter()
    result = fit(either, "floods", lambda formula, *_: judged.update([formula]))
    assert (result.stopped, judged["20000*x0"]) == (None, 1)
    assert judged.total() < 2_000


@pytest.mark.parametrize("search", ["finds_and_stalls", "finds_and_loses", "answers_late"])
def test_a_fit_ends_at_the_law_and_keeps_its_process(either, search):
    before, result = pid(either), fit(either, search, is_law)
    assert (result.status, result.formula, result.stopped) == ("ok", LAW, "found")
    assert (result.dialect, result.evaluations, result.predicted) == ("pysr", 20, None)
    assert [candidate.formula for candidate in result.trace] == ["x1", LAW]
    assert pid(either) == before


def test_slow_judging_is_not_on_the_methods_clock(either):
    result = fit(either, "finds_and_loses", lambda *_: time.sleep(0.3))
    assert result.trace[-1].seconds - result.trace[0].seconds < 0.3


@pytest.mark.parametrize(
    ("search", "status", "formula"),
    [
        ("finds_and_stalls", "ok", LAW),
        ("wraps_the_interrupt", "ok", LAW),
        ("swallows_one_interrupt", "ok", LAW),
        ("answers_late", "ok", "x0"),
        ("fails_to_answer_late", "ok", LAW),
        ("stalls_in_expression", "timeout", None),
        ("prints_for_ever", "timeout", None),
    ],
)
@pytest.mark.slow
def test_the_time_limit_keeps_the_answer_and_the_child(runner, search, status, formula):
    before, result = pid(runner), fit(runner, search, timeout=SHORT)
    assert (result.status, result.formula, result.stopped) == (status, formula, "clock")
    assert result.dialect == "pysr" or "within 0.5 s" in result.message
    assert len(result.output) < 10_000
    assert pid(runner) == before


@pytest.mark.parametrize("search", ["finds_and_is_deaf", "leaves_a_busy_thread"])
def test_a_search_that_goes_on_is_killed_and_keeps_its_last_candidate(runner, search):
    grace = 0.1 if "deaf" in search else 30
    before, result = pid(runner), fit(runner, search, timeout=SHORT, grace=grace)
    assert (result.status, result.formula, result.stopped) == ("ok", LAW, "clock")
    assert (result.dialect, result.evaluations) == ("pysr", 20)
    assert pid(runner) != before


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ("stalls_in_predict", "predict() failed: it was still running at the time limit"),
        ("stalls_in_details", "details() failed: it was still running at the time limit"),
        ("is_deaf_in_candidates", "candidates() failed: it was still running at the time limit"),
        ("crashes_in_predict", "predict() failed: the regressor's process was killed by signal 6"),
    ],
)
def test_the_formula_counts_whatever_happens_after_it(runner, search, message):
    result = fit(runner, search, timeout=60 if "crash" in search else SHORT, grace=0.1)
    assert (result.status, result.formula, result.stopped) == ("ok", "x0", None)
    assert result.message.startswith(message)
    assert (result.predicted is None) == search.endswith("predict")


def test_a_fit_that_its_own_limit_ended_was_stopped_by_the_clock(tmp_path):
    with runner_for(SPEC, tmp_path, "time_limit=0.2", in_process=True) as here:
        assert fit(here, "uses_up_its_time").stopped == "clock"
    with runner_for(SPEC, tmp_path, in_process=True) as here:
        assert [fit(here, search).stopped for search in ("says_time_ran_out", None)] == [
            "clock",
            None,
        ]


def test_not_implemented_is_unsupported(either):
    result = fit(either, "cannot_do_it")
    assert result.status == "unsupported"
    assert "at most three variables" in result.message


@pytest.mark.parametrize(("victims", "status"), [(slice(1), "ok"), (slice(1, 2), "interrupted")])
def test_a_signal_from_outside_is_not_the_methods_fault(runner, victims, status):
    notes = runner.spec.params["notes"]
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(fit, runner, "waits_for_a_signal_once")
        assert eventually(lambda: os.path.exists(notes))
        with open(notes) as file:
            for victim in file.read().split()[victims]:
                os.kill(int(victim), signal.SIGTERM)
    os.remove(notes)
    assert result.result().status == status


def test_another_thread_can_abort_a_fit_and_a_start(tmp_path):
    notes = tmp_path / "notes"
    with runner_for(SPEC, tmp_path, f"notes={notes}") as doomed, ThreadPoolExecutor(1) as thread:
        result = thread.submit(fit, doomed, "waits_for_a_signal_once")
        assert eventually(notes.exists)
        doomed.abort()
        assert [result.result().status, doomed.fit(problem()).status] == ["interrupted"] * 2


def test_a_method_that_terminates_itself_every_time_crashes(runner):
    result = fit(runner, "terminates_itself")
    assert result.status == "crash"
    assert "SIGTERM" in result.message


@pytest.mark.slow
def test_a_leak_is_named_and_costs_no_case(tmp_path):
    with runner_for(SPEC, tmp_path, memory_gb=0.15) as leaky:
        results = [fit(leaky, "leaks") for _ in range(4)]
    assert {result.status for result in results} == {"ok"}
    assert any("leaks memory: it grew by" in result.message for result in results)


def test_a_long_warm_up_is_announced(tmp_path, monkeypatch):
    source = "import time\ndef fit(X, y): return 'x0'\nfit.warm_up = lambda: time.sleep(0.3)"
    write(tmp_path / "cold.py", source)
    said = []
    with runner_for("cold:fit", tmp_path, in_process=True, notify=said.append) as cold:
        assert cold.load().warms_up
        monkeypatch.setattr("pytest_erbench.running.runner.LONG_START", 0.01)
        fit(cold)
    assert "cold:fit is warming up" in said[-1]


def test_a_program_reports_by_lines_and_is_stopped(tmp_path):
    script = (
        'echo "candidate: x1"; echo 3; echo "candidate $1: x0*x1"; [ $2 = 2 ] && exec sleep 600'
    )
    write(tmp_path / "fit.sh", script + "\necho x0; echo 'evaluations: 77'")
    spec = "cmd:sh fit.sh {max_evaluations} {seed}"
    with runner_for(spec, tmp_path, in_process=True, evaluations=50) as program:
        whole = program.fit(problem(seed=1))
        stopped = program.fit(problem(seed=2), lambda formula, *_: formula == LAW)
    assert [(c.formula, c.evaluations) for c in whole.trace] == [("x1", None), (LAW, 50)]
    assert (whole.formula, whole.evaluations) == ("x0", 77)
    assert (stopped.formula, stopped.stopped) == (LAW, "found")


@pytest.mark.parametrize(
    ("spec", "params", "evaluations", "message"),
    [
        ("plain:fit", [], 9, "cannot take a budget of evaluations"),
        ("plain:Open", [], 9, "cannot take a budget of evaluations"),
        ("cmd:echo x0", [], 9, "cannot take a budget of evaluations"),
        ("cmd:echo {max_evaluations}", [], None, "Add --erbench-evaluations"),
        (SPEC, ["max_evaluations=3"], 9, "set by both"),
    ],
)
def test_a_budget_that_would_not_be_kept_is_misuse(tmp_path, spec, params, evaluations, message):
    source = """
        def fit(X, y, **options): return "x0"
        class Open:
            def __init__(self, **options): ...
            fit = predict = print
        """
    write(tmp_path / "plain.py", source)
    with pytest.raises(UsageError, match=message):
        runner_for(spec, tmp_path, *params, in_process=True, evaluations=evaluations).load()
