import random
from dataclasses import replace

import pytest

from pytest_erbench.errors import UsageError
from pytest_erbench.gate import Gate
from pytest_erbench.gate.budget import GateBudget
from pytest_erbench.gate.planning import plan_spending
from support.gating import MeasuredGate, baseline_of, harms, made_up_cases, record_of, run_within
from support.records import QUICK_CONDITIONS

CASES = made_up_cases(40, seeds=8)
BUG = {"status": "error", "reason": "IndexError: index 2 is out of bounds\nTraceback ..."}


def solves(count):
    return lambda case: case.equation.complexity < count


def coin(seed):
    return lambda case: random.Random(f"{seed} {case.id}").random() < 0.6


STORED = Gate(baseline=baseline_of(CASES, solves(10)))
GATES = {
    "eight seeds": STORED,
    "one seed": Gate(baseline=baseline_of(CASES[::8], solves(10))),
    "against": Gate(against="main"),
    "guided": replace(STORED, against="main"),
}


@pytest.mark.parametrize(
    ("text", "fits", "seconds"), [("50", 50, None), ("90s", 2000, 90), (" 1.5m", 2000, 90)]
)
def test_a_budget_is_fits_or_time(text, fits, seconds):
    assert (GateBudget.read(text).fits, GateBudget.read(text).seconds) == (fits, seconds)


@pytest.mark.parametrize("text", ["0", "-5", "1.5", "0m", "10M", "ten", "", "1,000"])
def test_other_budgets_are_refused(text):
    with pytest.raises(UsageError, match="such as 50, or a time"):
        GateBudget.read(text)


@pytest.mark.parametrize("gate", GATES.values(), ids=GATES)
def test_a_method_that_has_lost_everything_fails_within_20_fits(gate):
    outcome, results = run_within(200, gate, CASES, solves(0), solves(10), workers=2)
    assert harms(outcome) == {"recovery overall"}
    assert len(results.records) <= 20


@pytest.mark.parametrize("gate", GATES.values(), ids=GATES)
def test_an_unchanged_method_passes_long_before_a_large_budget_is_spent(gate):
    outcome, results = run_within(1000, gate, CASES, solves(10), solves(10))
    assert outcome.passed
    assert len(results.records) < 130


def test_the_gate_passes_early_once_it_rules_out_the_margin():
    gate = Gate(baseline=baseline_of(CASES, solves(30)))
    outcome, results = run_within(1000, gate, CASES, solves(30))
    assert (outcome.verdict, len(results.records)) == ("passed", 40)


@pytest.mark.parametrize(
    ("gate", "workers"), [(gate, workers) for gate in GATES.values() for workers in (1, 7)]
)
def test_no_more_fits_are_made_than_the_budget_has(gate, workers):
    outcome, results = run_within(21, gate, CASES, coin(1), coin(2), workers, lambda _: -1)
    assert outcome.changes
    assert 20 <= len(results.records) <= 21


def test_only_equations_that_the_baseline_solves_are_run():
    _, results = run_within(30, STORED, CASES, solves(10))
    assert {record.equation for record in results.records} == {f"eq{n}" for n in range(10)}


@pytest.mark.parametrize(
    "cases", [CASES, CASES[::8], made_up_cases(40, conditions=QUICK_CONDITIONS)], ids=len
)
def test_no_case_is_chosen_by_the_outcome_that_it_is_compared_with(cases):
    def chosen(method):
        gate = Gate(baseline=baseline_of(cases, method))
        schedule = (
            plan_spending(gate, GateBudget.read("999"), ["method"], cases).sequences[0].schedule
        )
        return [case.id for case in schedule.cases]

    first = chosen(coin(0))
    assert len(first) >= 40
    assert chosen(lambda case: coin(0)(case) != (case.id in first)) == first


def test_both_sides_are_fitted_on_seeds_that_the_guide_does_not_have():
    _, results = run_within(40, GATES["guided"], CASES, solves(10), solves(10))
    old, new = results.by_regressor()["method@main"], results.by_regressor()["method"]
    assert [record.case for record in old] == [record.case for record in new]
    assert min(record.seed for record in new) == 8
    assert {record.regressor for record in results.records[::2]} == {"method", "method@main"}


def test_misses_that_finish_first_do_not_decide():
    cases = made_up_cases(60, seeds=2)
    gate, method = Gate(baseline=baseline_of(cases, coin(0))), coin(1)

    def a_miss(running):
        return min(range(len(running)), key=lambda index: method(running[index].case))

    serial, _ = run_within(50, gate, cases, method)
    parallel, _ = run_within(50, gate, cases, method, workers=50, finishes=a_miss)
    assert serial.passed
    assert parallel.changes["method"].tests == serial.changes["method"].tests


@pytest.mark.parametrize("gate", [STORED, GATES["guided"]])
def test_fresh_seeds_show_that_one_equation_is_lost(gate):
    def all_but_one(case):
        return solves(10)(case) and case.equation.id != "eq3"

    outcome, results = run_within(50, gate, CASES, all_but_one, solves(10))
    assert harms(outcome) == {"equations lost outright"}
    assert len(outcome.changes["method"].lost) == 1, "retries count in no other test"
    assert sum(r.equation == "eq3" for r in results.by_regressor()["method"]) >= 5


def test_one_unlucky_seed_costs_one_retry():
    def method(case):
        return solves(10)(case) and (case.equation.id, case.repeat) != ("eq3", 4)

    outcome, results = run_within(50, STORED, CASES, method)
    assert outcome.passed
    assert [record.equation for record in results.records if record.seed >= 8] == ["eq3"]


def test_a_bug_ends_the_run_at_once():
    outcome, results = run_within(50, STORED, CASES, lambda c: c.equation.id != "eq3" or BUG)
    assert harms(outcome) == {"new faults"}
    assert results.records[-1].status == "error"


def test_a_bug_that_the_earlier_code_has_too_is_not_new():
    def flaky(seed):
        return lambda case: coin(seed)(case) or coin(-seed)(case) or BUG

    assert run_within(60, GATES["guided"], CASES, flaky(1), flaky(2))[0].passed


def test_needing_more_evaluations_ends_the_run_early():
    def needs(count):
        return lambda case: {"found_evaluations": count, "trace": []}

    outcome, results = run_within(
        200, Gate(baseline=baseline_of(CASES, needs(100))), CASES, needs(300)
    )
    assert harms(outcome) == {"evaluations to the law"}
    assert len(results.records) <= 20


def test_the_strict_gate_runs_what_passed_and_stops_at_the_first_loss():
    gate = replace(GATES["one seed"], is_strict=True)
    assert len(run_within(50, gate, CASES, solves(10))[1].records) == 10
    outcome, results = run_within(50, gate, CASES, solves(9))
    assert outcome.verdict == "failed"
    assert not results.records[-1].passed


def test_a_run_that_was_interrupted_is_not_finished():
    spending = plan_spending(STORED, GateBudget.read("50"), ["method"], CASES)
    spending.add(record_of(next(spending.next_fits()).case, True))
    assert not spending.is_finished


def test_no_fit_starts_that_would_overrun_a_budget_of_time(monkeypatch):
    now = 0.0
    monkeypatch.setattr("pytest_erbench.gate.budget.monotonic", lambda: now)
    spending = plan_spending(STORED, GateBudget.read("1m"), ["method"], CASES)
    while fit := next(spending.next_fits(), None):
        now += 7
        spending.add(record_of(fit.case, {"fit_seconds": 7.0}))
    assert (now, spending.is_finished) == (49, True)


def test_a_budget_for_less_than_one_case_is_refused():
    with pytest.raises(UsageError, match="not enough for one case, which takes 2"):
        plan_spending(GATES["against"], GateBudget.read("1"), ["method"], CASES)


@pytest.mark.parametrize(("budget", "word"), [(4, "inconclusive"), (5, "passed")])
def test_a_budget_that_ends_too_soon_says_how_to_settle_it(budget, word):
    outcome, _ = run_within(budget, STORED, CASES, solves(10))
    assert outcome.verdict == word
    assert all("--erbench-budget=50" in command for command in outcome.commands.values())


def test_laws_that_need_no_search_get_few_of_the_fits():
    def method(case):
        return {"found_evaluations": 1 if case.equation.complexity < 30 else 900, "trace": []}

    _, results = run_within(28, Gate(baseline=baseline_of(CASES, method)), CASES, method)
    assert sum(record.found_evaluations == 1 for record in results.records) == 8


@pytest.mark.parametrize(("table", "bug"), [("operon", "half_budget"), ("gp", "no_inverse")])
def test_real_regressions_are_caught_in_50_fits(table, bug):
    """benchmarks/test_gate_statistics.py has the same on enough trials to give the rates."""
    tallies = MeasuredGate(table).simulate(["base", bug], trials=5)
    assert tallies["base"]["passed"] >= 4
    assert tallies[bug]["failed"] >= 4
