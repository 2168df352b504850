"""Drive the real gate with made-up outcomes, and with the measured outcomes of real methods."""

from __future__ import annotations

import csv
import functools
import random
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from pytest_erbench.gate import Gate
from pytest_erbench.gate.budget import GateBudget
from pytest_erbench.gate.planning import plan_spending
from pytest_erbench.problems.case import Case
from pytest_erbench.problems.domain import Variable
from pytest_erbench.problems.equation import Equation
from pytest_erbench.suites.catalog import load_suites
from support.records import make_record, make_results
from support.reference import reference_file

Method = Callable[[Case], bool | dict]
"""Whether it recovers the case, or else the fields of its record."""


def commit(folder):
    """Everything in the folder, on the branch main."""
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in ("init -b main", "add -A", "commit --no-gpg-sign --allow-empty -m Version"):
        subprocess.run([*git, *arguments.split()], cwd=folder, check=True, capture_output=True)


def harms(verdict):
    """The topics of the tests that failed."""
    tests = (test for change in verdict.changes.values() for test in change.tests)
    return {test.topic for test in tests if test.p <= test.threshold}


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
    """The gate's verdict and the results. `finishes` picks the running fit that ends next."""
    spending = plan_spending(gate, GateBudget.read(str(budget)), ["method"], cases)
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
def measured(table):
    """For each equation of a table, its first case and each version's real outcomes."""
    with reference_file(f"gate/{table}.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    laws = {e.id: e for suite in load_suites(["feynman", "synthetic"]) for e in suite.equations}
    return [
        (
            _RememberedCase(row.pop("suite", "feynman"), laws[row.pop("equation")], {}),
            {name: _outcomes(text) for name, text in row.items()} | {"nothing": [False]},
        )
        for row in rows
    ]


def _outcomes(text):
    """Operon's are signs. The GP's are the evaluations at which it had the law, or a minus."""
    if " " not in text:
        return [sign == "+" for sign in text]
    return [word != "-" and {"found_evaluations": int(word), "trace": []} for word in text.split()]


@dataclass(frozen=True)
class MeasuredGate:
    table: str
    seeds: int = 8
    """Of the baseline file; 0 for none."""
    against: bool = False
    budget: int = 50

    def simulate(self, versions, trials, seed=0):
        """For each version, how often it got each verdict, and its fits.

        Each fit is drawn from the equation's real outcomes, and each trial has a new baseline.
        """
        rng = random.Random(seed)
        outcomes = {case.equation.id: by_version for case, by_version in measured(self.table)}
        firsts = [case for case, _ in measured(self.table)]
        cases = [replace(case, repeat=n) for case in firsts for n in range(max(self.seeds, 1))]
        stored = [[record_of(c, each) for each in outcomes[c.equation.id]["base"]] for c in cases]

        def drawing(version):
            return lambda case: rng.choice(outcomes[case.equation.id][version])

        tallies = {version: Counter() for version in versions}
        for _ in range(trials):
            baseline = make_results(map(rng.choice, stored)) if self.seeds else None
            gate = Gate(baseline=baseline, against="main" if self.against else None)
            for version, tally in tallies.items():
                new, old = drawing(version), drawing("base")
                verdict, results = run_within(self.budget, gate, cases, new, old)
                tally.update({verdict.verdict: 1, "fits": len(results.records)})
        return tallies
