import re
from collections import Counter
from dataclasses import replace

import pytest

from pytest_erbench.formula.expression import Expression
from pytest_erbench.problems.equation import Suite
from pytest_erbench.suites.selection import coverage, even_order, select
from support.catalog import command, entry, law, refusal, save


def suite(name, size, field=""):
    """Complexities run from 1 to 10, and the number of variables from 1 to 3."""
    equations = (
        replace(
            law("a", f"{name}{i}", **dict.fromkeys("abc"[: i % 3 + 1], (0, 1))),
            stated_complexity=i % 10 + 1,
            field=field,
        )
        for i in range(size)
    )
    return Suite(name, name, tuple(equations))


SUITES = [suite("big", 300, "Physics"), suite("mid", 30, "Fluids, gases"), suite("tiny", 2)]


def chosen(suites=SUITES, **options):
    return [equation for each in select(suites, **options) for equation in each.equations]


@pytest.mark.parametrize(
    ("text", "levels"),
    [("3", {3}), ("1-3", {1, 2, 3}), ("8-", {8, 9, 10}), ("-2", {1, 2}), ("2, 9-", {2, 9, 10})],
)
def test_complexity_ranges(text, levels):
    assert {equation.complexity for equation in chosen(complexity=text)} == levels


def test_filters_combine_and_empty_suites_are_dropped():
    (only,) = select(SUITES, complexity="4", variables="2", fields=["fluids", "GASES"])
    assert [equation.id for equation in only.equations] == ["mid13"]


@pytest.mark.parametrize(
    ("option", "ids"),
    [
        ("--field=PHYSICS, x", {"law0", "law1", "law2"}),
        ("--field=Fluids, gases", {"law3"}),
        ("--field=x,fluids, gases,physics", {"law0", "law1", "law2", "law3"}),
        ("--field=physics, nuclear", {"law5"}),
        ("--operators=SIN, mul", {"law0", "law1", "law2", "law3", "law4", "law5"}),
    ],
)
def test_names_are_case_blind_and_comma_separated(tmp_path, capsys, option, ids):
    fields = ["Physics", "physics.", "x", "Fluids, gases", "", "Physics, nuclear"]
    text = "".join(entry(f"law{i}", more=f"field = '{field}'") for i, field in enumerate(fields))
    status, output, _ = command(capsys, "list", save(tmp_path / "mine.toml", text), option)
    assert (status, set(re.findall(r"law\d", output))) == (0, ids)


def test_an_unstated_complexity_is_counted():
    laws = Suite("s", "s", (law("a + 1", "one", a=(0, 1)), law("sin(a) + 1", "two", a=(0, 1))))
    assert [equation.id for equation in chosen([laws], complexity="2")] == ["two"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"complexity": "11-"}, "filter on complexity (11-)"),
        ({"complexity": "1", "variables": "4"}, "filter on number of variables (4)"),
        ({"complexity": "5-1"}, "Write 1-5"),
        ({"complexity": "1 5"}, "cannot read"),
        ({"complexity": "-"}, "cannot read"),
        ({"variables": "two"}, "cannot read"),
        ({"fields": ["phisics"]}, "Did you mean 'Physics'"),
        ({"fields": ["fluids", "physics"]}, "unknown field 'fluids'"),
        ({"suites": SUITES[2:], "fields": ["physics"]}, "states a field"),
        ({"sample": 0}, "at least 1"),
    ],
)
def test_an_empty_or_malformed_selection_names_its_cause(options, cause):
    assert cause in refusal(chosen, **options)


def test_a_sample_is_spread_over_suites_and_complexity():
    big, mid, tiny = select(SUITES, sample=22)
    assert len(tiny.equations) == 2
    for each in (big, mid):
        assert Counter(e.complexity for e in each.equations) == dict.fromkeys(range(1, 11), 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_smaller_than_the_levels_still_spans_them(seed):
    levels = sorted(equation.complexity for equation in chosen(SUITES[:1], sample=4, seed=seed))
    assert levels[0] <= 3
    assert levels[-1] >= 8


def test_a_sample_depends_on_the_seed_and_not_on_any_order():
    shuffled = [replace(each, equations=each.equations[::-1]) for each in SUITES[::-1]]
    assert set(chosen(shuffled, sample=7)) == set(chosen(sample=7)) < set(chosen(sample=8))
    assert chosen(sample=7, seed=1) != chosen(sample=7)
    assert len(chosen(sample=1000)) == 332


def test_a_sample_stays_the_same_from_release_to_release():
    assert [equation.id for equation in chosen(sample=5)] == [
        "big112",
        "big237",
        "mid26",
        "tiny0",
        "tiny1",
    ]


def test_a_sample_does_not_count_complexity(monkeypatch):
    monkeypatch.delattr(Expression, "complexity")
    laws = tuple(law("a" + " + 1e-3" * i, f"e{i}", a=(0, 1)) for i in range(9))
    assert len(chosen([Suite("s", "s", laws)], sample=3)) == 3


def test_the_warnings_of_a_dropped_suite_are_kept():
    suites = [SUITES[0], replace(SUITES[2], warnings=("left out a row",))]
    assert [each.warnings for each in select(suites, complexity="9")] == [("left out a row",)]


@pytest.mark.parametrize("count", [1, 2, 15, 100])
def test_spread_is_a_permutation(count):
    assert sorted(even_order(count, 0.73)) == list(range(count))


@pytest.mark.parametrize(
    ("formula", "enough", "too_few"),
    [
        ("a*b**2/2", "mul", "add,sin"),
        ("a - b", "+,*", "add"),
        ("a/b**3", "mul,inv", "add,sub,mul"),
        ("a**1.5*sqrt(2*pi)", "mul,sqrt", "mul,div"),
        ("a**0.37", "^", "mul,sqrt"),
        ("2**a", "exp,mul", "mul"),
        ("log10(a)*arcsin(b)", "LN,mul,asin,const", "log,mul,sin"),
    ],
)
def test_operators_keep_the_laws_that_need_no_others(formula, enough, too_few):
    suites = [Suite("s", "s", (law(formula, a=(0.1, 1), b=(0.1, 1)),))]
    assert select(suites, operators=enough.split(",")) == suites
    assert "needs more operators" in refusal(select, suites, operators=too_few.split(","))


def test_a_misspelt_operator_is_refused():
    assert "Did you mean 'sqrt'" in refusal(select, SUITES, operators=["add", "sqr_t"])


def test_a_limit_on_columns_bounds_the_variables():
    assert {len(equation.variables) for equation in chosen(most_columns=2)} == {1, 2}


def test_coverage_counts_what_the_filters_and_the_sample_left():
    eligible = select(SUITES, variables="3")
    covered = coverage(SUITES, eligible, select(eligible, sample=30))
    assert covered["tiny"] == {"equations": 2, "eligible": 0, "chosen": 0}
    assert covered["mid"] == {"equations": 30, "eligible": 10, "chosen": 10}
    assert covered["big"]["levels"] == {str(level): 10 for level in range(1, 11)}
    assert sorted(covered["big"]["sampled"].values()) == sorted(2 * list(range(1, 11)))
