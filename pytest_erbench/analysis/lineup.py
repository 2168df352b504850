"""Set the regressors of several results files side by side."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from ..errors import UsageError, unknown_name
from ..results.results import Results
from .comparable import NamedResults, check_comparable, why_apart


def file_labels(paths: Sequence[str]) -> list[str]:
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
