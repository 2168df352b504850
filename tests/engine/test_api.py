"""`run` and `load_datasets`, as a notebook would call them."""

import os
import signal
import threading
import time

import numpy as np
import psutil
import pytest

import pytest_erbench as erbench
from support.project import BASE

TINY = {"suite": "tiny.toml", "axis": "none", "progress": False}


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.path)


def test_run_and_the_plugin_give_the_same_records(project):
    flags = (
        "--erbench-axis=dimension=2",
        "--erbench-seed=3",
        "--erbench-hints",
        "--erbench-perturb=14",
    )
    project.grade("mine=methods:search", *flags)
    keywords = {"axis": ["none", "dimension=2"], "seed": 3, "hints": True, "perturb": 14}
    results = erbench.run({"mine": "methods:search"}, workers=2, **TINY | keywords)
    results.save("api.json")
    assert project.verdicts("api.json") == project.verdicts()
    assert project.results("api.json")["settings"] == project.results()["settings"]
    assert results.rows() == erbench.load_results("api.json")
    assert (results.recovery.value, results.recovery.total, bool(results)) == (1, 6, True)


def test_objects_that_no_module_holds_take_any_parameters():
    sign = "*"

    class Local:
        def __init__(self, join):
            self.join = join

        def fit(self, X, y):
            return self

        def expression(self):
            return self.join("x0", "x1")

    results = erbench.run(
        {"local": Local, "fixed": "methods:fixed"},
        regressor_param={"local.join": lambda a, b: f"{a}{sign}{b}"},
        regressor_sweep={"fixed.formula": ["x0 + x1", "1"]},
        **TINY,
    )
    rates = {label: results[label].recovery.successes for label in results.regressors}
    assert rates == {"local": 1, "fixed@formula=x0 + x1": 1, "fixed@formula='1'": 0}
    assert not results
    assert "local: recovered 1/3" in repr(results)
    with pytest.raises(erbench.UsageError, match=r"results\['local'\].recovery"):
        _ = results.recovery


def test_the_gate_and_the_files_are_keywords_too(project):
    erbench.run("methods:search", json="base.json", in_process=True, **TINY)
    gated = {"baseline": "base.json", "gate": "strict", "markdown": "report.md"}
    assert not erbench.run(lambda X, y: "x0*x1", in_process=True, **TINY | gated).passed
    assert "failed" in (project.path / "report.md").read_text()
    assert (
        project.pytest(*BASE, "--regressor=methods:search", "--erbench-baseline=base.json").status
        == 0
    )


def test_what_an_in_process_regressor_raises_is_its_error():
    rows = erbench.run(lambda X, y: 1 / 0, in_process=True, **TINY).rows()
    assert {(row["status"], row["reason"]) for row in rows} == {
        ("error", "ZeroDivisionError: division by zero")
    }


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"sedes": 3}, "Did you mean 'seeds'"),
        ({"seeds": "3"}, "seeds cannot be '3'. Give a whole number"),
        ({"workers": 0}, "above 0"),
        ({"hints": "no"}, "Give True or False"),
        ({"resume": True}, "needs the file"),
        ({"workers": 2, "in_process": True}, "one case at a time"),
        ({"regressor_param": {"formula": object()}}, "no Python literal"),
        ({"regressor_param": {"other.formula": 1}}, "unknown regressor label 'other'"),
        ({"regressor_sweep": {"formula": "x0"}}, "one parameter and a list"),
    ],
)
def test_misuse_is_named(keywords, message):
    with pytest.raises(erbench.UsageError, match=message):
        erbench.run("methods:fixed", **TINY | keywords)


def test_ctrl_c_ends_the_fits_and_keeps_what_is_done(project):
    folder = project.path

    def hangs_on_sums(X, y):
        if np.allclose(y, X.sum(axis=1)):
            (folder / "pid.tmp").write_text(str(os.getpid()))
            (folder / "pid.tmp").rename(folder / "pid")
            time.sleep(300)
        return "x0*x1"

    def press():
        project.wait_for("pid")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        erbench.run(hangs_on_sums, json="results.json", timeout=400, **TINY)
    signal.signal(signal.SIGINT, previous)
    assert [case["equation"] for case in project.cases()] == ["product"]
    assert not project.results()["summary"]["complete"]
    assert not psutil.pid_exists(int((folder / "pid").read_text()))


def test_a_budget_cuts_the_plan_short():
    keywords = TINY | {"in_process": True}
    erbench.run("methods:search", seeds=8, json="base.json", **keywords)
    results = erbench.run(lambda X, y: 1 / 0, baseline="base.json", budget=24, **keywords)
    assert (results.passed, results.complete) == (False, False)
    assert 0 < len(results.rows()) < 20
    with pytest.raises(erbench.UsageError, match="a gate chose these cases"):
        _ = results.recovery


def steps(X, y, on_candidate, max_evaluations):
    """Has the product at 10 evaluations, and gives it up at 100."""
    for count in range(1, max_evaluations + 1):
        on_candidate("x0*x1" if 10 <= count < 100 else f"x0 + {count}", evaluations=count)
    return "x0"


@pytest.mark.parametrize("stop", [None, "found"])
def test_candidates_are_judged_and_a_thinned_trace_is_kept(stop):
    results = erbench.run(steps, evaluations=1000, stop=stop, in_process=True, **TINY)
    lost, product, _ = results.rows(details=True)
    assert (product["found_evaluations"], lost["found_evaluations"]) == (10, None)
    assert (product["recovered"], product["stopped"]) == (stop is not None, stop)
    assert 2 < len(lost["trace"]) <= 16
    # One law in three, over two decades in three.
    assert results.score == pytest.approx(2 / 9, abs=0.02)


def test_datasets_have_the_data_of_a_run_and_say_what_is_left_out(project):
    product, *others = erbench.load_datasets("tiny.toml", axis="noise=0.01")
    assert (len(others), others[0].condition) == (5, {"noise": 0.01})
    assert np.allclose(product.y, product.X.prod(axis=1))
    assert product.judge("x0*x1")
    assert not product.judge("x0 + x1")
    with pytest.raises(erbench.UsageError, match="unknown keyword 'timeout'"):
        erbench.load_datasets("tiny.toml", timeout=3)

    project.write(
        "flat.toml", '[[equation]]\nid = "flat"\nformula = "a/a"\nvariables = {a = [1, 2]}'
    )
    with pytest.warns(UserWarning, match="flat::base-seed0 is left out as infeasible"):
        assert list(erbench.load_datasets("flat.toml")) == []
