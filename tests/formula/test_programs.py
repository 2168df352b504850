"""Python programs as formulas: they have Python's values, or are refused with their line."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_erbench import FormulaError, judge, parse

X = np.random.default_rng(0).uniform(-2, 2, (12, 2))
NAMES = ["t", "P"]
PARAMS = [0.3, -1.5, 2.0, 0.0]


def program(body, signature="t, P, params"):
    return f"def equation({signature}):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


def run(text, *arguments):
    """Only ever called on the programs of this file."""
    names = {"np": np, "math": math}
    exec(text, names)
    with np.errstate(all="ignore"):
        return names["equation"](*arguments)


def on_columns(text):
    return run(text, X[:, 0].copy(), X[:, 1].copy(), np.array(PARAMS))


def row_by_row(text):
    return [run(text, t, P, PARAMS) for t, P in X.tolist()]


def assert_reads_as(text, expected):
    formula = parse(text, names=NAMES, params=PARAMS)
    expected = np.where(np.isfinite(expected), expected, np.nan)
    np.testing.assert_allclose(formula.evaluate(X), expected, rtol=1e-9, atol=1e-12, err_msg=text)
    assert parse(formula.text()) == formula


@pytest.mark.parametrize(
    "body",
    [
        '"""About \\\\alpha."""\nr: float = params[0]*P\nreturn r*np.exp(-params[1]*t)',
        "a, (b, c), *rest = params[0], params[1:3], t, P\nreturn a + b*rest[0] + c*rest[-1]",
        "import numpy\nfrom numpy import sinc as s, pi\nreturn s(t)*pi + numpy.remainder(t, P)",
        "return np.clip(t, -1, np.inf) + np.clip(P, None, 0.5) + t.clip(min=0) + np.clip(t, 1, 0)",
        "r = np.log(t)\nreturn np.where(np.isfinite(r), r, 0.5) + np.nan_to_num(r/params[3], posinf=2, neginf=3)",  # noqa: E501
        "return np.divide(t, P, out=np.ones_like(t), where=P > 0) + np.finfo(float).eps*1e16",
        "y = np.zeros(len(t))\nm = (t > 0) & ~(P > 1)\ny[m] = t[m]*P[m]\ny[~m] += 2\nreturn y",
        "y = np.full(t.shape, 2.0)\nfor i, c in enumerate(params[:3], 1):\n  y += c*t**i\nreturn y",
        "return sum(params[i]*t**(i + 1) for i in range(len(params) - 1))",
        "k = 1\ndef f(a, b=3):\n  return k*a/b\nk = 2\ng = lambda a: f(b=a, a=t)\nreturn f(P) + g(P)",  # noqa: E501
        "with np.errstate(all='ignore'):\n  y = t.copy()\n  y *= P\nreturn y - t",
        "if params[1] > 0:\n  return np.mean(t)\nreturn (t > 0).astype(float) + (P > 0)",
        "np.seterr(all='ignore')\nreturn np.sum([t, P], axis=0)*np.max([t, P], axis=0)/np.sum(params)",  # noqa: E501
        "y = np.where(t > 0, 1, -1)\ny[P > 0] = 0\nm = np.zeros_like(t > 0)\nm[P > 1] = 1\nreturn y*~m",  # noqa: E501
        "y = np.full(len(t), 1, dtype=float)\ny[t > 0] = 0.5\nreturn y",
        "y = np.zeros_like(t > 0, dtype=float)\ny[t > 0] = P[t > 0]\nreturn y",
        "if params is None:\n  return P\nreturn np.clip(np.array(t, dtype='float64'), 0, float('inf'))",  # noqa: E501
        "return np.heaviside(t, 0.5)*np.copysign(t, P) + np.where(t > 1, np.nan, t//P + t % P)",
    ],
)
def test_programs_on_arrays(body):
    assert_reads_as(program(body), on_columns(program(body)))


@pytest.mark.parametrize(
    "body",
    [
        "if t < 0:\n  return 0\nelif -1 < P < 1 and not t > 1:\n  t += 1\nelse:\n  u = 1\nreturn t",
        "for k in (-1, 0, 1):\n  if t < k:\n    return k*P\n  P = P + 1\nreturn max(t, P, 1)",
        "a, b = (t, P) if t > P else (P, t)\nreturn math.log(a - b, 3) + math.remainder(a, b)",
        "def f():\n  return k\nk = 1\nif t > 0:\n  k = 2\n  return f()\nreturn f()*int(3*P)",
    ],
)
def test_programs_on_one_row(body):
    assert_reads_as(program(body), row_by_row(program(body)))


def expressions(names, templates):
    def combine(parts):
        filled = st.tuples(st.sampled_from(templates), parts, parts, parts)
        return filled.map(lambda each: each[0].format(*each[1:]))

    return st.recursive(st.sampled_from(names), combine, max_leaves=4)


LEAVES = ["t", "P", "a", "b", "2", "0.7", "params[0]", "params[1]", "params[-2]"]
SHARED = ["({} + {})", "{} - {}", "{}*{}", "-{}", "({})**2", "abs({})", "{}/(1 + abs({}))"]
OF_ARRAYS = expressions(
    LEAVES,
    [
        *SHARED,
        *[f"np.{name}({{}})" for name in ["tanh", "arctan", "sign", "sqrt", "log"]],
        *[f"np.{name}({{}}, {{}})" for name in ["maximum", "minimum", "hypot"]],
        "np.clip({}, {}, {})",
        "np.where(({} > 0.1) | (t < -1), {}, {})",
    ],
)
OF_NUMBERS = expressions(
    LEAVES, [*SHARED, "math.atan({})", "min({}, {})", "({} if {} > 0.1 else {})"]
)
ON_ARRAYS = ["a = {}", "b = {}", "a, b = b, {}", "a += {}", "for i in range(2):\n  b = b*i + {}"]
ON_NUMBERS = [
    *ON_ARRAYS,
    "if {} > 0.1:\n  a = {}",
    "if t > 0 or P > 1:\n  b -= {}\nelif a < 0.1:\n  return {}\nelse:\n  a, b = b, a",
]


def programs(statements, values):
    line = st.tuples(st.sampled_from(statements), values, values).map(lambda s: s[0].format(*s[1:]))
    parts = st.tuples(st.lists(line, min_size=1, max_size=4), values)
    start = "a, b = t + 1, 2*P"
    return parts.map(lambda p: program("\n".join([start, *p[0], f"return a - b + {p[1]}"])))


@settings(max_examples=60)
@given(programs(ON_ARRAYS, OF_ARRAYS).map(lambda text: text.replace("a += ", "a = a + ")))
def test_a_generated_program_on_arrays_has_pythons_values(text):
    assert_reads_as(text, on_columns(text))


@settings(max_examples=60)
@given(programs(ON_NUMBERS, OF_NUMBERS))
def test_a_generated_program_on_one_row_has_pythons_values(text):
    try:
        assert_reads_as(text, row_by_row(text))
    except FormulaError as error:  # After `a = t`, `a += 1` changes t only if that is an array.
        assert "changed in place" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    "text",
    [
        "def f(P, unused, t): return 0.3*t/P",
        "def f(x0, x1, k=0.3): return k*x0/x1",
        "def f(data): return 0.3*data[:, 0]/data[:, -1]",
        "def f(t): return 0.3*t[:, 0]/t[:, 1]",
        "def f(x): return 0.3*x[0]/x[1]",
        "def f(X):\n  a, b = X.T\n  return 0.3*a/b",
        "def f(t, P, params=(0.3,)): return params[0]*t/P",
        "K = 0.3\ndef f(t, P): return g(t)/P\ndef g(a): return K*a\ndef search(): return f",
        "```python\r\n@njit\r\ndef f(t, P):\r\n  return 0.3*t/P\r\n```",
        "  def f(t, P): return 0.3*t/P\n  if __name__ == '__main__': print(f(1, 2))",
        "def f(a, b): return a/b\ny = f(0.3*t, P)\nprint(y)",
        "def f(t, P): return 0.3*t/P\ny = f(1, 2)",
        "lambda t, P: 0.3*t/P",
        "y = params[0]*t/P\nparams = [0.3]",
    ],
)
def test_ways_to_write_one_formula(text):
    assert parse(text, names=NAMES) == parse("0.3*x0/x1")


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("a = t\nreturn a - np.mean(a)", 3, "combines rows"),
        ("return t/t.max()", 2, "combines rows"),
        ("return np.max(t, 0)", 2, "combines rows"),
        ("return max(t)", 2, "combines rows"),
        ("return t - t[0]", 2, "picks among the rows"),
        ("return t/len(t)", 2, "number of rows"),
        ("while t > 1:\n  t = t/2\nreturn t", 2, "while loop"),
        ("for i in range(int(t)):\n  P = 2*P\nreturn P", 2, "depends on the data"),
        ("for a in t:\n  P = P + a\nreturn P", 2, "goes over the rows"),
        ("a = t\na += 1\nreturn a*t", 4, "changed in place"),
        ("def f(a):\n  a[a < 0] = 0\n  return a\nreturn f(t) + t", 5, "changed in place"),
        ("return t[t > 0]*P[P > 0]", 2, "different selections"),
        ("return t[t > 0]", 1, "only a selection"),
        ("return (t > 0) + (P > 0)", 2, "between conditions"),
        ("return np.where(t, t > 0, P > 0) + (P > 0)", 2, "between conditions"),
        ("from numpy import *\nreturn sum([t, P])", 3, "combines rows"),
        ("return np.sum([t, P])", 2, "combines rows"),
        ("return np.sum([t, P], axis=1)", 2, "combines rows"),
        ("y = np.where(t > 0, 1, 0)\ny[P > 0] = 0.5\nreturn y", 3, "array of int"),
        ("y = np.full(len(t), 1)\ny[P > 0] = t[P > 0]\nreturn y", 3, "array of int"),
        ("y = t > 0\ny[P > 0] = 2\nreturn y", 3, "array of bool"),
        ("return np.full_like(2*t.astype(int), 2.5)", 2, "array of int"),
        ("return np.reciprocal(2)*t", 2, "reciprocal of an integer"),
        ("return t*~(params[0] > 0)", 2, "only for arrays"),
        ("m = ~(t > 0)\nreturn t if m else P", 3, "only for arrays"),
        ("return t or P", 2, "needs conditions"),
        ("return t^2", 2, "no power"),
        ("return np.fmax(t, P)", 2, "not among the functions"),
        ("from mine import exp\nreturn exp(t)", 3, "mine.exp"),
        ("return np.exp(t, out=P)", 2, "'out'"),
        ("return __import__('os').getcwd()", 2, "not among the functions"),
        ("return params[4]*t", 2, "no item 4 among 4"),
        ("return k*t", 2, "unknown name 'k'"),
        ("if t > 0:\n  a = 1\nreturn a", 4, "only one branch"),
        ("if t > 0:\n  return 1", 2, "one number"),
        ("return t, P", 1, "one number"),
        ("return t +", 2, "not Python"),
    ],
)
def test_a_refusal_names_its_line(body, line, message):
    with pytest.raises(FormulaError, match=f"line {line} of the program.*{message}"):
        parse(program(body), names=NAMES, params=PARAMS)


def test_arguments_are_never_matched_by_position():
    with pytest.raises(FormulaError, match=r"matched by name.*'e'.*t, P"):
        parse("def f(e, P): return e*P", names=NAMES)


def test_a_row_of_the_table_is_not_taken_for_a_column():
    with pytest.raises(FormulaError, match="is a row"):
        parse("def f(X): return X[:, 1] - X[0]", n_features=2)


def test_params_without_values_are_open_and_may_decide_a_change_in_place():
    law = {"truth": "2.5*t", "domain": [[1, 2], [1, 2]], "names": NAMES}
    assert judge(formula=program("return params[0]*t", "t, params=None"), **law).match == "form"
    with pytest.raises(FormulaError, match="changed in place"):
        judge(formula=program("y = t\nif params[0] > 0:\n  y += 1\nreturn y*t"), **law)


def test_arguments_that_count_from_one_are_refused_even_if_the_last_is_unused():
    with pytest.raises(FormulaError, match="no variable 'x2'"):
        parse("def f(x1, x2): return 2*x1", n_features=2)


@pytest.mark.parametrize(
    ("params", "message"),
    [(None, "values are not given"), ([math.inf], "finite"), ("1", "list"), ([[1]], "list")],
)
def test_bad_params_are_refused(params, message):
    with pytest.raises(FormulaError, match=message):
        parse(program("return params[0]*t"), names=NAMES, params=params)


@pytest.mark.parametrize(
    "body",
    [
        "t = t*t\n" * 100 + "return t",
        "for i in range(10**9):\n  t = t + 1\nreturn t",
        "for i in range(999):\n  for j in range(999):\n    pass\nreturn t",
        "if t > 0:\n  if P > 0:\n    return 1\n" * 40 + "return t",
        "a = range(999)\nfor i in a:\n  b = enumerate(a)\nreturn t",
        "return equation(t, P, params)",
        "return " + "-" * 5000 + "t",
        "return " + "t+" * 20_000 + "t",
        "pass\n" * 10_000,
    ],
    ids=lambda body: body[:12],
)
def test_a_program_cannot_explode(body):
    with pytest.raises(FormulaError, match=r"too (large|long|deep)|nested|at most"):
        parse(program(body), names=NAMES)
