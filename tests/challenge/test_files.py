import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from pytest_erbench import parse
from pytest_erbench.challenge.entries import Challenge
from pytest_erbench.challenge.files import Answers, read_tasks
from pytest_erbench.challenge.register import Rules
from pytest_erbench.challenge.vault import new_key
from pytest_erbench.judging.metrics.accuracy import r_squared
from support.challenge import new_challenge, true_answers

STORED = Path(__file__).with_name("format-1")


def answer(formulas, bundle="bundle.zip", **more):
    request = read_tasks(Path(bundle)).request
    Path("answers.json").write_text(json.dumps({"request": request, "answers": formulas} | more))


def test_from_new_to_grade_with_two_workers(challenge):
    challenge("new", "secret", "--suite=tiny.toml")
    challenge("issue", "secret")
    solved = challenge("solve", "bundle.zip", "--regressor=methods:search", "-n", "2")
    assert "3 of 3 problems" in solved
    for _ in "12":
        assert challenge("grade", "secret", "answers.json").startswith("recovered 3/3")
    answer({"0001": "x0"})
    assert "has been used" in challenge("grade", "secret", "answers.json", status=4)


def test_the_truth_scores_all_and_a_missing_answer_is_a_miss(challenge):
    challenge("new", "secret", "--count=10")
    challenge("issue", "secret")
    formulas = true_answers(Challenge(Path("secret")), read_tasks(Path("bundle.zip")).request)
    for name, (X, y) in read_tasks(Path("bundle.zip")).problems.items():
        assert r_squared(y, parse(formulas[name]).evaluate(X)) > 0.5
    del formulas["0001"]
    answer(formulas | {"0002": None, "0003": "cub(x0)"})
    score = json.loads(challenge("grade", "secret", "answers.json", "--json"))
    assert (score["recovered"]["successes"], score["recovered"]["total"]) == (7, 10)
    assert (score["missing"], score["invalid"], score["jaccard"]) == (2, 1, 0.7)
    assert "x0" not in json.dumps(score)


def test_public_scores_do_not_tell_how_like_its_law_one_answer_is(tmp_path):
    secret, seen = new_challenge(tmp_path, 8), set()
    secret.register.set_rules(Rules())
    for guess in ("x_0 + x_1", "x_0/x_1", "sin(x_0) + 2"):
        request = secret.issue("Ada").request
        (probed,) = true_answers(secret, request, secret.vault.halves["public"][:1])
        entry = secret.submit(Answers(request, {probed: guess}))
        score = secret.reply(secret.grade(entry))
        seen |= {score["jaccard"], score["tree_distance"]}
    assert seen <= {0, 0.25, 0.75, 1}


def test_answers_in_a_dialect_are_not_mixed_with_ours(challenge):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    answer({"0001": "add,x1,x1"}, dialect="dso")
    solve = ("solve", "bundle.zip", "--regressor=linear", "--resume")
    assert "dialect" in challenge(*solve, status=4)
    assert json.loads(Path("answers.json").read_text())["dialect"] == "dso"


def test_bundles_hold_numbers_only_and_each_is_permuted_anew(challenge):
    challenge("new", "secret", "--suite=smoke")
    for name in ("a.zip", "b.zip"):
        challenge("issue", "secret", f"--output={name}")
    with zipfile.ZipFile("a.zip") as archive:
        assert set(json.loads(archive.read("manifest.json"))) == {"format", "request", "problems"}
        for name in set(archive.namelist()) - {"manifest.json"}:
            assert re.fullmatch(r"(x\d+,)+y\n[-+.,e\d\n]+", archive.read(name).decode())
    a, b = (
        {tuple(sorted(y)): (X, y) for X, y in read_tasks(Path(name)).problems.values()}
        for name in ("a.zip", "b.zip")
    )
    assert set(a) == set(b)
    assert list(a) != list(b)
    assert all((a[key][1] != b[key][1]).any() for key in a)
    assert any((a[key][0].max(axis=0) != b[key][0].max(axis=0)).any() for key in a)
    assert Path("secret").stat().st_mode & 0o077 == 0


def test_keys_differ():
    assert new_key() != new_key()


def test_a_foreign_id_is_refused_and_a_bad_file_does_not_use_up_the_id(challenge):
    for folder in ("secret", "other"):
        challenge("new", folder, "--suite=tiny.toml")
    challenge("issue", "secret")
    grade = ("grade", "secret", "answers.json")
    answer({})
    assert "was not issued" in challenge("grade", "other", "answers.json", status=4)
    answer({"1": "x0"})
    assert "unknown problem '1'" in challenge(*grade, status=4)
    answer({"0001": ["x0", "x1"]})
    assert "neither text nor null" in challenge(*grade, status=4)
    answer({}, dialect="operan")
    assert "'operon'" in challenge(*grade, status=4)
    answer({}, request="../challenge")
    assert "was not issued" in challenge(*grade, status=4)
    answer({})
    assert "id is still unused" in challenge(*grade, status=4)
    answer({"0001": "add,x1,x1"}, dialect="dso")
    assert "2 missing" in challenge(*grade)


def test_nothing_is_overwritten_and_solve_resumes(challenge):
    challenge("new", "secret", "--suite=tiny.toml")
    assert "no empty folder" in challenge("new", "secret", status=4)
    challenge("issue", "secret")
    assert "exists" in challenge("issue", "secret", status=4)
    solve = ("solve", "bundle.zip", "--regressor=methods:product", "-n", "1")
    answer({"0001": "kept"})
    assert "--resume" in challenge(*solve, status=4)
    challenge(*solve, "--resume")
    formulas = json.loads(Path("answers.json").read_text())["answers"]
    assert formulas == {"0001": "kept", "0002": "x0*x1", "0003": "x0*x1"}
    assert "not a bundle" in challenge("solve", "tiny.toml", *solve[2:], "--resume", status=4)


@pytest.mark.slow
def test_a_regressor_with_no_answer_is_an_error_and_another_fits_what_it_left(challenge):
    challenge("new", "secret", "--suite=tiny.toml")
    challenge("issue", "secret")
    Path("raises.py").write_text("def fit(X, y): raise ValueError('no')")
    solve = ("solve", "bundle.zip", "-n", "1", "--resume")
    assert "no formula for any problem" in challenge(*solve, "--regressor=raises:fit", status=4)
    assert not Path("answers.json").exists()
    answer({"0001": None, "0002": None})
    assert "3 of 3" in challenge(*solve, "--regressor=methods:product")


@pytest.mark.parametrize(
    ("table", "cause"),
    [(None, "no '0001.csv'"), *((t, "finite") for t in ("", "x0,y\n", "y\n1", "x0,y\n1,nan"))],
)
def test_a_bundle_with_a_damaged_table_is_refused(challenge, table, cause):
    with zipfile.ZipFile("bundle.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"request": "0" * 32, "problems": ["0001"]}))
        if table is not None:
            archive.writestr("0001.csv", table)
    assert cause in challenge("solve", "bundle.zip", "--regressor=linear", status=4)


@pytest.mark.parametrize(("offset", "value", "cause"), [(8, 1, "password"), (10, 9, "compression")])
def test_a_bundle_that_was_packed_in_another_way_is_refused(challenge, offset, value, cause):
    raw = bytearray((STORED / "bundle.zip").read_bytes())
    raw[raw.index(b"PK\1\2") + offset] = value  # the first entry's flags, or its method
    Path("bundle.zip").write_bytes(raw)
    assert cause in challenge("solve", "bundle.zip", "--regressor=linear", status=4)


def test_a_challenge_whose_data_were_cut_off_is_refused(challenge):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    Path("secret/data.npz").write_bytes(b"")
    assert "damaged" in challenge("grade", "secret", "answers.json", status=4)


def test_a_bundle_that_cannot_be_finished_is_not_left_behind(challenge, monkeypatch):
    def disk_full(sample):
        raise OSError(28, "No space left on device")

    shutil.copytree(STORED / "secret", "secret")
    monkeypatch.setattr("pytest_erbench.challenge.files.to_csv", disk_full)
    assert "No space" in challenge("issue", "secret", status=4)
    assert not Path("bundle.zip").exists()


def test_a_challenge_of_format_1_can_still_be_graded_and_issued(challenge):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    assert list(read_tasks(Path("bundle.zip")).problems) == ["0001"]
    assert challenge("grade", "secret", "answers.json").startswith("recovered 1/1")
    challenge("issue", "secret", "--output=next.zip")


def test_a_challenge_of_the_last_release_keeps_its_used_and_open_ids(challenge):
    shutil.copytree(STORED.with_name("format-1-graded"), ".", dirs_exist_ok=True)
    assert "used, and recovered 3/4" in challenge("grade", "secret", "used.json", status=4)
    assert challenge("grade", "secret", "open.json").startswith("recovered 3/4")


@pytest.mark.slow
def test_an_outage_is_not_handed_in_as_a_miss(challenge, project):
    shutil.copytree(STORED.with_name("format-1-graded") / "secret", "secret")
    challenge("issue", "secret")
    answer({"0001": "x0"})
    project.write(
        "down.py",
        """
        from pytest_erbench.adapting import Unavailable
        def fit(X, y): raise Unavailable("the server is down")
        """,
    )
    solve = ("solve", "bundle.zip", "--regressor=down:fit", "-n", "1", "--resume")
    assert "3 problems could not be fitted" in challenge(*solve, status=4)
