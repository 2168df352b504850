"""The judge on the reference pairs, on every known law, and on fits to noisy data."""

from collections import Counter

import numpy as np
import pytest
import sympy
from scipy.optimize import least_squares

from pytest_erbench import parse
from pytest_erbench.judging.judge import judge_on, tolerance_for
from pytest_erbench.problems.catalog import load_suites, suite_names
from pytest_erbench.problems.domain import from_unit
from support.pairs import is_right, judge_pair, reference_pairs
from support.reference import reference_file


def test_every_reference_pair_is_right():
    verdicts = [(pair, judge_pair(pair)) for pair in reference_pairs()]
    wrong = [p for p, v in verdicts if not is_right(p, v.recovered, lambda v=v: v.match)]
    assert len(verdicts) > 700
    assert wrong == []


def unrecovered(laws):
    """Identical formulas are settled at once, so some laws also meet a rewriting of themselves."""
    missed = []
    for index, law in enumerate(laws):
        texts = [law.truth.text()] + [f"1.0000002*({law.truth.text()})"] * (index % 40 == 0)
        if any(judge_on(law.truth, parse(t), law.variables).match != "exact" for t in texts):
            missed.append(law.id)
    return missed


def test_every_shipped_law_recovers_itself():
    laws = [law for suite in load_suites(suite_names()) for law in suite.equations]
    assert len(laws) > 500
    assert unrecovered(laws) == []


@pytest.mark.parametrize("name", ["train_permissive.csv", "train_sa.csv"])
def test_every_erbench_row_recovers_itself(name):
    (suite,) = load_suites([str(reference_file(f"erbench/{name}"))])
    assert len(suite.equations) > 3000
    assert unrecovered(suite.equations) == []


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
