"""The judge on labelled pairs, on every known law, and on fits to noisy data.

benchmarks/test_judge.py has all of the published formulas, and more generated pairs.
"""

from collections import Counter

import numpy as np
import sympy
from scipy.optimize import least_squares

from pytest_erbench import parse
from pytest_erbench.judging.definition import tolerance_for
from pytest_erbench.judging.judge import judge_on
from pytest_erbench.problems.domain import from_unit
from pytest_erbench.suites.catalog import load_suites
from support.generated_pairs import KINDS, generate_pairs
from support.pairs import published_pairs, reference_pairs, wrong_among


def test_the_reference_pairs_are_right():
    pairs = reference_pairs("pairs")
    assert len(pairs) > 700
    # As written, this one is far off at the small end of a range that starts at 1e-10.
    assert [pair["truth"] for pair in wrong_among(pairs)] == ["(-x0 + 1/sqrt(x0))*sin(1/sqrt(x0))"]


def test_the_pairs_at_the_edges_of_the_definition_are_right():
    pairs = reference_pairs("edges")
    assert len(pairs) > 200
    assert wrong_among(pairs) == []


def test_a_sample_of_the_published_formulas_is_right():
    pairs = [pair for pair in published_pairs() if pair["recovered"] is not None][::25]
    assert len(pairs) > 150
    assert wrong_among(pairs) == []


def test_generated_pairs_are_right():
    pairs = list(generate_pairs(seed=0, each=1))
    assert [pair["kind"] for pair in pairs] == list(KINDS)
    assert wrong_among(pairs) == []


def with_coefficients(formula, starts):
    """The formula with a symbol for the coefficient of each term, in arguments too."""

    def weighted(term):
        coefficient, rest = term.as_independent(*term.free_symbols, as_Add=False)
        symbol = sympy.Symbol(f"c{len(starts)}")
        starts[symbol] = float(coefficient)
        return symbol * opened(rest)

    def opened(part):
        if part.is_Atom or part.is_number:
            return part
        if part.is_Add:
            return with_coefficients(part, starts)
        if part.is_Mul or part.is_Pow:
            return part.func(*map(opened, part.args))
        return part.func(*(with_coefficients(argument, starts) for argument in part.args))

    return sympy.Add(*map(weighted, sympy.Add.make_args(formula)))


def refitted(law, noise, rng):
    columns = len(law.variables)
    X = from_unit(law.variables, rng.random((100 * columns, columns)))
    y = law.truth.evaluate(X)
    y += noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(len(y))
    starts = {}
    form = with_coefficients(law.truth.to_sympy(), starts)
    inputs = [parse(f"x{column}").to_sympy() for column in range(columns)]
    predict = sympy.lambdify([*inputs, *starts], form, "numpy", docstring_limit=0)
    with np.errstate(all="ignore"):
        fit = least_squares(lambda c: predict(*X.T, *c) - y, list(starts.values()))
    return parse(form.xreplace(dict(zip(starts, map(sympy.Float, fit.x), strict=True))))


def test_the_true_form_fitted_to_noisy_data_is_recovered_or_else_form():
    laws = load_suites(["feynman"])[0].equations
    rng = np.random.default_rng(0)
    matches = Counter(
        judge_on(law.truth, refitted(law, 0.01, rng), law.variables, tolerance_for(0.01)).match
        for law in laws
    )
    assert matches["exact"] + matches["scale"] + matches["offset"] >= 0.9 * len(laws)
    assert matches["none"] == matches["undecided"] == 0
