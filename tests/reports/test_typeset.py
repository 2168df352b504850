"""The plots of laws of one variable."""

import pytest

from pytest_erbench import parse
from pytest_erbench.problems.domain import Variable
from pytest_erbench.reports.formats.html.typeset import Plot


@pytest.mark.parametrize(
    ("variable", "ticks"),
    [
        (Variable("x", 1, 5), ["0", "3", "6"]),
        (Variable("x", 1e-200, 1e200, scale="log"), ["1e-200", "1", "1e+200"]),
        (Variable("x", 1e307, 1.7e308), ["1e+307", "9e+307", "1.7e+308"]),
    ],
)
def test_a_plot_reaches_past_the_domain_where_float64_does(variable, ticks):
    law = parse("x0/1e10")
    plot = Plot(law, variable)
    assert plot.frame()["x"] == ticks
    assert plot.curve(law, irrelevant=[]) == plot.frame()["truth"]
