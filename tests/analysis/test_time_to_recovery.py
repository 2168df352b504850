import pytest

from pytest_erbench.analysis.statistics import rate
from pytest_erbench.analysis.summary import totals
from pytest_erbench.analysis.time_to_recovery import recovery_curve
from pytest_erbench.options import Settings
from support.records import make_record

TEN_SECONDS = Settings(timeout=10.0)
RECORDS = [
    make_record("instant", found_seconds=0.001, found_evaluations=1, evaluations=900),
    make_record("lost", False, found_seconds=0.1, found_evaluations=100, evaluations=1000),
    make_record("final answer only", fit_seconds=1.0, evaluations=1000),
    make_record("never", False, fit_seconds=10.0, evaluations=1000, stopped="clock", trace=[]),
    make_record("crashed at once", status="crash", fit_seconds=0.0),
    make_record("left out", status="infeasible"),
]


def test_fits_that_never_find_the_law_stay_in_the_denominator():
    curve = recovery_curve(RECORDS, TEN_SECONDS)
    assert [curve.at(budget).value for budget in (0, 0.01, 0.1, 1, 10)] == [0, 0.2, 0.4, 0.6, 0.6]
    assert (curve.median, curve.median_if_found) == (1.0, 0.1)
    assert recovery_curve(RECORDS[2:], TEN_SECONDS).median is None


def test_a_budget_in_seconds_is_scored_and_not_the_timeout_behind_it():
    curve = recovery_curve(RECORDS, Settings(seconds=10.0, timeout=600.0))
    assert (curve.end, curve.score) == (10, recovery_curve(RECORDS, TEN_SECONDS).score)


def test_the_curve_ends_at_the_rate_of_the_run_with_its_interval():
    records = [make_record(f"eq{n % 4}", n % 3 > 0, seed=n) for n in range(12)]
    assert recovery_curve(records, TEN_SECONDS).at(10) == rate(records)


def test_the_score_is_the_area_over_three_decades_of_the_budget():
    assert recovery_curve(RECORDS, TEN_SECONDS).score == pytest.approx((1 + 2 / 3 + 1 / 3) / 5)
    late = recovery_curve([make_record(fit_seconds=11.0)], TEN_SECONDS)
    assert (late.score, late.end) == (0, 11)


def test_evaluations_are_the_unit_where_they_were_the_budget():
    curve = recovery_curve(RECORDS, Settings(evaluations=1000))
    assert (curve.unit, curve.median) == ("evaluations", 1000)
    assert curve.score == pytest.approx((1 + 1 / 3) / 5)


def test_seconds_end_with_the_longest_fit_unless_they_were_the_only_budget():
    assert recovery_curve(RECORDS, Settings(seconds=48.0), "seconds").end == 48
    assert recovery_curve(RECORDS, Settings(timeout=60.0), "seconds").end == 10
    assert recovery_curve(RECORDS, Settings(seconds=48.0, evaluations=1000), "seconds").end == 10


def test_with_no_budget_there_is_no_score_and_with_no_count_no_curve():
    assert recovery_curve(RECORDS, TEN_SECONDS, "evaluations").score is None
    assert recovery_curve([make_record()], TEN_SECONDS, "evaluations") is None


def test_laws_lost_again_and_fits_stopped_by_the_clock_are_counted():
    total = totals([*RECORDS, make_record("stuck", status="timeout")])
    assert (total.lost_again, total.stopped_by_clock) == (1, 2)
    assert totals([make_record()]).lost_again is None
