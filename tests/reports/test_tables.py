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
from pytest_erbench.engine.saving import write_results
from pytest_erbench.errors import UsageError
from pytest_erbench.reports.report import notebook_html
from pytest_erbench.text import one_line, printable
from support.awkward_runs import HOSTILE, Page, awkward_run, gated, hostile_run
from support.records import make_record, make_records, make_results
from support.reporting import erbench, report
from support.shipped_runs import selected_run

PLAIN = make_results(make_records([[1] * 6, [1, 1, 1, 0, 0, 0]]))


def rendered(markdown):
    return Page(MarkdownIt().enable(["table", "strikethrough"]).render(markdown))


def test_markdown_has_the_rate_the_misses_the_gate_and_the_breakdown():
    text = rendered(report("markdown", gated(PLAIN, min_recovery=0.9))).text
    assert re.search(r"method: recovered 9/12 = 75\.0% \[\d+, \d+\] on 2 eq.* 3 wrong", text)
    assert "The gate failed" in text
    assert "below the required 90%" in text
    assert re.search(r"base 2/2 100\.0% \[\d+, 100\] .* noise 0\.01 1/2 50\.0%", text)


@pytest.mark.parametrize("kind", ["markdown", "latex"])
def test_a_table_of_nothing_says_so(kind):
    assert "No case was graded" in report(kind, make_results([make_record(status="infeasible")]))


@pytest.mark.slow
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
            for m in range(12)
            for n in range(30)
        )

    markdown = report("markdown", gated(run(False), baseline=run(True)))
    assert len(markdown) < 40_000  # a comment on GitHub holds 65,536 characters
    assert "The HTML report has 26 more rows" in markdown
    assert "10 more findings" in markdown


def test_hostile_text_stays_text_in_markdown():
    markdown = report("markdown", gated(hostile_run(), min_recovery=1))
    page = rendered(markdown)
    assert {tag for tag, _ in page.tags} <= {
        *(
            "h2",
            "h3",
            "h4",
            "p",
            "blockquote",
            "strong",
            "pre",
            "code",
            "ul",
            "li",
            "details",
            "summary",
        ),
        *("table", "thead", "tbody", "tr", "th", "td"),
    }
    for text in HOSTILE[:5]:
        assert f"{one_line(text)}: recovered 0/1" in page.text
    assert "<code>@team</code> <code>#1</code> <code>:+1:</code> www\\.a.b a\\://b" in markdown
    assert printable(markdown) == markdown


def rivals(count):
    """Each recovers three equations more than the last, with larger formulas."""
    return make_results(
        record
        for n in range(count)
        for suite in ("feynman", "nguyen", "strogatz")
        for record in make_records(
            [[number < 3 * n] * 2 for number in range(20)],
            regressor=f"method-{n}",
            suite=suite,
            formula_complexity=2 + n,
        )
    )


def marks(latex):
    first = latex.partition(r"\label{tab:recovery-1}")[2].partition(r"\end{table}")[0]
    found = {}
    for label, cells in re.findall(r"^(method-\d) & (.*)", first, re.MULTILINE):
        found.setdefault(label, []).extend(re.findall(r"\\(d?dagger|textbf)", cells))
    return found


def test_the_papers_table_has_a_row_for_each_method_with_the_best_and_significance_marked():
    found = marks(report("latex", rivals(5)))
    assert found.pop("method-4") == ["textbf"] * 5  # each suite, all cases, and R²
    # Three equations are too few for significance on one suite, but nine on all are enough.
    assert [row.count("dagger") for row in found.values()] == [4, 4, 1, 1]


def test_a_chosen_method_is_what_the_others_are_tested_against(tmp_path):
    found = marks(report("latex", rivals(4), options=["--against=method-1"]))
    signs = [{mark for mark in row if mark != "textbf"} for row in found.values()]
    assert signs == [{"dagger"}, set(), {"ddagger"}, {"ddagger"}]
    files = {str(tmp_path / "a.json"): rivals(4)}
    assert "Did you mean 'method-3'" in erbench("compare", files, "--against=metod-3")[1]


def test_a_notebook_gets_a_table_in_which_text_stays_text():
    assert re.search(r"suite smoke 9/12 75\.0% \[\d+, \d+\]", Page(notebook_html(PLAIN)).text)
    page = Page(notebook_html(gated(hostile_run(), min_recovery=1)))
    assert not {"script", "img", "style"} & {tag for tag, _ in page.tags}
    assert page.text.index("The gate failed") < page.text.index("recovered 0/1")
    assert HOSTILE[1] in page.text


def test_hostile_text_stays_text_in_latex():
    latex = report("latex", hostile_run())
    assert r"\$\textbackslash{}frac\{ \%\&\#\textasciicircum{}\textasciitilde{}\_ \$" in latex
    assert r"\input" not in latex
    assert "(U+03B1)(U+6F22)é" in latex


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_latex_compiles_and_fits_the_page(tmp_path):
    runs = (PLAIN, rivals(7), selected_run(bool, sample=40), awkward_run())
    tables = r"\clearpage".join(report("latex", run) for run in runs)
    # Two long names that are spelt out as (U+6F22) are wider than a page, but must still compile.
    tables += r"\clearpage\typeout{HOSTILE}" + report("latex", hostile_run())
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(rb"Overfull.*|Float too large.*", done.stdout.split(b"HOSTILE")[0])


def test_no_cell_of_the_csv_starts_a_spreadsheet_formula():
    starts = ["=1+1", "+1", "-x0", "@SUM(A1)", "  =1", "\t=1", "\r=1", "a\n=1", "＝1"]
    records = [make_record(text, formula=text, reason=text, r2=-2.5) for text in starts + HOSTILE]
    text = report("csv", make_results(records))
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == len(records) == text.count("\n") - 1
    assert {row["r2"] for row in rows} == {"-2.5"}
    assert rows[2]["formula"] == "'-x0"
    cells = [row[name] for row in rows for name in ("equation", "formula", "reason")]
    assert not [cell for cell in cells if cell.strip()[0] in "=+-@＝"]


def test_the_csv_reads_as_the_same_frame_as_load_results(tmp_path):
    write_results(awkward_run(), tmp_path / "results.json")
    loaded = pd.DataFrame(pytest_erbench.load_results(tmp_path / "results.json"))
    read = pd.read_csv(io.StringIO(report("csv", awkward_run())))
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
