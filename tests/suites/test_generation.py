import operator
from collections import Counter
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_erbench.formula.operators import FUNCTIONS
from pytest_erbench.formula.parser import parse
from pytest_erbench.suites.audit import audit, law_values
from pytest_erbench.suites.generate.generation import generate
from pytest_erbench.suites.generate.intervals import Unsafe, bound, expand, to_ranges
from support.catalog import refusal


@pytest.fixture(scope="module")
def laws():
    return list(generate(45, seed=5))


def test_laws_are_even_over_complexity_and_pass_the_audit(laws):
    counted = Counter(sympy.count_ops(law.truth.to_sympy()) for law in laws)
    assert counted == dict.fromkeys(range(1, 16), 3)
    assert {len(law.variables) for law in laws} == {1, 2, 3, 4, 5}
    assert audit(laws) == []


def test_laws_are_defined_and_accurate_on_their_whole_domain(laws):
    for law in laws:
        seen = law_values(law)
        assert np.isfinite(seen.values).all()
        assert seen.noise.max() < 1e-9 * seen.values.std()
        assert all(variable.high - variable.low > 0.99 for variable in law.variables)


def test_laws_are_not_padded(laws):
    for law in laws:
        for rewrite in (sympy.expand_mul, sympy.factor_terms, sympy.together, sympy.powsimp):
            assert sympy.count_ops(rewrite(law.truth.to_sympy())) >= law.complexity, law.formula


def test_a_seed_fixes_the_laws(laws):
    assert list(generate(4, seed=5)) == laws[:4]
    assert list(generate(4, seed=6)) != laws[:4]


@pytest.mark.parametrize(("complexity", "variables"), [(9, 10), (20, 10), (40, 1), (60, 6)])
def test_large_laws_have_the_size_that_was_asked_for(complexity, variables):
    (law,) = generate(1, complexity=str(complexity), variables=str(variables))
    assert (law.truth.complexity(), len(law.truth.variables)) == (complexity, variables)
    assert audit([law]) == []


def test_running_out_of_laws_is_an_error_after_the_last_one():
    laws = generate(7, complexity="1", variables="2")
    values = [law.truth.evaluate([[2, 8]])[0] for law in islice(laws, 6)]
    assert sorted(values) == [-6, 0.25, 4, 6, 10, 16]
    assert "found only 6 distinct laws" in refusal(next, laws)


def test_rearrangements_of_given_formulas_are_avoided():
    laws = generate(4, complexity="1", variables="2", unlike=["x1*x0"])
    assert "found only 3" in refusal(list, laws)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"complexity": "2", "variables": "10"}, "at least 9 operators"),
        ({"variables": "11"}, "from 1 to 10"),
        ({"variables": "0"}, "from 1 to 10"),
        ({"complexity": "0"}, "from 1 to 200"),
        ({"complexity": "1-999999999"}, "from 1 to 200"),
        ({"kind": "sequences", "variables": "2"}, "must be 1"),
        ({"kind": "sequence"}, "Did you mean 'sequences'"),
        ({"count": 0}, "at least 1"),
    ],
)
def test_an_impossible_request_is_refused_at_once(options, cause):
    assert cause in refusal(generate, **{"count": 1} | options)


def exact_value(expression, n):
    def visit(node, *operands):
        if operands:
            return getattr(operator, node.op.replace("div", "truediv"))(*operands)
        return Fraction(n if node.op == "var" else node.value)

    return expression.fold(visit)


def test_sequences_are_whole_and_exact_in_float64():
    sequences = list(generate(36, seed=5, kind="sequences"))
    assert {finding.kind for finding in audit(sequences)} <= {"heavy-tail"}
    for law in sequences:
        (index,) = law.variables
        points = range(int(index.low), int(index.high) + 1)
        terms = [exact_value(law.truth, n) for n in points]
        assert index.integer
        assert len(terms) >= 20
        assert all(term.denominator == 1 for term in terms), law.formula
        assert law.truth.evaluate([[n] for n in points]).tolist() == list(map(int, terms))


@pytest.mark.parametrize(
    ("formula", "box"),
    [
        ("x0 + x1", [(-10, 10), (-10, 10)]),
        ("log(x0 - 0.45)*exp(x1)", [(0.6, 10), (-6, 6)]),
        ("x1/(x0 - 2.55)", [(-10, 2.4), (-10, 10)]),
    ],
)
def test_a_box_grows_to_the_edge_of_what_is_safe(formula, box):
    assert to_ranges(expand(parse(formula), [(10, 20), (10, 20)])) == box


ENDS = st.lists(st.integers(-90, 90), min_size=2, max_size=2).map(lambda e: tuple(np.sort(e) / 10))
OPERATORS = ["neg", "exp", "log", "sqrt", "sin", "cos", "add", "sub", "mul", "div", "pow"]


@settings(max_examples=200)
@given(st.sampled_from(OPERATORS), ENDS, ENDS, st.sampled_from([2.0, 3.0, 0.35]))
def test_bounds_hold_every_value(op, left, right, exponent):
    operands = [left, (exponent, exponent) if op == "pow" else right][: FUNCTIONS[op].nin]
    try:
        low, high = bound(op, *operands)
    except Unsafe:
        return
    values = FUNCTIONS[op](*np.meshgrid(*(np.linspace(*ends, 61) for ends in operands)))
    assert low - 1e-9 <= values.min() <= values.max() <= high + 1e-9
