import math
from dataclasses import replace

import pytest

from pytest_erbench.errors import UsageError
from pytest_erbench.gate import Gate
from pytest_erbench.gate.planning import check_baseline
from pytest_erbench.results.environment import Environment
from pytest_erbench.running.specs import RegressorSpec
from support.gating import harms
from support.records import make_record, make_records, make_results
from support.simulation import Scenario, verdict_rates

ALL, NONE = [1] * 6, [0] * 6
DROP, COLLAPSE, FAULTS = "recovery overall", "equations lost outright", "new faults"


def run_of(outcomes, **fields):
    return make_results(make_records(outcomes, **fields))


def runs_of(*labels):
    return make_results(r for label in labels for r in make_records([ALL] * 9, regressor=label))


def decide(before, after, **options):
    return Gate(baseline=before, **options).decide(after)


def verdict(before, after, **options):
    return decide(before, after, **options).verdict


def check(baseline, results):
    check_baseline(Gate(baseline=baseline), results)


@pytest.mark.parametrize("gate", [Gate(0.5), Gate(baseline=run_of([ALL]))])
def test_an_incomplete_or_empty_run_never_passes(gate):
    assert gate.decide(run_of([ALL])).passed
    unfinished = replace(run_of([ALL]), complete=False)
    for run in (unfinished, run_of([ALL], status="infeasible"), make_results([])):
        assert gate.decide(run).verdict == "inconclusive"


@pytest.mark.parametrize(("least", "word"), [(0.7, "passed"), (0.71, "failed"), (1, "failed")])
def test_the_least_rate_is_inclusive(least, word):
    assert Gate(least).decide(run_of([[n < 7] for n in range(10)])).verdict == word


def test_the_least_rate_is_on_passes_and_for_each_regressor():
    records = make_records([NONE], passed=True) + make_records([ALL], regressor="b", passed=False)
    assert Gate(0.5).decide(make_results(records)).lines[0].startswith("The gate failed: b passed")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_recovery": 80}, "0.8 for 80%"),
        ({"min_recovery": math.nan}, "from 0 to 1"),
        ({"max_slowdown": 0.5}, "1 or more"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        Gate(**options)


def test_cases_pair_by_name_whatever_their_order_and_the_regressors_label():
    baseline = run_of([ALL, NONE, [1, 0] * 3], regressor="old")
    run = make_results(reversed(make_records([ALL, NONE, [1, 0] * 3])))
    check(baseline, run)
    assert "lost 0 and gained 0 of 18" in decide(baseline, run).lines[0]


def test_a_changed_new_or_missing_case_is_set_apart_and_is_no_loss():
    same = make_records([ALL])
    baseline = make_results([*same, make_record("changed"), make_record("gone")])
    others = [make_record("added", False), make_record("changed", False, fingerprint="other")]
    outcome = decide(baseline, make_results([*same, *others]), is_strict=True)
    assert outcome.passed
    assert outcome.changes["method"].not_compared == [record.case for record in others]
    assert outcome.changes["method"].missing == [make_record("gone").case]


def test_strict_fails_on_one_lost_case_whatever_was_gained():
    baseline, run = run_of([[1], NONE]), run_of([[0], ALL])
    assert (verdict(baseline, run, is_strict=True), verdict(baseline, run)) == ("failed", "passed")


@pytest.mark.parametrize("status", ["timeout", "crash", "error", "invalid", "unsupported"])
def test_a_method_that_stops_working_has_regressed(status):
    assert {FAULTS, DROP} <= harms(decide(run_of([ALL] * 9), run_of([ALL] * 9, status=status)))


def test_one_equation_is_one_piece_of_evidence():
    baseline = run_of([[1] * 60] * 12)
    assert verdict(baseline, run_of([[1] + [0] * 59] + [[1] * 60] * 11)) == "passed"


@pytest.mark.parametrize(
    ("equations", "seeds", "fails"), [(1, 4, False), (1, 5, True), (2, 3, True), (4, 1, False)]
)
def test_equations_that_are_never_recovered_now_fail_on_enough_seeds(equations, seeds, fails):
    run = run_of([NONE * seeds] * equations + [ALL * seeds] * (12 - equations))
    assert harms(decide(run_of([ALL * seeds] * 12), run)) == ({COLLAPSE} if fails else set())


@pytest.mark.parametrize(
    ("before", "after", "word"),
    [
        ([[1]] * 2, [[1]] * 2, "passed"),
        ([[1]] * 2, [[1], [0]], "inconclusive"),
        ([[1]] * 4, [[0]] * 4, "inconclusive"),
        ([[1]] * 12, [[0]] + [[1]] * 11, "passed"),
        ([NONE] * 12, [NONE] * 12, "inconclusive"),
        ([NONE] * 12, [ALL] * 12, "passed"),
        # As many losses say more when they are scattered than when they are whole equations.
        ([ALL] * 7, [NONE] * 2 + [ALL] * 5, "inconclusive"),
        ([ALL] * 6 + [[0, 0, 1, 1, 1, 1]], [[0, 1, 1, 1, 1, 1]] * 4 + [ALL] * 3, "passed"),
    ],
)
def test_a_net_loss_passes_only_if_the_loss_of_half_is_ruled_out(before, after, word):
    outcome = decide(run_of(before), run_of(after))
    assert outcome.verdict == word
    assert bool(outcome.commands) is (word == "inconclusive")


@pytest.mark.parametrize(("edited", "word"), [(3, "passed"), (4, "inconclusive")])
@pytest.mark.parametrize("edit", [{"fingerprint": "x"}, {"status": "infeasible"}, None])
def test_a_quarter_of_the_passes_may_drop_out(edited, word, edit):
    records = make_records([[1]] * 12)
    changed = make_records([[0]] * edited, **edit) if edit else []
    assert verdict(make_results(records), make_results(changed + records[edited:])) == word


def test_fewer_equations_seeds_or_a_part_of_the_cases_leave_nothing_unguarded():
    baseline = run_of([ALL * 4] * 12)
    some = make_records([ALL * 4] * 2)
    assert verdict(baseline, make_results(some, sample=2)) == "passed"
    assert verdict(baseline, run_of([ALL] * 12)) == "passed"
    assert verdict(baseline, replace(make_results(some[:1]), planned=288)) == "passed"
    assert verdict(baseline, make_results(make_records([[1]] * 12), axes=("none",))) != "passed"


def test_a_side_that_is_broken_or_far_below_its_guide_shows_nothing():
    good, old = run_of([ALL] * 9), {"regressor": "method@main"}
    assert verdict(run_of([ALL] * 9, status="error"), good) == "inconclusive"
    weak = make_results(good.records + make_records([ALL] + [NONE] * 8, **old))
    assert verdict(None, weak, against="main") == "passed"
    assert verdict(good, weak, against="main") == "inconclusive"


def test_a_shard_that_was_dealt_no_solved_case_leaves_the_verdict_to_the_merge():
    shard = replace(make_results(make_records([NONE]), shard="1/2"), planned=12)
    assert verdict(run_of([NONE, ALL]), shard) == "passed"


def with_terms(speed=10, params=None, stopped=None, used=None, **settings):
    records = make_records([ALL] * 9, stopped=stopped, evaluations=used)
    specs = (RegressorSpec("method", "m:M", params or {}),)
    results = make_results(records, regressors=specs, **settings)
    return replace(results, environment=Environment(speed=speed))


@pytest.mark.parametrize(
    ("before", "after", "way_out"),
    [
        ({"evaluations": 100}, {"evaluations": 101}, "--erbench-evaluations=100"),
        ({"evaluations": 100}, {"used": 500}, "--erbench-evaluations=100"),
        ({"evaluations": 100}, {"evaluations": 100, "used": 150}, "--erbench-evaluations=100"),
        ({"evaluations": 100, "used": 150}, {"evaluations": 100, "used": 150}, None),
        ({"evaluations": 100}, {"evaluations": 50}, None),
        ({"used": 100}, {"params": {"max_evaluations": "200"}}, "pytest"),
        ({"used": 100}, {"evaluations": 100}, None),
        ({"stopped": "clock"}, {"timeout": 90.0}, "--erbench-timeout=60"),
        ({"stopped": "clock"}, {"timeout": 30.0}, None),
        ({}, {"timeout": 90.0}, None),
        ({"stopped": "clock"}, {"speed": 16}, "--erbench-against"),
        ({}, {"stopped": "clock", "speed": 6}, "--erbench-against"),
        ({"stopped": "clock"}, {"speed": 14}, None),
        ({}, {"speed": 30}, None),
    ],
)
def test_terms_that_favour_one_side_are_inconclusive(before, after, way_out):
    outcome = decide(with_terms(**before), with_terms(**after))
    assert outcome.verdict == ("inconclusive" if way_out else "passed")
    assert all(way_out in command for command in outcome.commands.values())


def faulty(count, reason, status="error", cases=60, name="x0", **fields):
    """Misses, of which the first `count` are faults. `name` goes into each formula."""
    return make_results(
        make_record(f"eq{n}", status=status, reason=reason, **fields)
        if n < count
        else make_record(f"eq{n}", False, formula=f"{n}*{name}")
        for n in range(cases)
    )


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        (faulty(0, ""), faulty(1, "IndexError: index 2", name="x1"), True),
        (faulty(0, ""), faulty(1, "MemoryError"), True),  # All other answers are as they were.
        (faulty(0, ""), faulty(1, "", "timeout", fit_seconds=60.0), True),
        (faulty(0, ""), faulty(1, "", "timeout", fit_seconds=0.6), False),  # a busy machine
        (faulty(0, ""), faulty(2, "MemoryError", name="x1"), False),
        (faulty(0, ""), faulty(6, "MemoryError", name="x1"), True),
        (faulty(0, ""), faulty(6, "cannot read it", "invalid", name="x1"), True),
        (faulty(0, ""), faulty(6, "SIGSEGV", "crash", name="x1"), True),
        (faulty(0, ""), faulty(6, "", "unsupported", name="x1"), True),
        (faulty(9, "IndexError: a"), faulty(12, "IndexError: b", name="x1"), False),
        (faulty(9, "IndexError: a"), faulty(25, "IndexError: a", name="x1"), True),
        (faulty(9, "IndexError: a"), faulty(0, ""), False),
    ],
)
def test_new_faults_fail_even_on_cases_that_were_misses(before, after, fails):
    assert (verdict(before, after) == "failed") is fails


def test_curing_one_kind_of_fault_hides_no_other():
    before, after = faulty(9, "MemoryError"), faulty(0, "", name="x1")
    after.records[-9:] = faulty(60, "ValueError: shapes").records[-9:]
    assert harms(decide(before, after)) == {FAULTS}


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
    assert verdict(before, after) == ("failed" if fails else "passed")


def test_the_earlier_code_is_the_baseline_and_has_no_least_rate():
    old, new = run_of([NONE] + [ALL] * 9, regressor="method@main"), run_of([ALL] * 10)
    assert Gate(0.95, against="main").decide(make_results(old.records + new.records)).passed
    worse = make_results(old.records + run_of([NONE] * 10).records)
    assert verdict(None, worse, against="main") == "failed"
    assert verdict(None, new, against="main") == "inconclusive"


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
    recovery, *others = decide(before, after).changes["method"].tests
    assert all(test.threshold for test in others)
    assert 0.05 - sum(test.threshold for test in others) <= recovery.threshold < 0.045


def test_a_drop_on_one_axis_is_found_behind_an_unchanged_rate():
    baseline, run = run_of([[1, 0, 1, 1, 1, 1]] * 9), run_of([[1, 1, 1, 1, 1, 0]] * 9)
    assert harms(decide(baseline, run)) == {"recovery on the noise axis"}


def test_all_tests_of_all_regressors_share_five_percent():
    changes = Gate(baseline=runs_of("a", "b")).decide(runs_of("b", "a")).changes
    thresholds = [
        test.threshold
        for change in changes.values()
        for test in change.tests
        if test.topic.startswith("recovery")
    ]
    assert (len(thresholds), sum(thresholds)) == (12, pytest.approx(0.05))


@pytest.mark.parametrize(("cases", "least"), [(1, 5), (6, 6)])
def test_a_drop_takes_five_equations_or_six_with_axes(cases, least):
    def losing(count):
        return run_of([[n >= count] + [1] * (cases - 1) for n in range(12)])

    for count in (0, least - 1, least, 12):
        assert (verdict(losing(0), losing(count)) == "failed") is (count >= least)


@pytest.mark.parametrize("together", [0, 1])
def test_false_alarms_stay_under_five_percent(together):
    assert verdict_rates(Scenario(30, 6, together), trials=200)["failed"] <= 0.05


def test_a_drop_of_15_points_on_300_cases_is_caught():
    assert verdict_rates(Scenario(50, 6, drop=0.15), trials=40)["failed"] >= 0.85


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
    assert verdict(baseline, run, max_slowdown=2) == ("failed" if is_slow else "passed")
    assert verdict(baseline, run) == "passed"


def test_crashing_early_does_not_hide_a_slowdown():
    baseline = make_results([make_record("a", fit_seconds=9.0), make_record("b", fit_seconds=9.0)])
    run = [make_record("a", fit_seconds=27.0), make_record("b", status="crash", fit_seconds=0.0)]
    assert "3.00 times as long" in decide(baseline, make_results(run), max_slowdown=2).lines[0]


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
    assert decide(baseline, run).changes["method"].weaknesses == [weak.case] * listed
    assert verdict(baseline, run) == "passed"
    assert verdict(baseline, run, is_strict=True) == ("failed" if fails else "passed")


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
    check(baseline, run)
    assert decide(baseline, run).passed


def test_a_selection_that_leaves_no_pair_is_inconclusive():
    run = make_results([make_record("other")])
    assert verdict(run_of([ALL]), run) == "inconclusive"


def test_several_regressors_may_be_added_or_left_out_but_not_renamed():
    assert list(Gate(baseline=runs_of("a")).decide(runs_of("a", "b")).changes) == ["a"]
    assert list(Gate(baseline=runs_of("a", "b")).decide(runs_of("b")).changes) == ["b"]
    with pytest.raises(UsageError, match="paired by their labels"):
        check(runs_of("a", "b"), runs_of("a", "c"))


def test_a_new_regressor_is_not_taken_for_the_old_one_when_that_is_deselected():
    specs = tuple(RegressorSpec(label, label) for label in "ab")
    run = make_results(runs_of("b").records, regressors=specs)
    assert verdict(runs_of("a"), run) == "inconclusive"
    with pytest.raises(UsageError, match="this run has b"):
        check(runs_of("a"), run)
