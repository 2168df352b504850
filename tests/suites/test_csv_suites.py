import csv
import gzip
import io
from collections import Counter

import pytest

from pytest_erbench.problems.domain import Variable
from pytest_erbench.suites.catalog import load_suites
from support.catalog import CSV, load, reference_equations, refusal
from support.reference import reference_file

HEADER, BODY = CSV.split("\n", 1)
ROWS = list(csv.reader(io.StringIO(CSV)))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.csv"


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def test_columns_become_equations(path):
    energy, signs = load(path, CSV).equations
    assert energy.variables == (Variable("x_0", 0.5, 10), Variable("x_1", -1, 2))
    assert energy.truth.evaluate([[2, 3]]) == [9]
    assert (energy.id, energy.field, energy.source) == ("ours_0", "Physics", "Ours")
    assert (energy.description, signs.description) == ("Énergie, in two\nlines", "signs")
    assert signs.variables == (Variable("x_0", 0, 40, integer=True),)


VARIANTS = {
    "bom": CSV.encode("utf-8-sig"),
    "utf-16 with tabs": saved(ROWS, delimiter="\t").encode("utf-16"),
    "pasted with its fence": f"```csv\n{CSV}```\n",
    "pasted from a page": CSV.replace(" ", "\xa0").replace("É", "E\u0301"),
    "cp1252": CSV.encode("cp1252"),
    "crlf": CSV.replace("\n", "\r\n"),
    "semicolons": saved(ROWS, delimiter=";"),
    "decimal commas": saved(ROWS, delimiter=";").replace(
        "[[0.5, 10], [-1, 2]]", '"[[0,5; 10]; [−1; 2]]"'
    ),
    "excel's separator line": "sep=;\n" + saved(ROWS, delimiter=";"),
    "all quoted": saved(ROWS, quoting=csv.QUOTE_ALL),
    "header case and spaces": HEADER.upper().replace(",", " , ").replace("_", " ") + "\n" + BODY,
    "header aliases": CSV.replace("task_ID", "id").replace("expression", "formula"),
    "blank rows": "\n" + saved([ROWS[0], [], ROWS[1], [""] * 8, [" "], ROWS[2], []]),
    "title rows": 'Our expression list,,\n"Saved; on Monday\n\n' + CSV,
    "comments": saved([ROWS[0], ["# the easy ones"], *ROWS[1:]]),
    "joined files": saved([*ROWS[:2], ROWS[0], ROWS[2]]),
    "columns reversed": saved([row[::-1] for row in ROWS]),
    "more columns": saved([["", *row, "note", ""] for row in ROWS]),
    "padded cells": saved([[f" {cell} " for cell in row] for row in ROWS]),
    "spaces around quotes": CSV.replace(',"', ', "').replace('"\n', '" \n'),
    "round brackets": CSV.replace("[[0.5, 10], [-1, 2]]", "[(.5, 1e1), (-1., +2)]"),
    "dtype spelt out": CSV.replace(",int,", ",Integer,"),
    "a spreadsheet's formula": CSV.replace(",(-1)", ",=(-1)"),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_the_same_table_saved_another_way_gives_the_same_equations(path, content):
    expected = load(path, CSV)
    assert load(path, content) == expected


def test_a_huge_description_is_read_and_the_csv_limit_is_put_back(path):
    limit, story = csv.field_size_limit(), "word, and\n" * 30_000 + "end"
    assert load(path, CSV.replace("lines", story)).equations[0].description.endswith(story)
    assert csv.field_size_limit() == limit


def test_a_compressed_table_opens(path, tmp_path):
    packed, data = tmp_path / "mine.csv.gz", gzip.compress(CSV.encode())
    assert load(packed, data).equations == load(path, CSV).equations
    assert "cannot unpack" in refusal(load, packed, data[:-20])


def test_two_columns_are_enough(path):
    (equation,) = load(path, 'expression,support\nx0 + 1,"[0, 1]"\n').equations
    assert (equation.id, equation.variables) == ("row-1", (Variable("x_0", 0, 1),))


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("[[0, 40]]", "[[40, 0]]", "reversed"),
        ("[[0, 40]]", "[[0,5, 40]]", "cannot read the support"),
        ("[[0, 40]]", "[[0, 40], 3]", "cannot read the support"),
        ("[[0, 40]]", "[[0, 40]", "cannot read the support"),
        ("[[0, 40]]", "[[0; 1,000]]", "cannot read the support"),
        ("[[0, 40]]", "[[0, NaN]]", "not finite"),
        (',"[[0, 40]]"', "", "support is missing"),
        ('"[[0, 40]]"', "[[0, 40]]", "more cells"),
        ('"[[0, 40]]"', '"[[0, 40]]', "quotes"),
        (",int,", ",complex,", "dtype"),
        ("*x_0,signs", "*x_1,signs", "no variable 'x_1'"),
        ("(-1)**x_0*x_0", "#NAME?", "spreadsheet"),
        ("counting_0", "ours_0", "already taken"),
        ("counting_0", "", "task_ID is missing"),
    ],
)
def test_a_bad_row_is_named_by_its_line_in_the_file(path, good, bad, cause):
    message = refusal(load, path, "A title\n" + CSV.replace(good, bad))
    assert cause in message.partition(f"{path}, line 5")[2]


def test_a_bad_row_can_be_skipped(path):
    suite = load(path, CSV.replace("^2", "^"), skip_bad_rows=True)
    assert [equation.id for equation in suite.equations] == ["counting_0"]
    (warning,) = suite.warnings
    assert "line 2, equation 'ours_0'" in warning


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "this header has: nothing"),
        (BODY, "this header has: Ours, ours_0"),
        (CSV.replace("signs", "signs\0"), "line 4: a NUL"),
        (HEADER, "no equations"),
        (CSV.replace("support", "suport"), "Rename 'suport'"),
        (CSV.replace("dtype", "dtpye"), "Rename 'dtpye'"),
        (CSV.replace("name", "Support"), "appears 2 times"),
    ],
)
def test_a_bad_header_is_refused(path, content, cause):
    assert cause in refusal(load, path, content)


def test_every_reference_row_loads():
    assert Counter(equation.source for equation in reference_equations()) == {
        "SynEq": 5303,
        "OEIS": 3757,
        "Eponymous": 211,
        "PHYBench": 90,
        "Densities": 33,
    }


FEYNMAN = """\
Filename,Number,Output,Formula,# variables,v1_name,v1_low,v1_high,v2_name,v2_low,v2_high
spring,1,U,k*x**2/2,2,k,1,5,x,-0.5,2
wave,2,k,1/lambd,3,lambd,1,3,,,
,,,,,,,,,,
"""
DSO = """\
name,variables,expression,train_spec,test_spec
Ratio,2,"div(x1,pow(x2,2))","{""x1"":{""U"":[0,1,9]},""x2"":{""E"":[1,9,1]}}",None
Root,1,sqrt(x1),"{""all"":{""U"":[0,4,20]}}","{""all"":{""E"":[0,8,0.1]}}"
"""


def test_ai_feynmans_table_is_a_suite(path):
    spring, wave = load(path, FEYNMAN).equations
    assert (spring.id, spring.variables) == (
        "spring",
        (Variable("k", 1, 5), Variable("x", -0.5, 2)),
    )
    assert wave.truth.evaluate([[2]]) == [0.5]
    with_commas = FEYNMAN.replace(",", ";").replace("0.5", "0,5")
    assert load(path, with_commas).equations == (spring, wave)
    assert "line 3, equation 'wave': the cell for v1_high is empty" in refusal(
        load, path, FEYNMAN.replace("1,3,,,", "1,,,,")
    )


def test_dsos_table_is_a_suite(path):
    ratio, root = load(path, DSO).equations
    assert ratio.variables == (Variable("x1", 0, 1), Variable("x2", 1, 9, integer=True))
    assert ratio.truth.evaluate([[8, 2]]) == [2]
    assert (ratio.extrapolation, root.extrapolation) == (None, ((0, 8),))
    assert "cannot read the train_spec" in refusal(load, path, DSO.replace('x2"":', 'x3"":'))


def test_every_row_of_dsos_own_table_loads():
    table = reference_file("reference/dso_benchmarks.csv")
    (suite,) = load_suites([str(table)])
    assert len(suite.equations) == len(table.read_text().splitlines()) - 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("laws.yaml", "- id: ohm\n  formula: V/R\n", "a suite is TOML, or CSV"),
        ("laws.json", '[{"expression": "x_0", "support": [[0, 1]]}]', "a suite is TOML, or CSV"),
        ("planets.csv", "a,T\n1,1\n5.2,11.9\n", 'data = "planets.csv"'),
        ("planets.csv", "name;a;T\nEarth;1;1\nJupiter;5,2;11,9\n", "has: name, a, T"),
        ("laws.csv", "My laws\nlaw;low;high\nV/R;1;2\n", "has: law, low, high"),
        ("laws.csv", "id,formula\nohm,V/R\n", "no column 'support'"),
    ],
)
def test_another_kind_of_file_is_told_what_a_suite_needs(tmp_path, name, content, cause):
    assert cause in refusal(load, tmp_path / name, content)
