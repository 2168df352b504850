import numpy as np
import pytest

from pytest_erbench import parse
from pytest_erbench.engine.dataset import Dataset
from pytest_erbench.errors import UsageError
from pytest_erbench.options import Settings
from pytest_erbench.perturb.kinds import KINDS, chosen_kinds
from pytest_erbench.perturb.perturbation import Perturbation
from pytest_erbench.perturb.search import check_search_options
from pytest_erbench.perturb.space import Space
from pytest_erbench.problems.domain import Variable
from support.planted import dataset_of, equation, problem_of, sound

A, B = Variable("a", 1, 5), Variable("b", 20, 60)
LAWS = {
    "log": equation("6.674e-11*a/r**2", A, Variable("r", 1e6, 1e9, scale="log")),
    "tied": equation("sqrt(1 - v**2/a**2)", A, Variable("v", 0.1, 0.9, tie="a")),
    "signed": equation("a/q + exp(-a)", A, Variable("q", 1e-3, 10, scale="log", sign="both")),
    "integer": equation("a*n*(n + 1)/2", A, Variable("n", 1, 30, integer=True)),
}


@pytest.mark.parametrize("name", LAWS)
def test_the_carried_truth_gives_the_data_and_is_judged_exact(name):
    problem = problem_of(LAWS[name], {"dimension": 1})
    extremes = Space(problem, chosen_kinds([])).extremes(100)
    assert {each.steps[0].kind for each in extremes} == {kind.name for kind in chosen_kinds([])}
    many = "add-columns=2,shift-input:x0=-100,scale-input:x0=1e-6,flip-sign:x0,scale-target=1e6"
    for perturbation in [*extremes, Perturbation.read(f"{many},reorder-columns=rotated")]:
        data = Dataset(problem, perturbation)
        for X, y in (data.X, data.y), data.test:
            assert parse(data.truth).evaluate(X) == pytest.approx(y, rel=1e-6, abs=0)
        assert data.judge(data.truth).match == "exact", perturbation


@pytest.mark.parametrize(
    ("law", "change", "formula", "match"),
    [
        ("a + b", "shift-input:x0=1000", "x0 + x1 - 1000.0000000001", "exact"),
        ("a + b", "shift-input:x0=1000", "x0 + x1", "offset"),
        ("a + b", "shift-input:x0=1000", "x0 + x1 - 1000.9", "offset"),
        ("a*b", "shift-input:x0=1000", "(x0 - 1000.5)*x1", "form"),
        ("b", "shift-input:x0=3000", "x1 + 1e-6*x0**2 - 0.006*x0 + 9.0", "exact"),
        ("b", "shift-input:x0=3000", "x1 + 1e-3*x0**2 - 6.0*x0 + 9000.0", "none"),
        ("a*b", "shift-input:x0=1", "x0*x1", "none"),
        ("a*b", "scale-input:x0=1e6", "1.0000001e-6*x0*x1", "exact"),
        ("a*b", "scale-input:x0=1e6", "1.01e-6*x0*x1", "scale"),
        ("a*b", "scale-target=1e-6", "x0*x1", "scale"),
        ("a*b", "scale-target=1e-6", "1e-6*x0*x1 + 1e-17", "exact"),
        ("a*b", "scale-target=1e-6", "1e-6*x0*x1 + 1e-6", "offset"),
        ("a*b", "scale-target=1e6", "1e6*x0*x1 + 0.5", "exact"),
        ("a + b", "scale-input:x0=1e6", "0.000*x0 + x1", "none"),
        ("a*b", "scale-input:x0=1e6", "1e-6*x0*x1 + 1e-7*x0", "none"),
        ("a*b", "scale-input:x0=1e-6", "1e6*x0*x1 + 3.0*x0", "exact"),
        ("b*a**1.5", "scale-input:x0=1e6", "0.99701e-9*x1*x0**1.5002", "exact"),
        ("b*log(a)", "scale-input:x0=1000", "x1*(log(x0) - 6.907755278982137)", "exact"),
        ("b*sin(a)", "flip-sign:x0", "x1*sin(x0)", "scale"),
        ("a/b", "reorder-columns=swapped", "x0/x1", "none"),
        ("a/b", "add-columns=1", "x2/x1", "none"),
    ],
)
def test_constants_that_a_perturbation_brings_in_do_not_mislead(law, change, formula, match):
    assert dataset_of(equation(law, A, B)).perturbed(change).judge(formula).match == match


def test_least_squares_constants_are_good_enough_at_the_extremes():
    shifts = "shift-input:x0=1000,shift-input:x1=-10000"
    data = dataset_of().perturbed(f"{shifts},scale-input:x0=1e6,scale-target=1e-6")
    assert data.judge(sound(data.X, data.y)).match == "exact"


def test_what_float64_would_blur_is_not_offered():
    law = equation("log(x)", Variable("x", 1e-20, 1, scale="log"))
    assert "shift-input" not in Space(problem_of(law), chosen_kinds([])).ladders
    huge = equation("1e295*a*b", A, B)
    with pytest.raises(UsageError, match="float64 cannot hold"):
        dataset_of(huge).perturbed("scale-target=1e20")


def test_every_step_reads_back_from_its_text_and_its_data():
    space = Space(problem_of(equation("a*b + c", A, B, Variable("c", 0, 1e-7))), KINDS.values())
    assert list(space.ladders) == list(KINDS)
    for ladder in (ladder for ladders in space.ladders.values() for ladder in ladders):
        for one in (Perturbation((step,)) for rung in ladder for step in rung):
            assert Perturbation.read(str(one)) == one
            assert "None" not in one.words("abc")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"perturb": 150, "perturb_kinds": ("scale-inptu",)}, "Did you mean 'scale-input'"),
        ({"perturb": 13}, "Give 14 or more"),
        ({"perturb_replay": ""}, "cannot read"),
        ({"perturb_replay": "nois=0.1"}, "Did you mean 'noise'"),
        ({"perturb_replay": "scale-input=10"}, "as in scale-input:x0"),
        ({"perturb_replay": "scale-target:x0=10"}, "no variable"),
        ({"perturb_replay": "scale-target=0"}, "other than 0"),
        ({"perturb_replay": "scale-target=nan"}, "other than 0"),
        ({"perturb_replay": "scale-target"}, "other than 0"),
        ({"perturb_replay": "repeat-rows=2.5"}, "whole number"),
        ({"perturb_replay": "reorder-rows=up"}, "shuffled"),
        ({"perturb_replay": "flip-sign:x0=2"}, "no level"),
        ({"perturb_replay": "noise=0.1,noise=0.2"}, "twice"),
    ],
)
def test_bad_options_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        check_search_options(Settings(**settings))


def test_a_step_does_the_same_whatever_is_beside_it():
    noisy = dataset_of().perturbed("noise=0.1")
    assert np.array_equal(noisy.perturbed("add-columns=3").y, noisy.y)
