import pytest

from pytest_erbench.analysis.compare import compare
from support.records import make_record, make_records


def with_errors(errors):
    return [
        make_record(f"eq{n}", status="crash")
        if error is None
        else make_record(f"eq{n}", False, extrapolation_error=error)
        for n, error in enumerate(errors)
    ]


def test_the_paired_test_is_two_sided_and_counts_equations():
    good, bad = make_records([[1] * 6] * 7), make_records([[0] * 6] * 7)
    (test,), (mirror,) = (compare({"a": a, "b": b}).paired for a, b in [(good, bad), (bad, good)])
    assert (test.cases, test.only_first, test.only_second) == (42, 42, 0)
    assert test.p == mirror.p == 2 / 2**7


def test_other_problems_are_never_paired():
    others = make_records([[0]] * 9, fingerprint="x")
    found = compare({"a": make_records([[1]] * 9), "b": others})
    assert (found.paired[0].cases, found.paired[0].p, found.ranked) == (0, 1, [])


def test_p_values_are_adjusted_by_holms_method():
    solved = {"a": 0, "b": 6, "c": 10}
    tests = compare({k: make_records([[n < v] for n in range(10)]) for k, v in solved.items()})
    expected = [2 * 2 / 2**6, 3 * 2 / 2**10, 2 / 2**4]
    assert [test.adjusted_p for test in tests.paired] == pytest.approx(expected, abs=1e-8)


def test_another_pass_rule_is_tested_beside_recovery():
    fits = make_records([[0]] * 8, passed=True, rule="r2:0.9")
    tests = compare({"a": fits, "b": make_records([[0]] * 8, rule="r2:0.9")}).paired
    assert [(test.outcome, test.only_first) for test in tests] == [("recovered", 0), ("passed", 8)]


def test_failures_rank_worst_and_stay_in_the_denominator():
    from scipy.stats import mannwhitneyu

    ours, theirs = with_errors([0.1, None, None, 0.2, None]), with_errors([1, 2, 3, 4, 1e300])
    (test,) = compare({"a": ours, "b": theirs}).ranked
    u, p = mannwhitneyu([0.1, 9, 9, 0.2, 9], [1, 2, 3, 4, 5])
    assert (test.equations, test.u, test.p) == (5, u, pytest.approx(p))


def test_repeats_of_an_equation_are_one_value():
    sides = {
        k: make_records([[0] * 12] * 3, extrapolation_error=e) for k, e in [("a", 1), ("b", 2)]
    }
    (test,) = compare(sides).ranked
    assert (test.equations, test.u) == (3, 0)
    assert test.p > 0.04


@pytest.mark.parametrize(("ours", "theirs"), [(1e-16, 4e-16), (None, None)])
def test_rounding_errors_and_common_failures_are_ties(ours, theirs):
    (test,) = compare({"a": with_errors([ours] * 20), "b": with_errors([theirs] * 20)}).ranked
    assert (test.u, test.p) == (200, 1)
