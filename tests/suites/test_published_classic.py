"""The classic families against the table of deep-symbolic-optimization (DSO)."""

import csv
import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from pytest_erbench.problems.domain import bounds
from support.published import agrees, equations_of
from support.reference import reference_file

FAMILIES = ("nguyen", "keijzer", "korns", "koza", "vladislavleva", "pagie", "livermore", "jin")
REPEATS = {"nguyen-12a", "livermore-7a", "livermore-8a"}
RENUMBERED = {
    **{f"livermore-{n}": f"livermore-{n}-dso" for n in (5, 14, 16, 19)},
    **{f"livermore-{n}": f"livermore-{n - 1}" for n in (20, 21, 22, 23)},
}
# Where the table departs from the publication; docs/suites.md lists the same.
PUBLISHED_LAWS = {
    "keijzer-6": "fsum([1/k for k in arange(1, x1 + 1)])",
    "korns-7": "213.80940889*(1 - exp(-0.54723748542*x1))",
    "vladislavleva-7": "(x1 - 3)*(x2 - 3) + 2*sin((x1 - 4)*(x2 - 4))",
}
PUBLISHED_RANGES = {"keijzer-5": [(-1, 1), (1, 2), (-1, 1)]}
PUBLISHED_EXTRAPOLATION = {
    "keijzer-4": None,  # its test grid is the training grid, moved by half a step
    "vladislavleva-1": ((-0.2, 4.2), (-0.2, 4.2)),
}
# The least and greatest value of each state in the data of lacava/ode-strogatz, rounded outwards.
STROGATZ_EXTENTS = {
    "bacres": [(3.48, 16.34), (9.79, 54.45)],
    "barmag": [(4.11, 5.99), (0.19, 6.65)],
    "glider": [(0.16, 5.61), (-1.33, 28.77)],
    "lv": [(0, 8), (0, 3)],
    "predprey": [(0, 6.59), (2.22, 11.65)],
    "shearflow": [(-4.36, 3.6), (-2.75, 2.15)],
    "vdp": [(-1.2, 1.94), (-0.2, 0.93)],
}


@pytest.fixture(scope="module")
def pairs():
    """Each row of the table that is in one of our families, with our equation for it."""
    with reference_file("reference/dso_benchmarks.csv").open(encoding="utf-8") as table:
        rows = {row["name"].lower(): row for row in csv.DictReader(table)}
    ours = equations_of("classic")
    return [
        (ours[RENUMBERED.get(name, name)], row)
        for name, row in rows.items()
        if name.startswith(FAMILIES) and name not in REPEATS
    ]


def names_of(row):
    return [f"x{n + 1}" for n in range(int(row["variables"]))]


def box_of(row, column):
    spec = json.loads(row["train_spec"] if row[column] == "None" else row[column])
    grids = [spec.get("all") or spec[name] for name in names_of(row)]
    return [tuple(ends[:2]) for grid in grids for ends in grid.values()]


def test_the_laws_are_the_published_ones(pairs):
    wrong = {eq.id for eq, row in pairs if not agrees(eq, row["expression"], names_of(row))}
    assert wrong == PUBLISHED_LAWS.keys()
    for name, text in PUBLISHED_LAWS.items():
        equation = equations_of("classic")[name]
        assert agrees(equation, text, names_of({"variables": len(equation.variables)})), name


def test_the_ranges_are_the_published_ones(pairs):
    different = {
        equation.id: bounds(equation.variables)
        for equation, row in pairs
        if bounds(equation.variables) != box_of(row, "train_spec")
    }
    assert different == PUBLISHED_RANGES


def test_a_test_range_that_reaches_further_is_the_extrapolation_range(pairs):
    different = {}
    for equation, row in pairs:
        train, test = box_of(row, "train_spec"), box_of(row, "test_spec")
        further = any(c < a or d > b for (a, b), (c, d) in zip(train, test, strict=True))
        if equation.extrapolation != (tuple(test) if further else None):
            different[equation.id] = equation.extrapolation
    assert different == PUBLISHED_EXTRAPOLATION


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("korns-13", "32 - 3*(tan(x1)/tan(x2))*(tan(x3)/tan(x4))"),
        ("korns-14", "22 - 4.2*(cos(x1) - tan(x2))*(tanh(x3)/sin(x4))"),
        ("korns-15", "12 - 6*(tan(x1)/exp(x2))*(log(fabs(x3)) - tan(x4))"),
    ],
)
def test_the_korns_functions_that_the_table_lacks_are_those_of_ecj(name, text):
    assert agrees(equations_of("korns")[name], text, names_of({"variables": 5}))


def test_van_der_pol_is_the_benchmarks_and_not_the_textbooks():
    """The benchmark's data follow (x**3 - x)/3, where the textbook has x**3/3 - x."""
    fast = equations_of("strogatz")["strogatz-vdp1"].truth
    assert fast.evaluate([[1, 0], [-1, 0], [2, 1]]) == pytest.approx([0, 0, -10])


def test_the_strogatz_boxes_hold_the_published_points():
    for system, extent in STROGATZ_EXTENTS.items():
        for number in (1, 2):
            box = bounds(equations_of("strogatz")[f"strogatz-{system}{number}"].variables)
            for (low, high), (least, most) in zip(box, extent, strict=True):
                assert low <= least < most <= high, system


def test_ids_are_unique_across_the_families():
    sizes = {family: len(equations_of(family)) for family in (*FAMILIES, "strogatz")}
    assert list(sizes.values()) == [12, 15, 15, 2, 8, 1, 176, 6, 14]
    assert len(equations_of("classic")) == sum(sizes.values())


@pytest.mark.parametrize(
    ("system", "start", "rest"),
    [
        ("bacres", (5, 10), (10, 51)),
        ("barmag", (5, 5), (2 * np.pi, 2 * np.pi)),
        ("lv", (4, 1), (3, 0)),
        ("lv", (1, 3), (0, 2)),
    ],
)
def test_a_strogatz_system_settles_at_its_fixed_point(system, start, rest):
    first, second = (equations_of("strogatz")[f"strogatz-{system}{n}"].truth for n in (1, 2))

    def flow(_, state):
        return [law.evaluate(state[None])[0] for law in (first, second)]

    path = solve_ivp(flow, (0, 100), start, method="LSODA", rtol=1e-6).y
    assert path[:, -1] == pytest.approx(rest, abs=0.05)
