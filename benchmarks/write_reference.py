"""Put the results of methods into the reference that the package ships.

Usage: python benchmarks/write_reference.py [FILE...]

Each file replaces the method of its label, or adds it. With no file, the reference starts over
with our two floors, which is needed once its cases have changed. The README's picture is redrawn.
"""

import shutil
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

from msgspec import structs

import pytest_erbench as erbench
from pytest_erbench.cli.main import main
from pytest_erbench.engine.configuration import read_settings
from pytest_erbench.engine.reference import REFERENCE_FILE
from pytest_erbench.engine.regrade import read_current
from pytest_erbench.gate.baseline import slim_line
from pytest_erbench.results.environment import Environment
from pytest_erbench.results.file import file_lines
from pytest_erbench.results.results import Results
from pytest_erbench.results.writing import write_whole

PICTURE = Path(__file__).parents[1] / "docs/images/reference.png"
MACHINE = ("python", "platform", "cpu", "packages", "suites", "coverage")


def slim(record):
    """Keep what the reports show. Tracebacks go too, as they name this machine's folders.

    Times become CPU times, so that they do not depend on what else the machine was doing.
    """
    share = record.cpu_seconds / record.fit_seconds

    def on_cpu(seconds):
        return seconds and float(f"{share * seconds:.3g}")

    found = [point for point in record.trace or () if point.recovered][:1]
    return structs.replace(
        record,
        **dict.fromkeys(("front", "front_r2", "on_front", "details")),
        cpu_seconds=on_cpu(record.fit_seconds),
        fit_seconds=on_cpu(record.fit_seconds),
        found_seconds=on_cpu(record.found_seconds),
        trace=record.trace and [structs.replace(p, seconds=on_cpu(p.seconds)) for p in found],
        reason=record.reason if record.status == "ok" else record.headline,
    )


def check(run, reference):
    assert run.settings.reference, "run it with --erbench-reference"
    assert (run.settings.seconds, run.settings.evaluations) == (None, None), "give it no budget"
    assert run.environment.cpu == reference.environment.cpu, "use one kind of machine"
    assert run.complete, "finish it"
    assert {r.case for r in run.records} == {r.case for r in reference.records}, "run every case"
    assert not any(record.stopped for record in run.records), "raise the timeout"


def joined(runs):
    """Of each label, the last run counts."""
    last = {spec.label: (spec, run) for run in runs for spec in run.settings.regressors}
    specs = [replace(spec, python=None) for spec, _ in last.values()]
    timeout = max(run.settings.timeout for run in runs)
    settings = read_settings({"reference": True, "timeout": timeout}, specs)
    versions = {label: run.environment.regressors[label] for label, (_, run) in last.items()}
    speed = round(statistics.median(run.environment.speed for _, run in last.values()), 2)
    machine = {name: getattr(runs[-1].environment, name) for name in MACHINE}
    records = [slim(r) for label, (_, run) in last.items() for r in run.by_regressor()[label]]
    return Results(
        settings=replace(settings, reference=False),
        records=records,
        environment=Environment(**machine, speed=speed, regressors=versions),
        planned=len(records),
    )


def floors():
    """A run refuses cases that the shipped reference lacks, and these are to replace it."""
    with mock.patch("pytest_erbench.engine.run.outside_reference", return_value=None):
        REFERENCE_FILE.unlink()
        erbench.run(["power-law", "sparse"], reference=True, json=REFERENCE_FILE)


def draw(reference):
    """On the generated laws, since a power law solves a third of Feynman's."""
    generated = reference.of_suites(["generated"]).with_environment(coverage={})
    with tempfile.TemporaryDirectory() as folder:
        write_whole(file := Path(folder, "reference.json"), file_lines(generated, {}))
        main(["report", str(file), f"--figures={folder}"])
        shutil.copy(Path(folder, "recovery-time.png"), PICTURE)


if __name__ == "__main__":
    runs = [read_current(Path(name)) for name in sys.argv[1:]]
    if not runs:
        floors()
    shipped = read_current(REFERENCE_FILE)
    for run in runs:
        check(run, shipped)
    reference = joined([shipped, *runs])
    write_whole(REFERENCE_FILE, file_lines(reference, {}, slim_line))
    draw(reference)
