"""Programs whose constants are `params`, with and without their values."""

import re

import pytest

from pytest_erbench import judge, load_datasets, run
from pytest_erbench.cli.main import main
from support.generated_programs import DOMAIN, NAMES, generate_programs

DECAY = "0.3*P*exp(-0.05*t)"


def program(body):
    return f"def equation(t, P, params):\n    p = params\n    return {body}"


def verdict(law, body, params=None):
    return judge(law, program(body), DOMAIN, names=NAMES, params=params)


@pytest.mark.parametrize(
    ("params", "match"),
    [
        ([0.3, 0.05, 0], "exact"),
        ([0.30001, 0.049999, 1e-9], "exact"),
        ([0.6, 0.05, 0], "scale"),
        ([0.3, 0.07, 0], "form"),
        ([0.3, 0.05, 0.1], "none"),
    ],
)
def test_given_params_are_decimals(params, match):
    assert verdict(DECAY, "p[0]*P*np.exp(-p[1]*t) + p[2]*t", params).match == match


@pytest.mark.parametrize(
    "body",
    [
        "p[0]*np.maximum(P, 1e-10)*np.exp(-p[1]*np.maximum(t, 1e-10))",
        "p[0]*(np.abs(P) + 1e-30)*np.exp(np.clip(-p[1]*t, -50, 50))",
        "np.where(np.isfinite(p[0]*P), p[0]*P*np.exp(-t/(1/np.abs(p[1]) + 1e-10)), 0.0)",
    ],
)
def test_guards_that_never_fire_change_nothing(body):
    assert verdict(DECAY, body, [0.3, 0.05]).match == "exact"
    assert verdict(DECAY, body).match == "form"


@pytest.mark.parametrize(
    ("law", "body", "match"),
    [
        (DECAY, "p[0]*P**p[1]*np.exp(p[2]*t) + p[3]*np.sin(p[4]*t) + p[9]", "form"),
        ("2*P", "p[0]*P*(1 - P/p[1])", "form"),  # with a huge p[1], the second term is negligible
        ("6.6e-34*P/t", "p[0]*P/t + p[1]", "form"),
        ("P*sin(2.9*t + 1)", "p[0]*P*np.cos(p[1]*t) + p[2]*P*np.sin(p[1]*t)", "form"),
        ("max(2.5*P - 40, 0)", "np.maximum(p[0]*P - p[1], 0)", "form"),
        (DECAY, "P*np.exp(-p[0]*t)", "none"),  # no param can give the factor
        (DECAY, "p[0]*P*np.exp(-p[1]*t) + t", "none"),
        (DECAY, "p[0]*P*np.exp(-np.clip(p[1], 0.1, 1)*t)", "none"),
        ("P**2 + P", "p[0]*P**2 + p[0]**2*P + p[0]*t", "none"),
        ("sqrt(P + 1000)", " + ".join(f"p[{k}]*P**{k}" for k in range(10)), "none"),  # a series
        ("P", "np.log(-np.abs(p[0]) - P)", "none"),
        ("P", " + ".join(f"p[{k}]*P**{k}" for k in range(60)), "none"),  # past the limit
    ],
)
def test_without_params_some_values_must_make_it_the_law(law, body, match):
    found = verdict(law, body)
    assert (found.match, found.recovered) == (match, False)


def test_generated_programs_are_right_and_the_reason_gives_values_that_fit():
    for law, text, match in generate_programs(seed=0, count=8):
        found = judge(law, text, DOMAIN, names=NAMES)
        assert found.match == match, (law, text)
        if match == "form":
            told = dict(re.findall(r"params\[(\d)\] = ([^ ,]+)", found.reason))
            params = [float(told.get(str(index), 0)) for index in range(10)]
            assert judge(law, text, DOMAIN, names=NAMES, params=params).match == "exact"


def test_a_run_and_a_data_set_take_a_program_without_params():
    text = "def equation(x0, x1, params):\n    return params[0]*x0**params[1]*x1**params[2]"
    cases = {"suite": "smoke", "axis": "none", "complexity": "1"}
    rows = run(lambda X, y: text, in_process=True, progress=False, **cases).rows()
    (row,) = (row for row in rows if row["equation"] == "ohm")
    assert (row["status"], row["match"], row["recovered"], row["r2"]) == ("ok", "form", False, None)
    assert next(load_datasets(equation="ohm")).judge(text).reason == row["reason"]


def test_the_command_takes_params(capsys):
    command = ["judge", DECAY, program("p[0]*P*np.exp(-p[1]*t)"), "--domain=t=0:50,P=1:100"]
    assert main([*command, "--params=0.3,0.05"]) == 0
    assert main(command) == 1
    assert "params[1] = 0.05" in capsys.readouterr().out
    assert main([*command, "--params=0.3"]) == main([*command, "--params=a,b"]) == 4
