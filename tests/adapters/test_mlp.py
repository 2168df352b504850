import numpy as np
import pytest

from erbench_adapters.builtin.mlp import Mlp
from erbench_adapters.llm.refit import fit_quality
from pytest_erbench.errors import UsageError

X, FRESH = np.random.default_rng(0).uniform(1, 5, (2, 100, 2))


def test_it_interpolates_and_has_no_formula():
    model = Mlp(random_state=0).fit(X, X.prod(axis=1))
    assert fit_quality(FRESH.prod(axis=1), model.predict(FRESH)) > 0.99
    assert model.details() == {"epochs": 300}
    assert not hasattr(model, "expression")


@pytest.mark.parametrize("unit", [1e-200, 1e-30, 1e200])
def test_units_do_not_matter(unit):
    plain = Mlp(epochs=5, random_state=0).fit(X, X[:, 0]).predict(FRESH)
    scaled = Mlp(epochs=5, random_state=0).fit(X * unit, X[:, 0] * unit).predict(FRESH * unit)
    np.testing.assert_allclose(scaled / unit, plain, rtol=1e-6)


def test_a_constant_input_and_two_rows():
    model = Mlp(epochs=5, random_state=0).fit(np.array([[1.0, 0.1], [2, 0.1]]), np.array([1.0, 2]))
    assert np.abs(model.predict(FRESH)).max() < 100


def test_the_seed_decides():
    first, again, other = (
        Mlp(epochs=2, random_state=seed).fit(X, X[:, 0]).predict(X).tolist() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_training_stops_at_the_time_limit():
    assert Mlp(time_limit=0).fit(X, X[:, 0]).details() == {"epochs": 1}


@pytest.mark.parametrize("settings", [{"layers": 64}, {"layers": [0]}, {"epochs": 1.5}])
def test_bad_settings(settings):
    with pytest.raises(UsageError, match=next(iter(settings))):
        Mlp(**settings)
