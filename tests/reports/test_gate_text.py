import re
from dataclasses import replace

import msgspec
import pytest

from pytest_erbench.engine.saving import write_results
from pytest_erbench.gate import Gate, stored_verdict
from pytest_erbench.reports.gate_text import gate_lines, with_verdict
from pytest_erbench.results.environment import Environment
from pytest_erbench.results.file import read_results
from pytest_erbench.results.replay import replay_command
from pytest_erbench.running.specs import RegressorSpec
from support.gating import baseline_of, made_up_cases, run_within
from support.records import make_record, make_records, make_results

GOOD = make_results(make_records([[1] * 6] * 12))
BAD = make_results(make_records([[0] * 6] * 12, fit_seconds=2.0))


def text_of(gate, results):
    return "\n".join(gate_lines(gate.decide(results), results))


def words(gate, results):
    return " ".join(text_of(gate, results).split())


@pytest.mark.parametrize(
    ("gate", "results", "verdict"),
    [
        (Gate(0), BAD, "passed: no least pass rate is required."),
        (Gate(0.5), GOOD, "passed: method passed 72/72 = 100.0%, at least the required 50%."),
        (Gate(0.5), BAD, "failed: method passed 0/72 = 0.0%, below the required 50%."),
        (Gate(0), replace(GOOD, complete=False), "failed: the run is incomplete"),
        (Gate(), make_results([]), "failed: no case was graded."),
        (Gate(None, GOOD), GOOD, "passed: method lost 0 and gained 0 of 72 paired cases"),
        (Gate(None, GOOD), BAD, "failed: method regressed overall (lost 72, gained 0, p 0.00024)"),
        (Gate(None, BAD), GOOD, "passed: method improved: it lost 0 and gained 72 of 72"),
        (Gate(None, GOOD, "strict"), GOOD, "passed: method lost no case."),
        (Gate(None, GOOD, "strict"), BAD, "failed: method lost 72 cases"),
        (Gate(None, GOOD), make_results([make_record()]), "failed: no graded case of method"),
    ],
)
def test_the_first_line_is_the_verdict(gate, results, verdict):
    assert text_of(gate, results).startswith(f"The gate {verdict}")


def test_losses_that_chance_could_explain_point_to_the_strict_gate():
    one_lost = replace(GOOD, records=[BAD.records[0], *GOOD.records[1:]])
    assert "use the strict gate" in text_of(Gate(None, GOOD), one_lost)
    assert "use the strict gate" not in text_of(Gate(None, GOOD), GOOD)


def test_a_slowdown_is_given_with_its_limit():
    text = text_of(Gate(None, GOOD, max_slowdown=3), BAD)
    assert "took 4.00 times as long, over the limit of 3" in text.splitlines()[0]


def test_losses_and_gains_show_both_formulas_and_a_replay_command():
    baseline = make_results([make_record("a", formula="x1*x0"), make_record("b", status="timeout")])
    run = make_results([make_record("a", False, formula="x0\x1b[2J"), make_record("b")])
    lost, gained = text_of(Gate(None, baseline), run).split("Lost (1):")[1].split("Gained (1):")
    assert "before: x1*x0 (exact)\n    now:    x0\\x1b[2J (none)" in lost
    assert "before: (timeout)\n    now:    x0*x1 (exact)" in gained
    assert replay_command(run, run.records[0]) in lost
    assert replay_command(run, run.records[1]) in gained


def test_what_was_not_compared_is_named():
    baseline = make_results([make_record("a"), make_record("b"), make_record("gone")], timeout=9.0)
    records = [make_record("a"), make_record("b", fingerprint="x"), make_record("added")]
    text = text_of(Gate(None, baseline), make_results([*records, make_record(regressor="other")]))
    assert "New, so not compared (1):\n  erbench::smoke::added::" in text
    assert "so not compared (1):\n  erbench::smoke::b::" in text
    assert "missing from this run (1):\n  erbench::smoke::gone::" in text
    assert "New regressors, so not compared: other." in text
    assert "timeout: 9 in the baseline, 60 in this run" in text


def test_a_shard_counts_the_other_cases_and_does_not_call_them_missing():
    text = text_of(Gate(None, GOOD), make_results(GOOD.records[::2], shard="1/2"))
    assert "Not in shard 1/2: 36 cases of the baseline" in text
    assert "missing" not in text


def test_a_new_weakness_is_shown_with_its_finding():
    weak = make_record(recovered=False, search=True, reason="breaks when x0 is doubled")
    text = text_of(Gate(None, GOOD), make_results([*GOOD.records, weak]))
    assert "weaknesses (1):\n  erbench::smoke::product::perturb\n    found:  breaks when" in text


def test_the_smallest_detectable_drop_is_stated():
    assert "could have detected is 8.33 points" in text_of(Gate(None, GOOD), GOOD)
    small = make_results(make_records([[1]] * 4))
    verdict = stored_verdict(with_verdict(small, Gate(None, small).decide(small)))
    assert "too small to detect any drop" in verdict.lines[0]
    assert "too small to fail" in verdict.warnings[0]


def test_four_equations_are_not_too_few_if_they_have_seeds_enough():
    small = make_results(make_records([[1] * 30] * 4))
    assert "too small" not in text_of(Gate(None, small), small)


def test_an_open_question_says_how_many_fits_would_settle_it():
    run = replace(GOOD, records=BAD.records[:12] + GOOD.records[12:])
    assert "about 211 more fits, on further equations, would settle it" in words(
        Gate(None, GOOD), run
    )


def test_lost_cases_are_grouped_by_equation_and_faults_by_message():
    faults = make_records([[0] * 6] * 2, status="error")
    faults = [
        msgspec.structs.replace(record, reason=f"IndexError: index {n}\nTraceback")
        for n, record in enumerate(faults[4:])
    ]
    text = text_of(Gate(None, GOOD), replace(GOOD, records=GOOD.records[:4] + faults))
    assert text.startswith("The gate failed: method had 8 new faults (error: IndexError: index")
    assert re.search(
        r"New faults \(8\):\n  8 cases: error: IndexError: .*\n +on: +eq0, eq1\n", text
    )
    assert "Lost (8):\n  erbench::smoke::eq1 (6 of 6): base-seed0, " in text
    assert "\n  erbench::smoke::eq0 (2 of 6): domain-low-seed0, noise-0.01-seed0\n" in text


def test_changed_parameters_are_named_in_the_headline():
    baseline, run = (
        make_results(GOOD.records, regressors=(RegressorSpec("method", "m:M", {"steps": steps}),))
        for steps in ("10", "20")
    )
    text = text_of(Gate(None, baseline), run)
    assert text.splitlines()[0].endswith("not set up as in the baseline (parameter steps).")
    assert "parameter steps: 10 in the baseline, 20 in this run" in text


@pytest.mark.parametrize(
    ("speed", "stopped", "notice"),
    [(5, "clock", "can cost cases"), (20, "clock", "can hide a"), (11, "clock", ""), (5, None, "")],
)
def test_clock_limited_runs_on_unlike_machines_get_a_notice(speed, stopped, notice):
    baseline = replace(GOOD, environment=Environment(speed=10))
    run = make_results(make_records([[1] * 6] * 12, stopped=stopped))
    text = words(Gate(None, baseline), replace(run, environment=Environment(speed=speed)))
    assert notice in text
    for way_out in ("--erbench-evaluations", "--erbench-against"):
        assert (way_out in text) is bool(notice)


def test_a_gate_within_a_budget_says_what_it_did_and_did_not_look_at():
    cases = made_up_cases(50, seeds=8)

    def method(case):
        return case.equation.complexity < 20

    outcome, results = run_within(30, Gate(baseline=baseline_of(cases, method)), cases, method)
    text = " ".join(" ".join(gate_lines(outcome, results)).split())
    assert "stopped after 30 fits, because the budget was spent. It ran 20 of 50 equations" in text
    assert "rules out a net loss of 14% or more" in text
    assert "did not look at the other 30 equations" in text
    assert "missing" not in text
    assert "could not be used" not in text
    lines = gate_lines(*run_within(30, outcome.gate, cases[16:], method))
    assert "has 16 cases that could not be used" in " ".join(lines)


def test_the_results_file_keeps_the_verdict_and_names_the_baseline(tmp_path):
    outcome = Gate(None, GOOD, baseline_name="base.json").decide(BAD)
    write_results(with_verdict(BAD, outcome), tmp_path / "results.json")
    verdict = stored_verdict(read_results(tmp_path / "results.json"))
    assert (verdict.passed, verdict.lines) == (False, gate_lines(outcome, BAD))
    assert "baseline in base.json, which passed 72/72 = 100.0%" in "".join(verdict.lines)
    assert verdict.changes["method"].lost[BAD.records[0].case] == "x0*x1 (exact)"


def test_lists_are_bounded():
    baseline, run = (make_results(make_records([[passed]] * 3000)) for passed in (1, 0))
    lines = text_of(Gate(None, baseline), run).splitlines()
    assert len(lines) < 200
    assert lines[-1] == "  ... and 2,900 more"
