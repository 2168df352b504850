"""Whether a comparison is sound, and whether it is large enough. No test for harm is read here."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..analysis.comparable import SELECTION_SETTINGS, differing
from ..analysis.statistics import equation_of, wilson
from ..analysis.time_to_recovery import was_stopped_by_clock
from ..options import default_timeout
from ..results.record import Record
from ..results.results import Results
from ..text import counted
from .budget import Spending
from .comparison import Comparison, Side
from .faults import mostly_faults
from .recovery import loss_ruled_out
from .schedule import Cell, cell_of_record, passes_by_cell

MOST_UNGUARDED = 0.25
"""The share of a baseline that may drop out of a comparison, or out of an update."""
_TOLERATED_LOSS = 0.5
_LIKE_SPEEDS = 1.5
_OVERSHOOT = 1.25
"""A search ends with a whole generation, so it may report somewhat more than its budget."""
_GOOD_BUDGET, _GOOD_SEEDS = 50, 8
_UPDATE = {"update_baseline": True, "budget": None, "against": None, "shard": None}


class Doubt(NamedTuple):
    """A reason why the gate cannot tell, and what would settle it."""

    reason: str
    advice: str
    options: Mapping[str, Any]
    """Those in which the command that settles it differs from this run's, by field."""


def unfinished(results: Results, spending: Spending | None) -> Doubt | None:
    """A run that stopped early is no fair sample, so it is not compared at all."""
    if spending is not None and spending.is_finished and not results.records:
        reason = f"the budget of {spending.budget.text} was spent before the first fit"
        return Doubt(reason, "Give it a budget in fits", {"budget": _GOOD_BUDGET})
    if not results.complete:
        return Doubt("the run is incomplete", "Run it to its end", {})
    if not any(record.is_graded for record in results.records):
        return Doubt("no case was graded", "Add -rs to see why each was skipped", {})
    return None


def flaws(comparison: Comparison) -> list[Doubt]:
    """What makes a comparison unsound, whatever it seems to show."""
    checks = (_unguarded, _broken_side, _mixed_code, _more_evaluations, _unlike_clocks)
    return [doubt for check in checks for doubt in check(comparison)]


def too_small(comparison: Comparison) -> Doubt | None:
    """Why a sound comparison that shows no harm may have missed a large loss."""
    pairing, label, is_cut = comparison.pairing, comparison.new.label, comparison.is_out_of_budget
    if not (is_cut or comparison.has_net_loss):
        records = [record for pair in (*pairing.cases, *pairing.searches) for record in pair]
        # A shard is dealt its cases by chance, and the merge decides on all of them.
        if comparison.new.results.settings.shard or any(record.passed for record in records):
            return None
        reason = f"{label} passed no case on either side, so it had nothing to lose"
        return Doubt(reason, "Choose equations that it solves, and write a baseline", _UPDATE)
    if loss_ruled_out(pairing.cases) <= _TOLERATED_LOSS:
        return None
    reason = (
        f"{label} lost {len(comparison.lost)} and gained {len(comparison.gained)} of "
        f"{counted(len(pairing.cases), 'case')}, which is too little to rule out the loss of half "
        "of what it solves"
    )
    if is_cut:
        budget = max(3 * len(comparison.new.results.records), _GOOD_BUDGET)
        return Doubt(f"the budget ended when {reason}", "Give it more fits", {"budget": budget})
    seeds = max(2 * (1 + max(pair.after.seed for pair in pairing.cases)), _GOOD_SEEDS)
    if comparison.fits_both:
        return Doubt(reason, "Run more seeds", {"seeds": seeds, "budget": None})
    advice = "Write a baseline of the earlier code with more seeds, and gate with as many"
    return Doubt(reason, advice, _UPDATE | {"seeds": seeds})


def _with_new_baseline(reason: str) -> Doubt:
    return Doubt(reason, "Write a baseline where the earlier code works, and gate on it", _UPDATE)


def _unguarded(comparison: Comparison) -> Iterator[Doubt]:
    """A pass is guarded if its equation and condition are compared on any seed."""
    old, new = comparison.old, comparison.new
    pairing, sequence = comparison.pairing, comparison.sequence
    if sequence is None:
        guarded = {cell_of_record(pair.before) for pair in pairing.cases}
        if not (guarded or pairing.searches):
            yield _with_new_baseline(f"no case of {new.label} pairs with {comparison.name}")
            return
        selected = set(map(equation_of, new.records))
    else:
        changed = {cell_of_record(pair.after).condition for pair in pairing.changed}
        cells = map(cell_of_record, sequence.before.values())
        guarded = {cell for cell in cells if cell.condition not in changed}
        selected = {cell[:2] for cell in sequence.schedule.cells}
    passes = [record for record in old.records if record.counts and record.passed]
    if sequence is None and comparison.is_part:
        cases = {record.case for record in new.records}
        passes = [record for record in passes if record.case in cases]
    elif differing(old.results.settings, new.results.settings, SELECTION_SETTINGS):
        passes = [record for record in passes if equation_of(record) in selected]
    unguarded = sum(cell_of_record(record) not in guarded for record in passes)
    if unguarded > MOST_UNGUARDED * len(passes):
        yield _with_new_baseline(
            f"{unguarded:,} of the {len(passes):,} passes of {comparison.name} no longer pair, "
            "since their equations, ranges or conditions have changed or are gone"
        )


def _broken_side(comparison: Comparison) -> Iterator[Doubt]:
    old, guide = [record for record in comparison.old.records if record.counts], comparison.guide
    if faults := mostly_faults(old):
        yield _with_new_baseline(f"{comparison.name} is broken: {faults}")
    # A change that improves the method may bring its own, better baseline.
    elif guide and not guide.has_code_of(comparison.new):
        rates = _cautious_rates(guide.records)
        known = [record for record in old if cell_of_record(record) in rates]
        expected = sum(rates[cell_of_record(record)] for record in known)
        passed, size = sum(record.passed for record in known), len(known)
        if passed < expected / 2 and wilson(passed / size, size)[1] < expected / size:
            yield _with_new_baseline(
                f"{comparison.name} passed {passed:,} of {counted(size, 'case')}, far below the "
                f"{expected:.0f} or so that the baseline promises"
            )


def _cautious_rates(records: Sequence[Record]) -> dict[Cell, float]:
    """The cells that a budget runs were chosen for their passes, so a few seeds flatter them."""
    return {cell: sum(own) / (len(own) + 0.5) for cell, own in passes_by_cell(records).items()}


def _mixed_code(comparison: Comparison) -> Iterator[Doubt]:
    label, environment = comparison.new.label, comparison.new.results.environment
    if environment.resumed and label in environment.resumed.changed:
        reason = f"the run was resumed after the code of {label} had changed"
        yield Doubt(reason, "Run it from the start", {})
    if files := environment.shared_files.get(label):
        yield Doubt(
            f"both sides used {', '.join(files)}, which the change touches",
            "Find that file relative to your module. Or write a baseline of the earlier code, and "
            "gate on it",
            _UPDATE,
        )


def _more_evaluations(comparison: Comparison) -> Iterator[Doubt]:
    old, new = comparison.old, comparison.new
    had, has = (_limit(side, "evaluations", "max_evaluations") for side in (old, new))
    if had is None and has is None:
        return
    # With no limit, a side had what it used. With one, it may have ignored it.
    used_before, used_now = (_evaluations(side) for side in (old, new))
    before = had or max(used_before, default=0)
    now = has or max(used_now, default=float("inf"))
    tolerated = _OVERSHOOT * max([before, *used_before])
    if now > before or statistics.median(used_now or [0]) > tolerated:
        yield Doubt(
            f"{new.label} had more evaluations than {comparison.name}, which can hide a loss",
            "Keep to the earlier budget of evaluations, or update the baseline",
            {"evaluations": old.results.settings.evaluations},
        )


def _evaluations(side: Side) -> list[int]:
    return [record.evaluations for record in side.records if record.evaluations]


def _unlike_clocks(comparison: Comparison) -> Iterator[Doubt]:
    old, new, pairs = comparison.old, comparison.new, comparison.pairing.cases
    old_was_stopped, new_was_stopped = (
        2 * sum(was_stopped_by_clock(pair[side]) for pair in pairs) > len(pairs) for side in (0, 1)
    )
    if old_was_stopped and _time(new) > _time(old):
        settings = old.results.settings
        yield Doubt(
            f"the clock stopped most fits, and {new.label} had more time than {comparison.name}",
            "Keep to the earlier time",
            {"timeout": settings.timeout, "seconds": settings.seconds},
        )
    then, now = old.results.environment.speed, new.results.environment.speed
    ratio = now / then if then and now else 1
    if max(ratio, 1 / ratio) > _LIKE_SPEEDS and (old_was_stopped or new_was_stopped):
        yield Doubt(
            f"the clock stopped most fits, and this machine has {ratio:.2f} times the speed "
            "of the baseline's",
            "Fit both sides on this machine",
            {"against": "main"},
        )


def _time(side: Side) -> float:
    """The seconds after which the method stops itself, or is stopped."""
    timeout = side.results.settings.timeout
    return min(_limit(side, "seconds", "time_limit") or timeout / default_timeout(1), timeout)


def _limit(side: Side, setting: str, parameter: str) -> float | None:
    """As the run's option sets it, or else the regressor's parameter."""
    limit = getattr(side.results.settings, setting)
    if limit is None and side.spec is not None:
        limit = side.spec.params.get(parameter)
    return limit if isinstance(limit, int | float) else None
