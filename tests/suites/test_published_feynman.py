"""Both Feynman suites against the reference tables."""

import numpy as np
import pytest
import yaml

from support.published import agrees, equations_of
from support.reference import reference_file

TABLES = {
    "feynman": ("feynman.yaml", "feynman-bonus.yaml"),
    "feynman-physical": ("fastsrb.yaml",),
}
SAMPLING = {"uni": ("linear", False), "log": ("log", False), "int": ("linear", True)}
SIGNS = {"pos": "positive", "neg": "negative", "pos_neg": "both"}


@pytest.fixture(scope="module", params=TABLES)
def pairs(request):
    """Each of a suite's equations, with the reference's entry for it."""
    entries = {}
    for table in TABLES[request.param]:
        text = reference_file(f"reference/{table}").read_text(encoding="utf-8")
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        entries |= yaml.load(text, loader)["expressions"]
    equations = equations_of(request.param)
    assert equations.keys() == entries.keys()
    return [(equations[key], entry) for key, entry in entries.items()]


def inputs_of(entry):
    return {name: spec for name, spec in entry["vars"].items() if name != "v0"}


def has_range(variable, spec):
    sampling, sign = spec["sample_type"]
    return (
        np.allclose([variable.low, variable.high], spec["sample_range"], rtol=1e-5, atol=0)
        and (variable.scale, variable.integer) == SAMPLING[sampling]
        and variable.sign == SIGNS[sign]
    )


def test_the_laws_are_the_published_ones(pairs):
    wrong = [
        equation.id
        for equation, entry in pairs
        if not agrees(equation, entry["prepared"].replace("^", "**"), inputs_of(entry))
    ]
    assert wrong == []


def test_the_ranges_are_the_published_ones(pairs):
    wrong = [
        (equation.id, variable.name)
        for equation, entry in pairs
        for variable, spec in zip(equation.variables, inputs_of(entry).values(), strict=True)
        if not has_range(variable, spec)
    ]
    assert wrong == []
