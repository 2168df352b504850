"""The verdicts of a record. They need no data, so that stored records can be judged again."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from msgspec.structs import replace

from ..analysis.systems import wrong_speed
from ..errors import FormulaError
from ..formula.expression import Expression
from ..judging.definition import LOWEST_R2, noise_behind
from ..judging.judge import has_params, judge_on, without_negligible_terms
from ..judging.measured import MeasuredLaw
from ..judging.metrics.trees import tree_metrics
from ..judging.numeric.law import NowhereDefined
from ..judging.rules import read_rule
from ..judging.verdict import Match, Verdict
from ..problems.rescaling import Rescaling
from ..results.reading import judged_variables, mapped_back, truth_of, with_open_params
from ..results.record import Record, TracePoint

_TRACE_LENGTH = 12
"""About how many candidates a record keeps."""
_UNCHANGED = Rescaling()


def with_verdicts(record: Record, judge: str, rescaling: Rescaling = _UNCHANGED) -> Record:
    """A copy with the verdicts on its formula, its front and its trace. The accuracy is set."""
    case = CaseJudge(record, judge, rescaling)
    if record.status in ("ok", "invalid") and record.formula is not None:
        record = replace(record, **case.answer_fields(record.formula))
    fields: dict[str, Any] = {}
    if record.front is not None:
        scores = record.front_r2 or [None] * len(record.front)
        fields["on_front"] = record.recovered or any(map(case.recovers, record.front, scores))
    trace = [  # A candidate that was stored without its formula keeps its verdict.
        replace(point, recovered=case.recovers(point.formula, point.r2)) if point.formula else point
        for point in record.trace or ()
    ]
    fields["trace"] = _thinned(trace) or None
    fields["found_seconds"], fields["found_evaluations"] = _first_found(record, trace)
    if record.twin_of is not None and record.formula is not None:
        of_law = CaseJudge(replace(record, truth=record.twin_of), judge, rescaling)
        # The record's R² is against the twin, so it must not count against the law.
        fields["recalled"] = not record.recovered and of_law.recovers(record.formula, r2=1.0)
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


class CaseJudge:
    """Judges formulas over a record's columns against its law, and says which of them count.

    Answers, candidates, stored records and `Dataset.judge` all get their verdicts here.
    """

    def __init__(self, record: Record, judge: str, rescaling: Rescaling) -> None:
        self._record, self._judge, self._rescaling = record, judge, rescaling
        self._variables = judged_variables(record)

    def verdict(self, text: Any, r2: float | None) -> Verdict:
        """On a formula with this test R². Bad text raises FormulaError."""
        return self._verdict(self._in_own_units(self._read(text)), r2)

    def recovers(self, text: str, r2: float | None) -> bool:
        """Whether a candidate would have counted, had it been the answer."""
        if self._judge == "sympy" and not _fits(r2):  # It could not count, and this judge is slow.
            return False
        try:
            return self.verdict(text, r2).recovered
        except FormulaError:
            return False

    def answer_fields(self, text: str) -> dict[str, Any]:
        record = self._record
        try:
            written = self._read(text)
        except FormulaError as error:
            reason = record.reason if record.status == "invalid" else str(error)
            return {"status": "invalid", "reason": reason, "match": None, "recovered": False}
        formula = self._in_own_units(written)
        verdict = self._verdict(formula, record.r2)
        jaccard, distance = self._tree_metrics(formula, verdict.match)
        return {
            "status": "ok",
            "match": verdict.match,
            "recovered": verdict.recovered,
            "reason": verdict.reason,
            "jaccard": jaccard,
            "tree_distance": distance,
            "formula_complexity": written.complexity(),
        }

    def _read(self, text: Any) -> Expression:
        return mapped_back(self._record, with_open_params(self._record, text))

    def _in_own_units(self, formula: Expression) -> Expression:
        """What is left of a shift in the law's own units is a term like any other, so the 3000.9
        in `x0 - 3000.9` does not pass for 3000."""
        return formula if self._rescaling == _UNCHANGED else self._rescaling.mapped_back(formula)

    def _verdict(self, formula: Expression, r2: float | None) -> Verdict:
        record, truth = self._record, truth_of(self._record)
        if self._measured and not has_params(formula, len(self._variables)):
            truth = self._measured.closest_to(formula)
        shifted = bool(self._rescaling.offsets)
        verdict = _judge_once(
            truth, formula, self._variables, record.tolerance, shifted=shifted, by=self._judge
        )
        return self._counted(verdict, formula, r2) if verdict.recovered else verdict

    def _counted(self, verdict: Verdict, formula: Expression, r2: float | None) -> Verdict:
        """What a case asks of a recovery beyond its match. No other place decides what counts."""
        if self._measured and (misfit := self._measured.misfit(formula)):
            return Verdict("form", misfit)
        if self._record.system and verdict.match != "exact":
            reason = f"{verdict.reason}; but a system with that rate moves in another way"
            return Verdict(verdict.match, reason, counts=False)
        if self._record.system and (speed := wrong_speed(self._record, formula)):
            return Verdict("scale", f"the formula has {speed:.3g} times the law's speed", False)
        # The literature's rule asks for the fit in every case, since it rounds small laws to zero.
        if _fits(r2) or (self._judge == "default" and verdict.match == "exact"):
            return verdict
        shown = "undefined" if r2 is None else f"{r2:.3g}"
        reason = f"{verdict.reason}; but its test R² is {shown}, and must be above {LOWEST_R2}"
        return Verdict(verdict.match, reason, counts=False)

    def _tree_metrics(self, formula: Expression, match: Match) -> tuple[float | None, float | None]:
        if match == "exact":
            return 1.0, 0.0
        if has_params(formula, len(self._variables)):
            return None, None
        truth, tolerance = truth_of(self._record), self._record.tolerance
        kept = without_negligible_terms(truth, formula, self._variables, tolerance, match)
        return tree_metrics(truth, kept)

    @cached_property
    def _measured(self) -> MeasuredLaw | None:
        record = self._record
        if record.law is None or record.constants is None:
            return None
        # Older records have only the tolerance that followed from their scatter.
        scatter = noise_behind(record.tolerance) if record.scatter is None else record.scatter
        return MeasuredLaw(
            record.law, record.constants, scatter, self._variables, len(record.domain)
        )


def _fits(r2: float | None) -> bool:
    return r2 is not None and r2 > LOWEST_R2


@lru_cache(maxsize=64)  # A method often gives one formula under several conditions.
def _judge_once(*arguments: Any, **keywords: Any) -> Verdict:
    try:
        return judge_on(*arguments, **keywords)
    except NowhereDefined as error:  # It may be defined on too small a part of its domain.
        return Verdict("undecided", str(error))
