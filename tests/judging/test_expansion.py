import numpy as np
import pytest

from pytest_erbench import parse
from pytest_erbench.judging.expansion import multiplied_out


@pytest.mark.parametrize(
    "text",
    [
        "(x0 + 3)**3/7 - 2.5*(x0 + 3)*(x1 - 0.3)**2",
        "-sin((x0 + 3)**2 - 9)*(x0 - 1)/(x1 + 2*(x0 + 1))**2 + pi*x1**-2 + x0**0 + x1**1.5",
        "Piecewise((x0 - x0, x0 + 1 < 3), (1/(x1 - x1), True))",
    ],
)
def test_it_is_the_same_function(text):
    X = np.random.default_rng(0).uniform(1, 3, (20, 2))
    formula = parse(text)
    assert multiplied_out(formula) != formula
    np.testing.assert_allclose(multiplied_out(formula).evaluate(X), formula.evaluate(X), rtol=1e-9)


def test_what_cancels_leaves_no_rounding_error():
    expanded = multiplied_out(parse("(x0 + 3e9)**2 - 6e9*(x0 + 3e9) + 9e18"))
    assert expanded.evaluate([[0.5]]) == 0.25


@pytest.mark.parametrize("text", ["((x0 + x1 + x2 + 1)**12)**12", "(((x0*1e300)**12)**12)**12"])
def test_the_work_is_limited(text):
    assert multiplied_out(parse(text)) == parse(text)
