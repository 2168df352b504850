"""Searches as a user runs them."""

import re
import shlex

import pytest

from pytest_erbench.results.record import Unconfirmed
from support.records import make_record, make_results
from support.reporting import closing_lines, words

METHODS = """
import numpy as np

def scaled(X, y):
    "Recovers the three laws, in any units of the target."
    errors = {}
    for sign, apply in (("*", np.multiply), ("+", np.add), ("/", np.divide)):
        ratios = y / apply(X[:, 0], X[:, 1])
        errors[f"{ratios[0]:.16e}*(x0 {sign} x1)"] = np.std(ratios / ratios[0])
    return min(errors, key=errors.get)

def weak(X, y, rows=10**6):
    if np.abs(y).max() > 1e4:
        print("overflow ahead")
        return "x0"
    return scaled(X, y) if len(y) < rows else "x1"
"""
SEARCH = ("--erbench-perturb=45", "--erbench-perturb-kinds=repeat-rows,scale-target")


@pytest.fixture
def project(project):
    project.write("planted.py", METHODS)
    return project


def test_a_finding_fails_its_case_and_its_command_replays_it(project):
    run = project.grade("planted:weak", *SEARCH, "-k", "product")
    assert run.status == 1
    assert "1 failed, 1 passed" in run.last_line
    assert "Recovers product, but not when the target is multiplied by 1000.\n" in run.output
    assert "  perturbed truth:   x0*x1*1000\n  perturbed formula: x0\n" in run.output
    assert "it failed on 6 of 6 fresh seeds, and the clean problem on 0" in run.output
    assert "overflow ahead" in run.output
    assert re.search(r"scale-target +product +1", run.output)

    command = re.search(r"replay: +pytest (.*product.*)", run.output)[1]
    again = project.pytest(*shlex.split(command), "--erbench-json=again.json")
    assert again.status == 1
    (case,) = project.cases("again.json")
    assert case["perturbation"] == [{"kind": "scale-target", "level": 1000}]
    assert (case["formula"], case["search"]["fits"]) == ("x0", 2)
    assert (
        project.pytest(*shlex.split(command.replace("planted:weak", "planted:scaled"))).status == 0
    )


@pytest.mark.slow
def test_workers_find_the_same_and_hypothesis_leaves_nothing_behind(project):
    options = ("--erbench", "--erbench-suite=tiny.toml", "--erbench-axis=none", *SEARCH)
    options += ("erbench::tiny::product",)
    regressors = ("--regressor=planted:weak", "--regressor=planted:scaled")
    serial = project.pytest(*options, *regressors, "--erbench-json=results.json")
    spread = project.run(*options, *regressors, "--erbench-json=spread.json", "-n", "2")
    assert serial.status == spread.status == 1
    assert project.verdicts("spread.json") == project.verdicts()
    assert "planted:scaled: 1 with none" in spread.output
    assert not (project.path / ".hypothesis").exists()


def test_against_a_baseline_known_weaknesses_are_expected_and_new_ones_listed(project):
    options = (*SEARCH, "-k", "product")
    project.grade("mine=planted:weak", *options, "--erbench-json=baseline.json")
    gated = (*options, "--erbench-baseline=baseline.json")
    same = project.grade("mine=planted:weak", *gated)
    assert (same.status, "1 xfailed" in same.last_line) == (0, True)
    assert "New perturbation weaknesses" not in same.output
    worse = project.grade("mine=planted:weak", *gated, "--regressor-param=rows=500")
    assert "New perturbation weaknesses (1)" in worse.output
    assert "Recovers product, but not when each row occurs 3 times." in worse.output


def test_bad_options_stop_the_run(project):
    run = project.grade("planted:weak", "--erbench-perturb=150", "--erbench-perturb-kinds=nois")
    assert (run.status, "Did you mean 'noise'?" in run.output) == (4, True)


def test_the_closing_table_ranks_kinds_and_counts_every_search():
    def searched(name, *kinds, search=None, **fields):
        steps = [{"kind": kind} for kind in kinds] or None
        return make_record(
            name, not steps, search=True, perturbation=steps, course=search, **fields
        )

    records = [
        searched("a", "flip-sign", "scale-input", "scale-input"),
        searched("b", "scale-input", search={"out_of_budget": True}),
        searched("c", search={"unconfirmed": [Unconfirmed(6, 3, 2, [])]}),
        searched("d", status="skipped"),
    ]
    text = words(" ".join(closing_lines(make_results(records))))
    assert "2 with a finding, 1 with none, 1 had nothing to" in text
    assert "1 passed with an unconfirmed failure" in text
    assert "scale-input a, b 2 flip-sign a 1" in text
    assert "erturbation" not in " ".join(closing_lines(make_results([make_record()])))
