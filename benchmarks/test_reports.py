"""How the reports grow with a run, in CPU time. Run with `-s` to see the figures."""

import time

from pytest_erbench.engine.saving import write_results
from pytest_erbench.reports.report import report_text
from pytest_erbench.results.file import read_results
from support.large_runs import large_run


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def test_a_report_of_100_000_cases_costs_a_few_readings_of_its_results(benchmark, tmp_path):
    path = tmp_path / "results.json"
    write_results(large_run(10_000), path)
    report_text(large_run(10), "html")  # imports matplotlib
    _, tenth = timed(report_text, large_run(1000), "html")
    results, reading = timed(read_results, path)
    html, whole = benchmark.pedantic(timed, (report_text, results, "html"), rounds=1)
    benchmark.extra_info |= {
        "seconds": round(whole, 1),
        "times a tenth of the cases": round(whole / tenth, 1),
        "times reading the results": round(whole / reading, 1),
        "megabytes": round(len(html) / 1e6, 1),
        "share of the results file": round(len(html) / path.stat().st_size, 2),
    }
    print(benchmark.extra_info)
    assert whole / tenth < 10
    assert whole / reading < 8
    assert len(html) < path.stat().st_size / 4
    assert len(report_text(results, "markdown")) < 12_000
