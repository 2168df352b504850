"""A run in words, before it starts and while it goes on."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ..engine.run import Run
from ..gate.budget import Spending
from ..results.record import Record
from ..running.runner import Limits
from .columns import counted
from .text import one_line

_MOST_WARNINGS = 10


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.{int(seconds < 10 * size)}f} {unit}"
    return f"{seconds:.0f} s"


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
        settings.evaluations and f"{settings.evaluations:,} evaluations a fit",
        settings.stop and "stop when found",
        settings.reference and "ranked among the reference, on one thread",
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


@dataclass
class Progress:
    total: int = 0
    done: int = 0
    counted: int = 0
    recovered: int = 0
    budget: Spending | None = None
    """A gate within a budget decides as it goes how many cases there will be."""
    _first: tuple[float, int] | None = None
    """The time and the count at this run's first record. Before it lies the warm-up."""

    def add(self, record: Record, now: float | None = None) -> None:
        """A record of an earlier run comes without a time."""
        self.done += 1
        self.counted += record.counts
        self.recovered += record.counts and record.recovered
        if self._first is None and now is not None:
            self._first = now, self.done

    def line(self, now: float) -> str:
        if self.budget is not None:
            left = self.budget.seconds_left
            room = (
                f"{duration(max(left, 0))} left"
                if left is not None
                else f"at most {self.budget.budget.text}"
            )
            return f"erbench: {counted(self.done, 'fit')} done, {room}"
        parts = [f"{self.done:,}/{self.total:,} cases done"]
        if self.counted:
            parts.append(f"{self.recovered / self.counted:.0%} recovered so far")
        if self._first is not None and self.done > self._first[1]:
            pace = (now - self._first[0]) / (self.done - self._first[1])
            parts.append(f"about {duration(pace * (self.total - self.done))} left")
        return f"erbench: {', '.join(parts)}"
