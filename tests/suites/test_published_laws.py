"""The suites whose ranges are our own: they must be fair, varied and right."""

import itertools
import re
from collections import defaultdict

import numpy as np
import pytest
from scipy import constants as si
from scipy.special import gammaincinv

from pytest_erbench.formula.parser import parse
from pytest_erbench.problems.case import Case
from pytest_erbench.problems.conditions import AXES, choose_levels, span
from pytest_erbench.problems.domain import from_unit
from pytest_erbench.problems.sampling import conditions_for, draw
from support.published import PUBLISHED, agrees, equations_of
from support.reference import PROJECT

FIELDS = {
    "acoustics", "astronomy", "biology", "chemistry", "economics", "electromagnetism",
    "engineering", "fluids", "geoscience", "mathematics", "mechanics", "nuclear", "optics",
    "quantum", "relativity", "statistics", "thermodynamics",
}  # fmt: skip
DECIMAL_FACTOR = re.compile(r"(?<!\*\*)\b\d+\.\d+(e-?\d+)?")

# Inputs in the order of the variables, and a value that is known apart from the formula.
KNOWN_VALUES = {
    "newton-gravitation": ((5.972e24, 1, 6.371e6), 9.82),  # weight of a kilogram
    "escape-velocity": ((5.972e24, 6.371e6), 11186),  # the Earth
    "vis-viva": ((4.2164e7, 4.2164e7), 3075),  # geostationary orbit
    "hill-sphere": ((1.496e11, 5.972e24, 1.989e30), 1.5e9),  # the Earth
    "distance-modulus": ((4.83, 4.848e-6), -26.74),  # the Sun
    "planet-temperature": ((5772, 6.957e8, 1.496e11, 0.3), 255),  # the Earth
    "perihelion-precession": ((1.989e30, 5.791e10, 0.2056), 5.02e-7),  # Mercury
    "skin-depth": ((1.68e-8, 1, 1e6), 65.2e-6),  # copper at 1 MHz
    "brewster-angle": ((1, 1.5), np.radians(56.3)),  # glass
    "fresnel-reflectance": ((1, 1.5), 0.04),  # glass
    "stefan-boltzmann": ((1, 6.087e18, 5772), 3.828e26),  # the Sun
    "wien-displacement": ((2.725,), 1.063e-3),  # the microwave background
    "einstein-solid": ((10, 1000), 24.94),  # the limit of Dulong and Petit
    "sackur-tetrode": ((39.948, 298.15, 1), 154.85),  # argon
    "rydberg": ((2, 3), 1 / 656.3e-9),  # hydrogen's red line
    "moseley": ((29,), 1.946e18),  # copper
    "varshni": ((1.17, 4.73e-4, 300, 636), 1.12),  # silicon
    "weizsaecker": ((107, 47), 915.3),  # silver-107
    "sutherland": ((288.15,), 1.789e-5),  # standard air
    "rankine-hugoniot": ((1.4, 2), 2.667),  # air at Mach 2
    "antoine": ((100,), 760),  # boiling water
    "nernst": ((0, 298.15, 10, 1), -0.05916),  # the slope for each decade
    "debye-hueckel": ((1, 0.1, 0.9), np.log10(0.826)),  # the hydrogen ion
    "du-bois": ((70, 170), 1.81),
    "barometric-formula": ((11000, 288.15), 22632),  # the tropopause
    "magnus-formula": ((20,), 23.39),
    "wind-chill": ((-20, 30), -32.6),
    "haaland": ((0, 1e5), 0.0179),  # a smooth pipe
    "betz": ((1 / 3,), 16 / 27),  # the limit
    "steinhart-hart": ((1e4,), 298.15),  # a 10 kΩ thermistor
    "annuity-payment": ((1e5, 0.05, 30), 6505),
}

# Coefficients that are made of constants of nature, and how.
COEFFICIENTS = {
    "child-langmuir": 4 / 9 * si.epsilon_0 * np.sqrt(2 * si.e / si.m_e),
    "richardson-emission": 4 * np.pi * si.m_e * si.e * si.k**2 / si.h**3,
    "planck-radiation": 2 * si.h * si.c**2 * 1e24,
    "photoelectric-effect": si.h / si.e,
    "compton-shift": si.h / (si.m_e * si.c),
    "moseley": 3 / 4 * si.Rydberg * si.c,
    "eyring": si.k / si.h,
    "butler-volmer": si.e / (si.k * 298.15),
    "goldman": 1000 * si.k * 310 / si.e,
    "fermi-dirac": si.k / si.e,
    "cottrell": si.e * si.N_A,
    "biot-savart-loop": si.mu_0,
    "de-broglie": si.h,
    "eyring-reverberation": 24 * np.log(10) / 343,
    "kleiber": 70 * 1000 * si.calorie / si.day,
    "de-vaucouleurs": gammaincinv(8, 0.5),
}


@pytest.mark.parametrize("name", COEFFICIENTS)
def test_a_coefficient_follows_from_the_constants_of_nature(name):
    numbers = [node.value for node in equations_of("laws")[name].truth.nodes if node.op != "var"]
    expected = pytest.approx(COEFFICIENTS[name], rel=1e-3, abs=0)
    assert expected in [float(number) for number in numbers if number]


@pytest.mark.parametrize("suite", PUBLISHED)
def test_float64_evaluates_every_law_accurately(suite):
    equations = equations_of(suite).values()
    assert [eq.id for eq in equations if not agrees(eq, eq.formula, eq.names)] == []


@pytest.mark.parametrize("suite", PUBLISHED)
def test_every_equation_has_a_source_and_a_known_field(suite):
    equations = equations_of(suite).values()
    assert [eq.id for eq in equations if not eq.source or eq.field not in FIELDS] == []


@pytest.mark.parametrize("suite", PUBLISHED)
def test_hints_hold_no_formula_and_no_name_that_reads_as_a_column(suite):
    for equation in equations_of(suite).values():
        assert equation.description or equation.field == "mathematics", equation.id
        assert not re.search(r"[=*^+]|proportional|product of", equation.description), equation.id
        assert not any(re.fullmatch(r"[xX]_?\d+", name) for name in equation.names), equation.id


@pytest.mark.parametrize("suite", ["smoke", "densities", "laws"])
def test_our_own_ranges_are_finite_up_to_their_corners_and_need_no_flaw(suite):
    for equation in equations_of(suite).values():
        size = len(equation.variables)
        lattice = list(itertools.product((0, 0.5, 1), repeat=size))
        unit = np.vstack([lattice, np.random.default_rng(0).random((1000, size))])
        values = equation.truth.evaluate(from_unit(equation.variables, unit))
        assert np.isfinite(values).all(), equation.id
        assert equation.flaws == (), equation.id


@pytest.mark.parametrize("suite", ["smoke", "densities", "laws"])
def test_every_variable_can_move_the_law_by_a_hundredth(suite):
    rng = np.random.default_rng(0)
    for equation in equations_of(suite).values():
        unit = rng.random((200, len(equation.variables)))
        values = equation.truth.evaluate(from_unit(equation.variables, unit))
        for column, name in enumerate(equation.names):
            moved = unit.copy()
            moved[:, column] = rng.random(len(unit))
            change = equation.truth.evaluate(from_unit(equation.variables, moved)) - values
            assert np.quantile(np.abs(change / values), 0.75) > 0.01, (equation.id, name)


def test_no_law_is_another_with_new_names_and_constants():
    """With their decimals made equal, no two are proportional in any order of the variables."""
    points = np.random.default_rng(0).uniform(0.3, 0.7, (4, 5))
    owners = defaultdict(set)
    for equation in equations_of("laws").values():
        shape = parse(DECIMAL_FACTOR.sub("0.77", equation.formula), names=equation.names)
        for order in itertools.permutations(range(len(equation.variables))):
            values = shape.evaluate(points[:, order])
            if np.isfinite(values).all() and values.all():
                owners[tuple(f"{ratio:.9e}" for ratio in values / values[0])].add(equation.id)
    assert [ids for ids in owners.values() if len(ids) > 1] == []


def test_the_default_suite_is_feasible_at_every_level_of_every_axis():
    conditions = span({}, choose_levels(["all"], AXES), grid=False)
    for equation in equations_of("smoke").values():
        for condition in conditions_for(equation, conditions):
            assert draw(Case("smoke", equation, condition)).extrapolation is not None


@pytest.mark.parametrize("name", KNOWN_VALUES)
def test_a_law_gives_a_known_value(name):
    inputs, expected = KNOWN_VALUES[name]
    (value,) = equations_of("laws")[name].truth.evaluate(np.array([inputs], dtype=float))
    assert value == pytest.approx(expected, rel=0.01, abs=0)


@pytest.mark.parametrize("suite", PUBLISHED)
def test_the_docs_give_a_suites_size(suite):
    page = (PROJECT / "docs" / "suites.md").read_text(encoding="utf-8")
    assert f"| `{suite}` | {len(equations_of(suite))} |" in page
