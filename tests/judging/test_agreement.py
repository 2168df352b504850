"""The check of a formula against predict."""

import numpy as np
import pytest

from pytest_erbench import parse
from pytest_erbench.judging.metrics.agreement import dialect_hint, disagreement

X = np.random.default_rng(0).uniform(1, 5, (100, 3))
a, b, _ = X.T
a32, b32, _ = X.T.astype(np.float32)

pytestmark = pytest.mark.filterwarnings("error")


def check(text, predicted, dialect=None):
    return disagreement(text, parse(text, 3, dialect=dialect), X, predicted, None, dialect)


@pytest.mark.parametrize("scale", [1, 1e-60, 1e200])
def test_a_formula_that_is_not_the_model(scale):
    assert check(f"{scale}*x0/x1", scale * a / b) is None
    found = check(f"{scale}*x0/x1", scale * (3 * a / b + 2))
    assert found.error == pytest.approx(0.8, abs=0.02)
    assert "on 100 of 100 rows, typically by 8" in found.message
    assert "dialect" not in found.message


@pytest.mark.parametrize(
    ("text", "predict"),
    [
        ("(x0/1000 + 1000) - 1000", lambda: (a32 / 1000 + 1000) - 1000),
        ("sin(100000*x0*x1)", lambda: np.sin(100000 * a32 * b32)),
        ("exp(30*x0)/exp(29*x0)", lambda: np.exp(30 * a32) / np.exp(29 * a32)),
        ("1e-30*x0*1e-30", lambda: np.float32(1e-30) * a32 * np.float32(1e-30)),
        ("sqrt(x0 - 3)", lambda: np.sqrt(a32 - 3)[:, None]),
    ],
)
def test_float32_raises_no_false_alarm(text, predict):
    with np.errstate(all="ignore"):
        predicted = predict()
    assert check(text, predicted) is None


@pytest.mark.parametrize(
    ("text", "predicted"),
    [
        ("x0*x1", np.float32(1.01) * a32 * b32),
        ("0.000*x0", 1e-7 * a32),
        ("x0", np.where(a > 4.5, 0, a)),
        ("x0", np.full(100, np.nan)),
        ("log(-x0)", a),
        ("x0", a[:5]),
    ],
)
def test_real_differences_are_found(text, predicted):
    assert 0.009 < check(text, predicted).error <= 1


@pytest.mark.parametrize(
    ("text", "predicted", "dialect", "hint"),
    [
        ("x1*x2", a * b, None, '`dialect = {"index_base": 1}` (variables count from 1)'),
        ("X1*X2", a * b, None, '`dialect = "operon"`'),
        ("X1", b, "operon", '{"base": "operon", "index_base": 0}'),
        ("sqrt(sub(X0, X1))", abs(a - b) ** 0.5, None, '`dialect = "gplearn"`'),
    ],
)
def test_the_hint_names_a_reading_that_agrees(text, predicted, dialect, hint):
    assert hint in check(text, predicted, dialect).message


def test_a_hint_for_unreadable_text():
    assert dialect_hint("add(ARG0, ARG1)", X) == ' The formula can be read with `dialect = "deap"`.'
    assert "agrees with predict" in dialect_hint("add(ARG0, ARG1)", X, a + b)
    assert dialect_hint("add(ARG0, ARG1)", X, a - b) == ""
    assert dialect_hint("cub(x0)", X) == ""
    assert dialect_hint("x0", X, dialect="nonsense") == ""
