import numpy as np
import pytest

from erbench_adapters.builtin.linear import Linear
from erbench_adapters.builtin.power_law import PowerLaw
from erbench_adapters.builtin.sparse import Sparse
from pytest_erbench import judge, parse
from support.running import problem


def match(regressor, law, tolerance=1e-3, **options):
    request = problem(law, **options)
    formula = regressor.fit(request.X, request.y).expression()
    values = parse(formula).evaluate(request.probe)
    np.testing.assert_allclose(values, regressor.predict(request.probe), rtol=1e-9)
    return judge(law, formula, [[1, 5]] * request.X.shape[1], tolerance=tolerance).match


def test_linear_recovers_linear_laws_and_no_others():
    assert match(Linear(), "3e-12*x0 - 1e-12*x1 + 2e-12") == "exact"
    assert match(Linear(), "x0*x1") == "none"


def test_the_power_law_recovers_products_of_powers_and_no_sums():
    assert match(PowerLaw(), "-6.674e-11*x0**1.5/x1**2") == "exact"
    assert match(PowerLaw(), "x0 + x1") == "none"


def test_linear_copes_with_columns_in_very_different_units():
    X = problem().X * [1e-20, 1e20]
    fitted = Linear().fit(X, X @ [1e20, 1e-20])
    np.testing.assert_allclose(fitted.coefficients_[:2], [1e20, 1e-20])


@pytest.mark.parametrize(
    ("law", "options"),
    [
        ("6.674e-11*x0*x1/x2**2", {"columns": 3}),
        ("2*x0**2 + x0", {"columns": 1}),
        ("x0**4 - x0**3 + 2*x0", {"columns": 1}),
        ("x0*cos(x1) + 3*x1", {}),
        ("4*x0**1.37", {}),
        ("x3*sqrt(x11)", {"columns": 12, "rows": 200}),
        ("x0/x1", {"rows": 10}),
        ("x0*x1 - 2/x0", {"rows": 10_000}),
        ("3*x0*x1**2", {"noise": 0.01, "rows": 200, "columns": 4, "tolerance": 0.03}),
    ],
)
def test_sparse_recovers_sums_of_its_terms_and_adds_none(law, options):
    assert match(Sparse(), law, **options) == "exact"


def test_sparse_misses_what_its_terms_cannot_say():
    assert match(Sparse(), "exp(-x0*x1/7)/(1 + x0)") == "none"


def test_sparse_is_deterministic_and_keeps_to_max_terms():
    request = problem("sin(x0*x1)/x0 + x0**x1", rows=500)
    first, second = (Sparse(max_terms=3).fit(request.X, request.y) for _ in range(2))
    assert first.expression() == second.expression()
    assert len(first.terms_) == 3


@pytest.mark.parametrize("regressor", [Linear, PowerLaw, Sparse])
@pytest.mark.parametrize(
    "change",
    [
        lambda X, y: (X[:1], y[:1]),
        lambda X, y: (np.tile(X[:5], 6), y[:5]),
        lambda X, y: (X * [0, 1], y),
        lambda X, y: (X, 0 * y),
        lambda X, y: (np.round(X - 3), y),
        lambda X, y: (X * 1e100, y * 1e290),
        lambda X, y: (X * 1e-100, y * 1e-290),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_data_give_a_readable_formula(regressor, change):
    X, y = change(problem().X, problem().y)
    formula = regressor().fit(X, y).expression()
    assert np.isfinite(parse(formula, X.shape[1]).evaluate(X)).all()
