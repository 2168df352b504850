from dataclasses import replace

import pytest

from pytest_erbench.analysis.gate import Gate
from pytest_erbench.reports.gate_text import gate_lines
from pytest_erbench.results.replay import replay_command
from support.records import make_record, make_records, make_results

GOOD = make_results(make_records([[1] * 6] * 12))
BAD = make_results(make_records([[0] * 6] * 12, fit_seconds=2.0))


def text_of(gate, results):
    return "\n".join(gate_lines(gate.decide(results), results))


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
    assert "too small to detect any drop" in text_of(Gate(None, small), small).splitlines()[0]


def test_lists_are_bounded():
    baseline, run = (make_results(make_records([[passed]] * 3000)) for passed in (1, 0))
    lines = text_of(Gate(None, baseline), run).splitlines()
    assert len(lines) < 200
    assert lines[-1] == "  ... and 2,900 more"
