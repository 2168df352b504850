"""Put the results of methods into the reference that the package ships.

Usage: python benchmarks/write_reference.py FILE...

Each file replaces the method of its label, or adds it. The others stay if they have the same cases.
"""

import statistics
import sys
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from pytest_erbench.analysis.comparable import differing
from pytest_erbench.engine.configuration import FIXED_BY_REFERENCE, read_settings
from pytest_erbench.engine.reference import REFERENCE_FILE
from pytest_erbench.engine.regrade import regrade
from pytest_erbench.gate.baseline import slim_line
from pytest_erbench.gate.faults import headline
from pytest_erbench.results.environment import Environment
from pytest_erbench.results.file import file_lines, read_results
from pytest_erbench.results.results import Results
from pytest_erbench.results.writing import write_whole

SET_UP = read_settings({"reference": True})
MACHINE = ("python", "platform", "cpu", "packages", "suites", "coverage")


def slim(record):
    """Keep what the reports show. Tracebacks go too, as they name this machine's folders."""
    found = [structs.replace(p, formula="") for p in record.trace or () if p.recovered][:1]
    return structs.replace(
        record,
        **dict.fromkeys(("front", "front_r2", "details")),
        trace=None if record.trace is None else found,
        reason=record.reason if record.status == "ok" else headline(record),
    )


def cases_of(run):
    return {(record.case, record.fingerprint) for record in run.records}


def check(run, first):
    fixed = [option.field for option in FIXED_BY_REFERENCE]
    assert run.complete, "a run did not finish"
    assert not differing(run.settings, SET_UP, fixed), "a run has another set-up"
    assert cases_of(run) == cases_of(first), "a run has other cases"
    assert not (run.settings.seconds or run.settings.evaluations), "give no budget"
    assert not any(record.stopped for record in run.records), "raise the timeout"


def joined(runs):
    """Of each label, the last run counts."""
    last = {spec.label: (spec, run) for run in runs for spec in run.settings.regressors}
    specs = tuple(replace(spec, python=None) for spec, _ in last.values())
    versions = {label: run.environment.regressors[label] for label, (_, run) in last.items()}
    speed = round(statistics.median(run.environment.speed for _, run in last.values()), 2)
    machine = {name: getattr(runs[-1].environment, name) for name in MACHINE}
    records = [slim(r) for label, (_, run) in last.items() for r in run.by_regressor()[label]]
    return Results(
        settings=replace(runs[-1].settings, regressors=specs, reference=False),
        records=records,
        environment=Environment(**machine, speed=speed, regressors=versions),
        planned=len(records),
    )


if __name__ == "__main__":
    new = [read_results(Path(name)) for name in sys.argv[1:]]
    for each in new:
        check(each, new[0])
    shipped = read_results(REFERENCE_FILE)
    runs = [shipped, *new] if cases_of(shipped) == cases_of(new[0]) else new
    reference = joined([regrade(run) for run in runs])
    write_whole(REFERENCE_FILE, file_lines(reference, {}, slim_line))
