"""Measured rows with a known law."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pytest_erbench import load_datasets, load_results, run
from pytest_erbench.formula.parser import parse
from pytest_erbench.problems.case import Case
from pytest_erbench.problems.conditions import AXES, choose_levels, label, span
from pytest_erbench.problems.equation import Equation, Measurements, stable_hash
from pytest_erbench.problems.sampling import Infeasible, conditions_for, draw
from pytest_erbench.suites.audit import inspect
from support.catalog import command, load, refusal, save

PLANETS = """planet,a,T
Mercury,0.387,0.241
Venus,0.723,0.615
Earth,1.000,1.000
Mars,1.524,1.881
Jupiter,5.203,11.862
Saturn,9.537,29.457
Uranus,19.19,84.01
Neptune,30.07,164.8
"""


@pytest.fixture
def measured(tmp_path):
    def equation(table=PLANETS, formula="c*a**1.5", more="constants = ['c']"):
        save(tmp_path / "rows.csv", table)
        keys = f"id = 'law'\nformula = '{formula}'\ndata = 'rows.csv'\ntarget = 'T'\n{more}"
        return load(tmp_path / "mine.toml", f"[[equation]]\n{keys}").equations[0]

    return equation


def table_of(a, T):
    return "a,T\n" + "".join(f"{x:.17g},{y:.17g}\n" for x, y in zip(a, T, strict=True))


def test_the_rows_are_the_training_data_and_fix_the_constant(measured):
    kepler = measured()
    assert kepler.constants["c"] == pytest.approx(1, abs=1e-3)
    assert 1e-4 < kepler.scatter < 1e-3
    rows = np.column_stack(draw(Case("mine", kepler, {})).train)
    assert sorted(rows.tolist())[::7] == [[0.387, 0.241], [30.07, 164.8]]
    assert len(rows) == 8


def test_the_rows_travel_and_enter_the_fingerprint(measured):
    kepler = measured()
    assert Equation.from_json(json.loads(json.dumps(kepler.to_json()))) == kepler
    as_first_exported = kepler.to_json()
    as_first_exported["measurements"] = {
        "file": "rows.csv",
        "rows": kepler.measurements.rows.tolist(),
        "constants": [["c", kepler.constants["c"]]],
        "scatter": kepler.scatter,
    }
    assert Equation.from_json(as_first_exported) == kepler
    assert kepler.digest == "d27f68df03afbe2b"  # which users' baselines hold
    long = measured(table_of(range(1, 10_003), range(2, 10_004)), "a + 1", "")
    assert long.digest == "8f132d88579940d4"
    assert measured(PLANETS.replace("164.8", "164.7")).digest != kepler.digest
    assert measured(PLANETS.replace("Mars", "Ares")).digest == kepler.digest


@settings(max_examples=50, derandomize=True)
@given(arrays(float, (3, 2), elements=st.floats(-1e20, 1e20) | st.floats(1e-4, 1e16)))
def test_the_digest_spells_every_number_as_json_does(rows):
    equation = Equation("law", "a", (), measurements=Measurements("", 2, Measurements.pack(rows)))
    assert equation.digest == stable_hash("law", "a", [], None, None, rows.tolist(), [])


SEMICOLONS = PLANETS.replace(",", ";").replace(".", ",")
SAVED = {
    "decimal commas": SEMICOLONS,
    "utf-16 with tabs": PLANETS.replace(",", "\t").encode("utf-16"),
    "title and blank rows": "Planets, and T\n\n" + PLANETS.replace("Mars", ",,\n# outer\nMars"),
    "units in the header": PLANETS.replace("a,T", "A (au), T [year]"),
    "a column that differs in case": PLANETS.replace("planet,", "t,"),
    "numbers alone": re.sub(r"(?m)^\w+,", "", PLANETS),
    "exponents": PLANETS.replace("164.8", "1.648E+02"),
}


@pytest.mark.parametrize("table", SAVED.values(), ids=SAVED)
def test_the_table_is_read_as_people_save_it(measured, table):
    assert measured(table) == measured()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (PLANETS.replace("1.881", ""), "line 5: the cell for T is empty"),
        (PLANETS.replace(",1.881", ""), "line 5: the cell for T is empty"),
        (PLANETS.replace("1.524", "n/a"), "line 5: the cell for a holds 'n/a'"),
        (PLANETS.replace("1.524", "NaN"), "line 5: the cell for a holds 'NaN'"),
        (PLANETS.replace("1.524", "1,524"), "line 5: the row has more cells"),
        (PLANETS.replace("1.524", '"1,524"'), "line 5: the cell for a holds '1,524', in which"),
        (SEMICOLONS.replace("1,524", "1.524"), "decimals or thousands"),
        (PLANETS.replace("1.524", "-1.524"), "line 5: the law has no value"),
        (PLANETS.replace("a,T", "a,period"), "no column 'T'. It has: planet, a, period"),
        (PLANETS.replace("a,T", "axis,T"), "list it in constants"),
        (PLANETS.replace("planet", "T"), "appears 2 times"),
        (PLANETS + "Total,67.6,294\n", "line 10: the row 'Total' seems to sum up"),
        (PLANETS.partition("Earth")[0], "needs at least 3"),
        ("Title\na,T\n1,1\n4,8\n-9,27\n", "line 5: the law has no value"),
        ("a,T\n1,1\n\n4,8\n-9,27\n", "line 5: the law has no value"),
        ("a,T\n1,1\n4,nan\n9,27\n", "line 3: the cell for T holds 'nan'"),
        ("a,T\n1,1,0\n4,8,1\n9,27,2\n", "line 2: the row has more cells"),
        ("a,T\n1,1\n1,2\n1,3\n", "a is 1 in every row"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(measured, table, cause):
    assert cause in refusal(measured, table)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("constants = ['c', 'k']", "does not use the constant k"),
        ("constants = 3", "list of names"),
        ("constants = ['c']\nvariables = { a = [0.5, 40] }", "line 2: this row is outside"),
    ],
)
def test_a_bad_equation_is_refused(measured, more, cause):
    assert cause in refusal(measured, more=more)


@pytest.mark.parametrize(
    ("formula", "values", "low", "high"),
    [
        ("c*exp(-k*a)", (3e20, 2e-4), 100, 2e4),
        ("c*a/(k + a)", (4e-9, 2e-6), 1e-7, 1e-5),
        ("c*exp(-k/a)", (1e9, 6000), 300, 600),
        ("c*a**k", (70, -0.75), 0.1, 1000),
    ],
)
def test_constants_of_any_size_are_found(measured, formula, values, low, high):
    a = np.linspace(low, high, 30)
    T = parse(formula, names=["a", "c", "k"]).evaluate([[x, *values] for x in a])
    equation = measured(table_of(a, T), formula, "constants = ['c', 'k']")
    assert list(equation.constants.values()) == pytest.approx(values, rel=1e-6, abs=0)


@pytest.fixture
def dataset(measured, tmp_path):
    def of(*law):
        measured(*law)
        return next(load_datasets(tmp_path / "mine.toml"))

    return of


def test_the_constants_must_fit_the_rows_and_the_form_must_be_the_laws(dataset):
    a = np.linspace(0, 10, 20)
    T = (5 * np.exp(-0.3 * a) + 2) * (1 + 0.01 * (-1) ** np.arange(20))
    decay = dataset(table_of(a, T), "c*exp(-k*a) + d", "constants = ['c', 'k', 'd']")
    expected = {
        "5.0*exp(-0.3*x0) + 2.0": "exact",
        "5.2*exp(-0.275*x0) + 1.8": "exact",  # each is further off than the tolerance
        "1e-6*exp(-0.9*x0) + 4e-6": "form",
        "exp(-x0) + 1": "form",
        "5.0*exp(-0.3*x0**1.2) + 2.0": "form",
        "5.0/(1 + 0.6*x0) + 1.5": "none",
        "6.0 - 0.45*x0": "none",
        "3.5": "none",
    }
    assert {formula: decay.judge(formula).match for formula in expected} == expected


@pytest.mark.parametrize("law", [("c*a**1.5", "['c']"), ("c*a**k", "['c', 'k']")])
def test_negative_periods_are_not_keplers_law(dataset, law):
    kepler = dataset(PLANETS, law[0], f"constants = {law[1]}")
    assert kepler.judge("x0**1.5").match == kepler.judge("1.0004*x0**1.4998").match == "exact"
    for formula in "-5.0*x0**1.5", "365.25*x0**1.5", "1.02*x0**1.5", "0.3*x0**2.1":
        assert kepler.judge(formula).match == "form"
    assert "do not fit the measurements" in kepler.judge("-5.0*x0**1.5").reason


def test_a_constant_may_be_called_x0(dataset):
    a = np.linspace(1, 5, 9)
    spring = dataset(table_of(a, 3 * (a - 0.5)), "k*(a - x0)", "constants = ['k', 'x0']")
    assert spring.judge("3.0*x0 - 1.5").match == "exact"
    assert spring.judge("3.0*x0 - 2.5").match == "form"


def test_an_offset_does_not_hide_a_wrong_slope(dataset):
    a = np.linspace(0, 1, 9)
    line = dataset(table_of(a, 1000 + a), "c*a + d", "constants = ['c', 'd']")
    assert line.judge("1.0001*x0 + 1000.0")
    assert line.judge("1.1*x0 + 999.95").match == "form"


def test_a_term_that_the_rows_show_cannot_be_dropped(dataset):
    a = np.linspace(1, 5, 9)
    law = dataset(table_of(a, 2 * a + 3 * a**2), "c*a + k*a**2", "constants = ['c', 'k']")
    assert law.judge("3.5*x0**2").match == "none"


def test_only_the_axes_that_make_sense_are_planned(measured):
    quick = span({}, choose_levels(["quick"], AXES), grid=False)
    a = np.linspace(1, 30, 40)
    few, many = measured(), measured(table_of(a, a**1.5))
    assert list(map(label, conditions_for(few, quick))) == ["base", "dimension-2", "noise-0.01"]
    drawn = {label(c): draw(Case("s", many, c)).train.X for c in conditions_for(many, quick)}
    assert {name: X.shape for name, X in drawn.items()} == {
        "base": (40, 1),
        "dimension-2": (40, 3),
        "samples-20": (20, 1),
        "domain-low": (20, 1),
        "noise-0.01": (40, 1),
    }
    with pytest.raises(Infeasible, match="only 8 measured rows"):
        draw(Case("s", few, {"samples": 20}))


@pytest.mark.parametrize(
    ("formula", "good", "bad"),
    [("c*a**1.5", "1.881", "-999"), ("c*a**1.5", "1.524", "999"), ("c*a**k", "1.881", "188.1")],
)
def test_one_wild_cell_is_named_and_widens_no_tolerance(
    measured, tmp_path, capsys, formula, good, bad
):
    constants = f"constants = {[name for name in 'ck' if name in formula]}"
    clean = measured(PLANETS, formula, constants)
    spoiled = measured(PLANETS.replace(good, bad), formula, constants)
    assert spoiled.constants == pytest.approx(clean.constants, rel=1e-4)
    assert spoiled.scatter == pytest.approx(clean.scatter, rel=0.1)
    status, output, warnings = command(capsys, "audit", tmp_path / "mine.toml")
    assert status == 1
    assert "rows.csv, line 5: far off the law" in output.partition("outliers")[2]
    assert "rows.csv, line 5" in warnings
    measured(PLANETS.replace(good, bad), formula, f"{constants}\nflaws = ['outliers']")
    assert command(capsys, "audit", tmp_path / "mine.toml")[::2] == (0, "")


@pytest.mark.parametrize("noise", ["of one size", "growing with the target"])
def test_several_wild_cells_are_told_from_noise(measured, noise):
    a, errors = np.geomspace(1, 100, 300), np.random.default_rng(0).standard_normal(300)
    T = 2 * a + errors if noise == "of one size" else 2 * a * (1 + 0.05 * errors)
    assert measured(table_of(a, T), "c*a").measurements.outliers == ""
    a[7], T[[50, 298]] = -999, -999
    assert "line 9, 52, 300:" in measured(table_of(a, T), "c*a").measurements.outliers


def test_a_file_is_read_once_for_all_its_equations(tmp_path, monkeypatch):
    save(tmp_path / "rows.csv", PLANETS)
    read, original = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or original(path))
    laws = {"period": "T = a**1.5", "distance": "a = T**(2/3)"}
    text = "".join(
        f"[[equation]]\nid = '{id_}'\nformula = '{law}'\ndata = 'rows.csv'\n"
        for id_, law in laws.items()
    )
    period, distance = load(tmp_path / "both.toml", text).equations
    assert read == ["both.toml", "rows.csv"]
    assert period.measurements.rows.tolist() == distance.measurements.rows[:, ::-1].tolist()


def test_the_audit_finds_a_law_that_does_not_fit(measured):
    assert [finding.kind for finding in inspect(measured(formula="c*a"))] == ["misfit"]
    assert inspect(measured()) == []


@pytest.mark.parametrize(("factor", "match"), [(1.0002, "exact"), (-5.0, "form")])
def test_a_run_grades_it_and_a_record_of_an_older_judge_is_judged_again(
    measured, tmp_path, factor, match
):
    def fit(X, y, on_candidate):
        on_candidate(f"{factor}*x0**1.5")
        return f"{factor}*x0**1.5"

    measured()
    results = run(fit, suite=str(tmp_path / "mine.toml"), axis="none", in_process=True)
    results.save(path := tmp_path / "results.json")
    (tmp_path / "rows.csv").unlink()
    old = json.loads(path.read_text()) | {"judge_version": 2}
    del old["cases"][0]["scatter"]
    old["cases"][0] |= {"match": "exact", "recovered": True, "passed": True}
    path.write_text(json.dumps(old))
    for row in *results.rows(), *load_results(path):
        assert (row["match"], row["passed"], row["rows"]) == (match, match == "exact", 8)
        assert (row["found_seconds"] is not None) == row["recovered"] == row["passed"]


def test_a_column_can_be_named_as_the_header_writes_it(measured, tmp_path):
    table = save(tmp_path / "long.csv", PLANETS.replace("a,T", "Mean distance,Period (years)"))
    keys = f"""id = 'k'\nformula = 'c*mean_distance**1.5'\ndata = '{table}'\nconstants = ['c']
        target = 'Period (years)'\nunits = {{ 'Period (years)' = 'year' }}"""
    (equation,) = load(tmp_path / "long.toml", f"[[equation]]\n{keys}").equations
    assert equation.measurements.rows.tolist() == measured().measurements.rows.tolist()
    assert (equation.target_unit, inspect(equation)) == ("year", [])
