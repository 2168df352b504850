import functools

import numpy as np
import pytest

from pytest_erbench.perturb.perturbation import Perturbation
from pytest_erbench.problems.domain import Variable
from pytest_erbench.results.record import Confirmation, Step
from pytest_erbench.running.runner import FitResult
from support.planted import equation, search, sound, unlucky, weak_if


def found(record):
    return str(Perturbation(tuple(record.perturbation or ())))


def misfit(X, y):
    return np.abs(y - 2.5 * X[:, 0] * X[:, 1]) / np.sqrt(np.mean(y**2))


def is_sorted(values):
    return bool(np.all(np.diff(values) >= 0))


def is_tiny(X, y):
    return np.abs(X[:, 1]).max() < 1e-2


# The law is 2.5*a*b, with a in [1, 5] and b in [20, 60], on 200 rows.
LOSSLESS = {
    "reorder-rows=by-y": lambda X, y: is_sorted(y),
    "reorder-rows=by-x1": lambda X, y: is_sorted(X[:, 1]),
    "reorder-columns=swapped": lambda X, y: 20 < X[:, 0].min() < 25 and X[:, 1].max() < 6,
    "repeat-rows=3": lambda X, y: len(y) > 2 * len(np.unique(y)),
    "add-columns=10": lambda X, y: X.shape[1] > 7,
    "flip-sign:x1": lambda X, y: X[:, 1].max() < 0,
    "scale-target=0.001": lambda X, y: np.abs(y).max() < 1,
    "scale-target=1e6": lambda X, y: np.abs(y).max() > 2e8,
    "scale-input:x1=0.0001": is_tiny,
    "scale-input:x0=1e-6": lambda X, y: X.std(axis=0).min() < 5e-6,
    "scale-input:x1=1000": lambda X, y: X.std(axis=0).max() > 5000,  # x0 would need 10000
    "scale-input:x0=0.001,scale-input:x1=0.0001": lambda X, y: np.abs(X).max() < 0.01,
    "shift-input:x0=300": lambda X, y: X[:, 0].mean() > 100 * X[:, 0].std(),
    "shift-input:x1=30000": lambda X, y: X[:, 1].mean() > 500 * X[:, 1].std(),
}
LOSSY = {
    "fewer-rows=20": lambda X, y: len(y) < 25,
    "narrow=0.1": lambda X, y: len(y) > 50 and np.ptp(X[:, 0]) < 0.6,
    "round=3": lambda X, y: np.allclose(X[:, 0], X[:, 0].round(2), rtol=0, atol=1e-12),
    "noise=0.01": lambda X, y: np.median(misfit(X, y)) > 0.003 and len(np.unique(y)) == len(y),
    "outliers=0.05": lambda X, y: np.mean(misfit(X, y) > 0.8) > 0.03,
}


@pytest.mark.parametrize("weakness", LOSSLESS)
def test_a_planted_weakness_is_named_alone_at_its_mildest_level(weakness):
    record, requests = search(weak_if(LOSSLESS[weakness]))
    assert (found(record), record.passed, record.status) == (weakness, False, "ok")
    assert record.search.fits == len(requests) <= 150
    assert not record.search.out_of_budget


@pytest.mark.parametrize("weakness", LOSSY)
def test_so_is_one_to_lost_information_on_request(weakness):
    record, _ = search(weak_if(LOSSY[weakness]), kinds=tuple(w.split("=")[0] for w in LOSSY))
    assert found(record) == weakness


def test_a_sound_method_passes_and_loses_no_information_by_default():
    record, requests = search(sound)
    assert (record.passed, record.perturbation, record.match) == (True, None, "exact")
    assert record.reason == f"No weakness found in {len(requests)} fits."
    assert record.search.unconfirmed == []
    assert 80 < len(requests) <= 150
    assert all(len(np.unique(request.y)) == 200 for request in requests)


def test_noise_widens_the_tolerance():
    record, _ = search(
        lambda X, y: "2.5*x0*x1" if misfit(X, y).max() < 1e-9 else "2.55*x0*x1",
        perturb_replay="noise=0.01",
    )
    assert record.passed
    assert search(sound, kinds=("noise", "outliers", "round"), fits=50)[0].passed


def test_a_weakness_that_takes_two_changes_is_drawn_and_shrunk():
    record, _ = search(weak_if(lambda X, y: X.shape[1] > 2 and len(y) > 200))
    assert found(record) == "add-columns=1,repeat-rows=2"
    assert record.reason == (
        "Recovers law, but not when 1 irrelevant column is added and each row occurs 2 times."
    )


def test_a_finding_is_confirmed_on_fresh_seeds_beside_clean_controls():
    record, requests = search(weak_if(is_tiny))
    assert record.search.confirmation == Confirmation(6, 6, 0)
    controls, perturbed = requests[-12::2], requests[-11::2]
    seeds = [request.seed for request in perturbed]
    assert seeds == [request.seed for request in controls]
    assert len(set(seeds) - {request.seed for request in requests[:-12]}) == 6
    assert len({request.y[0] for request in controls}) == 6
    assert [is_tiny(r.X, r.y) for r in controls + perturbed] == [False] * 6 + [True] * 6


def test_the_record_holds_the_finding_as_data():
    record, _ = search(weak_if(is_tiny), kinds=("scale-input",))
    assert record.perturbation == [Step("scale-input", 1, 0.0001)]
    assert record.reason == "Recovers law, but not when x1 (b) is multiplied by 0.0001."
    assert (record.formula, record.search.truth) == ("x0", "2.5*x0*(x1*10000)")
    assert record.search.clean_formula.endswith(tuple("0123456789"))
    assert (record.search.clean_match, record.match) == ("exact", "none")


def test_bad_luck_does_not_hide_a_weakness():
    record, _ = search(unlucky(weak_if(is_tiny), 0.2, seed=0))
    assert found(record) == "scale-input:x1=0.0001"


@pytest.mark.parametrize("fits", [14, 15, 25])
def test_a_small_budget_is_kept_and_said_to_have_run_out(fits):
    for method in sound, weak_if(lambda X, y: np.abs(y).max() > 2e8):
        record, requests = search(method, fits=fits)
        assert record.search.fits == len(requests) <= fits
        assert record.search.out_of_budget
        assert "The budget ran out" in record.reason


def test_a_missed_clean_problem_is_skipped_after_one_fit():
    record, requests = search(lambda X, y: "x0 + x1")
    assert (record.status, record.passed, len(requests)) == ("skipped", False, 1)
    assert record.reason.startswith("the clean problem is missed on law (none: ")


def test_an_infeasible_problem_costs_no_fit():
    record, requests = search(sound, equation("a - a + 1", Variable("a", 1, 2)))
    assert (record.status, requests) == ("infeasible", [])


def test_kinds_that_do_not_apply_are_a_skip():
    law = equation("2*a", Variable("a", 1, 2))
    record, _ = search(lambda X, y: "2*x0", law, kinds=("reorder-columns",))
    assert record.status == "skipped"


def test_a_target_that_becomes_constant_is_no_finding():
    law = equation("1000 + a", Variable("a", 1, 2))
    record, requests = search(lambda X, y: "1000 + x0" if np.ptp(y) else "1", law, kinds=("round",))
    assert record.passed
    assert len(requests) == 4  # the clean problem, and 6, 5 and 4 digits


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (FitResult("timeout", message="no answer"), "timeout", "runs out of time"),
        (FitResult("crash", message="SIGSEGV"), "crash", "crashes"),
        (FitResult("error", message="ValueError"), "error", "raises an error"),
        ("cub(x0)", "invalid", "gives an invalid formula"),
        ("-3*x0*x1", "ok", "only up to a factor"),
        ("0.5 - 2.5*x0*x1", "ok", "only up to an offset"),
    ],
)
def test_faults_and_lesser_matches_are_findings(answer, status, words):
    record, _ = search(lambda X, y: answer if X.min() < 0 else sound(X, y), kinds=("flip-sign",))
    assert (record.status, record.passed) == (status, False)
    assert record.reason == f"Recovers law, but {words} when the sign of x0 (a) is flipped."


def test_a_method_is_held_to_its_own_clean_match():
    record, _ = search(lambda X, y: f"1.1*({sound(X, y)})", fits=50)
    assert (record.passed, record.match) == (True, "scale")
    assert search(lambda X, y: f"1.1*({sound(X, y)})", require="exact")[0].status == "skipped"


def test_an_accuracy_rule_asks_for_accuracy_alone():
    def rough(X, y):
        return f"{sound(X, y)} + sin(x0)" if X.min() < 0 else sound(X, y)

    assert search(rough, kinds=("flip-sign",), require="r2:0.99")[0].passed
    record, _ = search(rough, kinds=("flip-sign",), require="r2:0.9999999")
    assert record.reason.startswith("Reaches r2:0.9999999 on law, but not when")


def test_too_few_digits_are_caught_where_constants_must_cancel():
    law = equation("1.2345678*a*b", Variable("a", 1, 5), Variable("b", 20, 60))
    record, _ = search(functools.partial(sound, digits=4), law)
    assert [step.kind for step in record.perturbation] == ["shift-input"]


@pytest.mark.parametrize("change", ["scale-input:x0=1e6", "shift-input:x1=100,scale-target=1e-6"])
def test_units_do_not_mislead_the_sympy_judge(change):
    assert search(sound, judge="sympy", perturb_replay=change)[0].passed


def test_hints_follow_their_columns():
    change = "add-columns=1,reorder-columns=reversed"
    record, requests = search(lambda X, y: "2.5*a*b", hints=True, perturb_replay=change)
    assert record.passed
    assert requests[1].variable_names == ["u1", "b", "a"]


def test_a_replay_makes_the_very_fit_of_the_finding():
    method = weak_if(LOSSY["noise=0.01"])
    record, requests = search(method, kinds=("noise",))
    again, (_, replayed) = search(method, fits=None, perturb_replay=found(record))
    assert (again.passed, again.perturbation) == (False, record.perturbation)
    assert any(r.seed == replayed.seed and np.array_equal(r.y, replayed.y) for r in requests)


def test_a_replay_that_does_not_apply_is_a_skip():
    record, _ = search(sound, perturb_replay="flip-sign:x7")
    assert record.status == "skipped"
    assert record.reason == "flip-sign:x7 does not apply: the equation has no x7"
