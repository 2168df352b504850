import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from pytest_erbench import parse
from pytest_erbench.errors import UsageError
from pytest_erbench.problems.domain import Variable
from pytest_erbench.strategies import conditions, datasets, equations, perturbations
from support.planted import dataset_of, equation

QUICK = settings(max_examples=12)


@QUICK
@given(datasets(equations("smoke", variables="1-2"), conditions()), st.data())
def test_the_truth_survives_whatever_is_drawn(clean, data):
    changed = clean.perturbed(data.draw(perturbations(clean, kinds="all")))
    assert len(changed.equation.names) <= 2
    assert changed.judge(changed.truth).match == "exact"
    assert parse(changed.truth).evaluate(changed.test.X) == pytest.approx(changed.test.y, rel=1e-6)


def test_failures_shrink_to_the_simplest_and_mildest():
    clean = dataset_of()
    large = find(perturbations(clean), lambda text: np.abs(clean.perturbed(text).y).max() > 1e5)
    assert large == "scale-target=1000"
    assert find(conditions("noise"), bool) == {"noise": 0.001}
    assert find(equations(), lambda each: len(each.names) > 1).id == "newton-second-law"


@QUICK
@given(datasets(equation("sqrt(a - 3)", Variable("a", 0, 4)), conditions("domain=low,high")))
def test_infeasible_data_sets_are_left_out(data):
    assert data.condition != {"domain": "low"}


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: equations("smok"), "Did you mean 'smoke'"),
        (lambda: conditions("nois"), "Did you mean 'noise'"),
        (lambda: datasets("smoke"), r"Give equations\(...\)"),
        (lambda: find(datasets(condition={"noise": -1}), bool), "no level of the axis"),
        (lambda: perturbations(datasets()), "Draw one first"),
        (lambda: perturbations(dataset_of(), kinds="flip"), "unknown perturbation kind"),
    ],
)
def test_misuse_is_a_clear_error(misuse, message):
    with pytest.raises(UsageError, match=message):
        misuse()
