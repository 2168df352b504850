from pathlib import Path

import pytest

import erbench_suites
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
        pytest.param("x" * 5000, "unknown suite", id="too-long-for-a-path"),
    ],
)
def test_a_wrong_spec_says_what_to_type(tmp_path, spec, advice):
    save(tmp_path / "ours" / "mine.toml", entry())
    assert advice in refusal(load_suites, [spec], directory=tmp_path)


def test_fresh_follows_the_seed_and_a_larger_draw_holds_a_smaller_one():
    (suite,) = load_suites(["fresh:3", "fresh:6"], seed=1)
    assert (suite.name, suite.spec, len(suite.equations)) == ("fresh", "fresh:6", 6)
    assert load_suites(["fresh:3"], seed=1)[0].equations == suite.equations[:3]
    other = load_suites(["fresh:6"], seed=2)[0]
    assert not {e.formula for e in other.equations} & {e.formula for e in suite.equations}


def test_fresh_shares_no_law_with_the_shipped_synthetic_suite():
    shipped = erbench_suites.SYNTHETIC.read_text()
    for equation in load_suites(["fresh:30"])[0].equations:
        assert f'"{equation.formula}"' not in shipped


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
