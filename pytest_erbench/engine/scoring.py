"""The half of grading that needs no data, so that stored records can be judged again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from ..errors import FormulaError
from ..formula.expression import Expression
from ..judging.judge import judge_on
from ..judging.metrics import tree_metrics
from ..judging.rescaled import judge_rescaled
from ..judging.rules import read_rule
from ..judging.sympy_judge import sympy_judge
from ..judging.verdict import Verdict
from ..problems.constants import closest_truth
from ..problems.domain import Variable
from ..problems.rescaling import Rescaling
from ..results.reading import as_written, judged_variables, mapped_back, truth_of
from ..results.record import Record, TracePoint

LOWEST_R2 = 0.5
"""A formula that is off by a factor or an offset must still fit this well, as in SRBench."""
_TRACE_LENGTH = 12
"""About how many candidates a record keeps."""
_UNCHANGED = Rescaling()


def scored(record: Record, judge: str, rescaling: Rescaling = _UNCHANGED) -> Record:
    """A copy with the verdicts on its formula, its front and its trace. The accuracy is set."""
    judging = Judging(record, judge, rescaling)
    if record.status in ("ok", "invalid") and record.formula is not None:
        record = replace(record, **judging.answer(record.formula))
    fields: dict[str, Any] = {}
    if record.front is not None:
        scores = record.front_r2 or [None] * len(record.front)
        fields["on_front"] = record.recovered or any(map(judging.recovers, record.front, scores))
    trace = [replace(p, recovered=judging.recovers(p.formula, p.r2)) for p in record.trace or ()]
    fields["trace"] = _thinned(trace) or None
    fields["found_seconds"], fields["found_evaluations"] = _first_found(record, trace)
    fields["passed"] = record.status == "ok" and read_rule(record.rule).passes(
        record.match, record.recovered, record.r2, record.r2_extrapolation
    )
    return replace(record, **fields)


def _first_found(record: Record, trace: Sequence[TracePoint]) -> tuple[float | None, int | None]:
    """The final answer counts as the last candidate."""
    for point in trace:
        if point.recovered:
            return point.seconds, point.evaluations
    return (record.fit_seconds, record.evaluations) if record.recovered else (None, None)


def _thinned(trace: Sequence[TracePoint]) -> list[TracePoint]:
    """Evenly spaced candidates, the last, and those at which the law was first found and lost."""
    if len(trace) <= _TRACE_LENGTH + 4:  # the most that thinning leaves, so it is done only once
        return list(trace)
    turns = [i for i in range(1, len(trace)) if trace[i].recovered != trace[i - 1].recovered]
    spaced = (i * len(trace) // _TRACE_LENGTH for i in range(_TRACE_LENGTH))
    return [trace[i] for i in sorted({*spaced, *turns[:2], *turns[-1:], len(trace) - 1})]


@dataclass(frozen=True)
class Judging:
    """Judges formulas over a record's columns against its law."""

    record: Record
    judge: str
    rescaling: Rescaling

    def read(self, text: Any) -> Expression:
        return mapped_back(self.record, as_written(self.record, text))

    def answer(self, text: str) -> dict[str, Any]:
        record = self.record
        try:
            formula = self.read(text)
        except FormulaError as error:
            reason = record.reason if record.status == "invalid" else str(error)
            return {"status": "invalid", "reason": reason, "match": None, "recovered": False}
        verdict = self.verdict(formula)
        recovered, reason = self._counts(verdict, record.r2), verdict.reason
        if verdict.recovered and not recovered:
            r2 = "undefined" if record.r2 is None else f"{record.r2:.3g}"
            reason += f"; but its test R² is {r2}, and must be above {LOWEST_R2}"
        jaccard, distance = tree_metrics(self._truth_for(formula), self._in_own_units(formula))
        return {
            "status": "ok",
            "match": verdict.match,
            "recovered": recovered,
            "reason": reason,
            "jaccard": jaccard,
            "tree_distance": distance,
            "formula_complexity": formula.complexity(),
        }

    def recovers(self, text: str, r2: float | None) -> bool:
        """Whether a candidate would have counted, had it been the answer."""
        if self.judge == "sympy" and not _fits(r2):  # it could not count, and this judge is slow
            return False
        try:
            return self._counts(self.verdict(self.read(text)), r2)
        except FormulaError:
            return False

    def verdict(self, formula: Expression) -> Verdict:
        record = self.record
        truth, variables = self._truth_for(formula), judged_variables(record)
        if self.judge == "default" and self.rescaling != _UNCHANGED:
            return judge_rescaled(truth, formula, variables, record.tolerance, self.rescaling)
        formula = self._in_own_units(formula)
        return _cached_verdict(truth, formula, variables, record.tolerance, self.judge)

    def _truth_for(self, formula: Expression) -> Expression:
        """Where the law's constants are unknown, any values will do: those nearest the formula."""
        record = self.record
        if record.law is None or record.constants is None:
            return truth_of(record)
        own, variables = self._in_own_units(formula), judged_variables(record)
        size = len(record.domain)
        return closest_truth(record.law, record.constants, own, variables, size, record.tolerance)

    def _in_own_units(self, formula: Expression) -> Expression:
        return formula if self.rescaling == _UNCHANGED else self.rescaling.mapped_back(formula)

    def _counts(self, verdict: Verdict, r2: float | None) -> bool:
        if not verdict.recovered:
            return False
        # The literature's rule asks for the fit in every case, since it rounds small laws to zero.
        return _fits(r2) or (self.judge == "default" and verdict.match == "exact")


def _fits(r2: float | None) -> bool:
    return r2 is not None and r2 > LOWEST_R2


@lru_cache(maxsize=64)  # a method often gives one formula under several conditions
def _cached_verdict(
    truth: Expression,
    formula: Expression,
    variables: tuple[Variable, ...],
    tolerance: float,
    judge: str,
) -> Verdict:
    if judge == "sympy":
        return sympy_judge(truth, formula)
    return judge_on(truth, formula, variables, tolerance)
