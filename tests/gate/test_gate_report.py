"""The gate's verdict, as a run closes with it and as reports show it."""

from dataclasses import replace

import msgspec
import pytest

from pytest_erbench.gate import Gate, with_verdict
from pytest_erbench.results.replay import replay_command
from pytest_erbench.running.specs import RegressorSpec
from support.awkward_runs import gated
from support.gating import baseline_of, made_up_cases, run_within
from support.records import make_record, make_records, make_results
from support.reporting import closing_lines, report, words

GOOD = make_results(make_records([[1] * 6] * 12))
BAD = make_results(make_records([[0] * 6] * 12, fit_seconds=2.0))


def shown(results, **gate):
    text = words(" ".join(closing_lines(gated(results, **gate))))
    return text[text.index("The gate") :]


@pytest.mark.parametrize(
    ("results", "gate", "opening"),
    [
        (GOOD, {"min_recovery": 0.5}, "passed: method passed 72/72"),
        (BAD, {"min_recovery": 0.5}, "failed: method passed 0/72"),
        (replace(GOOD, complete=False), {"baseline": GOOD}, "is inconclusive: the run is incomp"),
        (GOOD, {"baseline": GOOD}, "passed: method lost 0 and gained 0 of 72"),
        (BAD, {"baseline": GOOD}, "failed: method regressed overall (lost 72, gained 0"),
        (GOOD, {"baseline": BAD}, "passed: method improved"),
        (BAD, {"baseline": GOOD, "is_strict": True}, "failed: method lost 72 cases"),
    ],
)
def test_it_opens_with_the_verdict(results, gate, opening):
    assert shown(results, **gate).startswith(f"The gate {opening}")


@pytest.mark.parametrize("kind", ["markdown", "html"])
def test_a_report_says_why_the_gate_cannot_tell_and_what_would_settle_it(kind):
    baseline = make_results(make_records([[1] * 6] * 12, status="error"))
    text = report(kind, gated(GOOD, baseline=baseline))
    assert "The gate is inconclusive: the baseline is broken" in text
    assert "--erbench-update-baseline" in text


@pytest.mark.parametrize(("second_seed", "is_random"), [(1, False), (0, True)])
def test_only_a_method_that_may_be_deterministic_is_pointed_to_strict(second_seed, is_random):
    baseline = make_results(make_records([[1] * 6 + [second_seed]] * 12))
    one_lost = replace(baseline, records=[BAD.records[0], *baseline.records[1:]])
    assert ("use the strict gate" in shown(one_lost, baseline=baseline)) is not is_random


def test_losses_and_gains_show_both_formulas_and_a_replay_command():
    baseline = make_results([make_record("a", formula="x1*x0"), make_record("b", status="timeout")])
    run = make_results([make_record("a", False, formula="x0\x1b[2J"), make_record("b")])
    lost, gained = shown(run, baseline=baseline).split("Lost (1)")[1].split("Gained (1)")
    assert "before: x1*x0 (exact) now: x0\\x1b[2J (none)" in lost
    assert "before: (timeout) now: x0*x1 (exact)" in gained
    assert replay_command(run, run.records[0]) in lost
    assert replay_command(run, run.records[1]) in gained


def test_what_was_not_compared_is_named():
    baseline = make_results([make_record("a"), make_record("b"), make_record("gone")], timeout=9.0)
    records = [make_record("a"), make_record("b", fingerprint="x"), make_record("added")]
    text = shown(make_results([*records, make_record(regressor="other")]), baseline=baseline)
    apart, missing = text.split("so not compared (2)")[1].split("missing from this run (1)")
    assert ("::added::" in apart, "::b::" in apart, "::gone::" in missing) == (True, True, True)
    assert "New regressors, so not compared: other." in text
    assert "timeout: 9 in the baseline, 60 in this run" in text


def test_a_shard_does_not_call_the_other_cases_missing():
    shard = replace(make_results(GOOD.records[::2], shard="1/2"), planned=72)
    assert "missing" not in shown(shard, baseline=GOOD)


def test_a_new_weakness_is_shown_with_its_finding():
    weak = make_record(recovered=False, search=True, reason="breaks when x0 is doubled")
    text = shown(make_results([*GOOD.records, weak]), baseline=GOOD)
    assert "found: breaks when" in text.split("weaknesses (1)")[1]


def test_lost_cases_are_grouped_by_equation_and_faults_by_message():
    faults = [
        msgspec.structs.replace(record, reason=f"IndexError: index {n}\nTraceback")
        for n, record in enumerate(make_records([[0] * 6] * 2, status="error")[4:])
    ]
    records = GOOD.records[:4] + faults + GOOD.records[12:]
    text = shown(replace(GOOD, records=records), baseline=GOOD)
    assert text.startswith("The gate failed: method had 8 new faults (error: IndexError: index")
    assert "8 cases: error: IndexError: index 0 on: eq0, eq1" in text
    assert text.index("eq1: base-seed0, ") < text.index("eq0: domain-low-seed0, noise-0.01-seed0")


def test_changed_parameters_are_named():
    baseline, run = (
        make_results(GOOD.records, regressors=(RegressorSpec("method", "m:M", {"steps": steps}),))
        for steps in ("10", "20")
    )
    assert "parameter steps: 10 in the baseline, 20 in this run" in shown(run, baseline=baseline)


def test_a_gate_within_a_budget_says_what_it_looked_at_and_rules_out():
    cases = made_up_cases(50, seeds=8)

    def method(case):
        return case.equation.complexity < 20

    verdict, results = run_within(30, Gate(baseline=baseline_of(cases, method)), cases, method)
    text = words(" ".join(closing_lines(with_verdict(results, verdict))))
    assert "made 30 fits. It looked at 20 of 50 equations" in text
    assert "has lost under 12% of what it solves" in text
    assert "missing" not in text


def test_lists_are_bounded():
    baseline, run = (make_results(make_records([[passed]] * 1000)) for passed in (1, 0))
    lines = closing_lines(gated(run, baseline=baseline))
    assert len(lines) < 300
    assert lines[-1].endswith("and 900 more")
