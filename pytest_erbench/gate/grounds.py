"""The sentences that a verdict is stored with: what was compared, and what that shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..analysis.comparable import LIMIT_SETTINGS, contrast, differing
from ..analysis.diagnosis import lost_in_common
from ..analysis.pairing import net_changes
from ..analysis.statistics import equation_of, rate, sign_flip_p
from ..analysis.wording import p_text, rate_text
from ..results.results import Results
from ..text import counted
from .budget import Spending
from .comparison import Comparison
from .evidence import FALSE_ALARMS
from .recovery import loss_ruled_out
from .schedule import passes_by_cell
from .stored import VerdictName

_UNGUIDED = "the simplest first. A baseline with --erbench-seeds=8 would choose better"


def no_harm(comparison: Comparison) -> str:
    """The clause for a regressor that passed."""
    label, pairs = comparison.new.label, comparison.pairing.cases
    p = sign_flip_p(-net for net in net_changes(pairs))
    if p <= FALSE_ALARMS / 2:
        return f"{label} improved: it {_balance(comparison)} (p {p_text(p)})"
    luck = ", which is no significant drop" if comparison.lost else ""
    faults = len(comparison.new_faults)
    also = f", and had {counted(faults, 'new fault')}, which may be luck" if faults else ""
    return f"{label} {_balance(comparison)}{luck}{also}"


def _balance(comparison: Comparison) -> str:
    kind = "chosen case" if comparison.sequence else "paired case"
    paired = counted(len(comparison.pairing.cases), kind)
    return f"lost {len(comparison.lost)} and gained {len(comparison.gained)} of {paired}"


def sentences(
    comparison: Comparison, verdict: VerdictName, spending: Spending | None
) -> Iterator[str]:
    pairs, passed = comparison.pairing.cases, rate(comparison.old.records, "passed")
    yield (
        f"Against {comparison.name}, which passed {rate_text(passed)}, "
        f"{comparison.new.label} {_balance(comparison)}."
    )
    if spending is not None and comparison.sequence is not None:
        schedule = comparison.sequence.schedule
        run = len({equation_of(pair.after) for pair in pairs})
        chosen = "chosen by what the baseline solves" if schedule.is_guided else _UNGUIDED
        equations = len({cell[:2] for cell in schedule.cells})
        yield (
            f"With a budget of {spending.budget.text}, the gate made "
            f"{counted(spending.fits_done, 'fit')}. It looked at {run:,} of "
            f"{counted(equations, 'equation')}, {chosen}."
        )
    if verdict == "failed" and comparison.lost:
        yield from lost_in_common(pairs)
    if verdict == "passed" and (loss := loss_ruled_out(pairs)) < 1:
        yield (
            f"With 95% confidence, {comparison.new.label} has lost under {loss:.0%} of what it "
            "solves among these cases."
        )
    if verdict != "failed" and comparison.has_net_loss and not _is_random(comparison):
        yield "If the method is deterministic, these losses are real: use the strict gate."
    yield from _differences(comparison)


def left_out(baseline: Results, run: Results, comparisons: Sequence[Comparison]) -> Iterator[str]:
    old, new = {each.old.label for each in comparisons}, {each.new.label for each in comparisons}
    if labels := [label for label in run.by_regressor() if label not in new]:
        yield f"New regressors, so not compared: {', '.join(labels)}."
    if labels := [label for label in baseline.by_regressor() if label not in old]:
        yield f"Regressors in the baseline, but missing from this run: {', '.join(labels)}."


def _is_random(comparison: Comparison) -> bool:
    """Whether an equation's outcome on the old side depends on the seed."""
    records = [*comparison.old.records, *(comparison.guide.records if comparison.guide else ())]
    return any(True in own and False in own for own in passes_by_cell(records).values())


def _differences(comparison: Comparison) -> Iterator[str]:
    """What differs beside the code, and could have caused a loss."""
    old, new = comparison.old, comparison.new
    parts = old.spec.changes(new.spec) if old.spec and new.spec else {}
    found = {name: (was or "not set", now or "not set") for name, (was, now) in parts.items()}
    if found := found | differing(old.results.settings, new.results.settings, LIMIT_SETTINGS):
        yield f"The set-up differs ({contrast(found, comparison.name, 'this run')})."
    if comparison.fits_both and old.has_code_of(new):
        yield f"The files of {new.label} are the same on both sides."
    if comparison.fits_both and (ahead := new.results.environment.against_ahead):
        yield (
            f"The ref is no ancestor of this commit: it has {counted(ahead, 'commit')} that this "
            "one lacks, whose gains look like losses. Merge it, or gate against the merge base."
        )
    regraded = None if comparison.fits_both else old.results.environment.regraded
    if regraded and regraded.changed:
        yield (
            f"The baseline is from an older judge, so its {counted(regraded.cases, 'formula')} "
            f"had to be judged again, which changed {counted(regraded.changed, 'verdict')}. "
            "--erbench-update-baseline writes it anew."
        )
