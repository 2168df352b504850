from pathlib import Path

import pytest

from pytest_erbench.cli.main import main
from pytest_erbench.engine.saving import write_results
from support.awkward_runs import Page, gated
from support.records import make_record, make_records, make_results


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_results(make_results(make_records([[1], [1]])), Path("old.json"))
    write_results(make_results(make_records([[1], [0]]), timeout=5.0), Path("new.json"))


def test_with_no_output_given_the_html_goes_beside_the_input(capsys):
    write_results(make_results([make_record(status="crash")]), Path("runs/a.json"))
    assert main(["report", "runs/a.json"]) == 0
    assert capsys.readouterr().out == "wrote runs/a.html\n"
    assert "recovered 0/1" in Page(Path("runs/a.html").read_text(encoding="utf-8")).text


def test_only_the_outputs_that_are_asked_for_are_written():
    assert main(["report", "new.json", "--markdown=out/a.md", "--csv=a.csv", "--latex=a.tex"]) == 0
    files = {str(path) for path in Path().rglob("*.*")}
    assert files == {"old.json", "new.json", "out/a.md", "a.csv", "a.tex"}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_each_figure_is_written_as_pdf_and_png():
    record = make_record("$a^$", regressor="_$\\b{$漢", status="timeout")
    write_results(make_results([record], hints=True), Path("a.json"))
    assert main(["report", "a.json", "--figures=paper/figures"]) == 0
    names = ["fit-time", "heat-map", "misses", "recovered-complexity"]
    assert {path.name: path.read_bytes()[:4] for path in Path("paper/figures").iterdir()} == {
        f"{name}.{kind}": start
        for name in names
        for kind, start in (("pdf", b"%PDF"), ("png", b"\x89PNG"))
    }


def test_several_files_stand_side_by_side_under_their_names():
    assert main(["report", "old.json", "new.json", "./new.json", "--markdown=a.md"]) == 0
    markdown = Path("a.md").read_text(encoding="utf-8")
    assert "method (old): recovered 2/2 = **100.0%**" in markdown
    assert markdown.count("method (new): recovered 1/2 = **50.0%**") == 1
    assert "timeout: 60 in old, 5 in new" in markdown


def test_a_baseline_shows_what_was_lost():
    assert main(["report", "new.json", "--baseline=old.json", "--markdown=a.md"]) == 0
    assert "erbench::smoke::eq1: base-seed0" in Path("a.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new.json", "--csv=a.csv", "--latex=./new.json"], "--latex would overwrite"),
        (["new.json", "--html=link"], "--html would overwrite"),
        (["new.json", "--baseline=old.json", "--csv=old.json"], "--csv would overwrite"),
        (["misses.png", "--figures=."], "--figures would overwrite"),
        (["results.html"], "--html would overwrite"),
        (["new.json", "--csv=a", "--latex=a"], "both name a"),
        (["new.json", "--csv=."], "it is a folder"),
        (["new.json", "--figures=notes.txt"], "no writable folder"),
        (["gone.json"], "cannot read the results file gone.json"),
        (["notes.txt"], "not a results file"),
    ],
)
def test_misuse_is_refused_before_anything_is_written(arguments, message, capsys):
    Path("link").symlink_to("new.json")
    Path("notes.txt").write_text("notes")
    for name in ("results.html", "misses.png"):
        Path(name).write_bytes(Path("new.json").read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["report", *arguments]) == 4
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_later_report_shows_the_verdict_that_the_run_stored():
    write_results(gated(make_results(make_records([[1], [0]])), min_recovery=0.9), Path("a.json"))
    assert main(["report", "a.json", "--markdown=a.md"]) == 0
    assert "**The gate failed: method passed 1/2" in Path("a.md").read_text("utf-8")
