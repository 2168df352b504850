"""What the reports conclude about two or more methods."""

import json
import random
import re
from dataclasses import replace

import pytest
from msgspec import structs

from pytest_erbench.engine.reference import shipped_reference
from pytest_erbench.gate.baseline import BaselineFile
from pytest_erbench.results.environment import Environment
from pytest_erbench.running.specs import RegressorSpec
from support.awkward_runs import Page
from support.records import make_record, make_records, make_results
from support.reporting import compared, erbench, report, words


def solving(label, solved, of=20, settings=None, **fields):
    records = make_records([[n < solved] for n in range(of)], regressor=label, **fields)
    return make_results(records, **settings or {})


def with_errors(label, errors, **fields):
    """None stands for a crash."""
    return make_results(
        make_record(f"eq{n}", regressor=label, status="crash", **fields)
        if error is None
        else make_record(f"eq{n}", False, regressor=label, extrapolation_error=error, **fields)
        for n, error in enumerate(errors)
    )


def error_row(text):
    return re.search(r"median B p (.*?) A is the one", text)[1]


def test_a_gain_is_positive_and_its_test_counts_equations_whichever_file_is_first():
    good, bad = (make_results(make_records([[n] * 6] * 7, regressor=f"m{n}")) for n in (1, 0))
    for runs in ((good, bad), (bad, good)):
        assert f"m1 m0 A is better 42 42 0 +100.0 {2 / 2**7:.2g}" in compared(*runs)


def test_p_values_are_adjusted_by_holms_method():
    text = compared(*(solving(label, n, of=10) for label, n in zip("abc", (0, 6, 10), strict=True)))
    found = re.findall(r"\b[abc] [abc] (?:open|A is better) 10 \d+ 0 \+\S+ (\S+)", text)
    assert found == [f"{p:.2g}" for p in (2 * 2 / 2**6, 3 * 2 / 2**10, 2 / 2**4)]


def test_another_pass_rule_is_tested_beside_recovery():
    fits = solving("a", 0, of=8, passed=True, rule="r2:0.9")
    text = compared(fits, solving("b", 0, of=8, rule="r2:0.9"))
    assert re.search(r"Cases recovered, paired.* open 8 0 0 .*passed, paired.* better 8 8 0", text)


def test_paired_errors_get_a_paired_test_but_hypatiax_gets_its_own():
    from scipy.stats import mannwhitneyu

    ours = [3.0**n for n in range(14)]
    theirs = [error * (1.1 + n / 100) for n, error in enumerate(ours)]
    text = compared(with_errors("a", ours), with_errors("b", theirs))
    assert "Wilcoxon" in text
    assert re.fullmatch(rf"a b A is better 14 \S+ \S+ {2 / 2**14:.2g}", error_row(text))
    protocol = {"condition": {"hypatiax": "core15"}}
    text = compared(with_errors("a", ours, **protocol), with_errors("b", theirs, **protocol))
    assert "Mann-Whitney" in text
    assert error_row(text).endswith(f" {mannwhitneyu(ours, theirs).pvalue:.2g}")


def test_a_change_of_error_counts_by_its_ratio():
    text = compared(
        with_errors("a", [0.01] * 18 + [52] * 12), with_errors("b", [1.0] * 18 + [50] * 12)
    )
    assert error_row(text).startswith("a b A is better 30")


def test_failures_rank_worst_and_stay_in_the_denominator():
    text = compared(with_errors("a", [0.1] + [None] * 9), with_errors("b", [0.2] * 10))
    assert error_row(text).startswith("b a A is better 10 0.2 infinite")


def test_repeats_of_an_equation_are_one_value():
    sides = (
        make_results(make_records([[0] * 12] * 3, regressor=label, extrapolation_error=error))
        for label, error in (("a", 1), ("b", 2))
    )
    assert error_row(compared(*sides)) == "a b open 3 1 2 0.25"


@pytest.mark.parametrize(("ours", "theirs"), [(1e-16, 1e-6), (0.12345, 0.123), (None, None)])
def test_rounding_errors_and_common_failures_are_ties(ours, theirs):
    text = compared(with_errors("a", [ours] * 20), with_errors("b", [theirs] * 20))
    assert re.fullmatch(r"b a open 20 \S+ \S+ 1", error_row(text))


def test_a_run_does_not_differ_from_its_own_baseline(tmp_path):
    run = solving("method", 20, of=40)
    run.records.append(make_record("broken", status="crash"))
    file = BaselineFile(tmp_path / "baseline.json", gates_time=False, is_forced=False)
    baseline = file.write(run).baseline
    text = compared(run, baseline)
    assert "cannot be told apart" in text
    assert not re.search("A is better|[0-9][†‡]|infinite", text)
    assert r"\textbf" not in report("latex", run, baseline)


CLOCK, TIMEOUT = {"stopped": "clock"}, {"status": "timeout"}


@pytest.mark.parametrize(
    ("cut", "ours", "theirs", "is_fair"),
    [
        (CLOCK, {}, {}, False),
        (TIMEOUT, {"timeout": 100.0}, {"timeout": 5.0}, False),
        (CLOCK, {"timeout": 61.0}, {"timeout": 61.0}, False),
        (CLOCK, {"seconds": 48.0}, {"seconds": 5.0}, False),
        (CLOCK, {"seconds": 48.0}, {"seconds": 48.0}, True),
    ],
)
def test_a_method_that_was_cut_off_is_beaten_only_at_a_budget_chosen_for_both(
    cut, ours, theirs, is_fair
):
    runs = solving("quick", 12, settings=ours), solving("slow", 0, settings=theirs, **cut)
    text, table = (
        compared(*runs, options=["--no-reference"]),
        report("latex", *runs, options=["--no-reference"]),
    )
    assert "cut off in 20 of 20" in text
    assert ("is significantly above slow" in text) == ("A is better" in text) == is_fair
    assert ("B was cut off 20" in text) != is_fair
    rows = "".join(re.findall(r"^(?:quick|slow) & .*", table, re.MULTILINE))
    assert (r"\textbf" in rows) == ("dagger" in rows) == is_fair


def test_a_few_fits_that_were_cut_off_do_not_hide_a_clear_lead():
    slow = solving("slow", 0)
    slow.records[0] = make_record("eq0", regressor="slow", status="timeout")
    assert "quick slow A is better 20 12 0" in compared(solving("quick", 12), slow)


def test_fewer_evaluations_than_the_rival_had_are_a_cut_too():
    starved = solving("b", 0, settings={"evaluations": 10}, evaluations=1)
    assert "a b B was cut off" in compared(solving("a", 12), starved)
    assert "a b A is better" in compared(solving("a", 12, settings={"evaluations": 10}), starved)


def test_a_gain_on_one_suite_that_is_absent_on_another_is_pointed_out():
    def run(label, tune, test):
        parts = solving(label, tune, suite="tune"), solving(label, test, suite="test")
        return make_results(record for part in parts for record in part.records)

    text = compared(run("old", 2, 5), run("new", 14, 5))
    assert "gain of new over old on tune (+60.0 points) is absent on test (+0.0 in 20" in text
    assert "absent" not in compared(run("old", 2, 5), run("new", 14, 10))


def test_a_few_cases_do_not_show_that_a_gain_is_absent():
    def run(label, tune):
        parts = solving(label, tune, suite="tune"), solving(label, 1, of=2, suite="test")
        return make_results(record for part in parts for record in part.records)

    text = compared(run("old", 2), run("new", 14))
    assert "(+60.0 points) is neither shown nor ruled out on test (+0.0 in 2 cases)" in text


def test_cases_whose_axis_changed_its_code_pair_in_no_table():
    a, b = (solving(label, n, data_digest="one") for label, n in (("a", 20), ("b", 10)))
    other = solving("c", 0, data_digest="another")
    text = compared(a, b, other)
    assert "do not all have the same cases" in text
    assert "Rank is the mean" not in text
    with pytest.raises(AssertionError, match="no case of these files can be paired"):
        compared(a, other)
    assert "Rank is the mean" in compared(a, b, solving("c", 0))


def test_a_file_without_errors_has_no_count_of_catastrophes():
    slim = solving("b", 0, extrapolation_error=None, r2_extrapolation=None)
    assert "a – 0.7 20 b – – –" in compared(solving("a", 0, r2_extrapolation=-99.0), slim)


def random_run(label, chance, seeds, rng):
    return make_results(
        make_record(f"eq{n}", rng.random() < chance, regressor=label, seed=seed)
        for n in range(40)
        for seed in range(seeds)
    )


@pytest.mark.slow
def test_the_seeds_that_are_said_to_settle_a_gain_do_so():
    old, new = (
        make_results(make_records([[n in solved] for n in range(40)], regressor=label))
        for label, solved in (("old", range(16)), ("new", range(7, 31)))
    )
    text = compared(old, new)
    more = int(re.search(r"\(\+20\.0 points\) is open.* about (\d+) more seeds would", text)[1])
    assert more < 10
    rng = random.Random(0)
    trials = [
        compared(random_run("old", 0.4, 1 + more, rng), random_run("new", 0.6, 1 + more, rng))
        for _ in range(10)
    ]
    assert sum("is significantly above old" in text for text in trials) >= 7


@pytest.mark.parametrize(
    "repeats", [[{"seed": n} for n in range(3)], [{"condition": {"noise": n}} for n in (1, 2, 3)]]
)
def test_more_seeds_are_not_advised_where_an_equations_cases_end_alike(repeats):
    old, new = (
        make_results(
            make_record(f"eq{n}", n < solved, regressor=label, **repeat)
            for n in range(20)
            for repeat in repeats
        )
        for label, solved in (("old", 5), ("new", 8))
    )
    assert "more equations would settle it; more seeds of these would not" in compared(old, new)


def field():
    specs = {"power-law": {}, "operon": {"generations": "5"}, "mine": {}}
    runs = [
        solving("power-law", 5, cpu_seconds=0.001),
        solving("operon", 8, cpu_seconds=4.0),
        solving("mine", 17, cpu_seconds=0.25),
    ]
    results = make_results(
        (record for run in runs for record in run.records),
        regressors=tuple(RegressorSpec(label, label, params) for label, params in specs.items()),
        protocol="erbench",
    )
    return replace(results, environment=Environment(regressors={"operon": "0.6.2"}))


def test_an_adapters_settings_do_not_pass_for_those_of_the_methods_authors():
    records = [*solving("mine", 3).records, *solving("operon", 5).records]
    specs = RegressorSpec("mine", "mine:MySR"), RegressorSpec("operon", "operon")
    text = compared(make_results(records, regressors=specs))
    assert "mine (defaults" in text
    assert "operon (our adapter's defaults" in text


def test_a_competitor_is_named_with_its_terms_and_the_floor_sets_the_hard_laws():
    text = compared(field())
    assert (
        "mine (defaults; 0.25 CPU s a fit) is significantly above power-law (our own floor" in text
    )
    assert "operon 0.6.2 (generations=5; 4 CPU s a fit)" in text
    assert re.search(r"operon 40\.0† \[\d+, \d+\] 20\.0† ", text)
    assert re.search(r"power-law \(our floor\) 25\.0† \[\d+, \d+\] 0\.0† ", text)
    assert "the 15 equations that power-law cannot solve" in text


def test_every_caption_gives_the_terms():
    captions = re.findall(r"\\caption\{(.*)", report("latex", field()))
    assert len(captions) > 3
    for caption in captions:
        for term in ("Protocol erbench", "20 equations with 1 seed", "timeout of 60 s", "0.6.2"):
            assert term in caption


def test_erbenchs_table_has_each_mean_with_its_standard_error():
    run = solving("method", 1, of=3)
    run.records.append(make_record("broken", status="crash"))
    # Jaccard: 1, 0.5, 0.5 and a failure's 0. Distance: 0, 0.3, 0.3 and a failure's 1.
    assert "method 0.25 ± 0.25 0.50 ± 0.20 0.40 ± 0.21" in compared(run)


def test_erbenchs_table_does_not_pool_suites():
    easy, hard = solving("a", 4, of=4, suite="easy"), solving("a", 0, of=4, suite="hard")
    text = compared(make_results([*easy.records, *hard.records]))
    assert re.findall(r"measures on (\w+),.*? a (\S+) ±", text) == [
        ("easy", "1.00"),
        ("hard", "0.00"),
    ]


def test_scores_in_evaluations_are_set_side_by_side_only_for_one_library():
    def run(*specs):
        records = [
            record
            for label in "ab"
            for record in make_records([[1]] * 3, regressor=label, evaluations=10)
        ]
        given = tuple(map(RegressorSpec, "ab", specs))
        return make_results(records, regressors=given, evaluations=1000)

    assert "Score is the area" in compared(run("operon", "operon"))
    assert "Score is the area" not in compared(run("operon", "gplearn"))


@pytest.mark.slow
def test_ranks_are_shared_by_ties_and_the_chart_joins_only_what_the_tests_leave_open():
    runs = [solving(label, n) for label, n in zip("abc", (20, 18, 2), strict=True)]
    html = report("html", *runs)
    ranks = re.findall(r"\] (\d\.\d\d) [01]\.\d{5}", Page(html).text)
    assert ranks == ["1.50", "1.65", "2.85"]
    chart = html.partition('data-chart="critical-difference"')[2].partition("</figure>")[0]
    assert chart.count("stroke: #1c2430; stroke-width: 1.2") == 1


def test_an_axis_whose_levels_hold_different_equations_is_not_shown_as_an_effect(tmp_path):
    records = [
        make_record(
            f"eq{n}", n % 2 == 1, condition={"domain": window} | ({"noise": 0.01} if n % 2 else {})
        )
        for n in range(8)
        for window in ("low", "high")
    ]
    path = tmp_path / "run.json"
    text = words(erbench("compare", {str(path): make_results(records)})[1])
    assert "domain low 4/8" in text
    assert "noise 0.01" not in text
    assert list(json.loads(path.read_text())["summary"]["regressors"]["method"]["by_axis"]) == [
        "domain"
    ]


def test_the_rows_of_an_axis_hold_only_the_suites_in_which_it_was_moved_alone():
    noisy = {"noise": 0.01}
    records = [
        make_record("a", suite="moved"),
        make_record("a", False, suite="moved", condition=noisy),
        make_record("b", suite="drawn"),
        make_record("c", False, suite="drawn", condition=noisy),
    ]
    assert re.search(r"base 1/1 .* 0.01 0/1 ", compared(make_results(records)))


def test_two_methods_beside_the_reference_keep_their_own_pair():
    cases = next(iter(shipped_reference().by_regressor().values()))
    records = [
        structs.replace(r, regressor=label, id=f"{r.case}[{label}]", recovered=wins, stopped=None)
        for label, wins in (("good", True), ("bad", False))
        for r in cases[:12]
    ]
    text = compared(make_results(records), options=["--reference"])
    assert text.count("good bad A is better 12 12 0") == 1
    assert re.search(r"operon \d\S* \([^)]* s a fit", text)
