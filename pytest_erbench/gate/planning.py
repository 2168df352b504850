"""Before the first fit: refuse a baseline that cannot gate, and choose the cases for a budget."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..analysis.comparable import check_comparable, why_apart
from ..errors import UsageError
from ..problems.case import Case
from ..results.results import Results
from .budget import GateBudget, Spending
from .comparison import earlier_label, own_labels, partners
from .decision import Gate
from .evidence import FALSE_ALARMS
from .schedule import against_fresh, against_stored, passed_before
from .sequential import SequentialTest

_REWRITE = "write a baseline of this run's own, with --erbench-update-baseline"


def check_baseline(gate: Gate, run: Results, planned: Iterable[tuple[str, str, str]] = ()) -> None:
    """`planned` has the regressor, case and fingerprint of each job that has no record yet."""
    baseline = gate.baseline
    if baseline is None or gate.against is not None:  # A mere guide may be stale.
        return
    if baseline.settings.budget is not None:
        raise UsageError(
            "the baseline has only the cases that a gate chose within its budget, so it would "
            f"leave the others unguarded: {_REWRITE}."
        )
    if not baseline.complete:
        raise UsageError(
            "the baseline is of a run that did not finish, so it would leave cases unguarded. "
            f"Finish that run with --erbench-resume, or {_REWRITE}."
        )
    if not any(record.is_graded for record in baseline.records):
        raise UsageError(f"the baseline holds no graded case, so none can be paired: {_REWRITE}.")
    advice = f"Run with the baseline's settings, or {_REWRITE}."
    check_comparable(("the baseline", baseline), ("this run", run), advice)

    wanted: dict[str, dict[str, str]] = {}
    done = ((record.regressor, record.case, record.fingerprint) for record in run.records)
    for regressor, case, fingerprint in (*done, *planned):
        wanted.setdefault(regressor, {})[case] = fingerprint
    labels, before = own_labels(run), baseline.by_regressor()
    paired = partners(baseline, labels)
    is_renamed = len(paired) < min(len(labels), len(before))  # It would go unguarded.
    if is_renamed or wanted.keys().isdisjoint(paired):
        raise UsageError(
            f"the baseline has the regressors {', '.join(before)}, and this run has "
            f"{', '.join(wanted)}. Several regressors are paired by their labels: give the "
            f"baseline's with --regressor=LABEL=SPEC, or {_REWRITE}."
        )
    for label in wanted.keys() & paired:
        records, cases = before[paired[label]], wanted[label]
        if not any(r.is_graded and cases.get(r.case) == r.fingerprint for r in records):
            why = why_apart(("the baseline", baseline), "this run", run.settings, cases)
            raise UsageError(
                f"no case of this run can be paired with the baseline ({why}). Run the "
                "baseline's cases, or name a new file in --erbench-baseline and add "
                "--erbench-update-baseline."
            )


def plan_spending(
    gate: Gate, budget: GateBudget, labels: Sequence[str], cases: Sequence[Case]
) -> Spending:
    """Choose among the `cases`, which hold every seed of the baseline."""
    earlier = gate.baseline.by_regressor() if gate.baseline else {}
    paired = partners(gate.baseline, labels) if gate.baseline else {}
    if gate.against is None:
        labels = list(paired)
    fits_per_case = len(labels) * (1 if gate.against is None else 2)
    if budget.fits < fits_per_case:
        raise UsageError(
            f"a budget of {budget.text} is not enough for one case, which takes {fits_per_case}. "
            "50 is a good start."
        )
    most_cases, share = budget.fits // fits_per_case, FALSE_ALARMS / len(labels)
    problems = {(case.id, case.fingerprint) for case in cases}
    sequences = []
    for label in labels:
        records = earlier.get(paired.get(label, label), [])
        known = {r.case: r for r in records if r.counts and (r.case, r.fingerprint) in problems}
        if gate.against is None:
            schedule = (passed_before if gate.is_strict else against_stored)(cases, known)
            old_label, stored = paired[label], known
        else:
            schedule = against_fresh(cases, known, most_cases)
            old_label, stored = earlier_label(label, gate.against), None
        if not schedule.cases:
            raise UsageError(
                "the baseline passes none of this run's cases, so the strict gate has none to run. "
                "Choose equations that the method solves."
            )
        sequences.append(
            SequentialTest(label, old_label, schedule, stored, share, most_cases, gate.is_strict)
        )
    return Spending(budget, sequences)
