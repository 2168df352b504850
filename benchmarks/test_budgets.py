"""Budgets and candidates with real Operon, on all of `feynman`. It takes minutes."""

import functools
import os
from typing import NamedTuple

import pytest

import pytest_erbench as erbench
from pytest_erbench.analysis.statistics import grouped_rate
from pytest_erbench.suites.catalog import load_suites
from pytest_erbench.suites.formats.toml_writer import suite_text
from support.load import starved_children

# Operon reports after each generation of about 5,000 evaluations, so its curve is no finer.
BUDGETS = (6_000, 9_000, 14_000, 21_000, 32_000)
EARLY, LONG = 8_000, 80_000  # a law is solved early if a tenth of the long budget finds it
COMMON = {"axis": "none", "timeout": 600, "progress": False}


class Run(NamedTuple):
    rows: list
    cpu_seconds: float
    """Of the whole run: starting the child, fitting, and judging every candidate."""


def run_operon(evaluations, suite="feynman", **options):
    started = sum(os.times()[:4])
    results = erbench.run("operon", suite=suite, evaluations=evaluations, **COMMON, **options)
    rows = results.rows()
    assert results.complete
    assert all(row["status"] == "ok" and row["stopped"] != "clock" for row in rows)
    return Run(rows, sum(os.times()[:4]) - started)


feynman_at = functools.cache(run_operon)


def found_within(rows, budget):
    """A search ends a few evaluations past its budget, and what it finds there counts."""
    limit = budget * 1.001
    return [row for row in rows if (row["found_evaluations"] or limit + 1) <= limit]


def test_one_run_gives_the_curve_of_five(benchmark):
    rows = benchmark.pedantic(feynman_at, (BUDGETS[-1],), rounds=1).rows
    print(f"\nOf {len(rows)} laws: budget, found in one run, recovered in a run of that budget")
    agree = []
    for budget in BUDGETS:
        found = len(found_within(rows, budget))
        recovered = sum(row["recovered"] for row in feynman_at(budget).rows)
        curve, separate = (
            grouped_rate([(1, 1)] * count + [(0, 1)] * (len(rows) - count))
            for count in (found, recovered)
        )
        print(budget, found, recovered, f"({separate.low:.0%} to {separate.high:.0%})")
        agree.append(separate.low <= curve.value <= separate.high)
        agree.append(curve.low <= separate.value <= curve.high)
    assert all(agree)


def test_stopping_when_found_on_all_of_feynman(benchmark):
    whole = feynman_at(BUDGETS[-1])
    stopped = benchmark.pedantic(run_operon, (BUDGETS[-1],), {"stop": "found"}, rounds=1)
    ratio = benchmark.extra_info["ratio"] = stopped.cpu_seconds / whole.cpu_seconds
    spent = [sum(row["evaluations"] for row in run.rows) for run in (stopped, whole)]
    print(
        f"\nCPU: {ratio:.2f} of {whole.cpu_seconds:.0f} s; evaluations: {spent[0] / spent[1]:.2f}"
    )
    for row, again in zip(whole.rows, stopped.rows, strict=True):
        assert row["found_evaluations"] == again["found_evaluations"]


def test_stopping_when_found_on_laws_solved_early(benchmark, tmp_path):
    early = {row["equation"] for row in found_within(feynman_at(BUDGETS[-1]).rows, EARLY)}
    suite = tmp_path / "feynman.toml"
    (feynman,) = load_suites(["feynman"])
    suite.write_text(suite_text(e for e in feynman.equations if e.id in early))
    whole = run_operon(LONG, str(suite))
    stopped = benchmark.pedantic(run_operon, (LONG, str(suite)), {"stop": "found"}, rounds=1)
    # Importing Operon and scikit-learn costs as much as three of these few fits.
    start = run_operon(1_000, str(suite), sample=1).cpu_seconds
    ratio = (stopped.cpu_seconds - start) / (whole.cpu_seconds - start)
    benchmark.extra_info["ratio"] = ratio
    print(f"\n{len(early)} laws; CPU: {ratio:.2f} of {whole.cpu_seconds - start:.0f} s")
    assert ratio <= 1 / 3


@pytest.mark.parametrize(
    ("name", "budget"), [("operon", 12_000), ("gplearn", 600), ("sparse", 5000)]
)
def test_load_changes_no_verdict(benchmark, name, budget):
    params = {"population_size": 200} if name == "gplearn" else {}

    def rows():
        return erbench.run(name, evaluations=budget, regressor_param=params, **COMMON).rows()

    idle = rows()
    with starved_children():
        loaded = benchmark.pedantic(rows, rounds=1)
    slowdown = sum(row["fit_seconds"] for row in loaded) / sum(row["fit_seconds"] for row in idle)
    print(f"\n{name}: {len(idle)} fits took {slowdown:.1f} times as long")
    for column in ("formula", "recovered", "evaluations", "found_evaluations"):
        assert [row[column] for row in loaded] == [row[column] for row in idle]
