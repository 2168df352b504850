"""`erbench list`, `audit` and `generate`."""

import re

import pytest

from pytest_erbench.suites.catalog import load_suites
from support.catalog import CSV, command, entry, save


def test_list_shows_what_can_be_chosen(capsys):
    status, output, _ = command(capsys, "list")
    assert status == 0
    rows = (r"synthetic +10000", "fresh:N", r"noise +0.001, 0.01\*, 0.1", "srbench", "sparse")
    assert all(re.search(rf"^  {row}", output, re.MULTILINE) for row in rows)


def test_list_shows_the_chosen_equations(capsys, tmp_path):
    path = save(tmp_path / "mine.csv", CSV)
    status, output, _ = command(capsys, "list", path, "--suite=smoke", "--field=mathematics")
    assert status == 0
    assert [" ".join(line.split()) for line in output.splitlines()] == [
        "mine: 1 equation",
        "id complexity field formula variables",
        "counting_0 3 Mathematics (-1)**x_0*x_0 x_0 [0, 40] integer",
    ]


def test_a_bad_row_stops_a_command_unless_it_is_skipped(capsys, tmp_path):
    path = save(tmp_path / "mine.toml", entry("good") + entry("bad", "q"))
    status, output, errors = command(capsys, "list", path)
    assert (status, output) == (4, "")
    assert "--skip-bad-rows" in errors
    status, output, errors = command(capsys, "list", path, "--skip-bad-rows")
    assert (status, "good" in output) == (0, True)
    assert f"warning: left out {path}, line 6, equation 'bad'" in errors


def test_a_warning_about_a_bad_row_cannot_steer_the_terminal(capsys, tmp_path):
    path = save(tmp_path / "mine.toml", entry("good") + entry("bad", "m + \\u001b[2J"))
    _, _, errors = command(capsys, "list", path, "--skip-bad-rows")
    assert "left out" in errors
    assert "\x1b" not in errors


@pytest.mark.parametrize(("marks", "status"), [("", 1), ("flaws = ['no-effect']", 0)])
def test_audit_fails_on_a_flaw_unless_it_is_marked(capsys, tmp_path, marks, status):
    path = save(tmp_path / "mine.toml", entry("good") + entry("idle", "m + v - v", more=marks))
    found, output, _ = command(capsys, "audit", path)
    assert found == status
    assert f"mine::idle: no-effect{' (known)' * (not status)}: y does not change with v" in output
    assert "good" not in output


def test_audit_names_heavy_tails_on_request(capsys, tmp_path):
    path = save(tmp_path / "mine.toml", entry("steep", "exp(m)", "m = [0, 300]"))
    for options in ([], ["--heavy-tails"]):
        status, output, _ = command(capsys, "audit", path, *options)
        assert (status, "steep" in output, "heavy-tail" in output) == (0, bool(options), True)


def test_generate_writes_a_suite_and_does_not_overwrite_one(capsys, tmp_path):
    path = tmp_path / "new" / "laws.toml"
    arguments = ["generate", "--count=4", "--complexity=3-4", "--variables=2", f"--output={path}"]
    assert command(capsys, *arguments)[0] == 0
    equations = load_suites([str(path)])[0].equations
    assert [(e.complexity, len(e.variables)) for e in equations] == [(3, 2), (4, 2)] * 2

    first = path.read_text()
    assert command(capsys, *arguments, "--seed=1")[0] == 4
    assert command(capsys, *arguments, "--force", "--complexity=1", "--count=7")[0] == 4
    assert path.read_text() == first
    assert command(capsys, *arguments, "--seed=1", "--force")[0] == 0
    assert path.read_text() != first


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["audit"], "name the suite"),
        (["audit", "smoek"], "Did you mean 'smoke'"),
        (["list", "--sample=3"], "name the suite"),
        (["list", "smoke", "--complexity=99"], "filter on complexity"),
        (["generate", "--output=."], "folder"),
        (["generate", "--output=laws.csv"], "TOML"),
    ],
)
def test_misuse_exits_with_4(capsys, monkeypatch, tmp_path, arguments, cause):
    monkeypatch.chdir(tmp_path)
    status, output, errors = command(capsys, *arguments)
    assert (status, output) == (4, "")
    assert cause in errors
