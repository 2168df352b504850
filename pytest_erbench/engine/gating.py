"""Set the gate up from a run's options."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import UsageError
from ..gate import Gate, earlier_label
from ..gate.baseline import BaselineFile
from ..gate.budget import GateBudget, Spending
from ..gate.planning import check_baseline, plan_spending
from ..gate.sequential import order_of_sides
from ..options import RunOptions, Settings
from ..problems.case import Case
from ..problems.conditions import Axis
from ..results.results import Results
from .plan import Job, Plan, cases_of
from .regrade import read_current


def read_gate(settings: Settings, options: RunOptions) -> Gate | None:
    """None if the options ask nothing of the method."""
    has_other_side = options.baseline is not None or settings.against is not None
    needs_other_side = {
        "--erbench-gate": options.gate,
        "--erbench-max-slowdown": options.max_slowdown,
        "--erbench-budget": settings.budget,
    }
    for flag, value in needs_other_side.items():
        if value is not None and not has_other_side:
            raise UsageError(
                f"{flag} compares with an earlier run: add --erbench-baseline=FILE or "
                "--erbench-against=GIT_REF."
            )
    path = None if options.writes_baseline else options.baseline
    gate = Gate(
        options.min_recovery,
        _read_baseline(path) if path else None,
        options.gate == "strict",
        options.max_slowdown,
        path,
        settings.against,
    )
    return gate if gate.is_set else None


def baseline_to_write(options: RunOptions) -> BaselineFile | None:
    if not options.writes_baseline:
        return None
    if options.baseline is None:
        raise UsageError(
            "--erbench-update-baseline needs the file to write: add --erbench-baseline=FILE."
        )
    return BaselineFile(options.baseline, options.max_slowdown is not None, options.force_update)


def gated_plan(
    gate: Gate | None, settings: Settings, plan: Plan, axes: Mapping[str, Axis]
) -> tuple[Plan, Spending | None]:
    """A git ref adds the old side's jobs. A budget chooses other jobs, and steers the run."""
    if gate is None:
        return plan, None
    planned = ((job.regressor, job.case.id, job.case.fingerprint) for job in plan.jobs.values())
    check_baseline(gate, Results(settings=settings, records=[]), planned)
    spending = None
    if settings.budget is not None:
        budget, labels = GateBudget.read(settings.budget), [s.label for s in settings.regressors]
        spending = plan_spending(gate, budget, labels, _on_all_seeds(gate, settings, plan, axes))
        plan = _with_jobs(plan, [Job(case, label) for label, case in spending.possible_fits()])
    elif settings.against is not None:
        plan = _with_both_sides(plan, settings.against)
    return plan, spending


def check_gate_options(settings: Settings, plan: Plan, options: RunOptions) -> None:
    budget, against = settings.budget is not None, settings.against is not None
    misuses = {
        "a baseline is one whole run of this code. With --erbench-update-baseline, leave out "
        "--erbench-budget, --erbench-against, --erbench-shard and node ids.": (
            options.writes_baseline and (budget or against or plan.is_part)
        ),
        "a budget picks cases that the method solves, so their pass rate means nothing. Leave out "
        "--erbench-budget, or give --erbench-min-recovery=0.": budget and options.min_recovery,
        "a budget decides in one run, and on plain cases. Leave out --erbench-budget, or else "
        "--erbench-shard and --erbench-perturb.": (
            budget and (settings.shard or settings.perturb or settings.perturb_replay)
        ),
        "one process cannot load two versions of the same code. Leave out --erbench-against, or "
        "else --erbench-in-process and --pdb.": against and settings.in_process,
        "against loads the regressor from a git commit, so it cannot be an object. Name it, as in "
        "'mymodule:MySR'.": against and any(spec.is_object for spec in settings.regressors),
    }
    for message, applies in misuses.items():
        if applies:
            raise UsageError(message)


def _read_baseline(path: Path) -> Results:
    if not path.exists():
        raise UsageError(
            f"cannot read the results file {path}: No such file or directory. To write this "
            "baseline, add --erbench-update-baseline."
        )
    return read_current(path)


def _on_all_seeds(
    gate: Gate, settings: Settings, plan: Plan, axes: Mapping[str, Axis]
) -> list[Case]:
    """The baseline's seeds are used, whatever --erbench-seeds says."""
    seeds = max((r.seed + 1 for r in gate.baseline.records), default=1) if gate.baseline else 1
    wanted = {(job.case.suite, job.case.equation.id) for job in plan.jobs.values()}
    suites = [
        replace(suite, equations=tuple(e for e in suite.equations if (suite.name, e.id) in wanted))
        for suite in plan.suites
    ]
    return list(cases_of(suites, replace(settings, seeds=seeds), axes))


def _with_jobs(plan: Plan, jobs: Sequence[Job]) -> Plan:
    return replace(plan, jobs={job.id: job for job in jobs})


def _with_both_sides(plan: Plan, ref: str) -> Plan:
    jobs = [
        Job(job.case, label)
        for job in plan.jobs.values()
        for label in order_of_sides(earlier_label(job.regressor, ref), job.regressor, job.case)
    ]
    return replace(_with_jobs(plan, jobs), planned=2 * plan.planned)
