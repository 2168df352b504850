"""The four HypatiaX suites: their laws, their splits, and who passes them."""

import csv
import json
import re
from collections import Counter
from functools import cache

import numpy as np
import pytest

from erbench_adapters.builtin.linear import Linear
from pytest_erbench.formula.parser import parse
from pytest_erbench.judging.metrics.accuracy import r_squared
from pytest_erbench.judging.rules import read_rule
from pytest_erbench.options import PROTOCOL_RULE
from pytest_erbench.problems.case import Case
from pytest_erbench.problems.conditions import normalized
from pytest_erbench.problems.domain import bounds
from pytest_erbench.problems.protocols import PROTOCOLS, own_rule
from pytest_erbench.problems.sampling import draw, is_constant
from pytest_erbench.suites.audit import audit
from pytest_erbench.suites.catalog import load_suites
from support.oracle import oracle_faults
from support.reference import reference_file

SIZES = {"core15": 15, "feynman30": 30, "defi": 67, "defi-intractable": 6}
REPEATS = 10
GIVEAWAYS = re.compile(
    r"[\d=*/^+]|\b(times|divided|product|ratio|sum|plus|minus|difference|square[ds]?|root|"
    r"logarithm\w*|exponential\w*|proportion\w*|inverse\w*|linear\w*|half|twice|per)\b",
    re.IGNORECASE,
)
each_suite = pytest.mark.parametrize("suite", SIZES)


@cache
def equations(suite):
    return load_suites([suite])[0].equations


@cache
def drawn(suite, equation):
    """The pass rule and the data of each of the equation's cases under the protocol."""
    conditions = [normalized(each) for each in PROTOCOLS["hypatiax"](equation, 0, 0)]
    return [
        (read_rule(own_rule(condition)), draw(Case(suite, equation, condition, repeat)))
        for condition in conditions
        for repeat in range(REPEATS)
    ]


def passes(rule, data, predict):
    scores = [r_squared(part.y, predict(part.X)) for part in (data.test, data.extrapolation)]
    return rule.passes(None, False, *scores)


@cache
def source_rows():
    with reference_file("hypatiax/cases.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {
        (row["suite"] + "-intractable" * (row["intractable"] == "true"), row["id"]): row
        for row in rows
    }


@each_suite
def test_the_laws_are_the_sources(suite):
    rows = {name: row for (owner, name), row in source_rows().items() if owner == suite}
    assert [equation.id for equation in equations(suite)] == list(rows)
    for equation in equations(suite):
        names = list(json.loads(rows[equation.id]["variables"]))
        assert equation.names == names
        assert equation.truth == parse(rows[equation.id]["formula"], names=names)


def test_the_docs_name_every_case_that_differs_from_the_source(pytestconfig):
    differing = set()
    for suite in SIZES:
        for equation in equations(suite):
            row = source_rows()[suite, equation.id]
            ranges = [tuple(each[:2]) for each in json.loads(row["variables"]).values()]
            same = bounds(equation.variables) == ranges
            if suite == "core15":
                box = json.loads(row["split"].partition("extrapolate on ")[2])
                same &= list(equation.extrapolation) == [tuple(ends) for ends in box.values()]
            elif suite != "feynman30":
                same &= row["split"].startswith(f"train: {equation.split} <=")
            if not same:
                differing.add(equation.id)
    page = (pytestconfig.rootpath / "docs/hypatiax.md").read_text(encoding="utf-8")
    section = page.partition("### Ranges and splits")[2].partition("\n#")[0]
    known = {equation.id for suite in SIZES for equation in equations(suite)}
    assert set(re.findall(r"`([\w-]+)`", section)) & known == differing


@each_suite
def test_sizes_and_stated_complexities(suite):
    assert len(equations(suite)) == SIZES[suite]
    for equation in equations(suite):
        assert equation.stated_complexity == equation.truth.complexity(), equation.id


@each_suite
def test_descriptions_do_not_spell_out_the_law(suite):
    for equation in equations(suite):
        assert equation.description
        assert not GIVEAWAYS.search(equation.description), equation.id


@each_suite
def test_the_marked_flaws_are_those_that_the_audit_finds(suite):
    found = {(each.equation.id, each.kind) for each in audit(equations(suite))}
    marked = {(equation.id, flaw) for equation in equations(suite) for flaw in equation.flaws}
    assert {kind for _, kind in found - marked} <= {"heavy-tail"}
    assert {kind for _, kind in marked - found} <= {"weak"}


def test_the_only_tie_keeps_a_pole_away():
    tied = [e.id for suite in SIZES for e in equations(suite) if any(v.tie for v in e.variables)]
    assert tied == ["uniswap-v3-liquidity"]


@each_suite
def test_extrapolation_inputs_lie_outside_the_training_data(suite):
    for equation in equations(suite):
        for _, data in drawn(suite, equation):
            seen, far = data.train.X, data.extrapolation.X
            outside = (far < seen.min(axis=0)) | (far > seen.max(axis=0))
            assert outside.any(axis=1).all(), equation.id
            assert not is_constant(data.extrapolation.y), equation.id


@pytest.mark.parametrize("suite", ["core15", "defi", "defi-intractable"])
def test_extrapolation_targets_leave_the_training_span(suite):
    for equation in equations(suite):
        shares = [
            np.mean((far < seen.min()) | (far > seen.max()))
            for seen, far in ((d.train.y, d.extrapolation.y) for _, d in drawn(suite, equation))
        ]
        assert min(shares) > 0, equation.id
        assert np.median(shares) > 0.08, equation.id


@each_suite
def test_the_oracle_passes_every_case(suite):
    statuses = Counter()
    assert oracle_faults(suite, (), statuses, protocol="hypatiax", require=PROTOCOL_RULE) == []
    assert statuses == {"ok": SIZES[suite] * (2 if suite == "feynman30" else 1)}


@each_suite
def test_the_nonlinear_cases_that_a_linear_fit_passes_are_those_marked_weak(suite):
    passed = set()
    for equation in equations(suite):
        cases = drawn(suite, equation)
        clean = cases[0][1].test
        is_linear = r_squared(clean.y, Linear().fit(*clean).predict(clean.X)) > 1 - 1e-12
        fitted = (passes(rule, data, Linear().fit(*data.train).predict) for rule, data in cases)
        if not is_linear and any(fitted):
            passed.add(equation.id)
    assert passed == {equation.id for equation in equations(suite) if "weak" in equation.flaws}
