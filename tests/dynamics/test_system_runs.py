"""Systems in runs, gates, exports and reports."""

import csv
import re

import numpy as np
import pytest

from pytest_erbench import run
from support.catalog import command
from support.systems import SPRING, system

METHODS = """
import numpy as np

def own(X, y, trajectories, state, step=1):
    slopes = [np.gradient(x[::step, state], t[::step], edge_order=2) for t, x in trajectories]
    rows = np.vstack([x[::step] for _, x in trajectories])
    weights = np.linalg.lstsq(rows, np.hstack(slopes), rcond=None)[0]
    return " + ".join(f"{weight}*x{column}" for column, weight in enumerate(weights))

def given(X, y, state, formulas):
    return formulas[state]
"""
BASE = ("--erbench", "--erbench-suite=spring.toml", "--erbench-axis=none")


@pytest.fixture
def project(project, monkeypatch):
    project.write("spring.toml", SPRING)
    project.write("ode.py", METHODS)
    monkeypatch.chdir(project.path)
    return project


def answered(formulas, suite="spring.toml", **options):
    options |= {"axis": "none", "in_process": True, "progress": False, "json": "results.json"}
    return run("ode:given", suite=suite, regressor_param={"formulas": formulas}, **options)


@pytest.mark.slow
def test_workers_give_trajectories_to_a_fit_that_names_them(project):
    done = project.run(*BASE, "--regressor=ode:own", "-n2", "--erbench-json=results.json")
    assert done.status == 0, done.output
    assert [(c["system"], c["match"]) for c in project.cases()] == [("spring", "exact")] * 2
    assert re.search(r"base +1/1 = .* 2/2 = ", done.output)


def test_a_gate_catches_a_worse_derivative_and_its_replay_fails_too(project):
    own = (*BASE, "--regressor=ode:own", "--erbench-in-process")
    gated = (*own, "--erbench-baseline=baseline.json")
    assert project.pytest(*gated, "--erbench-update-baseline").status == 0
    assert project.pytest(*gated, "--erbench-gate=strict").status == 0
    worse = "--regressor-param=step=10"
    assert project.pytest(*gated, "--erbench-gate=strict", worse).status == 1
    replayed = project.pytest(*own, worse, "erbench::spring::spring.p::base-seed0")
    assert "1 failed" in replayed.last_line
    assert "the right terms, with wrong weights" in replayed.output


def test_half_the_speed_stays_a_miss_when_judged_again(project, capsys):
    report = str(answered(["1.3*x1", "0.5*(-2.1*x0 - 0.25*x1)"]))
    assert re.search(r"base +0/1 = .* 1/2 = ", report)
    assert command(capsys, "regrade", "results.json", "--output=again.json")[0] == 0
    verdicts = {c["equation"]: (c["match"], c["recovered"]) for c in project.cases("again.json")}
    assert verdicts == {"spring.q": ("exact", True), "spring.p": ("scale", False)}


def test_a_system_with_a_state_left_out_is_not_called_whole(project):
    assert re.search(r"base +– +1/1 = ", str(answered(["1.3*x1", "-2.1*x0 - 0.25*x1"], sample=1)))


@pytest.mark.parametrize(
    ("law", "formula", "words"),
    [
        ("x*(3 - x)", "3.0*x0 + 0.2*x0**3 + 1e-9", "missing x**2; extra x**3"),
        ("x*(3 - x)", "2.5 - (x0 - 1.4)**2", "extra a constant"),
        ("1/(1 + 2*x) - x", "0.4/(0.5 + x0) + sin(1.23456*x0)", "missing x; extra sin(1.235*x)"),
    ],
)
def test_a_miss_has_its_terms(project, law, formula, words):
    project.write("one.toml", system(f'x = "{law}"', "[[0.5], [4]]"))
    assert f"own.x: {words}\n" in str(answered([formula], "one.toml"))


def test_an_export_has_the_trajectories_and_grades_answers(project, capsys):
    assert command(capsys, "export", "spring.toml", "--axis=none", "--output=data")[0] == 0
    index = list(csv.DictReader((project.path / "data/index.csv").read_text().splitlines()))
    assert [row["state"] for row in index] == ["0", "1"]
    train, observed = (
        np.loadtxt(f"data/000002/{name}.csv", delimiter=",", skiprows=1)
        for name in ("train", "trajectories")
    )
    assert np.array_equal(observed[:, 2:], train[:, :2])
    assert observed[-1, :2].tolist() == [1, 10]
    project.write("answers.csv", "case,formula\n1,1.3*x1\n2,2.1*x0 + 0.25*x1\n")
    command(capsys, "grade", "answers.csv", "--export=data", "--output=results.json")
    assert {c["equation"]: c["recovered"] for c in project.cases()} == {
        "spring.q": True,
        "spring.p": False,
    }


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("-2.1*x0 - 0.25*x1", r"gives p with R\\u00b2 (1\.0|0\.9)"),
        ("9 + x1**2", "blows up at t = "),
        pytest.param("-1e12*x0", "too stiff or too fast", marks=pytest.mark.slow),
    ],
)
def test_the_page_simulates_the_method_s_system(project, capsys, formula, words):
    answered(["1.3*x1", formula])
    assert command(capsys, "report", "results.json")[0] == 0
    assert re.search(words, (project.path / "results.html").read_text())


def test_the_fixture_and_a_search_take_a_system(project):
    project.write(
        "test_own.py",
        """
        import pytest

        @pytest.mark.erbench(suite="spring.toml")
        def test_it(erbench):
            assert erbench.grade("ode:own")
            assert not erbench.grade("ode:own", step=10)
        """,
    )
    assert "2 passed" in project.pytest("test_own.py").last_line
    options = ("--erbench-perturb=40", "--erbench-in-process", "-k", "spring.q and perturb")
    searched = project.pytest(*BASE, "--regressor=ode:own", *options)
    assert "is added to" in searched.output or "is taken from" in searched.output
