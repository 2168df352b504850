import random
from functools import cache

import pytest
import sympy

from pytest_erbench import parse
from pytest_erbench.analysis import misses
from pytest_erbench.analysis.diagnosis import diagnose
from pytest_erbench.analysis.pairing import pair_records
from pytest_erbench.analysis.traits import traits_of
from pytest_erbench.reports.diagnosis_text import lost_in_common, miss_sentences
from support.records import make_record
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
    return [effect.trait for effect in diagnose(on_feynman(recovers)) if effect.is_cause]


@pytest.mark.parametrize("gap", GAPS)
def test_a_planted_gap_is_named_first(gap):
    def can_write(equation):
        return not GAPS[gap](in_sympy(equation.truth))

    luck = random.Random(0)
    assert causes(can_write) == [gap]
    assert causes(lambda e: can_write(e) and luck.random() > e.complexity / 40)[0] == gap


def test_two_gaps_are_both_named_and_their_companions_are_not():
    found = causes(
        lambda equation: not in_sympy(equation.truth).has(sympy.sin, sympy.cos, sympy.exp)
    )
    assert found == ["sin or cos", "exp"]


@pytest.mark.parametrize(
    "recovers",
    [
        lambda equation: True,
        lambda equation: False,
        lambda equation: equation.complexity <= 4,
        lambda equation: equation.complexity <= 9,
        lambda equation: len(equation.variables) <= 3,
    ],
)
def test_size_alone_is_no_cause(recovers):
    assert causes(recovers) == []


def test_luck_is_rarely_taken_for_a_cause():
    luck = random.Random(0)
    named = [causes(lambda e: luck.random() > e.complexity / 15) for _ in range(20)]
    assert sum(map(bool, named)) <= 1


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
    assert list(miss_sentences(misses.miss_patterns(records))) == [
        "In laws that it missed, but in none of its formulas: exp (1 law).",
        "Of 3 formulas that missed, 1 has a missing variable and 1 has an irrelevant variable.",
    ]
    monkeypatch.setattr(misses, "MOST_READ", 1)
    sampled = misses.miss_patterns(records)
    assert (sampled.read, sampled.misses, sampled.never_produced) == (1, 3, {"exp": 1})


def losing(is_lost):
    return lost_in_common(
        pair_records(on_feynman(bool), on_feynman(lambda e: not is_lost(e))).cases
    )


def test_a_gate_is_told_what_its_lost_cases_share():
    (sentence,) = losing(lambda equation: "sin" in equation.formula or "cos" in equation.formula)
    assert sentence.startswith("Laws with sin or cos lost ")
    assert losing(lambda equation: False) == losing(lambda equation: True) == []


def test_losses_too_few_for_a_test_are_still_described():
    laws = {"a": "x0*exp(x1)", "b": "exp(x0)/x1", "c": "x0/x1", "d": "x0*x1", "e": "x0 + x1"}
    before = [make_record(name, truth=law) for name, law in laws.items()]
    after = [make_record(name, "exp" not in law, truth=law) for name, law in laws.items()]
    assert lost_in_common(pair_records(before, after).cases) == [
        "All 2 lost equations have exp, against 0 of the 3 that still pass."
    ]


def test_lost_cases_may_share_a_condition_or_a_status():
    before = [make_record(name, condition=c) for name in "abc" for c in ({}, {"noise": 0.1})]
    after = [
        make_record(r.equation, condition=r.condition, status="timeout" if r.condition else "ok")
        for r in before
    ]
    assert lost_in_common(pair_records(before, after).cases) == [
        "All 3 lost cases are under the condition noise-0.1, against 0 of the 3 that still pass.",
        "All 3 lost cases have the status timeout, against 0 of the 3 that still pass.",
    ]
