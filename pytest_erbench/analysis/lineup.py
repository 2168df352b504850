"""Gather the regressors of several results files under names that tell them apart."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from msgspec import structs

from ..errors import UsageError, unknown_name
from ..results.record import Record
from ..results.run import Results
from .comparable import LIMIT_SETTINGS, TASK_SETTINGS, NamedResults, contrast, differing, why_apart


def line_up(files: Sequence[NamedResults], suites: Sequence[str] = ()) -> list[Record]:
    """The records of these suites (of all, if none is given), with a distinct `regressor` each."""
    known = sorted({record.suite for _, results in files for record in results.records})
    for suite in suites:
        if suite not in known:
            raise unknown_name("suite", suite, known)
    kept = [(name, _restricted(results, set(suites or known))) for name, results in files]
    _check_overlap(kept)
    uses = Counter(label for _, results in kept for label in results.by_regressor())
    lined_up: list[Record] = []
    for tag, (_, results) in zip(_tags([name for name, _ in kept]), kept, strict=True):
        for label, records in results.by_regressor().items():
            name = label if uses[label] == 1 else f"{label} ({tag})"
            lined_up += (
                records if name == label else [structs.replace(r, regressor=name) for r in records]
            )
    return lined_up


def _restricted(results: Results, suites: set[str]) -> Results:
    return replace(results, records=[each for each in results.records if each.suite in suites])


def _tags(paths: Sequence[str]) -> list[str]:
    """The shortest kind of name that differs for each file."""
    stems = [PurePath(path).stem for path in paths]
    folders = [PurePath(path).parent.name for path in paths]
    for tags in (stems, folders, list(paths)):
        if all(tags) and len(set(tags)) == len(tags):
            return tags
    return [f"file {number}" for number in range(1, len(paths) + 1)]


def _check_overlap(files: Sequence[NamedResults]) -> None:
    problems = [
        {(r.case, r.fingerprint) for r in results.records if r.counts} for _, results in files
    ]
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


def unequal_terms(files: Sequence[NamedResults]) -> Iterator[str]:
    """A sentence for each file whose regressors ran on other terms than the first file's."""
    (first_name, first), *others = files
    for name, results in others:
        if found := differing(first.settings, results.settings, TASK_SETTINGS + LIMIT_SETTINGS):
            yield f"The settings differ ({contrast(found, first_name, name)})."
