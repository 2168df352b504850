"""The shipped results of well-known methods, among which `--erbench-reference` ranks a user's."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis.comparable import NamedResults
from ..analysis.subset import FILTERS
from ..errors import UsageError
from ..results.results import Results
from .regrade import read_current

REFERENCE_FILE = Path(__file__).with_name("reference.json")
REFERENCE_TERMS = (
    "The reference's libraries ran to their own end on one thread, at their authors' default "
    "settings, with arithmetic, roots, exp, log, sin and cos (gplearn has no exp)."
)


@functools.cache
def shipped_reference() -> Results:
    return read_current(REFERENCE_FILE)


def outside_reference(cases: Iterable[tuple[str, str]]) -> str | None:
    """Of these ids and fingerprints, the first id whose problem the reference was not given."""
    known = {(record.case, record.fingerprint) for record in shipped_reference().records}
    return next((case for case, fingerprint in cases if (case, fingerprint) not in known), None)


def reference_beside(files: Sequence[NamedResults]) -> Results:
    """The reference on just the files' cases, so that all rates cover the same laws."""
    (first_name, first), *_ = files
    cases = _cases(first)
    for name, results in files:
        if case := outside_reference((r.case, r.fingerprint) for r in results.records):
            raise UsageError(
                f"{name} has cases that the reference lacks, such as {case}. Run the method with "
                "--erbench-reference, or pass --no-reference."
            )
        if _cases(results) != cases:
            raise UsageError(
                f"{first_name} and {name} have different cases, so they have no common ranking. "
                "Rank each by itself, or pass --no-reference."
            )
    whole = shipped_reference()
    filters = {name: getattr(first.settings, name) for name in FILTERS}
    return replace(
        whole,
        settings=replace(whole.settings, **filters),
        records=[record for record in whole.records if record.case in cases],
        environment=replace(whole.environment, coverage=first.environment.coverage),
        complete=first.complete,
        planned=None,
    )


def _cases(results: Results) -> set[str]:
    return {record.case for record in results.records if record.counts}
