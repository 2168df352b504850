import csv
import io
from collections import Counter

import pytest

from pytest_erbench.problems.domain import Variable
from support.catalog import CSV, load, reference_equations, refusal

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
        ("", "no header row"),
        (BODY, "no header row"),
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
