"""What `llm` is asked, how its replies are read, and the refit of their constants."""

import numpy as np
import pytest

from erbench_adapters.llm.direct import Llm
from erbench_adapters.llm.prompt import read_formulas, write_prompt
from erbench_adapters.llm.refit import refit, training_r2
from pytest_erbench.formula.parser import parse
from support.chat_server import chat_server, prompt_of, settings_for

X = np.random.default_rng(0).uniform(1, 5, (60, 2))


@pytest.mark.parametrize(
    ("reply", "formulas"),
    [
        ("y = x0*x1", ["x0*x1"]),
        ("x0*x1", ["x0*x1"]),
        ("- x0*x1", ["-x0*x1"]),
        ("- x0*x1\n- x0/x1", ["x0*x1", "x0/x1"]),
        ("1. y = 2*x0\n2. y = x0^2\n3. y = 2*x0", ["2*x0", "x0**2"]),
        ("1. x0*x1\n2) x0/x1", ["x0*x1", "x0/x1"]),
        ("- y = x0\n- y = -x1", ["x0", "-x1"]),
        ("The formula is y = 2.5*x0.", ["2.5*x0"]),
        ("Formula: x0 + x1", ["x0 + x1"]),
        ("I think `x0/x1` fits.", ["x0/x1"]),
        ("Try `y = x0/x1`, or $y = x0^2$.", ["x0/x1", "x0**2"]),
        ("**y = x0**2 * x1**3**", ["x0**2*x1**3"]),
        ("**Answer:** y = x0**2 * x1 ** 3", ["x0**2*x1**3"]),
        ("```python\ny = np.exp(-x0)  # decay\n```\nIt fits well.", ["exp(-x0)"]),
        ("```\nx0*x1\n```", ["x0*x1"]),
        ("def f(x0, x1):\n    return x0*x1", ["x0*x1"]),
        ("Try:\nk = 2\ndef f(x0):\n    y = x0 + 1\n\n    return k*y\nIt fits.", ["2*(x0 + 1)"]),
        ("1. Code:\n   ```python\n   def f(x1):\n     return x1\n   print(f(1))\n   ```", ["x1"]),
        ("```python\ndef f(x0):\n    y = 2*x0\n    return y - np.mean(y)\n```", []),
        ("```python\ndef f(x0, a):\n    return a*x0\n```\nSo y = 2.5*x0", ["2.5*x0"]),
        ("y = x0 +\n    x1\nThat is all.", ["x0 + x1"]),
        ("y = x0\n    - x1", ["x0 - x1"]),
        ("f(x0, x1) = x0*x1", ["x0*x1"]),
        ("In the first row y = 3.5\nSo y = x0*x1", ["x0*x1"]),
        ("<think>y = x0</think>y = x1", ["x1"]),
        ("<think>perhaps y = x0", []),
        ("y = a*x0 + b", []),
        ("y = x2", []),
        ("y = (x0 + x1", []),
        ("<thought>y = x0</thought>y = x1", ["x1"]),
        ("[THINK]y = x0[/THINK]y = x1", ["x1"]),
        ("[THINK]y = x0", []),
        ("y = x0\n</think>\ny = x1", ["x1"]),
        ("y = x1\n<Thinking>or y = x0</Thinking>", ["x1"]),
        ("<seed:think>y = x0</seed:think><answer>y = x1</answer>", ["x1"]),
        ("<|channel|>analysis<|message|>y = x0<|end|><|channel|>final<|message|>y = x1", ["x1"]),
        (r"\[ y = x0*x1 \]", ["x0*x1"]),
        ("So\n\\[\ny = 2 x_0x_1^{2}\n\\]\nfits.", ["2*x0*x1**2"]),
        (r"\( y = \frac{x_0}{1+\sqrt{x_{1}}} \) or \(y=x_1\)", ["x0/(1 + sqrt(x1))", "x1"]),
        (r"$$\boxed{y = 2\pi\sqrt{\frac{x_0}{x_1}}}$$", ["2*pi*sqrt(x0/x1)"]),
        (r"It is \[ \boxed{x_0 \cdot \ln\left(x_1\right)} \]", ["x0*log(x1)"]),
        (r"\[ y \approx 2.5\,x_0^{1/3 + x_1}. \]", ["2.5*x0**(1/3 + x1)"]),
        (r"\begin{align} y &= x_0 \\ &+ x_1 \end{align}", ["x0 + x1"]),
        (r"\[ y = x_0 + \Gamma(x_1) \]", []),
        ("1.5, 2.5, 3.75", []),
        ("", []),
    ],
)
def test_reading_a_reply(reply, formulas):
    assert [formula.text() for formula in read_formulas(reply, 2, None)] == formulas


def test_only_the_end_of_a_rambling_reply_is_read():
    reply = "y = x0\n" + "Let me see.\n" * 100_000 + "y = x1"
    assert read_formulas(reply, 2, None) == [parse("x1")]


def test_a_reply_is_never_run(tmp_path):
    trace = tmp_path / "ran"
    code = f"open({str(trace)!r}, 'w').write('x0')"
    assert read_formulas(f"y = {code}\n```python\n{code}\n```", 2, None) == []
    assert not trace.exists()


def test_an_input_called_y_is_not_the_target():
    assert '"y_out ="' in write_prompt(X, X[:, 0], 1, ["x", "y"], None)
    assert read_formulas("y = x\ny_out = x*y", 2, ["x", "y"]) == [parse("x0*x1")]


def test_the_prompt_stays_short_and_keeps_tiny_values():
    many = np.random.default_rng(0).uniform(1, 5, (10_000, 2))
    prompt = write_prompt(many, 1e-30 * many[:, 0], 3, None, None)
    assert len(prompt) < 2000
    assert f"{1e-30 * many[:, 0].max():.6g}" in prompt


def test_hints_reach_the_model_only_when_fit_gets_them():
    y = X[:, 0] / X[:, 1]
    with chat_server("y = mass/volume", "y = x0/x1") as server:
        model = Llm(**settings_for(server))
        assert model.fit(X, y, ["mass", "volume"], "Density").expression() == "mass/volume"
        assert model.fit(X, y).expression() == "x0/x1"
    hinted, plain = map(prompt_of, server.seen)
    for word in ("mass", "volume", "Density"):
        assert word in hinted
        assert word not in plain


def test_the_proposal_that_fits_the_training_data_best_is_kept():
    y = X[:, 0] / X[:, 1]
    with chat_server("y = log(x0 - 3)\ny = x0/x1\ny = x0 - x1") as server:
        model = Llm(**settings_for(server)).fit(X, y)
    assert model.candidates() == ["x0/x1", "x0 - x1", "log(x0 - 3)"]
    assert model.expression() == "x0/x1"
    np.testing.assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize(("switch", "factor"), [(False, 2), (True, 3.7)])
def test_constants_are_refitted_on_request(switch, factor):
    with chat_server("y = 2*x0") as server:
        model = Llm(**settings_for(server, refit=switch)).fit(X, 3.7 * X[:, 0])
    np.testing.assert_allclose(parse(model.expression()).evaluate(X), factor * X[:, 0])


@pytest.mark.parametrize(
    ("guess", "law"),
    [
        ("2*x0**2 + 1", "0.5*x0**2 - 3"),
        ("x0**0.5", "x0**0.75"),
        ("x0/(1 + x0)*5", "10*x0/(2 + x0)"),
        ("x0*x1", "1.05*x0*x1"),
        ("x0/x1**2", "6.674e-11*x0/x1**2"),
        ("1.0*x0", "6.626e-34*x0"),
        ("1.0*x0", "9.5e200*x0"),
        ("x0 + 0.0*x1", "x0 + 4*x1"),
        ("sin(0.3*x0)", "sin(5*x0)"),
        ("log(x0 - 3.0)", "log(x0 - 0.5)"),
    ],
)
def test_refit_finds_the_constants(guess, law):
    y = parse(law).evaluate(X)
    fitted = parse(refit(parse(guess), X, y, 0, 60).text())
    np.testing.assert_allclose(fitted.evaluate(X), y, rtol=1e-6, atol=1e-7 * np.abs(y).max())


def test_refit_keeps_whole_exponents():
    fitted = refit(parse("2*x0**2*x1**(1/3)"), X, X[:, 0] ** 2.2 * X[:, 1] ** 0.3, 0, 60)
    assert fitted.text().endswith("*x0**2*x1**(1/3)")


@pytest.mark.parametrize("guess", ["2*x0", "sqrt(-x0)", "exp(exp(9.0*x0))", "x0/0.0"])
def test_refit_never_makes_a_formula_worse(guess):
    y, formula = 2 * X[:, 0], parse(guess)
    assert training_r2(refit(formula, X, y, 0, 60), X, y) >= training_r2(formula, X, y)


def test_refit_without_time_returns_the_formula():
    formula = parse("2*x0")
    assert refit(formula, X, 3 * X[:, 0], 0, 0) is formula
