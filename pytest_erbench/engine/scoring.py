"""Fill in a record's verdict from the record alone, in a run and when it is judged again."""

from __future__ import annotations

from functools import lru_cache

from ..errors import FormulaError
from ..formula.expression import Expression
from ..judging.judge import judge_on
from ..judging.metrics import tree_metrics
from ..judging.rules import read_rule
from ..judging.sympy_judge import sympy_judge
from ..judging.verdict import Verdict
from ..problems.domain import Variable
from ..results.reading import as_written, judged_variables, mapped_back, truth_of
from ..results.record import Record

JUDGES = ("default", "sympy")
LOWEST_R2 = 0.5
"""A formula that is off by a factor or an offset must still fit this well, as in SRBench."""


def grade(record: Record, judge: str) -> None:
    """Judge the formula and the front, and apply the pass rule. The accuracy is already set."""
    if record.status in ("ok", "invalid") and record.formula is not None:
        _judge_formula(record, record.formula, judge)
    if record.front is not None:
        scores = record.front_r2 or [None] * len(record.front)
        record.on_front = record.recovered or any(
            _candidate_recovers(record, text, r2, judge)
            for text, r2 in zip(record.front, scores, strict=True)
        )
    record.passed = record.status == "ok" and read_rule(record.rule).passes(
        record.match, record.recovered, record.r2, record.r2_extrapolation
    )


def _judge_formula(record: Record, text: str, judge: str) -> None:
    try:
        formula = mapped_back(record, as_written(record, text))
    except FormulaError as error:
        record.status, record.reason = "invalid", str(error)
        record.match, record.recovered = None, False
        return
    verdict = _verdict(record, formula, judge)
    record.status, record.match, record.reason = "ok", verdict.match, verdict.reason
    record.recovered = counts_as_recovered(verdict, record.r2, judge)
    if verdict.recovered and not record.recovered:
        r2 = "undefined" if record.r2 is None else f"{record.r2:.3g}"
        record.reason += f"; but its test R² is {r2}, and must be above {LOWEST_R2}"
    record.jaccard, record.tree_distance = tree_metrics(truth_of(record), formula)
    record.formula_complexity = formula.complexity()


def _candidate_recovers(record: Record, text: str, r2: float | None, judge: str) -> bool:
    if judge == "sympy" and not _fits(r2):  # it could not count, and this judge is slow
        return False
    try:
        formula = mapped_back(record, as_written(record, text))
    except FormulaError:
        return False
    return counts_as_recovered(_verdict(record, formula, judge), r2, judge)


def counts_as_recovered(verdict: Verdict, r2: float | None, judge: str = "default") -> bool:
    # The literature's rule asks for the fit in every case, since it rounds small laws to zero.
    return verdict.recovered and (_fits(r2) or (judge == "default" and verdict.match == "exact"))


def _fits(r2: float | None) -> bool:
    return r2 is not None and r2 > LOWEST_R2


def _verdict(record: Record, formula: Expression, judge: str) -> Verdict:
    return verdict_on(truth_of(record), formula, judged_variables(record), record.tolerance, judge)


@lru_cache(maxsize=64)  # a method often gives one formula under several conditions
def verdict_on(
    truth: Expression,
    formula: Expression,
    variables: tuple[Variable, ...],
    tolerance: float,
    judge: str,
) -> Verdict:
    if judge == "sympy":
        return sympy_judge(truth, formula)
    return judge_on(truth, formula, variables, tolerance)
