"""Give a run its verdict: against a least pass rate, an earlier run, or both."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..analysis.statistics import rate
from ..analysis.wording import fraction_text
from ..errors import UsageError
from ..results.replay import run_command
from ..results.results import Results
from ..text import counted, one_line
from . import grounds
from .budget import Spending
from .comparison import Comparison, Side, earlier_label, own_labels, partners
from .effort import slowdown
from .evidence import FALSE_ALARMS
from .faults import commonest
from .soundness import Doubt, flaws, too_small, unfinished
from .stored import StoredVerdict, VerdictName, stored_change


@dataclass(frozen=True)
class Gate:
    min_recovery: float | None = None
    baseline: Results | None = None
    is_strict: bool = False
    max_slowdown: float | None = None
    baseline_path: Path | None = None
    against: str | None = None
    """A git ref whose code is fitted in the same run. The baseline then only guides."""

    def __post_init__(self) -> None:
        if self.min_recovery is not None and not 0 <= self.min_recovery <= 1:
            raise UsageError(
                f"min-recovery cannot be {self.min_recovery:g}. Give a share from 0 to 1, "
                "such as 0.8 for 80%."
            )
        if self.max_slowdown is not None and not 1 <= self.max_slowdown < math.inf:
            raise UsageError(
                f"max-slowdown cannot be {self.max_slowdown:g}. Give a factor of 1 or more, "
                "such as 1.5 for fits that take half as long again."
            )

    @property
    def compares(self) -> bool:
        return self.baseline is not None or self.against is not None

    @property
    def is_set(self) -> bool:
        """False if it asks nothing of the method."""
        return bool(self.min_recovery) or self.compares

    def decide(self, results: Results, spending: Spending | None = None) -> StoredVerdict:
        """`spending` is what steered the run, if it had a budget."""
        if doubt := unfinished(results, spending):
            return self._verdict(results, [], [doubt], [], [])
        comparisons = self._comparisons(results, spending)
        harms = [clause for clause, is_low in self._pass_rates(results) if is_low]
        doubts: list[Doubt] = []
        lines: list[str] = []
        if self.compares and not comparisons:
            doubts.append(Doubt("no regressor of the baseline was run", "Run all cases", {}))
        for comparison in comparisons:
            verdict, own_harms, own_doubts = self._weigh(comparison)
            harms += own_harms
            doubts += own_doubts
            lines += grounds.sentences(comparison, verdict, spending)
        if self.baseline is not None and self.against is None:
            lines += grounds.left_out(self.baseline, results, comparisons)
        return self._verdict(results, harms, doubts, lines, comparisons)

    def _weigh(self, comparison: Comparison) -> tuple[VerdictName, list[str], list[Doubt]]:
        """An unsound comparison shows nothing, and a small one shows only harm."""
        if doubts := flaws(comparison):
            return "inconclusive", [], doubts
        if harms := [f"{comparison.new.label} {harm}" for harm in self._harms(comparison)]:
            return "failed", harms, []
        if doubt := too_small(comparison):
            return "inconclusive", [], [doubt]
        return "passed", [], []

    def _harms(self, comparison: Comparison) -> Iterator[str]:
        pairing = comparison.pairing
        lost = sum(pair.change() < 0 for pair in (*pairing.cases, *pairing.searches))
        if self.is_strict and (lost or comparison.new_faults):
            if faults := comparison.new_faults:
                yield f"had {counted(len(faults), 'new fault')} ({commonest(faults)})"
            if lost:
                yield f"lost {counted(lost, 'case')}, and the strict gate allows none"
        else:
            yield from (each.harm for each in comparison.evidence if each.is_significant)
        if self.max_slowdown and (ratio := slowdown(pairing.cases) or 0) > self.max_slowdown:
            yield f"took {ratio:.2f} times as long, over the limit of {self.max_slowdown:g}"

    def _comparisons(self, results: Results, spending: Spending | None) -> list[Comparison]:
        baseline, ref, labels = self.baseline, self.against, own_labels(results, self.against)
        stored = {}
        if baseline is not None:
            stored = {new: Side(baseline, old) for new, old in partners(baseline, labels).items()}
        if ref is None:
            others, guides, name = stored, {}, "the baseline"
        else:
            others = {label: Side(results, earlier_label(label, ref)) for label in labels}
            guides, name = stored, f"the code at {ref}"
        sequences = {each.label: each for each in spending.sequences} if spending else {}
        share = FALSE_ALARMS / max(len(others), 1)
        every = (
            Comparison(old, Side(results, new), name, share, guides.get(new), sequences.get(new))
            for new, old in others.items()
        )
        # `-k` may leave a regressor out, but a budget that ended too soon may not.
        return [each for each in every if each.new.records or each.is_out_of_budget]

    def _pass_rates(self, results: Results) -> Iterator[tuple[str, bool]]:
        """For each regressor, its pass rate in words, and whether that is too low."""
        least, records = self.min_recovery, results.by_regressor()
        for label in own_labels(results, self.against):
            if least and label in records:
                passed = rate(records[label], "passed")
                is_low = passed.value < least
                bound = f"{'below' if is_low else 'at least'} the required {100 * least:g}%"
                yield f"{label} passed {fraction_text(passed)}, {bound}", is_low

    def _verdict(
        self,
        results: Results,
        harms: Sequence[str],
        doubts: Sequence[Doubt],
        lines: Sequence[str],
        comparisons: Sequence[Comparison],
    ) -> StoredVerdict:
        verdict: VerdictName = "failed" if harms else "inconclusive" if doubts else "passed"
        reasons = [doubt.reason for doubt in doubts]
        rates = [clause for clause, _ in self._pass_rates(results)]
        clauses = harms or reasons or [*rates, *map(grounds.no_harm, comparisons)]
        opening = "The gate is" if verdict == "inconclusive" else "The gate"
        return StoredVerdict(
            verdict=verdict,
            passed=verdict == "passed",
            lines=[one_line(f"{opening} {verdict}: {'; '.join(clauses)}.", 1000), *lines],
            warnings=reasons,
            commands={doubt.advice: self._command(results, doubt) for doubt in doubts},
            baseline=self.against or (self.baseline_path.name if self.baseline_path else None),
            changes={
                each.new.label: stored_change(each, () if self.is_strict else each.evidence)
                for each in comparisons
            },
        )

    def _command(self, results: Results, doubt: Doubt) -> str:
        options: dict[str, Any] = {
            "min_recovery": self.min_recovery,
            "gate": "strict" if self.is_strict else None,
            "max_slowdown": self.max_slowdown,
            **doubt.options,
        }
        if self.baseline_path or options.get("update_baseline"):
            options["baseline"] = os.path.relpath(self.baseline_path or "baseline.json")
        return run_command(results, own_labels(results, self.against), options)
