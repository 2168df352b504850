import random
import re
from functools import cache

import pytest
import sympy

from pytest_erbench import parse
from pytest_erbench.analysis import misses
from pytest_erbench.analysis.diagnosis import diagnose, lost_in_common
from pytest_erbench.analysis.pairing import pair_records
from pytest_erbench.analysis.traits import traits_of
from pytest_erbench.problems.protocols import PROTOCOLS
from support.records import make_record, make_results
from support.reporting import closing_lines, report, words
from support.shipped_runs import records_on, suite_of


@cache
def in_sympy(truth):
    return truth.to_sympy()


def has_inner_constant(law):
    arguments = [call.args[0] for call in law.atoms(sympy.Function)]
    operations = [each for argument in arguments for each in argument.atoms(sympy.Add, sympy.Mul)]
    return any(part.is_number and part != -1 for each in operations for part in each.args)


# SymPy decides what each planted method cannot do, so that our traits do not judge themselves.
GAPS = {
    "sin or cos": lambda law: law.has(sympy.sin, sympy.cos),
    "a sum": lambda law: law.has(sympy.Add),
    "a constant inside a function": has_inner_constant,
}


def on_feynman(recovers):
    return records_on(suite_of("feynman").equations, recovers)


def causes(recovers):
    found = diagnose(on_feynman(recovers))
    return [cause.name.removeprefix("Laws with ") for cause in found if cause.is_established]


def said(records):
    return words(" ".join(closing_lines(make_results(records)))).partition("What defeats method")[2]


@pytest.mark.parametrize("gap", GAPS)
def test_a_planted_gap_is_named(gap):
    def can_write(equation):
        return not GAPS[gap](in_sympy(equation.truth))

    luck = random.Random(0)
    assert causes(can_write) == [gap]
    assert gap in causes(lambda e: can_write(e) and luck.random() > e.complexity / 40)


def test_two_gaps_are_both_named_and_their_companions_are_not():
    found = causes(
        lambda equation: not in_sympy(equation.truth).has(sympy.sin, sympy.cos, sympy.exp)
    )
    assert found == ["sin or cos", "exp"]


@pytest.mark.parametrize(
    ("recovers", "named"),
    [
        (lambda equation: True, ""),
        (lambda equation: False, ""),
        (lambda equation: equation.complexity <= 4, r"\d+ or more operators"),
        (lambda equation: equation.complexity <= 9, r"\d+ or more operators"),
        (lambda equation: len(equation.variables) <= 3, "4 or more variables"),
    ],
)
def test_size_is_named_as_itself_and_not_as_a_trait(recovers, named):
    assert re.fullmatch(named, "; ".join(causes(recovers)))


def test_luck_is_rarely_taken_for_a_cause():
    luck, named = random.Random(0), 0
    for _ in range(20):
        records = [
            record
            for condition in ({}, {"noise": 0.01}, {"samples": 20})
            for record in under(condition, lambda e: luck.random() > e.complexity / 15)
        ]
        found = (cause.name for cause in diagnose(records) if cause.is_established)
        named += any("or more" not in name for name in found)
    assert named <= 1


def under(condition, recovers, count=None):
    return records_on(suite_of("feynman").equations[:count], recovers, condition=condition)


def has_no_exp(equation):
    return "exp" not in equation.formula


def test_the_largest_cause_comes_first_whatever_its_kind():
    noisy = [*under({"noise": 0.001}, has_no_exp), *under({"noise": 0.1}, lambda e: False)]
    text = said([*under({}, has_no_exp), *noisy])
    assert "noise=0.1: recovered 0/120 = 0.0%, against 111/120 = 92.5% for the same laws" in text
    assert text.index("noise=0.1") < text.index("Laws with exp")
    assert "noise=0.001" not in text


def test_the_harmful_levels_of_an_axis_are_one_cause():
    records = [r for n in (0.01, 0.1) for r in under({"noise": n}, lambda e: False, 12)]
    assert "noise=0.01,0.1: recovered 0/24" in said([*under({}, bool, 12), *records])


def test_a_condition_that_other_laws_were_under_is_not_blamed():
    clean, noisy = under({}, bool), under({"noise": 0.1}, lambda e: False)
    assert "noise" not in said([*clean[::2], *noisy[1::2]])


def under_erbenchs_protocol(recovers, seed=0):
    laws = suite_of("feynman").equations[:60]
    return [
        record
        for law in laws
        for drawn in PROTOCOLS["erbench"](law, seed, 0)
        for condition in [{axis: level for axis, level in drawn.items() if level}]
        for record in records_on([law], lambda _, c=condition: recovers(c), condition=condition)
    ]


def test_a_level_that_a_protocol_draws_is_blamed_but_not_by_chance():
    moved_alone = [make_record(recovered=False, condition=c) for c in ({}, {"noise": 0.01})]
    text = said([*under_erbenchs_protocol(lambda drawn: "noise" not in drawn), *moved_alone])
    assert re.search(r"noise=0.01: recovered 0/\d+ = 0.0%, against \S+ = 9\S+ for the same", text)
    assert "dimension" not in text
    luck = random.Random(0)
    trials = (under_erbenchs_protocol(lambda _: luck.random() < 0.8, seed) for seed in range(20))
    found = [cause for records in trials for cause in diagnose(records) if cause.is_established]
    assert sum(cause.name.startswith("Cases with") for cause in found) <= 1


def test_a_drop_in_a_few_laws_may_be_chance():
    crashed = make_record(status="crash")
    text = said([*under({}, bool, 3), *under({"noise": 0.1}, lambda e: False, 3), crashed])
    assert "noise=0.1: recovered 0/3" in text
    assert "With 3 equations, that may be chance" in text


def test_faults_are_not_blamed_on_the_laws_that_they_hit():
    laws = suite_of("feynman").equations
    sums = [equation for equation in laws if in_sympy(equation.truth).has(sympy.Add)]
    raised = records_on(sums, bool, status="error", reason="IndexError: too far\nTraceback")
    text = said([*raised, *records_on([law for law in laws if law not in sums], bool)])
    assert "Errors: 65 of the 65 misses, such as: IndexError: too far." in text
    assert "sum" not in text


def test_faults_may_share_a_condition():
    crashed = [make_record(name, condition={"dimension": 2}, status="crash") for name in "ab"]
    assert "all under dimension=2" in said([*map(make_record, "ab"), *crashed])


def test_rates_are_counted_and_an_estimate_is_called_one():
    records = on_feynman(lambda e: has_no_exp(e) and e.complexity < 12)
    others = [record for record in records if "exp" not in record.truth]
    counted = f"against {sum(record.recovered for record in others)}/{len(others)} = "
    assert re.search(
        rf"exp: recovered 0/9 = 0.0%, {counted}\S+ for other laws \(an estimated", said(records)
    )


@pytest.mark.slow
def test_the_page_lists_every_cause_that_was_tried():
    page = report("html", make_results(on_feynman(has_no_exp)))
    assert "Laws with nested functions" in page.partition("Every cause that was tried")[2]


@pytest.mark.parametrize(
    ("formula", "traits"),
    [
        ("(1 + sqrt(2))*x0/sin(3)", ""),
        ("x0/(1 + x1)", "a sum; division; a sum in a divisor"),
        ("x0*(1 - x1)**-0.5", "a sum; division; a sum in a divisor; a root; a sum under a root"),
        ("exp(-x0**2)", "exp; a whole power"),
        ("E**(x0/2)", "exp; a constant inside a function"),
        ("x0*cos(sqrt(x0))", "sin or cos; a root; nested functions; a repeated variable"),
        ("log(x0 - x1)", "log; a sum; a sum inside a function"),
        ("x0**x1", "a variable exponent"),
    ],
)
def test_traits_do_not_depend_on_spelling(formula, traits):
    assert traits_of(parse(formula)) == set(filter(None, traits.split("; ")))


def test_misses_are_described_over_the_laws_own_variables(monkeypatch):
    records = [
        make_record("a", False, truth="x0*exp(x1)", formula="x0"),
        make_record("b", False, truth="x0*sin(x1)", formula="x0*x1*x2", columns=[1, None, 0]),
        make_record("c", False, truth="sqrt(x0)*x1", formula="x0*x1**0.5"),
        make_record("d", True, truth="cos(x0)*x1", formula="cos(x0)*x1"),
        make_record("e", status="crash"),
    ]
    text = said(records)
    assert "in none of its formulas: exp (1 law)." in text
    assert "Of 3 formulas that missed, 1 has a missing variable and 1 has an irrelevant" in text
    monkeypatch.setattr(misses, "MOST_READ", 1)
    sampled = misses.miss_patterns(records)
    assert (sampled.read, sampled.misses, sampled.never_produced) == (1, 3, {"exp": 1})


def losing(is_lost):
    return lost_in_common(
        pair_records(on_feynman(bool), on_feynman(lambda e: not is_lost(e))).cases
    )


def test_a_gate_is_told_what_its_lost_cases_share():
    sentence, *_ = losing(lambda equation: "sin" in equation.formula or "cos" in equation.formula)
    assert "lost cases have sin or cos, against " in sentence
    assert losing(lambda equation: False) == losing(lambda equation: True) == []


def test_losses_too_few_for_a_test_are_still_described():
    laws = {"a": "x0*exp(x1)", "b": "exp(x0)/x1", "c": "x0/x1", "d": "x0*x1", "e": "x0 + x1"}
    before = [make_record(name, truth=law) for name, law in laws.items()]
    after = [make_record(name, "exp" not in law, truth=law) for name, law in laws.items()]
    assert lost_in_common(pair_records(before, after).cases) == [
        "2 of the 2 lost cases have exp, against 0 of the 3 that still pass."
    ]


def test_lost_cases_may_share_a_condition_or_a_status():
    before = [make_record(name, condition=c) for name in "abc" for c in ({}, {"noise": 0.1})]
    after = [
        make_record(r.equation, condition=r.condition, status="timeout" if r.condition else "ok")
        for r in before
    ]
    assert lost_in_common(pair_records(before, after).cases) == [
        "3 of the 3 lost cases are under noise=0.1, against 0 of the 3 that still pass.",
        "3 of the 3 lost cases have the status timeout, against 0 of the 3 that still pass.",
    ]
