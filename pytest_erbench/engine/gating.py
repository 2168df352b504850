"""Set the gate up from a run's options."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from ..analysis.statistics import rate
from ..errors import UsageError
from ..gate import Gate, Mode, earlier_label
from ..gate.baseline import BaselineUpdate, slim_line, update_baseline
from ..gate.budget import GateBudget, Spending, in_turn
from ..options import RunOptions, Settings
from ..problems.conditions import Axis
from ..results.file import file_lines, read_results
from ..results.results import Results
from ..results.writing import check_writable, write_whole
from .earlier_code import EarlierCode
from .plan import Job, Plan, cases_of
from .regrade import read_current


@dataclass(frozen=True)
class Gating:
    """A gate may add regressors to the settings, choose other jobs, and steer the run."""

    settings: Settings
    plan: Plan
    gate: Gate | None = None
    spending: Spending | None = None
    earlier_code: EarlierCode | None = None
    renewal: Renewal | None = None


def prepare_gate(
    settings: Settings, plan: Plan, options: RunOptions, axes: Mapping[str, Axis], directory: Path
) -> Gating:
    """`directory` is the one from which regressors are imported."""
    _check_options(settings, plan, options)
    if options.update_baseline and options.baseline is not None:
        renewal = Renewal(options.baseline, gates_time=options.max_slowdown is not None)
        return Gating(settings, plan, Gate(options.min_recovery or 0), renewal=renewal)
    only_ranks = settings.reference and options.min_recovery is None and options.baseline is None
    gate = Gate(
        0 if only_ranks else options.min_recovery,
        _read_baseline(options.baseline) if options.baseline else None,
        cast(Mode, options.gate or "paired"),
        options.max_slowdown,
        baseline_name=options.baseline.name if options.baseline else None,
        against=settings.against,
    )
    if not gate.is_set:
        return Gating(settings, plan)
    planned = ((job.regressor, job.case.id, job.case.fingerprint) for job in plan.jobs.values())
    gate.check_comparable(settings, planned)

    spending = None
    if settings.budget is not None:
        spending = _plan_spending(GateBudget.read(settings.budget), gate, settings, plan, axes)
        plan = _with_jobs(plan, [Job(case, label) for label, case in spending.possible_fits()])
    elif settings.against is not None:
        plan = _with_both_sides(plan, settings.against)
    if settings.against is None:
        return Gating(settings, plan, gate, spending)
    code = EarlierCode(settings.against, directory)
    return Gating(_with_earlier_regressors(settings, code), plan, gate, spending, code)


def _check_options(settings: Settings, plan: Plan, options: RunOptions) -> None:
    budget, against = settings.budget is not None, settings.against is not None
    needs_other_side = {
        "--erbench-gate": options.gate is not None,
        "--erbench-max-slowdown": options.max_slowdown is not None,
        "--erbench-budget": budget,
    }
    for flag, is_given in needs_other_side.items():
        if is_given and options.baseline is None and not against:
            raise UsageError(
                f"{flag} compares with an earlier run: add --erbench-baseline=FILE or "
                "--erbench-against=GIT_REF."
            )
    misuses = {
        "--erbench-update-baseline needs the file to write: add --erbench-baseline=FILE.": (
            options.update_baseline and options.baseline is None
        ),
        "a baseline is one whole run of this code. With --erbench-update-baseline, leave out "
        "--erbench-budget, --erbench-against, --erbench-shard and node ids.": (
            options.update_baseline and (budget or against or plan.is_part)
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


def _plan_spending(
    budget: GateBudget, gate: Gate, settings: Settings, plan: Plan, axes: Mapping[str, Axis]
) -> Spending:
    """The baseline's seeds are used, whatever --erbench-seeds says."""
    seeds = max((r.seed + 1 for r in gate.baseline.records), default=1) if gate.baseline else 1
    wanted = {(job.case.suite, job.case.equation.id) for job in plan.jobs.values()}
    suites = [
        replace(suite, equations=tuple(e for e in suite.equations if (suite.name, e.id) in wanted))
        for suite in plan.suites
    ]
    cases = list(cases_of(suites, replace(settings, seeds=seeds), axes))
    spending = gate.plan_spending(budget, [spec.label for spec in settings.regressors], cases)
    if not all(trial.cases() for trial in spending.trials):
        raise UsageError(
            "the baseline passes none of this run's cases, so the strict gate has none to run. "
            "Choose equations that the method solves."
        )
    return spending


def _with_jobs(plan: Plan, jobs: Sequence[Job]) -> Plan:
    return replace(plan, jobs={job.id: job for job in jobs})


def _with_both_sides(plan: Plan, ref: str) -> Plan:
    jobs = [
        Job(job.case, label)
        for job in plan.jobs.values()
        for label in in_turn(earlier_label(job.regressor, ref), job.regressor, job.case)
    ]
    return replace(_with_jobs(plan, jobs), planned=2 * plan.planned)


def _with_earlier_regressors(settings: Settings, code: EarlierCode) -> Settings:
    checkout = (code.root, code.copy)
    earlier = (
        replace(spec, label=earlier_label(spec.label, code.ref), sweep=None, checkout=checkout)
        for spec in settings.regressors
    )
    return replace(settings, regressors=(*settings.regressors, *earlier))


class Renewal:
    """Writes a baseline anew. Whatever could go wrong with the file is found before any fit."""

    def __init__(self, path: Path, gates_time: bool) -> None:
        check_writable(path)
        self.path, self._gates_time = path, gates_time
        self.earlier = read_results(path) if path.exists() and path.stat().st_size else None
        self.update: BaselineUpdate | None = None

    def check_selection(self, left_out: set[str]) -> None:
        if self.earlier and (lost := left_out & {record.id for record in self.earlier.records}):
            raise UsageError(
                f"-k, -m or --deselect would drop {len(lost):,} of the cases of {self.path}, such "
                f"as {min(lost)}. Update the baseline without them, or delete it first."
            )

    def write(self, results: Results) -> BaselineUpdate:
        self.update = update_baseline(results, self.earlier, self._gates_time)
        if self.update.is_needed:
            baseline = self.update.baseline
            rates = {
                label: {"passed": rate(records, "passed").to_json()}
                for label, records in baseline.by_regressor().items()
            }
            write_whole(self.path, file_lines(baseline, {"regressors": rates}, slim_line))
        return self.update
