import re
from itertools import chain
from pathlib import Path

import pytest

import erbench_suites
from pytest_erbench import load_datasets
from pytest_erbench.problems.equation import stable_hash
from pytest_erbench.suites.catalog import available_suites, load_suites
from support.catalog import CSV, entry, refusal, save


def contents(suites):
    return [(suite.name, [equation.id for equation in suite.equations]) for suite in suites]


def test_commas_and_repeats_give_each_suite_once():
    suites = load_suites(["koza, smoke,", "koza", str(erbench_suites.SMOKE)])
    assert [(suite.name, suite.spec) for suite in suites] == [("koza", "koza"), ("smoke", "smoke")]


@pytest.mark.parametrize("specs", [["classic", "nguyen"], ["nguyen", "classic"]])
def test_a_family_beside_its_group_adds_nothing(specs):
    assert contents(load_suites(specs)) == contents(load_suites(["classic"]))


def test_only_the_chosen_suite_is_read(monkeypatch):
    read, original = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or original(path))
    load_suites(["smoke"])
    assert read == ["smoke.toml"]


def test_a_file_is_found_from_the_directory_and_keeps_its_spec(tmp_path):
    save(tmp_path / "my laws, v[2].toml", entry())
    (suite,) = load_suites(["my laws, v[2].toml", "./my laws, v[2].toml"], directory=tmp_path)
    assert suite.name == "my-laws-v-2"
    assert load_suites([suite.spec], directory=tmp_path) == [suite]


def test_the_content_decides_where_the_suffix_does_not(tmp_path):
    files = [save(tmp_path / "a.txt", entry()), save(tmp_path / "b", CSV)]
    assert contents(load_suites(files)) == [("a", ["law"]), ("b", ["ours_0", "counting_0"])]


def test_files_with_one_stem_get_different_names_in_any_order(tmp_path):
    specs = ["a/x.toml", "b/x.toml", "c/b/x.toml", "x.csv", "smoke.toml"]
    for spec in specs:
        save(tmp_path / spec, CSV if spec.endswith("csv") else entry())
    forwards, backwards = (
        {suite.spec: suite.name for suite in load_suites(order, directory=tmp_path)}
        for order in (["smoke", *specs], [*specs[::-1], "smoke"])
    )
    assert forwards == backwards
    assert len(set(forwards.values())) == 6
    assert (forwards["smoke"], forwards["a/x.toml"], forwards["x.csv"]) == ("smoke", "a-x", "x.csv")


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ("feynmann", "Did you mean 'feynman'"),
        ("Smoke", "Did you mean 'smoke'"),
        ("ours/mien.toml", "Did you mean 'mine.toml'"),
        ("ours/mine", "Did you mean 'mine.toml'"),
        ("nowhere/x.csv", "no suite file"),
        ("ours", "is a directory. Name a file in it: ours/mine.toml"),
        (" , ", "no suite was named"),
        ("fresh", "fresh:100"),
        ("fresh:0", "at least 1"),
        ("fresh:many", "fresh:100"),
        ("fresh:100000000", "at most 100,000"),
        ("fresh:5:a b", "fresh:100:tune"),
        pytest.param("x" * 5000, "unknown suite", id="too-long-for-a-path"),
    ],
)
def test_a_wrong_spec_says_what_to_type(tmp_path, spec, advice):
    save(tmp_path / "ours" / "mine.toml", entry())
    assert advice in refusal(load_suites, [spec], directory=tmp_path)


def test_fresh_has_the_laws_that_users_baselines_hold_however_few_are_drawn():
    (suite,) = load_suites(["fresh:3", "fresh:45"])
    assert (suite.name, suite.spec) == ("fresh", "fresh:45")
    assert stable_hash([equation.digest for equation in suite.equations]) == "a3bb3bab450278fa"
    shipped = erbench_suites.SYNTHETIC.read_text()
    assert not any(f'"{equation.formula}"' in shipped for equation in suite.equations)
    (sampled,) = load_datasets("fresh:45", sample=1)
    assert sampled.equation in suite.equations


def test_each_name_has_decimals_of_its_own_so_no_two_share_a_law():
    def shares_of_a_step(equations):
        """Where the decimals lie between two that `fresh:N` can have."""
        decimals = [re.findall(r"\d+\.\d+", equation.formula) for equation in equations]
        assert all(decimals)
        return {round(x / (0.01 if x < 2 else 0.05) % 1, 8) for x in map(float, chain(*decimals))}

    tune, test = load_suites(["fresh:8:tune", "fresh:8:test"])
    assert (tune.name, test.name, len(test.equations)) == ("fresh-tune", "fresh-test", 8)
    (other_seed,) = load_suites(["fresh:4:tune"], seed=1)
    assert not set(other_seed.equations) & set(tune.equations)
    (of_tune,) = shares_of_a_step(tune.equations + other_seed.equations)
    (of_test,) = shares_of_a_step(test.equations)
    assert of_tune != of_test
    assert 0.25 <= min(of_tune, of_test) < max(of_tune, of_test) <= 0.75


@pytest.fixture
def register(tmp_path, monkeypatch):
    """Install a package whose suite `theirs` is the given Python expression."""

    def install(expression):
        module = f"theirs_{tmp_path.name}"
        save(tmp_path / f"{module}.py", f"SUITE = {expression}")
        info = tmp_path / "theirs-1.dist-info"
        save(info / "METADATA", "Name: theirs\nVersion: 1\n")
        save(info / "entry_points.txt", f"[erbench.suites]\ntheirs = {module}:SUITE\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install


def test_a_third_party_suite_is_chosen_and_listed_by_name(register, tmp_path):
    register([save(tmp_path / "a.toml", entry()), save(tmp_path / "b.csv", CSV)])
    assert contents(load_suites(["theirs"])) == [("theirs", ["law", "ours_0", "counting_0"])]
    assert ("theirs", 3, "a, b") in available_suites()


@pytest.mark.parametrize(
    ("expression", "cause"),
    [("1/0", "ZeroDivisionError"), ("3", "must give a path"), ("'gone.toml'", "gone.toml")],
)
def test_a_broken_third_party_suite_harms_no_other(register, expression, cause):
    register(expression)
    assert cause in refusal(load_suites, ["theirs"])
    listed = {listing.name: listing for listing in available_suites()}
    assert cause in listed["theirs"].description
    assert listed["smoke"].equations == len(load_suites(["smoke"])[0].equations)
