import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_erbench.analysis.statistics import Rate, grouped_rate, rate, sign_flip_p
from support.records import make_record, make_records
from support.simulation import Scenario, coverage


def test_every_graded_case_is_in_the_denominator():
    records = [make_record(f"hit{n}") for n in range(4)]
    failures = ["error", "error", "error", "crash", "timeout", "invalid"]
    records += [make_record(f"miss{n}", status=status) for n, status in enumerate(failures)]
    records += [make_record("flat", status="infeasible"), make_record("hit0", search=True)]
    found = rate(records)
    assert (found.successes, found.total, found.value) == (4, 10, 0.4)


def test_the_pass_rate_is_apart_from_recovery():
    records = [make_record(recovered=False, passed=True)]
    assert (rate(records).value, rate(records, "passed").value) == (0, 1)


def test_no_cases_say_nothing():
    assert rate([]) == Rate(0, 0, 0.0, 0.0, 1.0)


@pytest.mark.parametrize(("successes", "total"), [(0, 12), (5, 12), (12, 12), (1, 1), (170, 300)])
def test_one_case_for_each_equation_gives_wilsons_interval(successes, total):
    from scipy.stats import binomtest

    found = grouped_rate([(number < successes, 1) for number in range(total)])
    expected = binomtest(successes, total).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("solved", [0, 1, 5, 12])
def test_repeating_the_same_outcomes_does_not_narrow_the_interval(solved):
    once, often = (rate(make_records([[n < solved] * k for n in range(12)])) for k in (1, 30))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_cases_that_vary_within_equations_do_narrow_it():
    mixed, alike = grouped_rate([(3, 6)] * 40), grouped_rate([(6, 6), (0, 6)] * 20)
    assert mixed.high - mixed.low < 0.6 * (alike.high - alike.low)


def test_equations_of_one_name_in_two_suites_are_two():
    apart = rate([make_record(suite="a"), make_record(suite="b")])
    assert apart.low > rate([make_record(seed=0), make_record(seed=1)]).low


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)).filter(any), min_size=1))
def test_the_interval_holds_the_rate_and_is_never_a_point(outcomes):
    found = grouped_rate([(won, won + lost) for won, lost in outcomes])
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.low < found.high


@pytest.mark.parametrize("together", [0, 0.7, 1])
@pytest.mark.parametrize("true_rate", [0.1, 0.5])
def test_the_interval_covers_the_true_rate(together, true_rate):
    assert coverage(Scenario(30, 6, together, true_rate), trials=500) >= 0.92


@given(st.lists(st.integers(-7, 7), max_size=8))
def test_the_sign_flip_test_is_exact(changes):
    sums = [sum(flipped) for flipped in itertools.product(*((c, -c) for c in changes))]
    expected = sum(each <= sum(changes) for each in sums) / len(sums)
    assert sign_flip_p(changes) == pytest.approx(expected, abs=1e-9)


def test_it_stays_exact_on_ten_thousand_equations():
    from scipy.stats import binom

    assert sign_flip_p([-3] * 5100 + [3] * 4900) == pytest.approx(binom.cdf(4900, 10_000, 0.5))
