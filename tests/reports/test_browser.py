"""The HTML report in headless Chromium, with no network."""

import shutil

import pytest

from pytest_erbench.analysis.gate import Gate
from pytest_erbench.formula.operators import ARITY
from pytest_erbench.formula.parser import parse
from pytest_erbench.reports.html import render_html
from pytest_erbench.reports.typeset import tape
from pytest_erbench.results.replay import replay_command
from support.awkward_runs import HOSTILE, ONE_VARIABLE, awkward_run, hostile_run
from support.large_runs import large_run
from support.records import make_record, make_records, make_results

pytestmark = pytest.mark.slow

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
WIDE, NARROW = 1280, 375
RESULTS = make_results(
    [
        *make_records([[1] * 6] * 4, regressor="first"),
        *make_records([[1, 0, 0, 0, 0, 0]] * 4, regressor="second"),
        make_record("wave", False, regressor="first", formula="x0/2", r2=0.1, **ONE_VARIABLE),
        make_record("stuck", regressor="first", status="timeout"),
    ]
)


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    executable = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture(scope="module")
def html():
    baseline = make_results(make_records([[1] * 6], regressor="second"))
    return render_html(RESULTS, Gate(baseline=baseline).decide(RESULTS))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. At the end, it must have logged nothing and asked for nothing."""
    path, context = tmp_path / "report.html", browser.new_context(offline=True)
    page, complaints, requests = context.new_page(), [], []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def opened(html, width=WIDE):
        path.write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        page.wait_for_selector("#count:not(:empty)")
        return page

    yield opened
    context.close()
    assert complaints == []
    assert set(requests) == {path.as_uri()}


def column(page, name):
    return page.locator(f".case .{name}").all_text_contents()


def open_every_row(page):
    page.locator(".case").evaluate_all("rows => rows.forEach(row => row.click())")


def test_the_table_filters_and_turns_its_pages(show, html):
    page = show(html)
    assert page.inner_text("#count") == "1 to 25 of 50"
    page.click("#next")
    assert page.inner_text("#count") == "26 to 50 of 50"
    page.select_option("[name=result]", "not passed")
    assert page.inner_text("#count") == "1 to 22 of 22"
    page.select_option("[name=regressor]", label="second")
    page.fill("[name=text]", "EQ2 noise")
    assert column(page, "condition") == ["noise-0.01"]
    page.fill("[name=text]", "no such thing")
    assert page.inner_text("#count") == "No case matches."
    page.click("#clear")
    assert page.inner_text("#count") == "1 to 25 of 50"


def test_the_table_sorts_both_ways_with_missing_numbers_last(show, html):
    page = show(html)
    page.select_option("[name=result]", "not passed")
    page.click("[data-sort=r2]")
    assert column(page, "r2") == ["0.100", *["0.600"] * 20, "–"]
    page.click("[data-sort=r2]")
    assert column(page, "r2") == [*["0.600"] * 20, "0.100", "–"]


def test_a_case_shows_both_curves_and_its_replay_command(show, html):
    page = show(html)
    page.fill("[name=text]", "wave")
    assert page.locator(".case .length mfrac").count() == 1
    assert replay_command(RESULTS, RESULTS.records[-2]) in page.inner_text(".detail")
    for curve in ("truth", "formula"):
        assert page.locator(f".plot svg .{curve}").bounding_box()["width"] > 200


def test_the_heat_map_and_the_counts_lead_to_their_cases(show, html):
    page = show(html)
    line = page.locator("#heat tbody").nth(1).locator("tr", has_text="samples-20")
    line.locator("td").nth(2).click()
    assert "erbench::smoke::eq2::samples-20-seed0[second]" in page.inner_text(".detail")
    page.click("#gate >> text=5 lost")
    assert column(page, "result") == ["wronglost"] * 5


def test_formulas_keep_their_meaning_when_typeset(show, html):
    page = show(html)
    read = "tape => typeset(tape, ['a', 'theta1']).map(node => node.textContent).join('')"
    for text, expected in {
        "x0 - (x1 - 2)": "a−(θ1−2)",
        "x0 - (-(x1 + 2))": "a+(θ1+2)",
        "x0 + (-2.5)*x1": "a−2.5θ1",
        "x0 - (-(-x1))": "a+(−θ1)",
        "x0 + (-2 + x1)": "a−2+θ1",
        "x0 - (-2 + x1)": "a−(−2+θ1)",
        "2*3*(x0 + 1)": "2·3(a+1)",
        "x0*(-x1)": "a(−θ1)",
        "(-x0)**2": "(−a)2",
        "6.674e-11*x0": "6.674×10−11a",
    }.items():
        assert page.evaluate(read, tape(parse(text))) == expected
    for op, arity in ARITY.items():
        if op not in ("var", "int", "dec"):
            word = f"{op.removeprefix('guarded_')}/{arity}"
            assert page.evaluate(read, "$0 " * arity + word).count("a") >= arity


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_hostile_text_stays_text(show, width):
    page = show(render_html(hostile_run()), width)
    open_every_row(page)
    assert page.locator("img, #evil").count() == 0
    assert HOSTILE[0] in column(page, "length")
    page.locator(".findings a").first.click()
    assert column(page, "result") == ["findingsee note"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_every_case_of_an_awkward_run_opens(show, width):
    page = show(render_html(awkward_run()), width)
    open_every_row(page)
    assert page.locator(".detail").count() == len(awkward_run().records)
    assert "NaN" not in page.inner_html("#table")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_an_empty_run_opens(show):
    assert show(render_html(make_results([]))).inner_text("#count") == "No case matches."


def test_a_compressed_table_opens(show):
    html = render_html(large_run(600))
    assert "application/gzip" in html
    assert show(html).inner_text("#count") == "1 to 25 of 6,000"
