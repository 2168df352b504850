"""A section is one file, and every format draws it. So is what a reader must know."""

import csv
import io
import sys
from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from pytest_erbench.reports import sections
from pytest_erbench.reports.report import notebook_html
from pytest_erbench.results.environment import Regraded, Resumed
from support.awkward_runs import Page
from support.records import make_record, make_results
from support.reporting import closing_lines, compared, erbench, report, words
from support.shipped_runs import selected_run

FORMATS = {
    "terminal": lambda results: " ".join(closing_lines(results)),
    "compare": compared,
    "markdown": lambda results: report("markdown", results),
    "html": lambda results: Page(report("html", results)).text,
    "notebook": lambda results: Page(notebook_html(results)).text,
    "latex": lambda results: report("latex", results).replace("{}", ""),
}
NEW_SECTION = """
from ..model import Chart, Section, Table, Text

ORDER = 700

def section(overview, detail):
    rows = [[entry.name, f"{len(entry.records) * 1234}"] for entry in overview.graded]
    chart = Chart("twins", "Twins", lambda axes: axes.set(xlabel="Drawn twins"))
    blocks = [Text("Twins told apart."), Table(["", "recall"], rows), chart]
    return Section("twins", "Twins", blocks)
"""


@pytest.fixture
def new_section(tmp_path, monkeypatch):
    (tmp_path / "twins_of_a_test.py").write_text(NEW_SECTION)
    monkeypatch.setattr(sections, "__path__", [*sections.__path__, str(tmp_path)])
    yield
    del sys.modules[f"{sections.__name__}.twins_of_a_test"]


@pytest.fixture
def figures(tmp_path, monkeypatch):
    """The notes under each figure that `--figures` writes. Nothing is rendered."""

    def written(results):
        notes = []
        monkeypatch.setattr(Figure, "savefig", lambda self, *_, **__: notes.extend(self.texts))
        erbench("report", {str(tmp_path / "a.json"): results}, f"--figures={tmp_path / 'figures'}")
        return {path.stem for path in (tmp_path / "figures").iterdir()}, notes

    return written


@pytest.mark.usefixtures("new_section")
def test_a_new_section_is_one_file_and_appears_in_every_format(figures):
    results = make_results([make_record(status="crash", fit_seconds=None)])
    texts = {kind: words(draw(results)) for kind, draw in FORMATS.items()}
    for kind, text in texts.items():
        assert all(part in text for part in ("Twins told apart.", "recall", "1234")), kind
    assert "Drawn twins" in texts["html"]
    assert "twins" in figures(results)[0]


@pytest.fixture(scope="module")
def troubled():
    run = selected_run(bool, complexity="1-8", sample=4)
    faults = [
        make_record(run.records[0].equation, suite="feynman", seed=1 + n, status=status)
        for n, status in enumerate(["ungraded", "unsupported"])
    ]
    history = {
        "resumed": Resumed(cases=3, changed=["method"]),
        "regraded": Regraded(cases=2, changed=1),
    }
    return replace(
        run,
        settings=replace(run.settings, stop="found", hints=True, judge="sympy"),
        records=run.records + faults,
        environment=replace(run.environment, **history),
        complete=False,
    )


@pytest.mark.parametrize(
    "kind", [*FORMATS, "results file", pytest.param("figure", marks=pytest.mark.slow)]
)
def test_every_format_has_every_caveat(troubled, kind, figures, tmp_path):
    if kind == "figure":
        text = figures(troubled)[1][0].get_text()
    elif kind == "results file":
        erbench("compare", {str(tmp_path / "a.json"): troubled})
        text = (tmp_path / "a.json").read_text()
    else:
        text = FORMATS[kind](troubled)
    for part in (
        *("--erbench-stop=found", "Hints were on", "judge was sympy", "feynman (4 of 120)"),
        *("--erbench-complexity=1-8 --erbench-sample=4", "left 1 case ungraded", "is incomplete"),
        *("unsupported case counts as a miss", "resumed, with 3 cases", "method changed"),
        "2 cases were judged again",
    ):
        assert part in words(text)


def tags_of(results):
    return {row["caveats"] for row in csv.DictReader(io.StringIO(report("csv", results)))}


def test_each_row_of_the_csv_has_the_tags(troubled):
    (tags,) = tags_of(troubled)
    assert {"found", "hints", "incomplete", "resumed", "judged again"} < set(tags.split("; "))


@pytest.mark.parametrize("kind", ["terminal", "markdown", "notebook", "latex"])
def test_a_sample_comes_with_an_estimate_for_its_suite(kind):
    assert "(all 120, est.)" in FORMATS[kind](selected_run(bool, sample=5))


def test_a_plain_run_has_no_caveat_and_a_gates_choice_is_not_called_incomplete():
    assert tags_of(make_results([make_record()])) == {""}
    chosen = make_results([make_record()], complete=False, budget="10")
    assert tags_of(chosen) == {"chosen by a gate"}
