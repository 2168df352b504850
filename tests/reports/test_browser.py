"""The HTML report in headless Chromium and Firefox, with no network."""

import shutil

import pytest

from pytest_erbench import run
from pytest_erbench.formula.operators import ARITY
from pytest_erbench.formula.parser import parse
from pytest_erbench.reports.formats.html.typeset import tape
from pytest_erbench.results.replay import replay_command
from support.awkward_runs import HOSTILE, ONE_VARIABLE, awkward_run, gated, hostile_run
from support.large_runs import large_run
from support.records import make_record, make_records, make_results
from support.reporting import report
from support.shipped_runs import records_on, suite_of
from support.systems import SPRING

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
    return report("html", gated(RESULTS, baseline=baseline))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. At the end, it must have logged nothing and asked for nothing."""
    path, context = tmp_path / "report.html", browser.new_context(offline=True)
    page, complaints, requests = context.new_page(), [], []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def opened(html, width=WIDE, address=""):
        path.write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri() + address)
        page.wait_for_selector("#count:not(:empty)")
        return page

    yield opened
    context.close()
    assert complaints == []
    assert {url.partition("#")[0] for url in requests} == {path.as_uri()}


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


def test_a_system_s_case_shows_its_observations_and_both_trajectories(show, tmp_path):
    (suite := tmp_path / "spring.toml").write_text(SPRING)
    path = tmp_path / "spring.html"
    run("linear", suite=suite, axis="none", html=path, in_process=True, progress=False)
    page = show(path.read_text(encoding="utf-8"))
    page.fill("[name=text]", "spring.p")
    assert "gives p with R²" in page.inner_text(".detail")
    for curve in ("observed", "truth", "formula"):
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
            text = page.evaluate(read, "$0 " * arity + f"{op}/{arity}")
            assert text.count("a") >= arity
            assert ("†" in text) == op.startswith("guarded_")
    on_one_line = read.replace("'theta1']", "'b'], 0")
    for text, expected in {
        "x0/(x0*x1)": "a/(ab)",
        "(x0/x1)*x0 - x0/(x1/x0)": "(a/b)a−a/(b/a)",
        "x1 - (x0 + 1)/x1": "b−(a+1)/b",
        "(x0/x1)**(x0 + x1 + 1)": "(a/b)^(a+b+1)",
        "x0**-0.094053": "a−0.094053",
        "-sqrt(x0 + x1)/2": "−sqrt(a+b)/2",
    }.items():
        assert page.evaluate(on_one_line, tape(parse(text))) == expected


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_hostile_text_stays_text(show, width):
    page = show(report("html", hostile_run()), width)
    open_every_row(page)
    assert page.locator("img, #evil").count() == 0
    assert HOSTILE[0] in column(page, "length")
    page.locator("#perturbations td a").first.click()
    assert column(page, "result") == ["findingsee note"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_every_case_of_an_awkward_run_opens(show, width):
    page = show(report("html", awkward_run()), width)
    open_every_row(page)
    assert page.locator(".detail").count() == len(awkward_run().records)
    assert "NaN" not in page.inner_html("#table")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_an_empty_run_opens(show):
    assert show(report("html", make_results([]))).inner_text("#count") == "No case matches."


def test_a_compressed_table_opens(show):
    html = report("html", large_run(600))
    assert "application/gzip" in html
    assert show(html).inner_text("#count") == "1 to 25 of 6,000"


def test_a_reload_a_link_and_back_keep_the_filters_the_order_and_the_open_case(show, html):
    def view():
        return page.inner_text("#table"), page.input_value("[name=result]")

    page = show(html)
    at_first = view()
    page.select_option("[name=result]", "not passed")
    page.click("[data-sort=r2]")
    page.locator(".case").nth(2).click()
    page.click("nav >> text=Fit and")
    chosen = view()
    assert "Replay" in chosen[0]
    page.reload()
    page.wait_for_selector(".detail")
    assert view() == chosen
    page.click("#clear")
    assert view() == at_first
    page.go_back()
    page.wait_for_selector(".detail")
    assert view() == chosen


def test_a_mistyped_address_shows_its_filters_and_breaks_nothing(show, html):
    page = show(html, address="#cases?cell=x&only=9&sort=id&page=-3&toString=1&regressor=7")
    assert page.inner_text("#count") == "No case matches."
    assert page.locator("#chips button").count() == 2


def test_the_links_of_the_charts_and_tables_lead_to_their_cases(show, html):
    page = show(html)
    counts = page.evaluate(
        """() => [...document.querySelectorAll("a[href^='#cases?']")].map((link, i) => {
            if (link.closest("svg") && i % 5) return null;
            link.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
            return [link.getAttribute("href"), link.textContent.trim(), byId("count").textContent];
        }).filter(Boolean)"""
    )
    for address, text, count in counts:
        total = 0 if count == "No case matches." else int(count.split()[-1])
        if "only=" in address:  # both answers to each case
            assert total == 2 * int(text)
        elif "/" in text:
            assert total == int(text.split("/")[1]), address
        elif "result=" not in address and not text.startswith("0 "):
            assert total, address


def test_a_point_of_a_chart_can_be_clicked(show, html):
    page = show(html)
    page.locator("[data-chart=recovered-axis-noise] a").last.click()
    assert column(page, "condition") == ["noise-0.01"] * 4
    assert page.inner_text("#chips") == "noise 0.01 ✕"


def test_the_keyboard_reaches_the_heat_map_and_keeps_its_place_in_the_table(show, html):
    def focused():
        return page.evaluate("document.activeElement.id")

    page = show(html)
    page.focus("#run summary")
    for key in ("Tab", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#chips") == "heat map: eq1, dimension-2 ✕"
    assert page.locator("#heat [aria-selected]").count() == 1
    for button, count in (("clear", "1 to 25 of 50"), ("next", "26 to 50 of 50")):
        page.press(f"#{button}", "Enter")
        assert (focused(), page.inner_text("#count")) == (button, count)


def test_searches_show_how_they_ended_and_a_finding_keeps_the_laws_names(show):
    law = {"truth": "x0/x1", "variables": [{"name": n, "range": [1, 5]} for n in ("V", "R")]}
    finding = {"perturbation": [{"kind": "shuffle"}], "columns": [1, 0], "formula": "x1 + x0"}
    searches = [
        make_record("ohm", False, search=True, course={"truth": "x1/x0"}, **law, **finding),
        make_record("tired", search=True, course={"out_of_budget": True}),
    ]
    page = show(report("html", make_results(searches)))
    assert page.locator(".notice.bad").count() == 0
    assert column(page, "result") == ["finding", "out of budget"]
    assert page.locator(".case .math").all_text_contents()[:2] == ["VR", "V+R"]
    page.set_viewport_size({"width": NARROW, "height": 900})
    page.locator(".case").first.click()
    verdict = page.locator(".detail dt:text-is('Verdict') + dd code").bounding_box()
    assert verdict["x"] + verdict["width"] <= NARROW


def test_the_page_follows_a_dark_theme(show, html):
    page = show(html)
    page.emulate_media(color_scheme="dark")
    colours = """() => [
        getComputedStyle(document.body).backgroundColor,
        getComputedStyle(document.querySelector("figure text")).fill,
    ].map((colour) => Number(colour.match(/\\d+/)))"""
    background, chart_text = page.evaluate(colours)
    assert background < 50 < 200 < chart_text


@pytest.fixture(scope="module")
def feynman_html():
    """Each law beside a formula that is twice as wide, and that nests it under a bar and a root."""
    records = []
    for equation in suite_of("feynman").equations:
        law = equation.truth.text()
        names = [variable.to_json() for variable in equation.variables]
        formula = f"sqrt(1.2345*{law} + {law})**({law})/(0.54321 + {law})"
        records += records_on([equation], lambda _: False, formula=formula, variables=names)
    return report("html", make_results(records))


# On every page of the table: formulas that pass their cell, laws that are not typeset, and rows.
OVERFLOWS = """
    const found = [];
    let rows = 0;
    for (let page = 0; page < 5; page++, document.getElementById("next").click()) {
        for (const box of document.querySelectorAll(".case .math")) {
            const cell = box.parentNode.getBoundingClientRect();
            const isLaw = box.parentNode.matches(".complexity");
            const isOut = [...box.querySelectorAll("math, math *, code")].some((piece) => {
                const { right, bottom } = piece.getBoundingClientRect();
                return right > cell.right || (bottom > cell.bottom + 2 && !box.closest(".long"));
            });
            const isAsText = isLaw && !box.querySelector("math");
            if (isOut || isAsText) found.push(box.closest("tr").cells[0].title);
            rows += isLaw;
        }
    }
    return [found, rows, document.documentElement.scrollWidth <= innerWidth];
"""


@pytest.mark.parametrize("width", [WIDE, 1010, NARROW])
def test_no_formula_overflows_its_cell(show, feynman_html, width):
    assert show(feynman_html, width).evaluate(f"() => {{{OVERFLOWS}}}") == [[], 120, True]


def test_a_variable_is_found_by_its_name_and_by_its_letter(show, feynman_html):
    page = show(feynman_html)
    laws = sum(any("theta" in name for name in e.names) for e in suite_of("feynman").equations)
    with_pi = sum("pi" in e.truth.text() for e in suite_of("feynman").equations)
    for text, count in {"theta": laws, "θ": laws, "π": with_pi}.items():
        page.fill("[name=text]", text)
        assert page.inner_text("#count").endswith(f" of {count}")


def test_a_search_finds_what_the_page_or_an_option_spells_otherwise(show):
    variables = [{"name": name, "range": [1, 5]} for name in ("I0", "t")]
    records = [make_record("a", variables=variables), make_record("b", condition={"noise": 0.01})]
    page = show(report("html", make_results(records)))
    for text, found in {"I_0": ["asmoke"], "noise=0.01": ["bsmoke"], "([": []}.items():
        page.fill("[name=text]", text)
        assert column(page, "equation") == found


def test_on_a_phone_a_linked_case_and_the_verdicts_are_on_screen(show, html):
    page = show(html, NARROW, "#cases?open=12")
    assert 0 <= page.locator(".detail").bounding_box()["y"] < 450
    verdict = page.locator("#tests tbody th").nth(2).bounding_box()
    assert verdict["x"] + verdict["width"] <= NARROW


@pytest.fixture(scope="module")
def firefox():
    """Playwright drives only its own build of Firefox, so Selenium drives the system's."""
    webdriver = pytest.importorskip("selenium.webdriver")
    binary = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    if not (binary and driver):
        pytest.skip("needs firefox-esr and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = binary
    options.add_argument("--headless")
    options.add_argument("--offline")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.captive-portal-service.enabled", False)
    options.set_preference("network.connectivity-service.enabled", False)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(120)
        browser.set_script_timeout(120)
        yield browser


@pytest.mark.parametrize("width", [WIDE, 1030, 500])
def test_in_firefox_no_formula_overflows_and_the_address_is_kept(
    firefox, feynman_html, tmp_path, width
):
    path = tmp_path / "report.html"
    path.write_text(feynman_html, encoding="utf-8")
    firefox.set_window_size(width, 900)
    firefox.get(path.as_uri())
    firefox.find_element("css selector", ".case")
    assert firefox.execute_script(OVERFLOWS) == [[], 120, True]
    firefox.refresh()
    assert firefox.find_element("css selector", "#count:not(:empty)").text == "101 to 120 of 120"
