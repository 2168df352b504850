"""A run in words, before it starts and while it goes on."""

from __future__ import annotations

from collections import Counter

from ..engine.run import Run
from ..running.runner import Limits
from ..text import counted, duration, one_line

_MOST_WARNINGS = 10


def header_lines(run: Run, warm_ups: int) -> list[str]:
    """`warm_ups` is the number of regressors that warm up before their first fit."""
    settings, environment, plan = run.settings, run.results.environment, run.plan
    versions = environment.regressors
    regressors = [f"{label} ({v})" if v else label for label, v in versions.items()]
    equations = Counter(
        s for s, _ in {(j.case.suite, j.case.equation.id) for j in plan.jobs.values()}
    )
    suites = [
        f"{s.name} ({counted(equations[s.name], 'equation')})"
        for s in plan.suites
        if equations[s.name]
    ]
    set_up = [
        settings.protocol and f"protocol {settings.protocol}",
        f"axes {' '.join(settings.axes)}{' in a grid' if settings.grid else ''}",
        f"seed {settings.seed}",
        f"require {settings.require}",
        f"judge {settings.judge}",
        settings.seconds and f"{settings.seconds:g} seconds a fit",
        settings.evaluations and f"{settings.evaluations:,} evaluations a fit",
        settings.stop and "stop when found",
        settings.reference and "ranked among the reference",
        settings.hints and "hints on",
        settings.shard and f"shard {settings.shard}",
    ]
    left_out = environment.left_out
    lines = [
        f"regressor {', '.join(regressors)}",
        f"suite {', '.join(suites)}; {'; '.join(part for part in set_up if part)}",
        _size(run, warm_ups),
        *(f"warning: {warning}" for warning in left_out[:_MOST_WARNINGS]),
    ]
    if len(left_out) > _MOST_WARNINGS:
        lines.append(f"warning: {len(left_out)} rows were left out; the results file lists them")
    return [f"erbench: {one_line(line, 1000)}" for line in lines]


def _size(run: Run, warm_ups: int) -> str:
    settings, plan, done = run.settings, run.plan, len(run.records)
    workers = run.results.environment.workers or 1
    if run.spending is not None:
        return (
            f"a gate within a budget of {run.spending.budget.text}, on {counted(workers, 'worker')}"
            f"; it runs only what it needs of {counted(len(plan.jobs), 'case')}"
        )
    size = counted(len(plan.jobs), "case") + (f" ({done:,} done earlier)" if done else "")
    if settings.in_process:
        return f"{size}, in-process and so with no time limit"
    searches = sum(job.case.is_search for job in plan.jobs.values())
    fits = len(plan.jobs) - done + searches * ((settings.perturb or 1) - 1)
    worst = duration(-(-fits // workers) * settings.timeout)
    size += f"; at worst {worst}, at {settings.timeout:g} s a fit on {counted(workers, 'worker')}"
    if warm_ups:
        size += f", and {duration(warm_ups * Limits().startup)} for each warm-up of a worker"
    return size
