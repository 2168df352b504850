from dataclasses import replace

import pytest

from pytest_erbench.problems.case import Case
from pytest_erbench.problems.sampling import draw
from pytest_erbench.suites.formats.toml_writer import suite_text
from pytest_erbench.suites.units import dimension_fault, units_hint
from support.catalog import command, entry, load, refusal, save
from support.published import equations_of

SPEED = "m = 'kg', v = 'km/h'"
ENERGY = f"{SPEED}, y = 'J'"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.toml"


def with_units(formula, units, **more):
    return entry(formula=formula, more=f"units = {{ {units} }}", **more)


def test_the_hint_gives_exponents_and_none_for_what_is_not_stated(path):
    (equation,) = load(path, with_units("m*v**2", "v = 'km/h', y = 'eV^0.5'")).equations
    assert units_hint(equation, [1, 0], []) == {
        "X": [{"length": 1, "time": -1}, None],
        "y": {"length": 1, "mass": 0.5, "time": -1},
    }
    assert units_hint(replace(equation, units=()), [0, 1], []) is None


def test_an_irrelevant_column_has_the_units_of_the_column_that_it_resembles():
    energy = equations_of("smoke")["kinetic-energy"]
    for repeat in range(4):
        data = draw(Case("smoke", energy, {"dimension": 2}, repeat))
        hint = units_hint(energy, data.columns, data.decoys)
        is_mass = data.train.X.max(axis=0) <= 10
        assert [units == {"mass": 1} for units in hint["X"]] == is_mass.tolist()


def test_units_leave_the_fingerprint_alone_and_read_back(path):
    (plain,) = load(path, entry()).equations
    (stated,) = load(path, with_units("m*v", f"{SPEED}, y = 'N*s'")).equations
    assert stated.digest == plain.digest
    assert load(path, suite_text([stated])).equations == (stated,)


@pytest.mark.parametrize(
    ("formula", "units", "fault"),
    [
        ("0.5*m*v**2", ENERGY, None),
        ("E = m*v**2", f"{SPEED}, E = 'J'", None),
        ("0.5*m*v", ENERGY, "the law gives [length mass time^-1], but y is [length^2"),
        ("m + v", SPEED, "m is [mass], but v is [length time^-1]"),
        ("m*sin(v)", SPEED, "sin needs a pure number"),
        ("v**m", SPEED, "pow needs a pure number"),
        ("sqrt(m**2*v**4) - abs(m)*(v**6)**(1/3)", ENERGY, None),
        ("where(v > 0, m, 0)*max(v, 0)**2", ENERGY, None),
        ("max(0, m*max(0, v)**2)", ENERGY, None),
        ("max(0, m*max(0, v))", ENERGY, "the law gives"),
        ("9.81*m*v", ENERGY, None),
        ("9.81*m*v + 9.81*m", ENERGY, "but"),
        ("9.81*m*v", f"{ENERGY}, '9.81' = 'm/s^2'", "the law gives"),
        ("m*v + m*v**2", "m = 'kg', y = 'J'", "the law gives [mass]"),
        ("m*exp(-m/v)", "m = 'kg', y = 'kg'", None),
    ],
)
def test_dimensions_are_checked(path, formula, units, fault):
    found = dimension_fault(load(path, with_units(formula, units)).equations[0])
    assert found is None if fault is None else fault in found


def test_the_audit_fails_on_wrong_dimensions(path, capsys):
    status, output, _ = command(capsys, "audit", save(path, with_units("m*v", ENERGY)))
    assert (status, "law: dimensions: the law gives" in output) == (1, True)


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        ("m = 'kilogarm'", "'kilogarm' is unknown"),
        ("m = 'kg*('", "cannot be read"),
        ("m = '3 kg'", "cannot be read"),
        ("v = 'm s-1'", "with ^"),
        ("m = 3", "cannot be read"),
        ("m = [1]", "units by name"),
        ("v = 'm/s^9**9**9'", "at most 100"),
        ("v = '(m^99)^99'", "at most 100"),
        (f"v = '{'m*' * 100}m'", "at most 200"),
        ("E = 'J'", 'add target = "E"'),
        ("m = 'kg', '9.81' = 'm/s^2'", "not in the equation"),
    ],
)
def test_a_bad_unit_is_named(path, units, cause):
    assert cause in refusal(load, path, with_units("m*v", units)).partition("line 1")[2]


@pytest.mark.parametrize(
    ("suite", "count"), [("smoke", 12), ("feynman", 120), ("feynman-physical", 120), ("laws", 132)]
)
def test_shipped_laws_have_every_unit_and_sound_dimensions(suite, count):
    stated = [equation for equation in equations_of(suite).values() if equation.units]
    assert len(stated) == count
    for equation in stated:
        assert {*equation.names, equation.target} <= dict(equation.units).keys(), equation.id
        assert dimension_fault(equation) is None, equation.id
