"""The adapter, on the real package."""

import numpy as np
import pytest

from pytest_erbench import load_datasets
from support.catalog import refusal
from support.systems import SPRING, datasets, system

sindy = pytest.importorskip("pysindy")
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def spring(tmp_path):
    return datasets(tmp_path, SPRING)[1]


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"optimizer": "sr3", "unbias": True},
        {"optimizer": "SSR"},
        {"optimizer": "frols"},
        {"ensemble": True},
        {"differentiation": "finite-difference", "differentiation_params": {"order": 4}},
        {"differentiation": "derivative", "differentiation_params": {"kind": "spline", "s": 0}},
    ],
    ids=str,
)
def test_its_usual_settings_recover_a_spring(spring, params):
    assert spring.grade("pysindy", **params).match == "exact"


def test_parameters_reach_the_optimizer_and_the_differentiation(spring):
    assert "x1" not in spring.grade("pysindy", threshold=0.5, degree=1).formula
    rough = {"differentiation": "finite-difference", "differentiation_params": {"order": 1}}
    assert not spring.grade("pysindy", **rough)


def test_waves_and_a_driving_term_are_read(tmp_path):
    text = system('a = "w", w = "0.5*cos(2*t) - sin(a)"', "[[2, 0], [0, 1]]", "[0, 10]")
    data = datasets(tmp_path, text)[1]
    params = {"library": "polynomial+fourier", "frequencies": 2, "degree": 1}
    assert data.grade("pysindy", **params)
    assert data.grade("pysindy", differentiation="finite-difference", **params).r2 > 0.999


def test_a_user_s_own_model_needs_no_wrapper(spring):
    def model(order):
        return sindy.SINDy(differentiation_method=sindy.FiniteDifference(order))

    assert spring.grade(model(4))
    assert not spring.grade(model(1))


def test_own_libraries_and_weak_forms_are_read(spring):
    custom = sindy.CustomLibrary(
        [lambda x: x, lambda x, y: x * y], [lambda x: x, lambda x, y: x + y]
    )
    assert spring.grade(sindy.SINDy(sindy.STLSQ(threshold=0), custom)).r2 > 0.9999
    weak = sindy.WeakPDELibrary(
        sindy.PolynomialLibrary(2, include_bias=False), spatiotemporal_grid=np.linspace(0, 10, 500)
    )
    assert spring.grade(sindy.SINDy(feature_library=weak)).r2 > 0.9999


def test_it_also_fits_an_equation_that_is_no_system():
    (data,) = load_datasets("nguyen", equation="nguyen-1")
    assert data.grade("pysindy")
    assert data.grade(sindy.SINDy(feature_library=sindy.PolynomialLibrary(3)))


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"optimizer": "lasso"}, "stlsq"),
        ({"treshold": 0.1}, "Did you mean 'threshold'"),
        ({"differentiation_params": {"order": 4}}, "needs a differentiation"),
    ],
)
def test_bad_parameters_are_named(spring, params, words):
    assert words in refusal(spring.grade, "pysindy", **params)
