"""The graded metrics, and accuracy."""

import numpy as np
import pytest
from hypothesis import given

from pytest_erbench import parse
from pytest_erbench.judging.metrics.accuracy import r_squared, relative_error
from pytest_erbench.judging.metrics.trees import MAX_EDITED_NODES, tree_metrics
from support.formulas import formulas


def metrics(truth, formula):
    return tree_metrics(parse(truth), parse(formula))


@pytest.mark.parametrize(
    ("truth", "formula"),
    [
        ("x0*x1", "1.0000001*x1*x0"),
        ("x0*x1**2/2", "x1*(0.5*x0)*x1"),
        ("sqrt(2*x0)/x1", "1.41421*x0**0.5*x1**-1"),
        ("2*(x0 - x1)*x2", "-x2*(2*x1 - 2*x0)"),
        ("max(x0, x1) + e**x0 + (x0 > 1)", "exp(x0) + x2 + max(x1, x0) + (1 < x0) - x2"),
        ("log(x0)/x1", "guarded_div(guarded_log(guarded_abs(x0), 0.001, 0), x1, 0.001, 1)"),
    ],
)
def test_rearranging_changes_nothing(truth, formula):
    assert metrics(truth, formula) == (1.0, 0.0)


@pytest.mark.parametrize(
    ("truth", "formula", "jaccard", "distance"),
    [
        ("x0*x1", "x0 + x1", 2 / 4, 1 / 6),
        ("x0 + sin(x1)", "x0 + x1", 2 / 5, 1 / 7),
        ("2*x0", "3*x0", 1 / 5, 1 / 6),
        ("x0", "x1", 0, 1 / 2),
        ("x0", "sqrt(x0**2)", 1 / 5, 4 / 6),
    ],
)
def test_known_values(truth, formula, jaccard, distance):
    assert metrics(truth, formula) == pytest.approx((jaccard, distance))


WILD = formulas(
    ["x0", "x1", "0", "-1", "2.5", "1e300", "1e-300"],
    ["({} + {})", "({} - {})", "({}*{})", "({}/{})", "({})**{}", "log({})", "sqrt({})"],
)


@pytest.mark.filterwarnings("error")
@given(WILD, WILD)
def test_metrics_are_symmetric_shares(first, second):
    assert metrics(first, second) == metrics(second, first)
    assert all(0 <= share <= 1 for share in metrics(first, second))


def test_what_is_too_large_is_none():
    def nested(depth):
        return "sin(" * depth + "x0" + ")" * depth

    assert metrics("x0", nested(MAX_EDITED_NODES - 1))[1] == pytest.approx(249 / 251)
    assert metrics("x0", nested(999)) == (1 / 1000, None)
    assert metrics("x0", nested(2000)) == (None, None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1, 1e-30, 1e-300, 1e200, 4e307])
def test_accuracy_at_any_magnitude(scale):
    y, predicted = scale * np.array([1, 2, 3.0]), scale * np.array([1.1, 2, 4])
    assert r_squared(y, predicted) == pytest.approx(1 - 1.01 / 2)
    assert relative_error(y, predicted) == pytest.approx(0.1)


@pytest.mark.parametrize("predicted", [[1, np.nan], [1, np.inf], [1]])
def test_unusable_predictions_have_no_accuracy(predicted):
    assert r_squared([1, 2], predicted) is None
    assert relative_error([1, 2], predicted) is None


def test_edges_of_accuracy():
    assert r_squared([2, 2], [2, 2]) is None
    assert -np.inf < r_squared([1e-200, 2e-200], [1e200, 0]) < -1e100
    assert relative_error([0, 2], [1, 3]) == 0.5
    assert relative_error([0, 0], [1, 3]) is None
