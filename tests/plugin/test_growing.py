"""Resuming extends a run, and whatever replaces a results file keeps what it would lose."""

from pathlib import Path

import pytest

import pytest_erbench as erbench
from pytest_erbench.cli.main import main

# Its formula carries a trace of its data and its seed, so equal records mean equal inputs.
COUNTING = """
from pathlib import Path

def fit(X, y, random_state, name="mine", factor=1):
    with Path(__file__).with_name("fits.log").open("a") as log:
        print(name, file=log)
    return f"{factor}*x0*x1 + 0*{X.sum() + y.sum() + random_state}"
"""


@pytest.fixture
def fits(project, monkeypatch):
    """Resumes results.json with these keywords, and returns the names of the fits that it made."""
    monkeypatch.chdir(project.path)
    project.write("counting.py", COUNTING)
    usual = {"suite": "tiny.toml", "axis": "none", "json": "results.json", "resume": True}

    def run(regressor="counting:fit", **keywords):
        log = project.write("fits.log", "")
        erbench.run(regressor, in_process=True, **usual | keywords)
        return log.read_text().split()

    return run


def test_one_seed_and_then_four_gives_the_records_of_a_single_run(project, fits):
    assert [len(fits(seeds=seeds)) for seeds in (1, 4, 4)] == [3, 9, 0]
    assert len(fits(seeds=4, json="single.json")) == 12
    assert project.verdicts() == project.verdicts("single.json")
    assert project.results()["summary"]["planned"] == 12
    assert project.results()["summary"]["complete"]
    assert not list(project.path.glob("*.previous*"))


def test_more_equations_axes_suites_and_regressors_fit_only_the_new_cases(project, fits):
    project.write("other.toml", Path("tiny.toml").read_text())
    wider = {"axis": "noise=0.1", "suite": ["tiny.toml", "other.toml"]}
    assert [len(fits(**each)) for each in ({"sample": 2}, {}, {"axis": "noise=0.1"})] == [2, 1, 3]
    assert len(fits(**wider)) == 6
    both = ["counting:fit", "b=counting:fit"]
    assert fits(both, regressor_param={"b.name": "b"}, **wider) == ["b"] * 12


def test_only_the_regressor_that_changed_is_fitted_again(project, fits, capsys):
    project.write("second.py", COUNTING.replace('"mine"', '"b"'))
    both = {"a": "counting:fit", "b": "second:fit"}
    fits(both)
    assert fits(both, regressor_param={"b.factor": 2}) == ["b"] * 3
    assert "b is not resumed but fitted again" in capsys.readouterr().err
    assert [case["formula"][0] for case in project.cases()] == ["1", "2"] * 3
    with pytest.raises(erbench.UsageError, match=r"factor.* was 2, not 3"):
        fits(both, regressor_param={"factor": 3})


def test_a_change_to_the_code_of_one_regressor_keeps_the_other(project):
    project.write("mine.py", "def fit(X, y): return 'x0'")
    options = ("--regressor=mine:fit", "--erbench-resume")
    project.grade("methods:search", *options)
    project.write("mine.py", "def fit(X, y): return 'x0*x1'")
    assert "the code of mine:fit has changed" in project.grade("methods:search", *options).output
    assert {c["formula"] for c in project.cases() if c["regressor"] == "mine:fit"} == {"x0*x1"}
    assert project.results()["environment"]["resumed"]["cases"] == 3


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"seeds": 1}, "would drop cases.*seeds was 2, not 1"),
        ({"seeds": 3, "timeout": 5}, "timeout was 60, not 5"),
        ({"seeds": 3, "require": "exact"}, "was recovered, not exact"),
    ],
)
def test_resuming_neither_drops_cases_nor_mixes_terms(project, fits, keywords, message):
    fits(seeds=2)
    with pytest.raises(erbench.UsageError, match=message):
        fits(**keywords)
    assert len(project.cases()) == 6


@pytest.mark.parametrize("command", ["regrade results.json --require=form", "merge one.json"])
def test_a_command_keeps_the_results_that_it_replaces(project, fits, capsys, command):
    fits()
    fits(sample=1, json="one.json")
    before = Path("results.json").read_text()
    assert main([*command.split(), "--output=results.json"]) == 0
    assert Path("results.json").read_text() != before
    assert Path("results.json.previous").read_text() == before
    assert "results.json.previous" in capsys.readouterr().out


def test_a_file_that_holds_no_results_is_kept(project, fits):
    project.write("results.json", "my notes")
    fits(resume=False)
    assert Path("results.json.previous").read_text() == "my notes"


def test_a_run_under_a_changed_axis_keeps_the_results_that_it_replaces(project, fits):
    for shift in (1, 1, 2):
        assert not Path("results.json.previous").exists()
        axis = erbench.Axis("shift", [1], lambda X, y, *_, shift=shift: (X, y + shift))
        fits(axis=axis, resume=False)
    assert Path("results.json.previous").exists()
