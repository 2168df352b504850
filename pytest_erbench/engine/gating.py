"""Set the gate up from a run's options."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast

from ..analysis.gate import Gate, Mode
from ..errors import UsageError
from ..options import RunOptions, Settings
from ..results.record import Record
from .plan import Plan
from .regrade import read_current

Steering: TypeAlias = Callable[[Record], Sequence[str] | None]
"""Is shown each record as it comes. Returns the ids of the jobs still wanted, in the order to run
them, or None to change nothing. A job that has already started ends, and its record is kept."""


@dataclass(frozen=True)
class Gating:
    """A gate may add regressors to the settings, choose other jobs, and steer the run."""

    settings: Settings
    plan: Plan
    gate: Gate | None = None
    steering: Steering | None = None


def prepare_gate(settings: Settings, plan: Plan, options: RunOptions) -> Gating:
    if options.baseline is None:
        if options.gate or options.max_slowdown is not None:
            flag = "--erbench-gate" if options.gate else "--erbench-max-slowdown"
            raise UsageError(f"{flag} compares with an earlier run: add --erbench-baseline=FILE.")
        gate = None if options.min_recovery is None else Gate(options.min_recovery)
        return Gating(settings, plan, gate)
    baseline, mode = read_current(options.baseline), cast(Mode, options.gate or "paired")
    gate = Gate(options.min_recovery, baseline, mode, options.max_slowdown)
    planned = ((job.regressor, job.case.id, job.case.fingerprint) for job in plan.jobs.values())
    gate.check_comparable(settings, planned)
    return Gating(settings, plan, gate)
