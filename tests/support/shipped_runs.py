"""Made-up outcomes on the real laws of a shipped suite."""

from dataclasses import replace
from functools import cache

from pytest_erbench.results.environment import Environment
from pytest_erbench.suites.catalog import load_suites
from pytest_erbench.suites.selection import coverage, select

from .records import make_record, make_results


@cache
def suite_of(name):
    return load_suites([name])[0]


def records_on(equations, recovers, suite="feynman", **fields):
    """A record for each equation, recovered where `recovers(equation)` says so."""
    return [
        make_record(
            equation.id,
            bool(recovers(equation)),
            suite=suite,
            truth=equation.truth.text(),
            complexity=equation.complexity,
            domain=[[1.0, 2.0]] * len(equation.variables),
            columns=list(range(len(equation.variables))),
            **fields,
        )
        for equation in equations
    ]


def selected_run(recovers, complexity=None, sample=None, seed=0):
    """A run on what these options select of `feynman`."""
    whole = [suite_of("feynman")]
    eligible = select(whole, complexity=complexity)
    chosen = select(eligible, sample=sample, seed=seed)
    records = records_on(chosen[0].equations, recovers)
    results = make_results(records, suites=("feynman",), complexity=complexity, sample=sample)
    return replace(results, environment=Environment(coverage=coverage(whole, eligible, chosen)))
