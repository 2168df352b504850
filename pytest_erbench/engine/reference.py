"""The shipped results of well-known methods, among which `--erbench-reference` ranks a user's."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis.comparable import NamedResults
from ..analysis.subset import FILTERS
from ..errors import UsageError
from ..results.results import Results
from .regrade import read_current

REFERENCE_FILE = Path(__file__).with_name("reference.json")


@functools.cache
def shipped_reference() -> Results:
    return read_current(REFERENCE_FILE)


def reference_beside(files: Sequence[NamedResults]) -> Results:
    """The reference on just the cases of the largest file, so that all rates cover the same laws."""
    whole = shipped_reference()
    known = {(record.case, record.fingerprint) for record in whole.records}
    for name, results in files:
        for record in results.records:
            if (record.case, record.fingerprint) not in known:
                raise UsageError(
                    f"{name} has cases that the reference lacks, such as {record.case}. "
                    "Run the method with --erbench-reference."
                )
    largest = max((results for _, results in files), key=lambda results: len(_cases(results)))
    cases = _cases(largest)
    filters = {name: getattr(largest.settings, name) for name in FILTERS}
    return replace(
        whole,
        settings=replace(whole.settings, **filters),
        records=[record for record in whole.records if record.case in cases],
        environment=whole.environment | {"coverage": largest.environment.get("coverage")},
        complete=largest.complete,
        planned=None,
    )


def _cases(results: Results) -> set[str]:
    return {record.case for record in results.records if record.counts}
