"""Whatever a reader must know, every format says."""

import csv
import io
from dataclasses import replace

import pytest

from pytest_erbench.analysis.caveats import caveats
from pytest_erbench.engine.saving import summarize
from pytest_erbench.reports import figures
from pytest_erbench.reports.csv_table import render_csv
from pytest_erbench.reports.entry import ReportedRun
from pytest_erbench.reports.html import render_html
from pytest_erbench.reports.latex import render_latex
from pytest_erbench.reports.markdown import render_markdown
from pytest_erbench.reports.notebook import results_html
from pytest_erbench.reports.overview import Overview
from pytest_erbench.reports.terminal import summary_lines
from pytest_erbench.results.environment import Regraded, Resumed
from support.awkward_runs import Page
from support.records import make_record, make_results
from support.shipped_runs import selected_run


def figure_text(overview):
    with figures.explained(next(figures.all_charts(overview)), overview) as figure:
        return " ".join(text.get_text() for text in figure.texts)


FORMATS = {
    "terminal": lambda results: " ".join(summary_lines(results)),
    "markdown": render_markdown,
    "html": lambda results: Page(render_html(results)).text,
    "notebook": lambda results: Page(results_html(results)).text,
    "latex": lambda results: render_latex(Overview([ReportedRun(results)])).replace("{}", ""),
    "figure": lambda results: figure_text(Overview([ReportedRun(results)])),
    "results file": lambda results: str(summarize(results)),
}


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


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_has_every_caveat(troubled, kind):
    text = " ".join(FORMATS[kind](troubled).split())
    for words in (
        *("--erbench-stop=found", "Hints were on", "judge was sympy", "feynman (4 of 120)"),
        *("--erbench-complexity=1-8 --erbench-sample=4", "left 1 case ungraded", "is incomplete"),
        *("unsupported case counts as a miss", "resumed, with 3 cases", "method changed"),
        "2 cases were judged again",
    ):
        assert words in text


def test_each_row_of_the_csv_has_the_tags(troubled):
    rows = csv.DictReader(io.StringIO(render_csv(Overview([ReportedRun(troubled)]))))
    assert {row["caveats"] for row in rows} == {"; ".join(tag for tag, _ in caveats(troubled))}


@pytest.mark.parametrize("kind", ["terminal", "markdown", "notebook", "latex", "results file"])
def test_a_sample_comes_with_an_estimate_for_its_suite(kind):
    assert "(all 120, est.)" in FORMATS[kind](selected_run(bool, sample=5))


def test_a_plain_run_has_none_and_a_gates_choice_is_not_called_incomplete():
    assert caveats(make_results([make_record()])) == []
    chosen = make_results([make_record()], complete=False, budget="10")
    assert [tag for tag, _ in caveats(chosen)] == ["chosen by a gate"]
