"""Rewrites are recovered and mutations are not, over the shipped laws."""

import os
from collections import Counter
from decimal import Decimal
from functools import cache

import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pytest_erbench import judge, parse
from pytest_erbench.formula.expression import Expression
from pytest_erbench.formula.operators import ARITY, FUNCTIONS, Guard, Node, apply
from pytest_erbench.judging.judge import judge_on
from pytest_erbench.judging.numeric import points
from pytest_erbench.judging.numeric.balls import ball_rule
from pytest_erbench.judging.numeric.limits import precision
from pytest_erbench.problems.domain import from_unit
from pytest_erbench.suites.catalog import load_suites
from support.generated_pairs import Draw, Unsuitable
from support.values import share_too_far, values_of

SEED = int(os.environ.get("ERBENCH_TEST_SEED", "0"))
ROUGHENED = int(os.environ.get("ERBENCH_TEST_FORMULAS", "160"))

# In each, x0 stands for the part of the law that is rewritten.
REWRITES = [
    "(3*x0 + 1)/3 - 1/3",
    "((x0 + 1)**2 - x0**2 - 1)/2",
    "0.37000001*(2.7027026*x0)",
    "x0*(sin(x0)**2 + cos(x0)**2)",
    "Max(x0, 0) + Min(x0, 0)",
    "sinh(asinh(x0))",
    "sign(x0)*sqrt(x0**2)",
]
MUTATIONS = ["sin(x0)", "x0*Abs(x0)", "x0 + x0**3/10", "tanh(x0)", "Min(x0, 1)", "1/x0"]


@cache
def laws():
    """Without those whose values are chaos, such as sin(exp(exp(x))): see the judge's limits."""
    shipped = (law for suite in load_suites(["feynman", "classic"]) for law in suite.equations)
    return [law for law in shipped if not {"overflow", "rounding"} & set(law.flaws)]


@st.composite
def edited_laws(draw, templates):
    """A law, and the law with a template wrapped round one of its parts that has a variable."""
    law = draw(st.sampled_from(laws()))
    nodes, starts = law.truth.nodes, []
    for position, operands in enumerate(law.truth.operands):
        starts.append(starts[operands[0]] if operands else position)
    parts = [(start, end + 1) for end, start in enumerate(starts)]
    start, end = draw(st.sampled_from([p for p in parts if Expression(nodes[slice(*p)]).variables]))
    part = parse(draw(st.sampled_from(templates))).substitute({0: Expression(nodes[start:end])})
    return law, Expression(nodes[:start] + part.nodes + nodes[end:])


@settings(max_examples=100)
@given(edited_laws(REWRITES))
def test_a_rewrite_that_keeps_the_function_is_recovered(edited):
    law, formula = edited
    assert judge_on(law.truth, formula, law.variables).match == "exact"


@settings(max_examples=100)
@given(edited_laws(MUTATIONS))
def test_a_mutation_that_changes_the_function_is_not(edited):
    law, formula = edited
    X = from_unit(law.variables, np.random.default_rng(0).random((200, len(law.variables))))
    truth, values = law.truth.evaluate(X), formula.evaluate(X)
    both = np.isfinite(truth) & np.isfinite(values)
    truth, values = truth[both], values[both]
    assume(both.sum() > 20 and np.abs(values).max() < 1e100)
    line = np.column_stack([truth, np.ones_like(truth)])
    residual = values - line @ np.linalg.lstsq(line, values, rcond=None)[0]
    assume(np.abs(residual).max() > 1e-2 * np.abs(values).max())
    assert not judge_on(law.truth, formula, law.variables).recovered


def roughened(draw):
    """The law with one to three edits, each of which may land on either side of the rule."""

    def about(size):
        return float(f"{size * draw.pick([-1, 1]) * 10 ** draw.rng.uniform(-1.2, 0.4):.5g}")

    def near(value):
        return f"{value * (1 + about(draw.tolerance / 2)):.9g}"

    x, large = draw.x, draw.pick([3, 40, 700])
    inner = [
        f"{near(1)}*{x}",
        f"{x} + {about(draw.tolerance)}",
        f"{x} - {large} + {near(large)}",
        f"{near(large)}*{x} - {large - 1}*{x}",
        f"{x}**{near(1)}",
        f"{x}*{near(1)}**({large}*{x})",
    ]
    formula = draw.with_x(draw.pick(inner))
    outer = [
        f"{near(1)}*({{}})",
        f"{about(10)}*({{}})",
        f"{{}} + {about(draw.size)}",
        f"{{}} + {about(draw.negligible * draw.size)}*{draw.wave}",
        f"({{}})*cos({near(2 * np.pi * large)})",
    ]
    for _ in range(draw.rng.integers(3)):
        formula = draw.pick(outer).format(formula)
    return formula


def test_no_recovered_formula_breaks_the_rule_on_values():
    """The margins allow for a size that is estimated from other points than the judge's."""
    rng, outcomes = np.random.default_rng(SEED), Counter()
    while outcomes.total() < ROUGHENED:
        try:
            draw = Draw(rng)
        except Unsuitable:
            continue
        for _ in range(4):
            formula = roughened(draw)
            verdict = judge(draw.truth, formula, draw.domain, tolerance=draw.tolerance)
            values, distance = values_of(formula, draw.X), 1.15 * 3 * draw.tolerance
            match = verdict.match if verdict.recovered else "exact"
            is_far = share_too_far(draw.y, values, distance, match) > 0.02
            assert not (verdict.recovered and is_far), (draw.truth, formula, draw.tolerance)
            outcomes[verdict.recovered, is_far] += 1
    assert min(outcomes[True, False], outcomes[False, True]) > ROUGHENED / 6


@settings(max_examples=100)
@given(st.data())
def test_any_formula_gets_a_verdict_and_a_reason(data):
    leaves = st.sampled_from(["x0", "x1", "0", "1", "2", "0.5", "1e-9", "1e300", "pi"]).map(parse)

    def grown(parts):
        return st.sampled_from(sorted(FUNCTIONS)).flatmap(
            lambda op: st.tuples(*[parts] * ARITY[op]).map(
                lambda operands: Expression([n for o in operands for n in o.nodes] + [node(op)])
            )
        )

    formula = data.draw(st.recursive(leaves, grown, max_leaves=6))
    verdict = judge("x0*x1", formula, [[-2, 3], [0, 4]], integer=[False, data.draw(st.booleans())])
    assert verdict.reason
    if verdict.recovered:
        assert formula.variables == {0, 1}


def node(op):
    has_guard = op in ("guarded_div", "guarded_log")
    return Node(op, Guard(Decimal("0.5"), Decimal(1)) if has_guard else None)


@pytest.mark.parametrize("op", sorted(FUNCTIONS))
def test_each_operator_has_the_float64_value_and_the_true_slopes(op):
    rule, checked = ball_rule(node(op)), 0
    for row in [0.3, 0.7, 1.1], [2.6, 1.2, -0.4], [-1.7, 3.0, 0.2]:
        operands = row[: ARITY[op]]
        with np.errstate(all="ignore"), precision(448):
            expected = float(apply(node(op), *map(np.array, operands)))
            balls = list(map(arb, operands))
            value = rule.value(*balls)
            assert float(value) == pytest.approx(expected, rel=1e-9, nan_ok=True)
            for index, slope in enumerate(rule.slopes if value.is_finite() else ()):
                moved = [ball + 1e-20 * (k == index) for k, ball in enumerate(balls)]
                quotient = float((rule.value(*moved) - value) / 1e-20)
                assert float(slope(value, *balls)) == pytest.approx(quotient, nan_ok=True)
                checked += 1
    assert checked


def test_the_probes_are_the_same_on_every_machine():
    assert points.latin_hypercube(4, 2)[0].tolist() == [0.27260932752350947, 0.6897028162883367]


def test_the_callers_precision_is_left_alone():
    with precision(77):
        assert judge("x0", "x0**1.1", [[1, 2]]).match == "form"
        assert ctx.prec == 77
