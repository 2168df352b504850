"""The suite `odebench`, against the published systems."""

import json
import re
from collections import defaultdict

import numpy as np
import pytest
import sympy

from pytest_erbench import load_datasets, parse
from pytest_erbench.suites.catalog import load_suites
from support.reference import reference_file


def test_it_has_the_published_rates_starts_and_states():
    lines = reference_file("reference/odebench.jsonl").read_text().splitlines()
    (suite,) = load_suites(["odebench"])
    systems = list(dict.fromkeys(equation.system for equation in suite.equations))
    for system, published in zip(systems, map(json.loads, lines), strict=True):
        assert (system.time, np.array(system.starts).tolist()) == ((0, 10), published["starts"])
        for law, rate in zip(system.laws, published["rates"], strict=True):
            expected = parse(re.sub(r"x_(\d)", r"x\1", rate)).evaluate(system.outline)
            assert np.allclose(law.evaluate(system.outline), expected, 1e-9, 1e-9), system.id
        for number, states in enumerate(published["states"]):
            ours = system.solution(number).at(np.array(published["t"]))
            assert np.allclose(ours, states, atol=0.002 * np.abs(states).max()), system.id


def multiplied_out(data):
    return sympy.expand_mul(parse(data.truth).to_sympy(), deep=False)


@pytest.mark.slow
def test_the_true_terms_with_fitted_weights_recover_60_systems():
    recovered = defaultdict(list)
    for data in load_datasets("odebench"):
        terms = [term.as_coeff_Mul()[1] for term in sympy.Add.make_args(multiplied_out(data))]
        columns = np.column_stack([parse(str(term)).evaluate(data.X) for term in terms])
        weights = np.linalg.lstsq(columns, data.y, rcond=None)[0]
        formula = " + ".join(f"{w}*({term})" for w, term in zip(weights, terms, strict=True))
        recovered[data.equation.system.id].append(data.judge(formula).recovered)
    assert len(recovered) == 63
    assert sum(map(all, recovered.values())) >= 60


@pytest.mark.slow
def test_no_rate_is_recovered_at_nine_tenths_of_its_speed():
    for data in load_datasets("odebench", axis="noise=0.1"):
        assert not data.judge(f"0.9*({data.truth})"), data
        assert not data.judge(sympy.expand_mul(0.9 * multiplied_out(data), deep=False)), data
