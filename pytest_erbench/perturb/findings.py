"""What reports say of findings: which kinds broke most, and the command that repeats one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ..results.record import Record, finding_of
from ..results.replay import replay_command
from ..results.results import Results
from .perturbation import Perturbation


def rank_kinds(records: Iterable[Record]) -> dict[str, list[Record]]:
    """For each kind, the findings that it is part of; the kind with the most comes first.

    Among one regressor's records, each finding is another equation.
    """
    broken: dict[str, list[Record]] = {}
    for record in records:
        for kind in {step.kind for step in finding_of(record)}:
            broken.setdefault(kind, []).append(record)
    return dict(sorted(broken.items(), key=lambda entry: (-len(entry[1]), entry[0])))


def finding_command(results: Results, record: Record) -> str:
    """It fits the finding's perturbation alone; for a search with no finding, it searches again."""
    if not (steps := finding_of(record)):
        return replay_command(results, record)
    no_search = replace(results.settings, perturb=None, perturb_kinds=())
    option = f"--erbench-perturb-replay={Perturbation(tuple(steps))}"
    return replay_command(replace(results, settings=no_search), record, option)
