import re
import subprocess
import sys

import pytest

from pytest_erbench.analysis.wording import percent
from pytest_erbench.running.arguments import resolve_regressors
from support.records import make_record, make_records, make_results
from support.reporting import closing_lines, words


def summary_of(records, verbose=False, **settings):
    """With the padding taken out."""
    lines = closing_lines(make_results(records, **settings), verbose)
    return "\n".join(" ".join(line.split()) for line in lines)


def test_the_table_has_suites_axes_and_complexity_with_intervals():
    text = summary_of(make_records([[1, 1, 1, 1, 1, 0]] * 12))
    assert text.startswith("method: recovered 60/72 = 83.3% [")
    assert "\nsuite smoke 60/72 83.3% [" in text
    assert "\nbase 12/12 100.0% [75, 100]\ndimension 2 12/12" in text
    assert "\nnoise 0.01 0/12 0.0% [0, 25]\ncomplexity 1 60/72" in text
    assert "passed" not in text


def test_in_a_grid_each_axis_shows_its_own_base():
    conditions = [{}, {"samples": 20}, {"noise": 0.1}, {"samples": 20, "noise": 0.1}]
    text = summary_of(make_record(recovered="noise" not in c, condition=c) for c in conditions)
    assert "\nnoise base 2/2" in text
    assert "\n0.1 0/2" in text


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"status": "timeout"}, "misses: 1 timeout"),
        ({"match": "undecided"}, "misses: 1 undecided"),
        ({"status": "infeasible"}, "left out of the rates: 1 infeasible"),
        ({"disagreement": {"error": 2.0, "message": ""}}, "disagrees with predict in 1 case"),
        ({"on_front": True}, "in 1 case, the law was on the final front"),
        ({"formula": None, "match": None}, "no formula in 1 case"),
        ({"warning": "predict raised"}, "a warning in 1 case"),
        ({"status": "unsupported"}, "on supported cases: 1/1"),
        ({"status": "ungraded"}, "left out of the rates: 1 ungraded"),
        ({"stopped": "clock"}, "the clock stopped 1 of 2 fits"),
        ({"found_seconds": 0.1}, "in 1 case, the search found the law, and then lost it"),
    ],
)
def test_whatever_is_not_plain_is_counted(fields, shown):
    assert shown in summary_of([make_record("a"), make_record("b", False, **fields)])
    assert shown not in summary_of([make_record("a"), make_record("b", False)])


def test_a_median_that_was_not_reached_is_given_no_bound():
    misses = [make_record(name, False, trace=[]) for name in "bc"]
    assert "method seconds not reached 0.5 " in summary_of([make_record("a"), *misses], True)


def test_statistics_wait_for_verbose_and_nothing_that_is_zero_is_printed():
    fields = {"trace": [], "on_front": False, "r2_extrapolation": -50.0}
    records = [make_record("a", **fields | {"on_front": True}), make_record("b", False, **fields)]
    brief, verbose = summary_of(records), summary_of(records, verbose=True)
    assert not re.search("score|catastrophic|front|lost|Jaccard", brief)
    assert "method seconds 0.5 0.5 0.347" in verbose
    assert re.search(r"catastrophic\nmethod .* 0\.35 2\n", verbose)


def test_the_simplest_misses_are_shown_with_law_formula_and_reason():
    misses = [
        make_record(f"eq{n}", False, complexity=n, seed=seed, formula=f"{n / 7}*x0", reason="far")
        for n in (9, 2, 8, 1)
        for seed in (0, 1)
    ]
    text = summary_of(misses)
    assert re.findall(r"(eq\d): wrong", text) == ["eq1", "eq2", "eq8"]
    near = make_record("near", False, complexity=30, r2=0.99999)
    assert re.findall(r"(\w+): (?:wrong|close)", summary_of([*misses, near])) == [
        "eq1",
        "eq2",
        "near",
    ]
    assert "eq1: wrong\nlaw: x0*x1\nformula: 0.142857*x0\nreason: far" in text


def test_each_reason_for_an_unreadable_formula_is_told_once():
    unread = [
        make_record(f"eq{n}", status="invalid", complexity=50, formula=f"{name}(x0)", reason=name)
        for n, name in enumerate(["SQR", "SQR", "wobble"])
    ]
    text = summary_of([*make_records([[0]] * 5, suite="other"), *unread])
    assert re.findall(r"formula: (\w+)\(x0\)\nreason: \1", text) == ["SQR", "wobble"]


def test_with_irrelevant_columns_a_name_means_one_thing():
    variables = [{"name": name, "range": [1, 5]} for name in ("V", "R")]
    law = {"truth": "x0/x1", "variables": variables, "columns": [None, 1, 0], "decoys": [0]}
    miss = make_record("ohm", False, formula="x2 - x1", reason="at x0 = 4, x1 = 5, x2 = 6", **law)
    assert (
        "law: x2/x1\nwhere: x1 = R, x2 = V; x0 is irrelevant\nformula: x2 - x1\n"
        "reason: at x2 = 4, x1 = 5, x0 = 6"
    ) in summary_of([miss])


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"complete": False}, "incomplete"),
        ({"hints": True}, "Hints were on"),
        ({"judge": "sympy"}, "judge was sympy"),
        ({"shard": "2/3"}, "shard 2/3"),
    ],
)
def test_caveats_come_before_the_rates(settings, shown):
    assert shown in summary_of([make_record()], **settings).splitlines()[0]


def test_a_good_fit_is_never_called_a_recovery():
    text = summary_of([make_record(recovered=False, passed=True, rule="r2:0.9")])
    assert "method: recovered 0/1" in text
    assert "passed 1/1 = 100.0% [20, 100] by the rule r2:0.9" in text
    assert re.findall(r"suite smoke (./1)", text) == ["0/1", "1/1"]


def test_searches_stay_out_of_the_table():
    search = make_record(recovered=False, search=True)
    assert summary_of([make_record(), search]).startswith(summary_of([make_record()]))


def test_a_run_with_nothing_graded_says_so():
    assert summary_of([]) == "No case was graded."
    assert "1 infeasible" in summary_of([make_record(status="infeasible")])


def test_many_regressors_with_odd_names_are_paired_and_stay_narrow_and_harmless():
    labels = [f"cmd:\x1b[2J{'very/long/' * 9}\n{end}" for end in "abcde"]
    records = [r for label in labels for r in make_records([[1, 0]] * 3, regressor=label)]
    lines = closing_lines(make_results(records), verbose=True)
    assert all(len(line) <= 80 and line.isprintable() for line in lines)
    assert sum(line.count("50.0%") for line in lines if line.startswith("suite")) == 5
    assert any("sign-flip" in line for line in lines)


def test_a_rate_is_not_rounded_to_all_or_nothing():
    assert list(map(percent, (0, 1e-5, 0.99999, 1))) == ["0.0%", "0.1%", "99.9%", "100.0%"]


@pytest.mark.slow
def test_an_ordinary_run_does_not_import_scipy(request):
    code = (
        "import sys; from support.records import *; "
        "from pytest_erbench.reports.report import summary_lines; "
        "summary_lines(make_results(make_records([[1, 0]]))); sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=request.path.parents[1]).returncode == 0


def test_a_sweep_keeps_its_order_and_is_tested_against_its_first_value_only():
    specs = tuple(resolve_regressors(["sparse"], [], [], {}, sweeps=["terms=3,1,2"]))
    records = [r for s in specs[::-1] for r in make_records([[1]] * 2, regressor=s.label)]
    tests = words(summary_of(records, True, regressors=specs))
    assert re.findall(r"=(\d) sparse@terms=(\d) open 2 0 0 \+", tests) == [("1", "3"), ("2", "3")]


def test_long_labels_that_differ_in_the_middle_stay_apart():
    labels = [f"package.methods.search_{kind}_with_a_long_tail:Regressor" for kind in ("gp", "sa")]
    text = summary_of([make_record(regressor=label) for label in labels])
    assert len(set(re.findall(r"^(\S+): recovered", text, re.MULTILINE))) == 2
