"""Drive the real gate with made-up outcomes, and with the measured outcomes of Operon."""

from __future__ import annotations

import csv
import functools
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from pytest_erbench.gate import Gate
from pytest_erbench.gate.budget import GateBudget
from pytest_erbench.problems.case import Case
from pytest_erbench.problems.domain import Variable
from pytest_erbench.problems.equation import Equation
from pytest_erbench.suites.catalog import load_suites
from support.records import make_record, make_results
from support.reference import reference_file

Method = Callable[[Case], bool | dict]
"""Whether it recovers the case, or else the fields of its record."""


def made_up_cases(equations, seeds=1, conditions=({},)):
    """The equation `eq<n>` has complexity n."""
    variables = (Variable("x0", 1, 5), Variable("x1", 1, 5))
    laws = [Equation(f"eq{n}", "x0*x1", variables, stated_complexity=n) for n in range(equations)]
    return [
        Case("smoke", law, condition, seed)
        for law in laws
        for seed in range(seeds)
        for condition in conditions
    ]


def record_of(case, answer, label="method"):
    fields = answer if isinstance(answer, dict) else {"recovered": answer}
    return make_record(
        case.equation.id,
        regressor=label,
        suite=case.suite,
        condition=case.condition,
        seed=case.repeat,
        fingerprint=case.fingerprint,
        **fields,
    )


def baseline_of(cases, method):
    return make_results(record_of(case, method(case)) for case in cases)


def run_within(budget, gate, cases, new, old=None, workers=1, finishes=lambda running: 0):
    """The gate's outcome and the results. `finishes` picks the running fit that ends next."""
    spending = gate.plan_spending(GateBudget.read(str(budget)), ["method"], cases)
    records, running = [], []
    while True:
        upcoming = spending.next_fits([fit.key for fit in running])
        running += [fit for _, fit in zip(range(workers - len(running)), upcoming, strict=False)]
        if not running:
            results = make_results(records, complete=spending.is_finished)
            return gate.decide(results, spending), results
        label, case = running.pop(finishes(running))
        records.append(record_of(case, (new if label == "method" else old)(case), label))
        spending.add(records[-1])


class _RememberedCase(Case):
    """Thousands of trials would otherwise spend most of their time on hashing the same cases."""

    id = functools.cached_property(Case.id.fget)
    fingerprint = functools.cached_property(Case.fingerprint.fget)


@functools.cache
def operon_rates():
    """For each of 240 real equations, its first case and each version's rate of recovery."""
    with reference_file("gate/operon.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    laws = {e.id: e for suite in load_suites(["feynman", "synthetic"]) for e in suite.equations}
    return [
        (
            _RememberedCase(row.pop("suite"), laws[row.pop("equation")], {}),
            {name: signs.count("+") / len(signs) for name, signs in row.items()} | {"nothing": 0},
        )
        for row in rows
    ]


@dataclass(frozen=True)
class OperonGate:
    seeds: int = 8
    """Of the baseline file; 0 for none."""
    against: bool = False
    budget: int = 50

    def simulate(self, versions, trials, seed=0):
        """For each version, the outcomes' counts. Each trial has a new baseline."""
        rng = random.Random(seed)
        rates = {case.equation.id: by_version for case, by_version in operon_rates()}
        firsts = [case for case, _ in operon_rates()]
        cases = [replace(case, repeat=n) for case in firsts for n in range(max(self.seeds, 1))]
        hits, misses = ([record_of(case, won) for case in cases] for won in (True, False))

        def drawing(version):
            return lambda case: rng.random() < rates[case.equation.id][version]

        base, tallies = drawing("base"), {version: Counter() for version in versions}
        for _ in range(trials):
            drawn = [h if base(c) else m for c, h, m in zip(cases, hits, misses, strict=True)]
            baseline = make_results(drawn) if self.seeds else None
            gate = Gate(baseline=baseline, against="main" if self.against else None)
            for version, tally in tallies.items():
                outcome, results = run_within(self.budget, gate, cases, drawing(version), base)
                fits, failed = len(results.records), not outcome.passed
                tally.update(failed=failed, fits=fits, failed_within_20=failed and fits <= 20)
        return tallies
