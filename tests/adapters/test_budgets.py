"""Budgets in evaluations, time limits and candidates, on the real libraries."""

import functools
import threading
import time

import pytest
from gplearn.genetic import SymbolicRegressor as GplearnRegressor

from erbench_adapters.builtin.sparse import Sparse
from erbench_adapters.libraries.gplearn import Gplearn
from erbench_adapters.libraries.operon import Operon
from erbench_adapters.llm.guided import LlmGuided
from erbench_adapters.llm.hybrid import Hybrid
from pytest_erbench.errors import UsageError
from support.running import problem

DATA = problem("sin(x0*x1)/x0 + log(x0 + x1**2)")
SEARCHES = {
    "operon": (functools.partial(Operon, 3, population_size=100), 6000),
    "gplearn": (functools.partial(Gplearn, 3, population_size=50), 260),
    "sparse": (Sparse, 3000),
}
each_search = pytest.mark.parametrize(("build", "budget"), SEARCHES.values(), ids=SEARCHES)


def watched_fit(regressor):
    seen = []
    regressor.fit(DATA.X, DATA.y, lambda formula, evaluations: seen.append((formula, evaluations)))
    return seen


@each_search
def test_candidates_change_nothing_and_end_with_the_answer(build, budget):
    watched, plain = build(max_evaluations=budget), build(max_evaluations=budget)
    formulas, counts = zip(*watched_fit(watched), strict=True)
    if hasattr(plain, "estimator"):
        plain.estimator.fit(DATA.X, DATA.y)  # the library alone, with none of the adapter's hooks
    else:
        plain.fit(DATA.X, DATA.y)
    assert formulas[-1] == watched.expression() == plain.expression()
    assert len(set(formulas)) > 1
    assert list(counts) == sorted(set(counts))
    assert counts[-1] <= watched.evaluations_
    assert 0.8 * budget < watched.evaluations_ < 1.01 * budget
    assert not watched.out_of_time_


@each_search
def test_a_candidate_is_the_answer_of_a_run_with_that_budget(build, budget):
    formula, evaluations = watched_fit(build(max_evaluations=budget))[-2]
    assert build(max_evaluations=evaluations).fit(DATA.X, DATA.y).expression() == formula


@pytest.mark.parametrize(
    "settings",
    [
        {"objectives": ["r2"]},
        {"model_selection_criterion": "minimum_description_length"},
        {"model_selection_criterion": "akaike_information_criterion"},
        {"model_selection_criterion": "mean_squared_error"},
        {"objectives": ["c2", "length"], "add_model_intercept_term": False},
    ],
    ids=str,
)
def test_operons_candidates_are_chosen_as_its_answer_is(settings):
    operon = Operon(3, max_evaluations=3000, population_size=100, **settings)
    assert watched_fit(operon)[-1][0] == operon.expression()
    assert 3000 <= operon.evaluations_ < 3030


@each_search
def test_a_slow_machine_gives_the_same_candidates(build, budget):
    slowed = []

    def dawdle(formula, evaluations):
        slowed.append((formula, evaluations))
        time.sleep(0.01)

    build(max_evaluations=budget).fit(DATA.X, DATA.y, dawdle)
    assert slowed == watched_fit(build(max_evaluations=budget))


@each_search
def test_the_time_limit_ends_an_endless_search_and_says_so(build, budget):
    regressor = build(time_limit=1e-4, max_evaluations=10**12).fit(DATA.X, DATA.y)
    assert regressor.out_of_time_
    assert regressor.expression()


@each_search
def test_an_interrupt_ends_an_endless_search(build, budget):
    class Interrupt(BaseException):
        pass

    def interrupt(formula, evaluations):
        assert threading.current_thread() is threading.main_thread()
        raise Interrupt

    before = set(threading.enumerate())
    with pytest.raises(Interrupt):
        build(max_evaluations=10**12).fit(DATA.X, DATA.y, interrupt)
    assert set(threading.enumerate()) <= before


def test_a_budget_lifts_only_a_limit_on_generations_that_the_user_did_not_set():
    adapters = [
        Gplearn(max_evaluations=1e5),
        Gplearn(max_evaluations=100_000, generations=7),
        Gplearn.around(GplearnRegressor(), 0, None, 100_000),
        Gplearn.around(GplearnRegressor(generations=7), 0, None, 100_000),
        Gplearn.around(GplearnRegressor(), 0, None),
    ]
    assert [adapter.estimator.generations for adapter in adapters] == [100, 7, 100, 7, 20]


@pytest.mark.parametrize("build", [Operon, Gplearn])
def test_a_budget_in_seconds_is_spent_unless_the_user_ends_the_search(build):
    small = functools.partial(build, 0, population_size=20, library_defaults=True)
    spent = small(time_limit=0.3, max_seconds=0.3).fit(DATA.X, DATA.y)
    assert spent.out_of_time_
    assert not small(time_limit=60, max_seconds=60, generations=1).fit(DATA.X, DATA.y).out_of_time_


def test_a_budget_in_seconds_lifts_operons_cap_on_evaluations():
    assert Operon(0, 3600.0).estimator.max_evaluations == 500_000
    assert Operon(0, 3600.0, max_seconds=3600).estimator.max_evaluations > 10**12


@pytest.mark.parametrize(
    ("build", "ours"),
    [(Operon, {"allowed_symbols"}), (Gplearn, {"function_set", "low_memory"})],
)
def test_library_defaults_leave_all_but_the_operators_to_the_library(build, ours):
    estimator = build(library_defaults=True).estimator
    theirs = type(estimator)().get_params()
    assert {name for name, value in estimator.get_params().items() if value != theirs[name]} == ours


def test_operon_keeps_a_shorter_time_limit_of_its_own():
    assert Operon(0, 48.0, max_time=5).estimator.max_time == 5


@pytest.mark.parametrize("value", [0, 2.5, "many"])
def test_a_bad_budget_is_misuse(value):
    with pytest.raises(UsageError, match="max_evaluations must be a whole number"):
        Gplearn(max_evaluations=value)


@pytest.mark.parametrize(
    ("outer", "role", "others"),
    [
        (Hybrid, "formula", {"network_params": {"epochs": 1}, "probe": False}),
        (LlmGuided, "search", {}),
    ],
)
def test_a_regressor_gives_its_budget_to_the_one_inside(outer, role, others):
    inner = {role: "erbench_adapters.builtin.sparse:Sparse"}
    fitted = outer(**inner, **others, max_evaluations=500).fit(DATA.X, DATA.y)
    assert fitted.evaluations_ == Sparse(max_evaluations=500).fit(DATA.X, DATA.y).evaluations_
    assert not fitted.out_of_time_
    with pytest.raises(UsageError, match=f"in {role}=.*cannot take a budget"):
        outer(**{role: "cmd:echo x0"}, max_evaluations=500)
