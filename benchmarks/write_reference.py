"""Slim the results of the reference methods into the file that the package ships.

Usage: python benchmarks/write_reference.py FILE...
"""

import statistics
import sys
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from pytest_erbench.analysis.comparable import differing
from pytest_erbench.engine.configuration import FIXED_BY_REFERENCE, read_settings
from pytest_erbench.engine.reference import REFERENCE_FILE
from pytest_erbench.engine.regrade import read_current
from pytest_erbench.gate.baseline import slim_line
from pytest_erbench.gate.faults import headline
from pytest_erbench.results.environment import Environment
from pytest_erbench.results.file import file_lines
from pytest_erbench.results.results import Results
from pytest_erbench.results.writing import write_whole

SET_UP = read_settings({"reference": True})
MACHINE = ("python", "platform", "cpu", "packages", "commit", "suites", "coverage")


def slim(record):
    """Keep what the reports show. Tracebacks go too, as they name this machine's folders."""
    found = [structs.replace(p, formula="") for p in record.trace or () if p.recovered][:1]
    return structs.replace(
        record,
        **dict.fromkeys(("front", "front_r2", "details", "jaccard", "tree_distance")),
        trace=None if record.trace is None else found,
        reason=record.reason if record.status == "ok" else headline(record),
    )


def joined(runs):
    fixed = [option.field for option in FIXED_BY_REFERENCE]
    for run in runs:
        assert run.complete, "a run did not finish"
        assert not differing(run.settings, SET_UP, fixed), "a run has another set-up"
        assert not any(spec.param_texts for spec in run.settings.regressors), "use the defaults"
        assert run.environment.cpu == runs[0].environment.cpu, "use one machine"
    specs = tuple(replace(spec, python=None) for run in runs for spec in run.settings.regressors)
    versions = {k: v for run in runs for k, v in run.environment.regressors.items()}
    speed = round(statistics.median(run.environment.speed for run in runs), 2)
    machine = {name: getattr(runs[0].environment, name) for name in MACHINE}
    records = [slim(record) for run in runs for record in run.records]
    return Results(
        settings=replace(SET_UP, regressors=specs, reference=False),
        records=records,
        environment=Environment(**machine, speed=speed, regressors=versions),
        planned=len(records),
    )


if __name__ == "__main__":
    reference = joined([read_current(Path(name)) for name in sys.argv[1:]])
    write_whole(REFERENCE_FILE, file_lines(reference, {}, slim_line))
