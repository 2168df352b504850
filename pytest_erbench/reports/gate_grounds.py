"""The grounds of the gate's verdict on one regressor: what was run, and what it shows."""

from __future__ import annotations

from collections.abc import Iterator

from ..analysis.statistics import equation_of
from ..gate import GateOutcome
from ..gate.budget import Spending
from ..gate.change import Change
from ..gate.effort import SHORTEST_FIT
from ..gate.flips import FlipTest
from ..gate.schedule import Basis
from ..gate.sequential import FAILING, SequentialTest
from .columns import counted, p_text, paragraph, rate_text, table
from .text import one_line

_CHOSEN: dict[Basis, str] = {
    "other seeds": "those that other seeds of the baseline solve",
    "other conditions": "those that the baseline solves under other conditions",
    "baseline": "those that the baseline file solves, on fresh seeds",
    "passes": "those that passed in the baseline",
    "simplicity": "the simplest first, since no other seed says what the method solves",
}


def balance(change: Change) -> str:
    paired = counted(len(change.pairing.cases), "chosen case" if change.trial else "paired case")
    return f"lost {len(change.lost)} and gained {len(change.gained)} of {paired}"


def fits_to_settle(change: Change, outcome: GateOutcome) -> int | None:
    cases = change.cases_to_settle
    return None if cases is None else cases * _sides(outcome)


def _sides(outcome: GateOutcome) -> int:
    return 1 if outcome.gate.against is None else 2


def grounds_lines(change: Change, outcome: GateOutcome) -> list[str]:
    gate = outcome.gate
    if gate.against is not None:
        baseline = f"the code at {gate.against}"
    else:
        baseline = f"the baseline in {gate.baseline_name}" if gate.baseline_name else "the baseline"
    lines = paragraph(
        f"Against {baseline}, which passed {rate_text(change.baseline_rate)}, "
        f"{change.regressor} {balance(change)}."
    )
    sentences: list[str] = []
    if change.tests and gate.mode == "paired":
        head = ["", "cases", "lost", "gained", "p of a drop", "fails at", ""]
        lines += table([head, *map(_test_row, change.tests)])
        sentences += _sensitivity(change, outcome)
    if change.trial and outcome.spending:
        sentences += _course(change, change.trial, outcome.spending)
    sentences += _effort(change, outcome)
    return lines + [line for sentence in sentences for line in paragraph(sentence)]


def _test_row(test: FlipTest) -> list[str]:
    numbers = [str(test.cases), str(test.lost), str(test.gained), p_text(test.p)]
    mark = "FAILED" if test.is_significant else ""
    return [f"  {one_line(test.scope, 40)}", *numbers, p_text(test.threshold), mark]


def _sensitivity(change: Change, outcome: GateOutcome) -> Iterator[str]:
    if change.trial is None and (least := change.detectable) is not None:
        spread = "" if least == 1 else ", spread over the equations"
        yield (
            "The smallest drop that this run could have detected is "
            f"{100 * least / len(change.pairing.cases):.3g} points: "
            f"a net loss of {counted(least, 'case')}{spread}."
        )
    if not outcome.passed:
        return
    if change.trial and (drop := change.trial.drop_ruled_out()):
        yield (
            f"With 95% confidence, this rules out a net loss of {drop:.0%} or more of the cases "
            "that the method solves, on the equations that were run."
        )
    sides = _sides(outcome)
    if (fits := fits_to_settle(change, outcome)) is not None:
        where = "" if change.trial else ", on further equations,"
        yield (
            "Whether the net loss is real is an open question. If it is as large as it looks, "
            f"about {counted(fits, 'more fit')}{where} would settle it."
        )
    if suspects := change.collapses.open:
        yield (
            f"Lost on each seed that was tried: {', '.join(suspects)}. At most "
            f"{counted(sum(suspects.values()) * sides, 'more fit')} would tell if that is luck."
        )
    if found := change.collapses.found:
        names = ", ".join(each.equation for each in found)
        yield f"From always recovered to never, but on too few seeds to tell from luck: {names}."


def _course(change: Change, trial: SequentialTest, spending: Spending) -> Iterator[str]:
    if trial.ending not in (None, "no more cases"):
        why = "the answer was clear"
    elif any(other.ending in FAILING for other in spending.trials):
        why = "another regressor had failed"
    elif trial.ending is None or len(trial.after) >= trial.most_cases:
        why = "the budget was spent"
    else:
        why = "it had run every case that could tell"
    run = len({equation_of(pair.after) for pair in change.pairing.cases})
    yield (
        f"With a budget of {spending.budget.text}, the gate stopped after "
        f"{counted(spending.fits_done, 'fit')}, because {why}. It ran {run:,} of "
        f"{counted(spending.equations, 'equation')}: {_CHOSEN[trial.schedule.basis]}."
    )
    if left_out := spending.equations - run:
        yield (
            f"It did not look at the other {counted(left_out, 'equation')}, so it can show no "
            "gain, loss or fault there."
        )
    if trial.unusable:
        yield (
            f"The baseline file has {counted(trial.unusable, 'case')} that could not be used: this "
            "run does not select them, or their problems have changed."
        )
    if trial.schedule.basis == "simplicity":
        yield "A baseline with --erbench-seeds=8 lets the gate choose cases that tell more."


def _effort(change: Change, outcome: GateOutcome) -> Iterator[str]:
    if (effort := change.effort) is not None:
        yield (
            f"On {counted(effort.cases, 'case')} that both sides recovered, finding the law took "
            f"{effort.ratio:.2f} times as many evaluations (geometric mean; p "
            f"{p_text(effort.chance.p)}, fails at {p_text(effort.chance.threshold)})."
        )
    if outcome.gate.max_slowdown is None:
        return
    if change.slowdown is None:
        yield "No fit was timed on both sides, so the limit on the slowdown was not applied."
    else:
        yield (
            f"Fits took {change.slowdown:.2f} times as long as in the baseline (geometric mean; "
            f"those under {SHORTEST_FIT} s count as {SHORTEST_FIT} s)."
        )
