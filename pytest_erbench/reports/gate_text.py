"""The gate's verdict in words: its headline, what the author must know, and the stored form."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from ..analysis.comparable import LIMIT_SETTINGS, contrast, differing
from ..analysis.pairing import Pair
from ..gate import Failure, GateOutcome, StoredChange, StoredVerdict
from ..gate.change import Change
from ..gate.flips import OVERALL, FlipTest
from ..results.results import Results
from .columns import counted, p_text, paragraph, percent
from .diagnosis_text import lost_in_common
from .gate_grounds import balance, fits_to_settle, grounds_lines
from .gate_lists import answer, list_lines
from .text import one_line

_SAME_SPEED = 1.2
"""The measure of a machine's speed is brief, so a smaller ratio than this may be noise."""
_MOST_NAMED = 5
_SIDES = ("the baseline", "this run")


def gate_lines(outcome: GateOutcome, results: Results) -> list[str]:
    """The first line is the verdict, in one sentence."""
    lines = [verdict(outcome, results)]
    notes = [*gate_warnings(outcome, results), *_notes(outcome, results)]
    if notes:
        lines += ["", *(line for note in notes for line in paragraph(note))]
    for change in outcome.changes.values():
        lines += ["", *grounds_lines(change, outcome)]
        if change.lost and not outcome.passed:
            lines += [
                line for each in lost_in_common(change.pairing.cases) for line in paragraph(each)
            ]
        lines += list_lines(change, results)
    return lines


def with_verdict(results: Results, outcome: GateOutcome) -> Results:
    stored = StoredVerdict(
        passed=outcome.passed,
        lines=gate_lines(outcome, results),
        warnings=list(gate_warnings(outcome, results)),
        baseline=outcome.gate.against or outcome.gate.baseline_name,
        changes={label: _stored(change) for label, change in outcome.changes.items()},
    )
    return replace(results, gate=msgspec.to_builtins(stored))


def _stored(change: Change) -> StoredChange:
    def answers(pairs: list[Pair]) -> dict[str, str]:
        return {after.case: answer(before) for before, after in pairs}

    unpaired = [*change.pairing.new, *(pair.after for pair in change.pairing.changed)]
    return StoredChange(
        baseline_rate=change.baseline_rate,
        lost=answers(change.lost),
        gained=answers(change.gained),
        weaknesses=[record.case for record in change.weaknesses],
        not_compared=[record.case for record in unpaired],
    )


def verdict(outcome: GateOutcome, results: Results) -> str:
    if outcome.passed:
        clauses = list(_grounds(outcome)) or ["the run is complete"]
    else:
        clauses = [_cause(failure, outcome, results) for failure in outcome.failures]
    for label in outcome.changes:
        if changed := _changed_parameters(label, outcome, results):
            clauses.append(f"{label} is not set up as in the baseline ({', '.join(changed)})")
    word = "passed" if outcome.passed else "failed"
    return one_line(f"The gate {word}: {'; '.join(clauses)}.", 1000)


def _grounds(outcome: GateOutcome) -> Iterator[str]:
    gate = outcome.gate
    if gate.min_recovery == 0:
        yield "no least pass rate is required"
    elif gate.min_recovery is not None:
        yield from (
            f"{_pass_rate(label, outcome)}, at least {_least(outcome)}" for label in outcome.rates
        )
    for label, change in outcome.changes.items():
        if change.gain_p is not None:
            yield f"{label} improved: it {balance(change)} (p {p_text(change.gain_p)})"
        elif _is_too_small(change, outcome):
            yield f"{label} {balance(change)}, in a run too small to detect any drop"
        elif gate.mode == "strict":
            yield f"{label} lost no case"
        else:
            yield f"{label} {balance(change)}, which is no significant drop"
            if change.trial and (drop := change.trial.drop_ruled_out()):
                yield f"it may still have lost up to {drop:.0%} of what it solves there"
            if (fits := fits_to_settle(change, outcome)) is not None:
                yield f"about {counted(fits, 'more fit')} would tell whether the net loss is real"
        if change.faults.after > change.faults.before:
            yield f"{label} had {counted(change.faults.count, 'new fault')}, which may be luck"


def _cause(failure: Failure, outcome: GateOutcome, results: Results) -> str:
    label = failure.regressor or "this run"
    match failure.cause:
        case "incomplete" if results.settings.budget and outcome.spending is None:
            return "a gate within a budget chose these cases, so they are not a whole run"
        case "incomplete" if (
            outcome.spending and outcome.spending.is_finished and not results.records
        ):
            return f"the budget of {outcome.spending.budget.text} was spent before the first fit"
        case "incomplete":
            return "the run is incomplete, and an incomplete run never passes"
        case "nothing graded":
            return "no case was graded"
        case "nothing paired":
            return f"no graded case of {label} could be paired with the baseline"
        case "low rate":
            return f"{_pass_rate(label, outcome)}, below {_least(outcome)}"
    change = outcome.changes[label]
    match failure.cause:
        case "faults":
            commonest = one_line(next(iter(change.faults.new)), 120)
            return f"{label} had {counted(change.faults.count, 'new fault')} ({commonest})"
        case "lost":
            lost = len(change.lost) + len(change.lost_searches)
            return f"{label} lost {counted(lost, 'case')}, and the strict gate allows none"
        case "regression":
            drops = (_drop(test) for test in change.tests if test.is_significant)
            return f"{label} regressed {', '.join(drops)}"
        case "collapse":
            names = [each.equation for each in change.collapses.found]
            if len(names) > _MOST_NAMED:
                names[_MOST_NAMED:] = [f"and {len(names) - _MOST_NAMED} more"]
            return f"{label} went from always to never recovering {', '.join(names)}"
        case "slower to find":
            assert change.effort is not None
            return (
                f"{label} needs {change.effort.ratio:.2f} times as many evaluations to find the "
                f"same laws (p {p_text(change.effort.chance.p)})"
            )
        case "slowdown":
            return (
                f"the fits of {label} took {change.slowdown:.2f} times as long, "
                f"over the limit of {outcome.gate.max_slowdown:g}"
            )


def _pass_rate(label: str, outcome: GateOutcome) -> str:
    passed = outcome.rates[label]
    return f"{label} passed {passed.successes}/{passed.total} = {percent(passed.value)}"


def _least(outcome: GateOutcome) -> str:
    return f"the required {100 * (outcome.gate.min_recovery or 0):g}%"


def _drop(test: FlipTest) -> str:
    where = OVERALL if test.scope == OVERALL else f"on the {test.scope} axis"
    return f"{where} (lost {test.lost}, gained {test.gained}, p {p_text(test.p)})"


def _is_too_small(change: Change, outcome: GateOutcome) -> bool:
    if outcome.gate.mode == "strict":
        return not any(old.passed for old, _ in (*change.pairing.cases, *change.pairing.searches))
    return change.is_too_small


def gate_warnings(outcome: GateOutcome, results: Results) -> Iterator[str]:
    """Reasons not to trust the verdict, which pytest shows as warnings too."""
    for label, change in outcome.changes.items():
        if outcome.passed and _is_too_small(change, outcome):
            more = "Raise the budget, or run" if change.trial else "Run"
            yield (
                f"This gate is too small to fail: it would pass even if {label} lost every case. "
                f"{more} more equations that the method can solve."
            )
        if outcome.passed and change.faults.after > change.faults.before:
            yield (
                f"{label} had {counted(change.faults.after, 'fault')} where the baseline had "
                f"{change.faults.before}. So few may be luck, but look at their messages."
            )
    yield from _machine_notice(outcome, results)


def _machine_notice(outcome: GateOutcome, results: Results) -> Iterator[str]:
    baseline = outcome.gate.baseline
    if baseline is None or outcome.gate.against is not None:
        return
    then, now = baseline.environment.speed, results.environment.speed
    if not (then and now) or 1 / _SAME_SPEED < now / then < _SAME_SPEED:
        return
    pairs = [pair for change in outcome.changes.values() for pair in change.pairing.cases]
    stopped = sum(r.stopped == "clock" or r.status == "timeout" for pair in pairs for r in pair)
    if stopped:
        effect = "cost cases" if now < then else "hide a regression"
        yield (
            f"This machine has {now / then:.2f} times the speed of the baseline's, and the clock "
            f"stopped {stopped:,} of the {2 * len(pairs):,} fits compared. That alone can "
            f"{effect}. Count evaluations with --erbench-evaluations=N, fit both sides here with "
            "--erbench-against=GIT_REF, or write the baseline on this machine."
        )


def _changed_parameters(
    label: str, outcome: GateOutcome, results: Results
) -> dict[str, tuple[str, str]]:
    """What differs beside the code, and could hide a regression or cause one."""
    baseline = outcome.gate.baseline
    if baseline is None:
        return {}
    old_label = label if outcome.gate.against else outcome.changes[label].baseline_regressor
    old = next((spec for spec in baseline.settings.regressors if spec.label == old_label), None)
    new = next((spec for spec in results.settings.regressors if spec.label == label), None)
    parts = old.changes(new) if old and new else {}
    changed = {name: (was or "not set", now or "not set") for name, (was, now) in parts.items()}
    return changed | differing(baseline.settings, results.settings, ["evaluations"])


def _notes(outcome: GateOutcome, results: Results) -> Iterator[str]:
    gate, changes = outcome.gate, outcome.changes
    if outcome.passed and any(len(c.lost) > len(c.gained) for c in changes.values()):
        yield "If the method is deterministic, these losses are real: use the strict gate."
    sources = results.environment.sources
    for label, change in changes.items() if gate.against else ():
        if sources.get(label) and sources[label] == sources.get(change.baseline_regressor):
            yield f"The source files of {label} are the same as at {gate.against}."
    for label in changes:
        if changed := _changed_parameters(label, outcome, results):
            yield f"The set-up of {label} differs ({contrast(changed, *_SIDES)})."
            if gate.against is not None:
                yield f"That change is not tested: the code at {gate.against} ran with it too."
    if gate.baseline is None or gate.against is not None or not changes:
        return
    if regraded := gate.baseline.environment.regraded:
        yield (
            f"The baseline is from an older judge, so its {counted(regraded.cases, 'formula')} "
            f"had to be judged again, which changed {counted(regraded.changed, 'verdict')}. "
            "--erbench-update-baseline writes it anew."
        )
    limits = [name for name in LIMIT_SETTINGS if name != "evaluations"]
    if found := differing(gate.baseline.settings, results.settings, limits):
        yield f"Limits differ ({contrast(found, *_SIDES)})."
    labels = [*(spec.label for spec in results.settings.regressors), *outcome.rates]
    if new := [label for label in dict.fromkeys(labels) if label not in changes]:
        yield f"New regressors, so not compared: {', '.join(new)}."
    compared = {change.baseline_regressor for change in changes.values()}
    if missing := [label for label in gate.baseline.by_regressor() if label not in compared]:
        yield f"Regressors in the baseline, but missing from this run: {', '.join(missing)}."
