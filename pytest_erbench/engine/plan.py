"""From settings to the list of what a run will grade."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import UsageError, unknown_name
from ..options import Settings
from ..problems.case import SEARCH_NAME, Case
from ..problems.conditions import Axis, choose_levels, read_label, span
from ..problems.equation import Suite
from ..problems.protocols import PROTOCOLS, reference_condition
from ..problems.sampling import conditions_for
from ..results.results import shard_numbers
from ..suites.catalog import open_suites
from ..suites.selection import coverage, drawn, select
from ..suites.twins import Twins
from ..text import counted
from .node_ids import Pasted, id_label

MOST_JOBS = 1_000_000
"""A run holds all its jobs and records in memory, at about 10 kB each under pytest."""


@dataclass(frozen=True, slots=True)
class Job:
    """A case for one regressor: one pytest item, and one record."""

    case: Case
    regressor: str

    @property
    def name(self) -> str:
        return f"{self.case.name}[{id_label(self.regressor)}]"

    @property
    def id(self) -> str:
        return f"{self.case.id}[{id_label(self.regressor)}]"


@dataclass(frozen=True)
class Plan:
    suites: list[Suite]
    jobs: dict[str, Job]
    """By id, in the order to run them."""
    planned: int
    """The number of jobs in all shards together."""
    is_part: bool = False
    """Whether node ids or a shard may have left some of the settings' cases out."""
    coverage: dict[str, Any] = field(default_factory=dict)
    """How much of each suite the filters and the sample left."""


def make_plan(
    settings: Settings, axes: Mapping[str, Axis], directory: Path, pasted: Sequence[Pasted] = ()
) -> Plan:
    suites = open_suites(settings.suites, settings.seed, settings.skip_bad_rows, directory)
    labels = [spec.label for spec in settings.regressors]
    eligible = chosen = suites  # an id that names an equation is not filtered
    if not any(each.equation for each in pasted):
        eligible = _eligible(suites, settings)
        chosen = select(eligible, sample=settings.sample, seed=settings.seed)
    covered = coverage(suites, eligible, chosen)
    if pasted:
        jobs = [job for each in pasted for job in _pasted_jobs(each, suites, settings, axes)]
    else:
        suites = chosen
        jobs = [Job(case, label) for case in cases_of(suites, settings, axes) for label in labels]
    by_id = {job.id: job for job in jobs}
    planned = len(by_id)
    if settings.shard and not any(each.case for each in pasted):
        by_id = _shard(by_id, *shard_numbers(settings))
    return Plan(suites, by_id, planned, bool(pasted or settings.shard), covered)


def chosen_equations(suites: Sequence[Suite], settings: Settings) -> list[Suite]:
    return drawn(select(_eligible(suites, settings), sample=settings.sample, seed=settings.seed))


def _eligible(suites: Sequence[Suite], settings: Settings) -> list[Suite]:
    filters = (settings.complexity, settings.variables, settings.fields)
    return select(suites, *filters, operators=settings.operators, most_columns=settings.columns)


def cases_of(
    suites: Sequence[Suite], settings: Settings, axes: Mapping[str, Axis]
) -> Iterator[Case]:
    """Each equation under each condition and repeat, and its search if there is one."""
    levels = choose_levels(settings.axes, axes)
    _check_size(suites, settings, [len(along) for along in levels.values()])
    conditions = span({}, levels, settings.grid)
    for suite in drawn(suites):
        twins = Twins(suite.whole, settings.seed)
        for equation in suite.equations:
            for repeat in range(settings.seeds):
                if settings.reference:
                    conditions = span(reference_condition(suite.name, equation), {}, False)
                elif settings.protocol is not None:
                    bases = PROTOCOLS[settings.protocol](equation, settings.seed, repeat)
                    conditions = [c for base in bases for c in span(base, levels, settings.grid)]
                for condition in conditions_for(equation, conditions, settings.columns):
                    posed = twins.posed(equation, condition)
                    yield Case(suite.name, posed, condition, repeat, settings.seed)
            if settings.perturb or settings.perturb_replay:
                yield Case(suite.name, equation, {}, 0, settings.seed, is_search=True)


def _check_size(suites: Sequence[Suite], settings: Settings, levels: Sequence[int]) -> None:
    """`levels` has the number of each axis's levels. Nothing is built, so a refusal is quick."""
    equations = [equation for suite in suites for equation in suite.equations]
    conditions = math.prod(1 + each for each in levels) if settings.grid else 1 + sum(levels)
    if settings.protocol is not None and equations:
        conditions *= len(PROTOCOLS[settings.protocol](equations[0], settings.seed, 0))
    factors = {
        "equation": len(equations),
        "condition": conditions,
        "seed": settings.seeds,
        "regressor": len(settings.regressors) or 1,
    }
    if (size := math.prod(factors.values())) > MOST_JOBS:
        raise UsageError(
            f"this run would have {size:,} cases, and the limit is {MOST_JOBS:,}: "
            f"{', '.join(counted(number, noun) for noun, number in factors.items())}. Lower "
            "--erbench-seeds, choose fewer axes, or add --erbench-sample=N."
        )


def _shard(jobs: dict[str, Job], part: int, parts: int) -> dict[str, Job]:
    # Dealing in the order of hashes gives each part its share of every equation and condition.
    cases = sorted({(job.case.fingerprint, job.case.id) for job in jobs.values()})
    mine = {case_id for _, case_id in cases[part - 1 :: parts]}
    if not mine:
        raise UsageError(
            f"shard {part}/{parts} is empty, with only {len(cases)} cases in all. Use fewer shards."
        )
    return {job_id: job for job_id, job in jobs.items() if job.case.id in mine}


def _pasted_jobs(
    pasted: Pasted, suites: list[Suite], settings: Settings, axes: Mapping[str, Axis]
) -> list[Job]:
    """An id that names a case gives that case, whatever the axes and filters would choose."""
    labels = {id_label(spec.label): spec.label for spec in settings.regressors}
    if pasted.regressor is not None:
        if pasted.regressor not in labels:
            raise unknown_name("regressor", pasted.regressor, labels, "add it with --regressor")
        labels = {pasted.regressor: labels[pasted.regressor]}
    by_name = {suite.name: suite for suite in suites}
    if pasted.suite is not None and pasted.suite not in by_name:
        raise unknown_name("suite", pasted.suite, by_name, "add it with --erbench-suite")
    if pasted.suite is None or pasted.equation is None:
        chosen = [s for s in chosen_equations(suites, settings) if pasted.suite in (None, s.name)]
        cases = list(cases_of(chosen, settings, axes))
    else:
        suite = _one_equation(by_name[pasted.suite], pasted.equation)
        if pasted.case is None:
            cases = list(cases_of([suite], settings, axes))
        else:
            cases = [_named_case(pasted.case, suite, settings, axes)]
    return [Job(case, label) for case in cases for label in labels.values()]


def _one_equation(suite: Suite, equation_id: str) -> Suite:
    for equation in suite.equations:
        if equation.id == equation_id:
            return drawn([replace(suite, equations=(equation,))])[0]
    raise unknown_name(f"equation of {suite.name}:", equation_id, [e.id for e in suite.equations])


def _named_case(name: str, suite: Suite, settings: Settings, axes: Mapping[str, Axis]) -> Case:
    if name == SEARCH_NAME:
        if not (settings.perturb or settings.perturb_replay):
            raise UsageError("that node id is a perturbation search: add --erbench-perturb=150.")
        return Case(suite.name, suite.equations[0], {}, 0, settings.seed, is_search=True)
    parts = re.fullmatch(r"(.+)-seed(\d{1,9})", name)
    if parts is None:
        raise UsageError(f"cannot read the case {name!r}. One looks like noise-0.01-seed0.")
    condition = read_label(parts[1], axes)
    posed = Twins(suite.whole, settings.seed).posed(suite.equations[0], condition)
    return Case(suite.name, posed, condition, int(parts[2]), settings.seed)
