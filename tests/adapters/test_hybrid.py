"""Each of the hybrid's rules is reached, and is left out by its switch."""

import numpy as np
import pytest

from erbench_adapters.builtin.mlp import Mlp
from erbench_adapters.llm import hybrid
from erbench_adapters.llm.hybrid import (
    Blend,
    Hybrid,
    is_transcendental,
    network_fails_probe,
    route_by_fit,
)
from erbench_adapters.llm.refit import fit_quality
from pytest_erbench import parse
from pytest_erbench.adapting import UsageError
from support.chat_server import chat_server, settings_for
from support.formula_sides import CALLS, SAYS, SAYS_WITH_NAMES

X = np.random.default_rng(0).uniform(1, 5, (60, 2))
FAR = X + 10
QUICK = {"layers": [32], "epochs": 80, "learning_rate": 0.03}
NO_RULES = dict.fromkeys(
    ["refit", "transcendental", "probe", "formula_feature", "distance_gate"], False
)


def fit(text, law, **rules):
    """With only the given rules switched on."""
    model = Hybrid(SAYS, {"text": text}, QUICK, random_state=0, **NO_RULES | rules)
    return model.fit(X, parse(law).evaluate(X))


def taken(model):
    details = model.details()
    if details["route"] == "formula":
        np.testing.assert_array_equal(parse(model.expression()).evaluate(FAR), model.predict(FAR))
    else:
        assert model.expression() is None
    return details["route"], details["rule"]


@pytest.mark.parametrize(
    ("formula_r2", "network_r2", "route"),
    [
        (0.99, 0.9, "formula"),
        (0.85, 0.1, "formula"),
        (1.0, 0.96, "blend"),
        (0.84, 0.7, "blend"),
        (0.86, 0.99, "blend"),
        (0.8, 0.99, "network"),
        (0.84, 0.2, "network"),
        (0.45, 0.5, "network"),
        (-np.inf, 0.9, "network"),
    ],
)
def test_the_rule_on_training_fit(formula_r2, network_r2, route):
    assert route_by_fit(formula_r2, network_r2) == route


def test_a_formula_that_fits_far_better_is_taken():
    assert taken(fit("sin(40*x0)", "sin(40*x0)")) == ("formula", "fit")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((f"1 + {name}(x0)", True) for name in ["exp", "log", "sqrt", "sin", "cos", "erf"]),
        *((text, True) for text in ["max(x0, 1)", "min(x0, 1)", "x0**0.75", "x0**(1/3)"]),
        *((text, False) for text in ["x0/x1", "x0**2", "x0**1.5", "0.5**x0", "abs(x0)"]),
    ],
)
def test_transcendental_tokens(text, expected):
    assert is_transcendental(parse(text)) is expected


def test_a_transcendental_formula_is_taken():
    assert taken(fit("log(x0)", "log(x0)", transcendental=True)) == ("formula", "transcendental")
    assert taken(fit("log(x0)", "log(x0)")) == ("blend", "fit")


def test_the_formula_is_taken_when_the_probe_network_fails():
    assert taken(fit("x0**6", "x0**6", probe=True)) == ("formula", "probe")
    assert taken(fit("x0**6", "x0**6")) == ("blend", "fit")


def test_a_probe_that_the_network_passes_changes_nothing():
    assert taken(fit("x1", "x1", probe=True)) == ("blend", "fit")


def test_the_probe_needs_five_rows():
    assert not network_fails_probe(X[:26], X[:26, 0] ** 6, 0, 60)
    assert network_fails_probe(X[:27], X[:27, 0] ** 6, 0, 60)


def test_the_network_gets_the_formula_as_an_input():
    law, half = "x0 + sin(40*x1)/2", "3 + sin(40*x1)/2"
    fresh = np.random.default_rng(1).uniform(1, 5, (200, 2))
    helped, alone = fit(half, law, formula_feature=True), fit(half, law)
    assert (taken(helped), taken(alone)) == (("network", "formula-feature"), ("network", "fit"))
    scores = [fit_quality(parse(law).evaluate(fresh), m.predict(fresh)) for m in (helped, alone)]
    assert scores[0] > 0.98 > 0.92 > scores[1]


def test_the_gate_leaves_far_points_to_the_formula():
    gated, plain = fit("x0*x1 + 0.5", "x0*x1", distance_gate=True), fit("x0*x1 + 0.5", "x0*x1")
    assert (taken(gated), taken(plain)) == (("blend", "distance-gate"), ("blend", "fit"))
    by_formula = FAR.prod(axis=1) + 0.5
    np.testing.assert_allclose(gated.predict(FAR), by_formula)
    assert (plain.predict(FAR) < 0.9 * by_formula).all()
    np.testing.assert_allclose(gated.predict(np.vstack([X, FAR]))[:60], gated.predict(X))


def test_blend_weights():
    points, y = np.arange(4.0)[:, None], np.array([-2.0, -2, 2, 2])
    wiggle = np.array([1, -1, 1, -1])
    sides = y + 0.5 * wiggle, y + wiggle  # R² of 15/16 and 3/4
    asked = np.array([[1.5], [3.1], [-0.1]])
    formula, network = 0.3 * (15 / 16) / 0.5, 0.7 * 0.75 / 1
    gated = Blend(points, y, *sides, gated=True).formula_share(asked)
    np.testing.assert_allclose(gated, [formula / (formula + network), 1, 1])
    np.testing.assert_allclose(Blend(points, y, *sides, gated=False).formula_share(asked), 15 / 27)


def test_poor_constants_are_refitted():
    model = fit("9*log(x0)", "2*log(x0)", refit=True, transcendental=True)
    assert model.details()["refitted"]
    np.testing.assert_allclose(model.predict(FAR), 2 * np.log(FAR[:, 0]))
    assert not fit("2.01*log(x0)", "2*log(x0)", refit=True, transcendental=True).details()[
        "refitted"
    ]


@pytest.mark.parametrize("text", ["9*log(x0)", "log(x0 - 3)"])
def test_no_rule_helps_a_formula_that_is_worse_than_the_mean(text):
    model = fit(text, "x0**6", transcendental=True, probe=True, formula_feature=True)
    assert taken(model) == ("network", "fit")


@pytest.mark.parametrize(
    ("text", "route"), [("x0 + 0*log(9 - x0)", "blend"), ("x0/3 + 2 + 0*log(9 - x0)", "network")]
)
def test_the_network_answers_where_the_formula_is_undefined(text, route):
    model = fit(text, "x0", formula_feature=True, distance_gate=True)
    assert taken(model)[0] == route
    assert np.isfinite(model.predict(FAR)).all()


def test_an_unreadable_formula_leaves_the_network():
    model = fit("cub(x0)", "x0")
    assert taken(model) == ("network", "no-formula")
    assert "cub" in model.details()["formula_fault"]
    alone = Mlp(random_state=0, **QUICK).fit(X, X[:, 0])
    np.testing.assert_array_equal(model.predict(X), alone.predict(X))


def test_the_formula_side_is_read_in_its_dialect():
    model = Hybrid(SAYS, {"text": "log(X1)", "dialect": "operon"}).fit(X, np.log(X[:, 0]))
    assert model.expression() == "log(x0)"


@pytest.mark.parametrize(("side", "text"), [(SAYS, "log(x1)"), (SAYS_WITH_NAMES, "log(x2)")])
def test_names_are_not_applied_twice(side, text):
    model = Hybrid(side, {"text": text}).fit(X, np.log(X[:, 1]), ["x1", "x2"], "A hint")
    assert model.expression() == "log(x2)"
    np.testing.assert_array_equal(model.predict(X), np.log(X[:, 1]))


def test_a_language_model_as_the_formula_side():
    with chat_server("y = exp(t)") as server:
        model = Hybrid("llm", settings_for(server))
        assert model.fit(X, np.exp(X[:, 0]), ["t", "u"]).expression() == "exp(t)"
        assert model.details()["formula_side"]["reply"] == "y = exp(t)"


def test_no_part_is_given_more_than_the_time_that_is_left(monkeypatch):
    limits = []

    class Noting(Mlp):
        def fit(self, X, y):
            limits.append(self.time_limit)
            return super().fit(X, y)

    monkeypatch.setattr(hybrid, "Mlp", Noting)
    fit("x0/3 + 2", "x0", formula_feature=True, time_limit=1000)
    assert CALLS[-1]["time_limit"] == pytest.approx(750, abs=30)
    assert limits == pytest.approx([500, 1000], abs=30)
    assert limits[-1] < 1000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"probe": "off"}, "probe must be True or False"),
        ({"formula": "sprase"}, "Did you mean 'sparse'"),
        ({"network_params": {"epoch": 1}}, "Did you mean 'epochs'"),
        ({"formula": "llm"}, "base_url.*formula_params"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(UsageError, match=message):
        Hybrid(**settings)
