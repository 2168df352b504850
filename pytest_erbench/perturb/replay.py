"""The command that repeats a finding."""

from __future__ import annotations

from dataclasses import replace

from ..results.record import Record
from ..results.replay import replay_command
from ..results.run import Results
from .perturbation import Perturbation


def finding_command(results: Results, record: Record) -> str:
    """It fits the finding's perturbation alone; for a search with no finding, it searches again."""
    if not record.perturbation:
        return replay_command(results, record)
    no_search = replace(results.settings, perturb=None, perturb_kinds=())
    option = f"--erbench-perturb-replay={Perturbation.from_json(record.perturbation)}"
    return replay_command(replace(results, settings=no_search), record, option)
