import base64
import re

import matplotlib
import numpy as np
import pytest

from pytest_erbench.perturb.findings import finding_command
from pytest_erbench.reports.formats.html import case_table
from pytest_erbench.results.record import STATUSES
from pytest_erbench.results.replay import replay_command
from pytest_erbench.text import printable
from support.awkward_runs import (
    HOSTILE,
    ONE_VARIABLE,
    Page,
    awkward_run,
    gated,
    hostile_run,
)
from support.large_runs import large_run
from support.records import make_record, make_records, make_results
from support.reporting import report


def table_of(*runs):
    return Page(report("html", *runs)).cases()


@pytest.fixture(scope="module")
def page():
    first = make_records([[1] * 6, [1, 1, 1, 0, 0, 0]], regressor="first")
    second = make_records([[0] * 6, [1, 0, 0, 0, 0, 0]], regressor="second")
    earlier = make_records([[1] * 6] * 2, regressor="first")
    results = gated(make_results(first + second), baseline=make_results(earlier), is_strict=True)
    return Page(report("html", results))


def test_the_headline_has_each_rate_with_its_interval(page):
    assert re.search(r"first recovered 9/12 = 75\.0% \[\d+, \d+\] on 2 equations", page.text)
    assert re.search(r"second recovered 1/12 = 8\.3% \[\d+, \d+\]", page.text)
    assert "first ■ second open 12 8 0 +66.7 0.5" in page.text


def test_there_is_a_chart_for_each_question(page):
    axes = ["dimension", "samples", "distribution", "domain", "noise"]
    assert page.values("data-chart") == [
        *("recovery-time", "accuracy-size", "recovered-complexity"),
        *(f"recovered-axis-{axis}" for axis in axes),
        *("misses", "recovered-r2", "r2", "extrapolation", "fit-time"),
    ]
    assert page.values("data-count").count("1 of 1") == 10
    assert page.values("data-count").count("0 of 1") == 14


def test_the_page_refers_to_nothing_outside_itself(page):
    links = [*page.values("href"), *page.values("xlink:href"), *page.values("src")]
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    assert {link.removeprefix("#").partition("?")[0] for link in links} - set(ids) == {"data:,"}


def test_changes_against_the_baseline_are_shown_and_marked_in_the_table(page):
    assert "The gate failed: first lost 3 cases" in page.text
    lost = [case for case in page.cases() if case["change"] == "lost"]
    assert [case["before"] for case in lost] == ["x0*x1 (exact)"] * 3


def test_an_awkward_run_keeps_every_record_and_says_how_it_was_graded():
    results = awkward_run()
    page = Page(report("html", results))
    assert len(page.cases()) == len(results.records)
    assert {case["result"] for case in page.cases()} >= {*STATUSES[1:], "undecided", "right form"}
    for words in (
        "is incomplete",
        "Hints were on",
        "sympy judge",
        "r2:0.99",
        "by the rule",
    ):
        assert words in page.text
    assert "passed-complexity" in page.values("data-chart")
    assert not re.search(r"\b(nan|None|inf)\b", page.text)


@pytest.mark.parametrize("records", [[], [make_record(status="infeasible")]])
def test_a_run_that_graded_nothing_shows_no_rate(records):
    page = Page(report("html", make_results(records)))
    assert "No case was graded." in page.text
    assert "recovered 0/" not in page.text
    assert len(page.cases()) == len(records)


def test_one_case_with_no_number_makes_a_report():
    page = Page(report("html", make_results([make_record(status="crash", fit_seconds=None)])))
    assert "recovered 0/1 = 0.0% [0, 80] on 1 equation" in page.text
    assert page.values("data-chart") == ["recovered-complexity", "misses"]


@pytest.mark.filterwarnings("error")
def test_hostile_text_stays_text():
    html = report("html", gated(hostile_run(), min_recovery=1))
    page = Page(html)
    assert len(page.scripts) == 2
    assert "img" not in [tag for tag, _ in page.tags]
    assert "evil" not in page.values("id")
    assert printable(html) == html
    assert HOSTILE[3] in page.text
    assert {case["formula"] for case in page.cases()} == set(map(printable, HOSTILE))


@pytest.mark.slow
def test_the_users_matplotlib_settings_and_the_report_leave_each_other_alone():
    results = make_results([make_record(status="crash", fit_seconds=None)])
    plain = report("html", results)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = dict(matplotlib.rcParams)
        assert report("html", results) == plain
        assert dict(matplotlib.rcParams) == before


def test_a_formula_is_typeset_over_the_truths_variables():
    record = make_record(formula="1.23456789*x2 - x0/x1", columns=[1, None, 0], decoys=[0])
    (case,) = table_of(make_results([record]))
    assert case["tape"] == "#1.2346 $0 mul/2 $1 $2 div/2 sub/2"
    assert case["formula"] == record.formula
    assert (case["truthOverColumns"], case["legend"]) == ("x2*x0", "x1 is irrelevant")


def test_a_law_of_one_variable_has_both_curves():
    shuffled = ONE_VARIABLE | {"columns": [None, 0], "decoys": [0], "window": [[0.0, 1.5]]}
    same, cut = table_of(
        make_results(
            [
                make_record(formula="sin(x1)", **shuffled),
                make_record(formula="sqrt(x0)", seed=1, **ONE_VARIABLE),
            ]
        )
    )
    assert same["curve"] == same["plot"]["truth"]
    assert same["training"] == [0.167, 0.5]
    is_defined = np.frombuffer(base64.b64decode(cut["curve"]), "<u2") > 0
    assert list(is_defined) == list(np.linspace(-0.75, 3.75, len(is_defined)) >= 0)


def test_each_file_keeps_its_own_replay_command():
    old, new = (make_results([make_record()], seed=seed) for seed in (1, 2))
    cases = table_of(old, new)
    assert [f"{case['command']} {case['id']}" for case in cases] == [
        replay_command(results, results.records[0]) for results in (old, new)
    ]


def test_findings_are_ranked_by_kind_and_replay_their_own_perturbation():
    flip, noise = {"kind": "flip-sign", "variable": 0}, {"kind": "noise", "level": 0.1}
    evidence = {"search": True, "reason": "Not when flipped."}
    searches = [
        make_record("a", False, perturbation=[noise, flip], course={"truth": "-x0*x1"}, **evidence),
        make_record("b", False, perturbation=[flip], **evidence),
        make_record("c", search=True),
        make_record("d", search=True, status="crash"),
        make_record("e", search=True, status="skipped"),
    ]
    results = make_results(searches, perturb=50)
    page = Page(report("html", results))
    assert "2 with a finding, 1 with none, 1 broke off, 1 had nothing to perturb" in page.text
    assert "No case was graded" not in page.text
    assert "broke flip-sign a, b 2 noise a 1" in page.text
    assert page.text.index("made 2 findings") < page.text.index("2 with a finding")
    cases = page.cases()
    assert [c["result"] for c in cases] == [*["finding"] * 2, "no finding", "broke off", "skipped"]
    assert f"{cases[0]['command']} {cases[0]['id']}" == finding_command(results, searches[0])
    assert ["perturbed truth", "-x0*x1"] in cases[0]["finding"]


@pytest.mark.slow
def test_a_large_table_is_compressed_and_typesets_its_misses_first(monkeypatch):
    monkeypatch.setattr(case_table, "TYPESET_CHARACTERS", 5000)
    monkeypatch.setattr(case_table, "_LONGEST_PLAIN_JSON", 5000)
    results = large_run(20)
    html = report("html", results)
    page = Page(html)
    cases = page.cases()
    assert "application/gzip" in html
    assert {case["formula"] for case in cases} == {r.formula for r in results.records}
    assert {case["passed"] for case in cases if case["tape"]} == {False}
    assert f"{sum(not case['tape'] for case in cases)} formulas are shown as written" in page.text


@pytest.mark.slow
def test_a_pooled_heat_map_is_bounded_drops_no_case_and_explains_its_blanks():
    records = [
        make_record(f"eq{n}", n < 100, complexity=n, condition={"samples": 2 + n % 90})
        for n in range(500)
    ]
    page = Page(report("html", make_results(records)))
    counts = np.array([text.split(" of ") for text in page.values("data-count")], int)
    assert counts.sum(axis=0).tolist() == [100, 500]
    assert page.values("span") == ["100"]
    assert max(case["heatRow"] for case in page.cases()) < 40
    assert "eq0 +4" in page.text
    assert "no graded case" in page.text


@pytest.mark.slow
def test_only_all_and_none_take_the_heat_maps_extreme_shades():
    records = [
        make_record(f"eq{wins}", seed < wins, seed=seed, complexity=wins, fit_seconds=None)
        for wins in (0, 1, 10, 19, 20)
        for seed in range(20)
    ]
    tags = Page(report("html", make_results(records))).tags
    assert [each["class"] for _, each in tags if "data-count" in each] == [
        f"s{n}" for n in range(5)
    ]
