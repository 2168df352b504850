"""The gate's verdict and its grounds, as text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..analysis.comparable import LIMIT_SETTINGS, contrast, differing
from ..analysis.gate import Failure, GateOutcome
from ..analysis.pairing import Pair, Pairing
from ..analysis.regression import OVERALL, SHORTEST_FIT, Change, FlipTest
from ..perturb.findings import finding_command
from ..results.record import Record
from ..results.run import Results
from .columns import counted, p_text, paragraph, percent, table
from .text import one_line, printable

MOST_LISTED = 20
MOST_NAMED = 100
"""Lost cases past those that are listed in full are still named, up to this many in all."""
_Entry = TypeVar("_Entry")


def gate_lines(outcome: GateOutcome, results: Results) -> list[str]:
    """The first line is the verdict, in one sentence."""
    lines = [verdict(outcome)]
    for change in outcome.changes.values():
        lines += ["", *_measures(change, outcome), *_lists(change, results)]
    if notes := [line for note in _notes(outcome, results) for line in paragraph(note)]:
        lines += ["", *notes]
    return lines


def verdict(outcome: GateOutcome) -> str:
    if outcome.passed:
        grounds = "; ".join(_grounds(outcome)) or "the run is complete"
        return one_line(f"The gate passed: {grounds}.", 1000)
    causes = "; ".join(_cause(failure, outcome) for failure in outcome.failures)
    return one_line(f"The gate failed: {causes}.", 1000)


def _grounds(outcome: GateOutcome) -> Iterator[str]:
    gate = outcome.gate
    if gate.min_recovery == 0:
        yield "no least pass rate is required"
    elif gate.min_recovery is not None:
        yield from (
            f"{_pass_rate(label, outcome)}, at least {_least(outcome)}" for label in outcome.rates
        )
    for label, change in outcome.changes.items():
        if gate.mode == "strict":
            yield f"{label} lost no case"
        elif change.detectable is None:
            yield f"{label} {_balance(change)}, in a run too small to detect any drop"
        else:
            yield f"{label} {_balance(change)}, which is no significant drop"


def _cause(failure: Failure, outcome: GateOutcome) -> str:
    label = failure.regressor or "this run"
    match failure.cause:
        case "incomplete":
            return "the run is incomplete, and an incomplete run never passes"
        case "nothing graded":
            return "no case was graded"
        case "nothing paired":
            return f"no graded case of {label} could be paired with the baseline"
        case "low rate":
            return f"{_pass_rate(label, outcome)}, below {_least(outcome)}"
        case "lost":
            change = outcome.changes[label]
            lost = len(change.lost) + len(change.lost_searches)
            return f"{label} lost {counted(lost, 'case')}, and the strict gate allows none"
        case "regression":
            tests = outcome.changes[label].tests
            drops = (_drop(test) for test in tests if test.is_significant)
            return f"{label} regressed {', '.join(drops)}"
        case "slowdown":
            return (
                f"the fits of {label} took {outcome.changes[label].slowdown:.2f} times as long, "
                f"over the limit of {outcome.gate.max_slowdown:g}"
            )


def _pass_rate(label: str, outcome: GateOutcome) -> str:
    passed = outcome.rates[label]
    return f"{label} passed {passed.successes}/{passed.total} = {percent(passed.value)}"


def _least(outcome: GateOutcome) -> str:
    return f"the required {100 * (outcome.gate.min_recovery or 0):g}%"


def _balance(change: Change) -> str:
    paired = counted(len(change.pairing.cases), "paired case")
    return f"lost {len(change.lost)} and gained {len(change.gained)} of {paired}"


def _drop(test: FlipTest) -> str:
    where = OVERALL if test.scope == OVERALL else f"on the {test.scope} axis"
    return f"{where} (lost {test.lost}, gained {test.gained}, p {p_text(test.p)})"


def _measures(change: Change, outcome: GateOutcome) -> list[str]:
    lines = paragraph(f"Against the baseline, {change.regressor} {_balance(change)}.")
    if change.tests and outcome.gate.mode == "paired":
        head = ["", "cases", "lost", "gained", "p", "fails at", ""]
        lines += table([head, *map(_test_row, change.tests)])
    if change.tests:
        lines += paragraph(_sensitivity(change, outcome))
    if outcome.gate.max_slowdown is not None:
        lines += paragraph(
            "No fit was timed on both sides, so the limit on the slowdown was not applied."
            if change.slowdown is None
            else f"Fits took {change.slowdown:.2f} times as long as in the baseline (geometric "
            f"mean; those under {SHORTEST_FIT} s count as {SHORTEST_FIT} s)."
        )
    return lines


def _test_row(test: FlipTest) -> list[str]:
    numbers = [str(test.cases), str(test.lost), str(test.gained), p_text(test.p)]
    mark = "FAILED" if test.is_significant else ""
    return [f"  {one_line(test.scope, 40)}", *numbers, p_text(test.threshold), mark]


def _sensitivity(change: Change, outcome: GateOutcome) -> str:
    least = 1 if outcome.gate.mode == "strict" else change.detectable
    if least is None:
        return (
            "This run is too small to detect any drop: it would pass even if every case were "
            "lost. Run more equations that the method can solve, or use the strict gate."
        )
    cases = len(change.pairing.cases)
    spread = "" if least == 1 else ", spread over the equations"
    return (
        f"The smallest drop that this run could have detected is {100 * least / cases:.3g} points: "
        f"a net loss of {counted(least, 'case')}{spread}."
    )


def _lists(change: Change, results: Results) -> list[str]:
    def swing(pair: Pair) -> list[str]:
        before, after = pair
        return _entry(after, results, truth=after.truth, before=_answer(before), now=_answer(after))

    def weakness(record: Record) -> list[str]:
        return _entry(record, results, found=record.reason)

    return [
        *_listed("Lost", change.lost, swing, [pair.after for pair in change.lost[:MOST_NAMED]]),
        *_listed("New perturbation weaknesses", change.weaknesses, weakness),
        *_listed("Gained", change.gained, swing),
        *_unpaired(change.pairing, results.settings.shard),
    ]


def _entry(record: Record, results: Results, **facts: str) -> list[str]:
    shown = {name: one_line(text, 400) for name, text in facts.items()}
    shown["replay"] = printable(finding_command(results, record))  # whole, or it would not run
    return [*_name(record), *(f"    {name + ':':8}{text}" for name, text in shown.items())]


def _answer(record: Record) -> str:
    if record.status != "ok":
        return f"{one_line(record.formula or '', 160)} ({record.status}) {record.reason}"
    return f"{one_line(record.formula or 'no formula', 300)} ({record.match or 'not judged'})"


def _unpaired(pairing: Pairing, shard: str | None) -> list[str]:
    changed = [pair.after for pair in pairing.changed]
    missing = _listed("In the baseline, but missing from this run", pairing.missing, _name)
    if missing and shard:  # most belong to the other shards, and only a merge can tell which
        absent = counted(len(pairing.missing), "case")
        note = f"Not in shard {shard}: {absent} of the baseline. Gate all with `erbench merge`."
        missing = ["", note]
    return [
        *_listed("New, so not compared", pairing.new, _name),
        *_listed("Changed since the baseline, so not compared", changed, _name),
        *missing,
    ]


def _name(record: Record) -> list[str]:
    return [f"  {one_line(record.case)}"]


def _listed(
    title: str,
    entries: Sequence[_Entry],
    show: Callable[[_Entry], list[str]],
    named: Sequence[Record] = (),
) -> list[str]:
    if not entries:
        return []
    lines = [line for entry in entries[:MOST_LISTED] for line in show(entry)]
    lines += [line for record in named[MOST_LISTED:] for line in _name(record)]
    if (rest := len(entries) - max(MOST_LISTED, len(named))) > 0:
        lines.append(f"  ... and {rest:,} more")
    return ["", f"{title} ({len(entries):,}):", *lines]


def _notes(outcome: GateOutcome, results: Results) -> Iterator[str]:
    baseline = outcome.gate.baseline
    if baseline is None or not outcome.changes:
        return
    if outcome.passed and any(len(c.lost) > len(c.gained) for c in outcome.changes.values()):
        yield "If the method is deterministic, these losses are real: use the strict gate."
    if new := [label for label in outcome.rates if label not in outcome.changes]:
        yield f"New regressors, so not compared: {', '.join(new)}."
    compared = {change.baseline_regressor for change in outcome.changes.values()}
    if missing := [label for label in baseline.by_regressor() if label not in compared]:
        yield f"Regressors in the baseline, but missing from this run: {', '.join(missing)}."
    if found := differing(baseline.settings, results.settings, LIMIT_SETTINGS):
        yield f"Limits differ ({contrast(found, 'the baseline', 'this run')})."
