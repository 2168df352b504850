"""Markdown, LaTeX, CSV, and the rows for pandas."""

import csv
import io
import re
import shutil
import subprocess

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import pytest_erbench
from pytest_erbench.analysis.gate import Gate
from pytest_erbench.analysis.summary import write_results
from pytest_erbench.errors import UsageError
from pytest_erbench.reports.csv_table import render_csv
from pytest_erbench.reports.latex import render_latex
from pytest_erbench.reports.markdown import render_markdown
from pytest_erbench.reports.overview import Overview, Run
from pytest_erbench.reports.text import one_line, printable
from support.awkward_runs import HOSTILE, Page, awkward_run, hostile_run
from support.records import make_record, make_records, make_results

PLAIN = make_results(make_records([[1] * 6, [1, 1, 1, 0, 0, 0]]))


def overview(results):
    return Overview([Run(results)])


def rendered(markdown):
    return Page(MarkdownIt().enable(["table", "strikethrough"]).render(markdown))


def test_markdown_has_the_rate_the_misses_the_gate_and_the_breakdown():
    text = rendered(render_markdown(PLAIN, Gate(min_recovery=0.9).decide(PLAIN))).text
    assert re.search(r"method 75\.0% \[\d+, \d+\] \(9/12\) 2 3 wrong", text)
    assert "The gate failed" in text
    assert "below the required 90%" in text
    assert re.search(r"noise base 100\.0% \[\d+, 100\] 0\.01 50\.0%", text)


@pytest.mark.parametrize("render", [render_markdown, lambda run: render_latex(overview(run))])
def test_a_table_says_how_the_run_was_graded(render):
    for words in ("is incomplete", "Hints were on", "judge was sympy", "passes by the rule"):
        assert words in render(awkward_run())
    assert "No case was graded" in render(make_results([make_record(status="infeasible")]))


def test_markdown_stays_short_and_says_what_it_left_off():
    def run(recovered):
        return make_results(
            make_record(
                f"eq{n}",
                recovered,
                regressor=f"method{m}",
                suite=f"suite{n}",
                condition={f"axis{n % 9}": n + 1},
                search=n % 2 == 0,
                perturbation=None if recovered or n % 2 else [{"kind": "shuffle"}],
                formula="x0 + " * 500 + "x1",
                reason="why " * 500,
            )
            for m in range(20)
            for n in range(60)
        )

    now = run(False)
    markdown = render_markdown(now, Gate(baseline=run(True)).decide(now))
    assert len(markdown) < 20_000  # a comment on GitHub holds 65,536 characters
    assert "8 more regressors" in markdown
    assert "595 more findings" in markdown


def test_hostile_text_stays_text_in_markdown():
    results = hostile_run()
    markdown = render_markdown(results, Gate(min_recovery=1).decide(results))
    page = rendered(markdown)
    assert {tag for tag, _ in page.tags} <= {
        *("h2", "h3", "p", "blockquote", "strong", "pre", "code", "ul", "li", "details", "summary"),
        *("table", "thead", "tbody", "tr", "th", "td"),
    }
    for text in HOSTILE[:5]:
        assert f"{one_line(text)} 0.0% [0, " in page.text
    assert "<code>@team</code> <code>#1</code> <code>:+1:</code> www\\.a.b a\\://b" in markdown
    assert printable(markdown) == markdown


def test_latex_has_a_row_for_all_cases_and_for_each_level():
    latex = render_latex(overview(PLAIN))
    assert re.search(r"all cases &  & 12 & 75\.0 & \[\d+, \d+\] \\\\", latex)
    assert re.search(r"noise & base & 2 & 100\.0 .*\n & 0\.01 & 2 & 50\.0", latex)


def test_hostile_text_stays_text_in_latex():
    latex = render_latex(overview(hostile_run()))
    assert r"\$\textbackslash{}frac\{ \%\&\#\textasciicircum{}\textasciitilde{}\_ \$" in latex
    assert r"\input" not in latex
    assert "(U+03B1)(U+6F22)é" in latex


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_latex_compiles(tmp_path):
    tables = "".join(render_latex(overview(run)) for run in (PLAIN, hostile_run(), awkward_run()))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]


def test_no_cell_of_the_csv_starts_a_spreadsheet_formula():
    starts = ["=1+1", "+1", "-x0", "@SUM(A1)", "  =1", "\t=1", "\r=1", "a\n=1", "＝1"]
    records = [make_record(text, formula=text, reason=text, r2=-2.5) for text in starts + HOSTILE]
    text = render_csv(overview(make_results(records)))
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == len(records) == text.count("\n") - 1
    assert {row["r2"] for row in rows} == {"-2.5"}
    assert rows[2]["formula"] == "'-x0"
    cells = [row[name] for row in rows for name in ("equation", "formula", "reason")]
    assert not [cell for cell in cells if cell.strip()[0] in "=+-@＝"]


def test_the_csv_reads_as_the_same_frame_as_load_results(tmp_path):
    write_results(awkward_run(), tmp_path / "results.json")
    loaded = pd.DataFrame(pytest_erbench.load_results(tmp_path / "results.json"))
    read = pd.read_csv(io.StringIO(render_csv(overview(awkward_run()))))
    assert list(read.columns) == list(loaded.columns)
    shared = ["id", "status", "counted", "recovered", "r2", "hints", "complete"]
    pd.testing.assert_frame_equal(read[shared], loaded[shared])


def test_rows_have_a_column_for_each_axis_in_which_the_base_is_not_lost(tmp_path):
    others = [
        make_record("bad", status="infeasible"),
        make_record("own", condition={"seed": 3}, search=True, perturbation=[{"kind": "shift"}]),
    ]
    write_results(make_results(PLAIN.records + others), tmp_path / "results.json")
    rows = pytest_erbench.load_results(str(tmp_path / "results.json"))
    assert not [v for row in rows for v in row.values() if isinstance(v, list | dict)]
    assert (rows[-1]["axis_seed"], rows[-1]["seed"], rows[-1]["perturbation"]) == (3, 0, "shift")
    frame = pd.DataFrame(rows).query("counted")
    assert frame.recovered.mean() == 0.75
    assert frame.groupby("noise").size().to_dict() == {0: 10, 0.01: 2}
    assert frame.groupby("samples").size().to_dict() == {20: 2, 200: 10}
    assert frame.groupby("domain").size().to_dict() == {"base": 10, "low": 2}


def test_load_results_names_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match=r"cannot read the results file .*gone\.json"):
        pytest_erbench.load_results(tmp_path / "gone.json")
