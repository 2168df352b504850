import math
from dataclasses import replace

import pytest

from pytest_erbench.errors import UsageError
from pytest_erbench.gate import Failure, Gate
from pytest_erbench.running.specs import RegressorSpec
from support.records import make_record, make_records, make_results
from support.simulation import Scenario, alarm_rate

ALL, NONE = [1] * 6, [0] * 6


def run_of(outcomes, **fields):
    return make_results(make_records(outcomes, **fields))


def runs_of(*labels):
    return make_results(r for label in labels for r in make_records([ALL] * 9, regressor=label))


def causes(gate, results):
    return [failure.cause for failure in gate.decide(results).failures]


def change_of(before, after):
    return Gate(baseline=before).decide(after).changes["method"]


def check(baseline, results):
    planned = ((each.regressor, each.case, each.fingerprint) for each in results.records)
    Gate(baseline=baseline).check_comparable(results.settings, planned)


@pytest.mark.parametrize("gate", [Gate(), Gate(0), Gate(0.5), Gate(baseline=run_of([ALL]))])
def test_an_incomplete_or_empty_run_never_passes(gate):
    assert gate.decide(run_of([ALL])).passed
    assert causes(gate, replace(run_of([ALL]), complete=False)) == ["incomplete"]
    assert causes(gate, run_of([ALL], status="infeasible")) == ["nothing graded"]
    assert causes(gate, make_results([])) == ["nothing graded"]


@pytest.mark.parametrize(("least", "passes"), [(0, True), (0.7, True), (0.71, False), (1, False)])
def test_the_least_rate_is_inclusive(least, passes):
    assert Gate(least).decide(run_of([[n < 7] for n in range(10)])).passed is passes


def test_the_least_rate_is_on_passes_and_for_each_regressor():
    records = make_records([NONE], passed=True) + make_records([ALL], regressor="b", passed=False)
    assert Gate(0.5).decide(make_results(records)).failures == [Failure("low rate", "b")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_recovery": 80}, "0.8 for 80%"),
        ({"min_recovery": math.nan}, "from 0 to 1"),
        ({"max_slowdown": 0.5}, "1 or more"),
        ({"max_slowdown": 2}, "needs a baseline"),
        ({"mode": "strict"}, "needs a baseline"),
        ({"mode": "strikt"}, "Did you mean 'strict'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        Gate(**options)


def test_cases_pair_by_name_whatever_their_order_and_the_regressors_label():
    baseline = run_of([ALL, NONE, [1, 0] * 3], regressor="old")
    run = make_results(reversed(make_records([ALL, NONE, [1, 0] * 3])))
    check(baseline, run)
    change = change_of(baseline, run)
    assert (len(change.pairing.cases), change.lost, change.gained) == (18, [], [])


def test_a_changed_new_or_missing_case_is_set_apart_and_is_no_loss():
    baseline = make_results(map(make_record, ["same", "changed", "gone"]))
    changed = make_record("changed", False, fingerprint="other")
    run = make_results([make_record("same"), changed, make_record("added", False)])
    outcome = Gate(baseline=baseline, mode="strict").decide(run)
    pairing = outcome.changes["method"].pairing
    assert outcome.passed
    assert [pair.after for pair in pairing.changed] == [changed]
    assert [each.equation for each in pairing.new + pairing.missing] == ["added", "gone"]


def test_strict_fails_on_one_lost_case_whatever_was_gained():
    baseline, run = run_of([[1], NONE]), run_of([[0], ALL])
    assert causes(Gate(baseline=baseline, mode="strict"), run) == ["lost"]
    assert causes(Gate(baseline=baseline), run) == []


@pytest.mark.parametrize("status", ["timeout", "crash", "error", "invalid"])
def test_a_method_that_stops_working_has_regressed(status):
    run = run_of([ALL] * 9, status=status)
    expected = ["regression"] if status == "timeout" else ["faults", "regression"]
    assert causes(Gate(baseline=run_of([ALL] * 9)), run) == expected


def test_one_equation_is_one_piece_of_evidence():
    baseline = run_of([[1] * 60] * 12)
    assert causes(Gate(baseline=baseline), run_of([[1] + [0] * 59] + [[1] * 60] * 11)) == []


@pytest.mark.parametrize(
    ("equations", "seeds", "fails"), [(1, 4, False), (1, 5, True), (2, 3, True), (4, 1, False)]
)
def test_equations_that_are_never_recovered_now_fail_on_enough_seeds(equations, seeds, fails):
    baseline = run_of([ALL * seeds] * 12)
    run = run_of([NONE * seeds] * equations + [ALL * seeds] * (12 - equations))
    assert causes(Gate(baseline=baseline), run) == ["collapse"] * fails


def faulty(count, reason, status="error", cases=60, name="x0"):
    """Misses, of which the first `count` are faults. `name` goes into each formula."""
    return make_results(
        make_record(f"eq{n}", status=status, reason=reason)
        if n < count
        else make_record(f"eq{n}", False, formula=f"{n}*{name}")
        for n in range(cases)
    )


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        (faulty(0, ""), faulty(1, "IndexError: index 2", name="x1"), True),
        (faulty(0, ""), faulty(1, "MemoryError"), True),  # All other answers are as they were.
        (faulty(0, ""), faulty(2, "MemoryError", name="x1"), False),
        (faulty(0, ""), faulty(6, "MemoryError", name="x1"), True),
        (faulty(0, ""), faulty(6, "cannot read it", "invalid", name="x1"), True),
        (faulty(0, ""), faulty(6, "SIGSEGV", "crash", name="x1"), True),
        (faulty(9, "IndexError: a"), faulty(12, "IndexError: b", name="x1"), False),
        (faulty(9, "IndexError: a"), faulty(25, "IndexError: a", name="x1"), True),
        (faulty(9, "IndexError: a"), faulty(0, ""), False),
        (faulty(0, ""), faulty(30, "", "unsupported"), False),
    ],
)
def test_new_faults_fail_even_on_cases_that_were_misses(before, after, fails):
    assert causes(Gate(baseline=before), after) == ["faults"] * fails


def test_curing_one_kind_of_fault_hides_no_other():
    before, after = faulty(9, "MemoryError"), faulty(0, "", name="x1")
    after.records[-9:] = faulty(60, "ValueError: shapes").records[-9:]
    assert causes(Gate(baseline=before), after) == ["faults"]


def finding_after(counts, budget=None, trace=()):
    return make_results(
        make_record(
            f"eq{n}",
            count is not None,
            found_evaluations=count,
            evaluations=budget,
            trace=trace,
        )
        for n, count in enumerate(counts)
    )


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        (finding_after([100] * 10), finding_after([200] * 10), True),
        (finding_after([100] * 10), finding_after([110] * 10), False),
        (finding_after([200] * 10), finding_after([100] * 10), False),
        (finding_after([100] * 10), finding_after([10**6] + [90] * 9), False),
        (finding_after([100] * 10), finding_after([200] * 10, trace=None), False),
        # The baseline could not have made these late finds.
        (finding_after([100] * 10 + [None], 150), finding_after([200] * 11, 300), False),
    ],
)
def test_needing_more_evaluations_is_a_regression(before, after, fails):
    assert causes(Gate(baseline=before), after) == ["slower to find"] * fails


def test_the_earlier_code_is_the_baseline_and_has_no_least_rate():
    old, new = run_of([NONE] + [ALL] * 9, regressor="method@main"), run_of([ALL] * 10)
    assert Gate(0.95, against="main").decide(make_results(old.records + new.records)).passed
    worse = make_results(old.records + run_of([NONE] * 10).records)
    assert causes(Gate(against="main"), worse) == ["regression"]
    assert causes(Gate(against="main"), new) == ["nothing paired"]


def test_a_test_that_could_have_failed_takes_its_share_from_the_others():
    before, after = (
        make_results(
            [
                *finding_after([count] * 9).records,
                *(make_record("rare", seed % 2 == side, seed=seed) for seed in range(6)),
                *(
                    make_record(f"flaky{n}", status=("ok", "crash")[n % 2 == side])
                    for n in range(20)
                ),
            ]
        )
        for side, count in enumerate([100, 110])
    )
    change = change_of(before, after)
    others = [each.chance.spent for each in (change.faults, change.collapses, change.effort)]
    assert all(others)
    assert change.tests[0].threshold + sum(others) == pytest.approx(0.05)


def test_a_drop_on_one_axis_is_found_behind_an_unchanged_rate():
    baseline, run = run_of([[1, 0, 1, 1, 1, 1]] * 9), run_of([[1, 1, 1, 1, 1, 0]] * 9)
    tests = change_of(baseline, run).tests
    assert [test.scope for test in tests if test.is_significant] == ["noise"]
    assert causes(Gate(baseline=baseline), run) == ["regression"]


def test_all_tests_of_all_regressors_share_five_percent():
    changes = Gate(baseline=runs_of("a", "b")).decide(runs_of("b", "a")).changes
    thresholds = [test.threshold for change in changes.values() for test in change.tests]
    assert (len(thresholds), sum(thresholds)) == (12, pytest.approx(0.05))


@pytest.mark.parametrize(("cases", "least"), [(1, 5), (6, 6)])
def test_the_smallest_detectable_drop_is_where_the_verdict_turns(cases, least):
    def losing(count):
        return run_of([[n >= count] + [1] * (cases - 1) for n in range(12)])

    for count in (0, least - 1, least, 12):
        outcome = Gate(baseline=losing(0)).decide(losing(count))
        assert outcome.changes["method"].detectable == least
        assert outcome.passed is (count < least)


def test_scatter_raises_it_and_a_small_run_has_none():
    before, after = run_of([[1], [0]] * 50), run_of([[0], [1]] * 50)
    assert change_of(before, after).detectable > 3 * change_of(before, before).detectable
    small = run_of([ALL] * 4 + [NONE] * 20)
    assert change_of(small, small).detectable is None


@pytest.mark.parametrize("together", [0, 0.7, 1])
def test_false_alarms_stay_under_five_percent(together):
    assert alarm_rate(Scenario(30, 6, together), trials=200) <= 0.05


def test_a_drop_of_15_points_on_300_cases_is_caught():
    assert alarm_rate(Scenario(50, 6, drop=0.15), trials=200) >= 0.9


@pytest.mark.parametrize(
    ("before", "after", "is_slow"),
    [
        ([1.0] * 8, [2.5] * 8, True),
        ([1.0] * 8, [1.9] * 8, False),
        ([0.0001] * 8, [0.004] * 8, False),  # timer noise
        ([0.0] * 8, [0.0] * 7 + [3.0], False),  # one hiccup
        ([0.0] * 8, [0.3] * 8, True),
    ],
)
def test_the_limit_on_slowdown(before, after, is_slow):
    baseline, run = (
        make_results(make_record(f"eq{n}", fit_seconds=time) for n, time in enumerate(times))
        for times in (before, after)
    )
    assert causes(Gate(baseline=baseline, max_slowdown=2), run) == ["slowdown"] * is_slow
    assert causes(Gate(baseline=baseline), run) == []


def test_crashing_early_does_not_hide_a_slowdown():
    baseline = make_results([make_record("a", fit_seconds=9.0), make_record("b", fit_seconds=9.0)])
    run = [make_record("a", fit_seconds=27.0), make_record("b", status="crash", fit_seconds=0.0)]
    assert change_of(baseline, make_results(run)).slowdown == pytest.approx(3)


@pytest.mark.parametrize(
    ("before", "listed", "fails"),
    [
        ({"recovered": False, "perturbation": [{"kind": "scale"}]}, 0, False),
        ({"recovered": False, "perturbation": [{"kind": "shift"}]}, 1, False),
        ({"status": "skipped"}, 1, False),
        ({}, 1, True),
    ],
)
def test_known_weaknesses_are_expected_and_new_ones_are_listed(before, listed, fails):
    baseline = make_results([make_record(), make_record(search=True, **before)])
    weak = make_record(recovered=False, search=True, perturbation=[{"kind": "scale"}])
    run = make_results([make_record(), weak])
    assert change_of(baseline, run).weaknesses == [weak] * listed
    assert causes(Gate(baseline=baseline), run) == []
    assert causes(Gate(baseline=baseline, mode="strict"), run) == ["lost"] * fails


@pytest.mark.parametrize(
    ("fields", "settings", "message"),
    [
        ({}, {"judge": "sympy"}, "judge: sympy in the baseline, default in this run"),
        ({}, {"require": "r2:0.9"}, "pass rule: r2:0.9 in the baseline, recovered in"),
        ({}, {"hints": True}, "hints: on in the baseline"),
        ({}, {"complete": False}, "did not finish"),
        ({"status": "infeasible"}, {}, "no graded case"),
        ({"fingerprint": "x"}, {"seed": 7}, "master seed: 7 in the baseline, 0 in"),
        ({"fingerprint": "x"}, {}, "fingerprints differ"),
        ({"suite": "koza"}, {"suites": ("koza",)}, "suites: koza in the baseline, smoke in"),
        ({"suite": "koza"}, {}, "has cases such as erbench::koza"),
    ],
)
def test_a_baseline_that_cannot_gate_is_refused_with_the_reason(fields, settings, message):
    with pytest.raises(UsageError, match=message):
        check(make_results(make_records([ALL], **fields), **settings), run_of([ALL]))


def test_one_rule_in_two_spellings_is_the_same():
    baseline, run = (make_results([make_record()], require=r) for r in ("r2:0.9", "r2:.90"))
    assert Gate(baseline=baseline).decide(run).passed


def test_a_selection_that_leaves_no_pair_fails():
    run = make_results([make_record("other")])
    assert causes(Gate(baseline=run_of([ALL])), run) == ["nothing paired"]


def test_several_regressors_may_be_added_or_left_out_but_not_renamed():
    assert list(Gate(baseline=runs_of("a")).decide(runs_of("a", "b")).changes) == ["a"]
    assert list(Gate(baseline=runs_of("a", "b")).decide(runs_of("b")).changes) == ["b"]
    with pytest.raises(UsageError, match="paired by their labels"):
        check(runs_of("a", "b"), runs_of("a", "c"))


def test_a_new_regressor_is_not_taken_for_the_old_one_when_that_is_deselected():
    specs = tuple(RegressorSpec(label, label) for label in "ab")
    run = make_results(runs_of("b").records, regressors=specs)
    assert causes(Gate(baseline=runs_of("a")), run) == ["nothing paired"]
    with pytest.raises(UsageError, match="no results for b"):
        check(runs_of("a"), run)
