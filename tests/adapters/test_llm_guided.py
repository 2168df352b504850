import numpy as np
import pytest

from erbench_adapters.libraries.operon import Operon
from erbench_adapters.llm.guided import LlmGuided
from pytest_erbench import parse
from pytest_erbench.adapting import Regressor, UsageError
from support.chat_server import chat_server, says, settings_for
from support.formula_sides import CALLS, SAYS

X = np.random.default_rng(0).uniform(1, 5, (100, 2))
SMALL_SEARCH = {"population_size": 100, "generations": 10}


@pytest.fixture(autouse=True)
def _fresh():
    CALLS.clear()


def fit(reply, y, search="x0", **settings):
    settings = {"search": SAYS, "search_params": {"text": search}, **settings}
    with chat_server(reply) as server:
        return LlmGuided(**settings_for(server, **settings)).fit(X, y)


def assert_is(model, y, rtol=1e-6):
    np.testing.assert_allclose(parse(model.expression(), 2).evaluate(X), y, rtol=rtol)
    np.testing.assert_allclose(model.predict(X), y, rtol=rtol)


def test_without_a_model_it_is_the_plain_search():
    y = X[:, 0] * X[:, 1]
    model = LlmGuided(search_params=SMALL_SEARCH, random_state=3).fit(X, y)
    plain = Operon(random_state=3, **SMALL_SEARCH).fit(X, y)
    assert model.expression() == parse(plain.expression(), dialect="operon").text()
    assert model.details() == {"route": "search"}


@pytest.mark.parametrize(
    ("spec", "role", "share"), [("llm-guided", "search", 8), ("hybrid", "formula", 6)]
)
def test_a_budget_in_seconds_reaches_the_inner_method(tmp_path, spec, role, share):
    inner = tmp_path / f"timed_{role}.py"
    inner.write_text("def fit(X, y, max_seconds=1): return f'{max_seconds}*exp(x0)'")
    outer = Regressor(spec, {role: f"{inner}:fit"}, max_seconds=8)
    model = outer.fit(X, 7 * np.exp(X[:, 0]), seed=0, time_limit=8)
    np.testing.assert_allclose(model.predict(X), share * np.exp(X[:, 0]))


def test_a_proposal_that_fits_once_refitted_needs_no_search():
    y = 2.5 * X[:, 0] * X[:, 1]
    model = fit("y = x0 + x1\ny = 2*x0*x1", y)
    assert model.details()["route"] == "proposal"
    assert not CALLS
    assert_is(model, y)


def test_a_close_proposal_and_its_functions_become_inputs_of_the_search():
    y = 5 * np.tanh(X[:, 0] / 2) + 0.2 * X[:, 1]
    model = fit("y = 5*tanh(x0/2) + 0.6", y, search="5*x3 + 0.2*x1", refit=False)
    details = model.details()
    assert (details["route"], details["winner"]) == ("guided-search", "search")
    assert details["guides"] == ["5*tanh(x0/2) + 0.6", "tanh(x0/2)"]
    np.testing.assert_allclose(CALLS[0]["X"][:, 3], np.tanh(X[:, 0] / 2))
    assert_is(model, y)


@pytest.mark.slow
def test_guidance_lends_operon_a_function_that_it_lacks():
    y = np.abs(X[:, 0] - 3) * X[:, 1]
    settings = {"search": "operon", "search_params": SMALL_SEARCH, "refit": False}
    with chat_server("y = 3*abs(x0 - 3)") as server:
        model = LlmGuided(**settings_for(server, random_state=0, **settings)).fit(X, y)
    assert model.details()["route"] == "guided-search"
    np.testing.assert_allclose(model.predict(X), y, atol=1e-3)


@pytest.mark.parametrize("reply", ["y = x1", "No idea.", says("y = x0**2", "length")])
def test_a_poor_reply_leaves_the_search_cold(reply):
    model = fit(reply, X[:, 0] ** 2, search="x0*x0")
    assert (model.details()["route"], model.expression()) == ("search", "x0*x0")
    np.testing.assert_array_equal(CALLS[0]["X"], X)


def test_the_law_beats_a_longer_formula_that_fits_the_noise_slightly_better():
    noise = 0.1 * np.random.default_rng(1).normal(size=100)
    y = X[:, 0] * X[:, 1] + noise
    longer = f"x0*x1 + {float(noise.mean())!r}"
    model = fit("y = x0*x1", y, search=longer, refit=False)
    assert (model.details()["winner"], model.expression()) == ("proposal", "x0*x1")


def test_accept_r2_sets_what_fits():
    model = fit("y = x0*x1", X[:, 0] * X[:, 1] + 0.3, refit=False, accept_r2=0.95)
    assert model.details()["route"] == "proposal"


def test_the_search_gets_the_time_that_the_model_left():
    fit(says("y = x1", delay=0.2), X[:, 0], time_limit=100, random_state=5, refit=False)
    assert 50 < CALLS[0]["time_limit"] <= 99.8
    assert CALLS[0]["seed"] == 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "m"}, "needs base_url and model"),
        ({"serch": "pysr"}, "Did you mean 'search'"),
        ({"search": "opern"}, "Did you mean 'operon'"),
        ({"search_params": {"generatons": 1}}, "Did you mean 'generations'.*search_params"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(UsageError, match=message):
        LlmGuided(**settings)


def test_a_search_without_a_formula_is_refused():
    with pytest.raises(UsageError, match="gives a formula"):
        LlmGuided("mlp", {"epochs": 1}).fit(X, X[:, 0])
