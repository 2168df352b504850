"""Which kinds of perturbation broke the most equations."""

from __future__ import annotations

from collections.abc import Iterable

from ..results.record import Record


def rank_kinds(records: Iterable[Record]) -> dict[str, list[Record]]:
    """For each kind, the findings that it is part of; the kind with the most comes first.

    Among one regressor's records, each finding is another equation.
    """
    broken: dict[str, list[Record]] = {}
    for record in records:
        for kind in {str(step.get("kind")) for step in record.perturbation or ()}:
            broken.setdefault(kind, []).append(record)
    return dict(sorted(broken.items(), key=lambda entry: (-len(entry[1]), entry[0])))
