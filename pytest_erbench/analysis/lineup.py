"""Set the regressors of several results files side by side."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from ..errors import UsageError, unknown_name
from ..results.results import Results
from .caveats import Caveat, caveats
from .comparable import (
    LIMIT_SETTINGS,
    NamedResults,
    check_comparable,
    contrast,
    differing,
    why_apart,
)
from .time_to_recovery import was_stopped_by_clock

_LIKE_SPEEDS = 1.25
"""Machines count as alike up to this ratio, since the measure of speed is itself noisy."""


def short_names(paths: Sequence[str]) -> list[str]:
    """The shortest kind of name that differs for each file."""
    stems = [PurePath(path).stem for path in paths]
    folders = [PurePath(path).parent.name for path in paths]
    for names in (stems, folders, list(paths)):
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"file {number}" for number in range(1, len(paths) + 1)]


def restricted(files: Sequence[NamedResults], suites: Sequence[str]) -> list[NamedResults]:
    """The files as if only these suites had been run; as they are, if none is given."""
    known = sorted({record.suite for _, results in files for record in results.records})
    for suite in suites:
        if suite not in known:
            raise unknown_name("suite", suite, known)
    return [(name, _only(results, suites) if suites else results) for name, results in files]


def _only(results: Results, suites: Sequence[str]) -> Results:
    records = [record for record in results.records if record.suite in suites]
    coverage = results.environment.coverage
    kept = {suite: sizes for suite, sizes in coverage.items() if suite in suites}
    return replace(
        results,
        records=records,
        planned=results.planned and results.planned - len(results.records) + len(records),
        environment=replace(results.environment, coverage=kept),
    )


def check_same_measure(files: Sequence[NamedResults]) -> None:
    advice = "Report each by itself, or run both in the same way."
    for other in files[1:]:
        check_comparable(files[0], other, advice)


def check_overlap(files: Sequence[NamedResults]) -> None:
    problems = [_problems(results) for _, results in files]
    for (name, _), own in zip(files, problems, strict=True):
        if not own:
            raise UsageError(
                f"{name} has no graded case to compare. Leave it out, or choose another suite."
            )
    if len(files) > 1 and all(a.isdisjoint(b) for a, b in itertools.combinations(problems, 2)):
        why = why_apart(files[0], files[1][0], files[1][1].settings, dict(problems[1]))
        raise UsageError(
            f"no case of these files can be paired ({why}). "
            "Run the regressors with the same suites, axes and seed."
        )


def _problems(results: Results) -> set[tuple[str, str]]:
    return {(record.case, record.fingerprint) for record in results.records if record.counts}


def joint_caveats(files: Sequence[NamedResults]) -> list[Caveat]:
    """Each file's caveats, with its name unless they hold for all; then how the files differ."""
    holders: dict[Caveat, list[str]] = {}
    for name, results in files:
        for caveat in caveats(results):
            holders.setdefault(caveat, []).append(name)
    own = [
        Caveat(tag, text if len(names) == len(files) else f"{', '.join(names)}: {text}")
        for (tag, text), names in holders.items()
    ]
    terms = _unequal_terms(files)
    return [*own, *terms, *_unequal_speeds(files), *_unequal_cases(files)]


def reference_caveats(files: Sequence[NamedResults], reference: Results) -> list[Caveat]:
    """How the machines and the tasks differ. Each method's budget is stated beside its rate."""
    theirs = reference.environment
    speeds = []
    for name, results in files:
        machine = "This run's machine" if len(files) == 1 else f"The machine of {name}"
        ours = results.environment
        ratio = "an unknown share of the"
        if ours.speed and theirs.speed:
            ratio = f"{ours.speed / theirs.speed:.2f} times the"
        text = f"{machine} had {ratio} speed of the reference's ({theirs.cpu})."
        workers, cores = ours.workers, ours.cores
        if workers and cores and workers > cores:
            text += f" Its {workers} workers had only {cores} cores, so each fit got less than one."
        speeds.append(Caveat("machine speed", text))
    return speeds


def _unequal_terms(files: Sequence[NamedResults]) -> Iterator[Caveat]:
    (first_name, first), *others = files
    for name, results in others:
        if found := differing(first.settings, results.settings, LIMIT_SETTINGS):
            text = f"The settings differ ({contrast(found, first_name, name)})."
            yield Caveat("unequal settings", text)


def _unequal_speeds(files: Sequence[NamedResults]) -> Iterator[Caveat]:
    known = [(results.environment.speed, name) for name, results in files]
    speeds = sorted((speed, name) for speed, name in known if speed)
    if not speeds or speeds[-1][0] <= _LIKE_SPEEDS * speeds[0][0]:
        return
    (least, slowest), (most, fastest) = speeds[0], speeds[-1]
    if any(was_stopped_by_clock(record) for _, results in files for record in results.records):
        yield Caveat(
            "unequal machines",
            f"The clock stopped fits, and the machine of {fastest} was {most / least:.1f} times as "
            f"fast as that of {slowest}. Use one machine, or --erbench-evaluations.",
        )


def _unequal_cases(files: Sequence[NamedResults]) -> Iterator[Caveat]:
    given = {
        frozenset((record.case, record.fingerprint) for record in records if record.counts)
        for _, results in files
        for records in results.by_regressor().values()
    }
    if len(given - {frozenset()}) > 1:
        yield Caveat(
            "unequal cases",
            "The regressors do not all have the same cases. Each rate covers a regressor's own, "
            "and each test only those that its two share.",
        )
