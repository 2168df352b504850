"""The judge: is a formula the law? docs/judge.md gives the definition and its limits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import FormulaError, UsageError
from ..formula.expression import Expression
from ..formula.parser import parse
from ..problems.domain import Variable
from .definition import DEFAULT_TOLERANCE, tolerance_for
from .folding import spellings
from .form import find_form
from .guards import readings
from .law import Law, NowhereDefined, law_of
from .negligible import negligible_terms
from .program import Program
from .reasons import explain_difference, explain_finding
from .recovery import find_recovery
from .screen import is_plainly_wrong, possible_matches
from .trial import Trial
from .verdict import Match, Verdict
from .work import Budget, Undecided, precision

__all__ = ["DEFAULT_TOLERANCE", "judge", "judge_on", "tolerance_for", "without_negligible_terms"]

_RECOVERY_STEPS = 6_000_000
_FORM_STEPS = 600_000
_REASON_STEPS = 1_000_000


def judge(
    truth: Any,
    formula: Any,
    domain: Sequence[Sequence[float]],
    integer: bool | Sequence[bool] = False,
    tolerance: float = DEFAULT_TOLERANCE,
    names: Sequence[str] | None = None,
    dialect: Any = None,
    n_features: int | None = None,
) -> Verdict:
    """Judge a formula against a law; each is text, a SymPy expression or a result of `parse`.

    `domain` has a `[low, high]` for each variable, and `integer` is one flag or one for each.
    `tolerance` is how far the formula's decimals may move, relative to their values. `names` apply
    to both sides, `dialect` to the formula only. Bad text raises `FormulaError`.
    """
    variables = _variables(domain, integer)
    if not _is_number(tolerance) or not 0 <= tolerance < 1:
        raise UsageError(f"tolerance must be a number from 0 to below 1, not {tolerance!r}")
    for what, count in ("names", None if names is None else len(names)), ("n_features", n_features):
        if count not in (None, len(variables)):
            raise UsageError(f"{what} gives {count} variables, but domain gives {len(variables)}")
    law = parse(truth, n_features=len(variables), names=names)
    candidate = parse(formula, n_features=len(variables), names=names, dialect=dialect)
    try:
        return _judge(law, candidate, variables, float(tolerance), names)
    except NowhereDefined as error:
        raise UsageError(f"{error}; check the truth and the order of the ranges") from None


def judge_on(
    truth: Expression,
    formula: Expression,
    variables: Sequence[Variable],
    tolerance: float = DEFAULT_TOLERANCE,
    *,
    shifted: bool = False,
) -> Verdict:
    """`judge` for the engine: on any domain, which may have columns that the truth does not use.

    `shifted` says that the formula's constants have to undo a shift of its variables.
    """
    if max(truth.variables | formula.variables, default=-1) >= len(variables):
        raise FormulaError(f"a formula uses a column beyond the domain's {len(variables)}")
    try:
        return _judge(truth, formula, tuple(variables), tolerance, None, shifted)
    except NowhereDefined as error:
        return Verdict("undecided", str(error))


def without_negligible_terms(
    truth: Expression,
    formula: Expression,
    variables: Sequence[Variable],
    tolerance: float,
    match: Match,
) -> Expression:
    """The formula with zero for each term that is negligible beside the law, whatever its match."""
    with suppress(Undecided):
        law = law_of(truth, tuple(variables))
        program = Program.of(readings(formula, variables)[0])
        trial = Trial(law, program, tolerance, Budget(_REASON_STEPS), [], [])
        with precision(law.bits):
            if terms := negligible_terms(trial, match):
                return program.without(terms).expression()
    return formula


def _judge(
    truth: Expression,
    formula: Expression,
    variables: tuple[Variable, ...],
    tolerance: float,
    names: Sequence[str] | None,
    shifted: bool = False,
) -> Verdict:
    if formula == truth:
        return Verdict("exact", "the formula is the law")
    try:
        law = law_of(truth, variables)
        hearing = _Hearing(law, tolerance, names, shifted)
        plain, *guarded = readings(formula, variables)
        for reading in plain, *guarded:
            if not is_plainly_wrong(reading, law, tolerance) and (
                found := hearing.recover(reading)
            ):
                return found
    except NowhereDefined:
        raise
    except Undecided as limit:
        return Verdict("undecided", str(limit))
    return Verdict.miss(lambda: hearing.explain_miss(plain))


class _Hearing:
    """The work on one formula. What the search for a recovery has seen helps to explain a miss."""

    def __init__(
        self, law: Law, tolerance: float, names: Sequence[str] | None, shifted: bool
    ) -> None:
        self._law, self._tolerance, self._shifted = law, tolerance, shifted
        self._names = [f"x{c}" for c in range(len(law.variables))] if names is None else list(names)
        self._budget = Budget(_RECOVERY_STEPS)
        self._trials: dict[Expression, Trial] = {}

    def recover(self, formula: Expression) -> Verdict | None:
        trial = self._trial(formula)
        with precision(self._law.bits):
            matches = possible_matches(trial)
            if not matches:
                return None
            programs = [
                trial.formula if spelling is formula else Program.of(spelling)
                for spelling in spellings(formula, self._shifted)
            ]
            finding = find_recovery(trial, matches, programs)
            return finding and Verdict(finding.match, explain_finding(trial, finding, self._names))

    def explain_miss(self, formula: Expression) -> tuple[Match, str]:
        trial = self._trial(formula)._replace(budget=Budget(_REASON_STEPS))
        search = trial._replace(budget=Budget(_FORM_STEPS), witnesses=[])
        with precision(self._law.bits):
            with suppress(Undecided):  # It is a miss either way.
                if finding := find_form(search, formula, self._shifted):
                    return "form", explain_finding(trial, finding, self._names)
            with suppress(Undecided):
                return "none", explain_difference(trial, self._names)
        return "none", "the formula is not the law, and is too large to say where they differ"

    def _trial(self, formula: Expression) -> Trial:
        if formula not in self._trials:
            program = Program.of(formula)
            self._trials[formula] = Trial(self._law, program, self._tolerance, self._budget, [], [])
        return self._trials[formula]


def _variables(domain: Any, integer: Any) -> tuple[Variable, ...]:
    if not _is_list(domain) or not len(domain) or not all(map(_is_list, domain)):
        raise UsageError(
            "domain must have a [low, high] for each variable, as in [[1, 5], [0, 2]], "
            f"not {domain!r}"
        )
    flags = list(integer) if _is_list(integer) else [integer] * len(domain)
    if len(flags) != len(domain) or not all(isinstance(f, (int, np.bool_)) for f in flags):
        raise UsageError(
            f"integer must be True, False, or one of those for each of the {len(domain)} "
            f"variables, not {integer!r}"
        )
    return tuple(
        _variable(f"x{column}", ends, bool(flags[column])) for column, ends in enumerate(domain)
    )


def _variable(name: str, ends: Any, integer: bool) -> Variable:
    if len(ends) != 2 or not all(map(_is_number, ends)) or ends[0] > ends[1]:
        raise UsageError(
            f"the range of {name} must be two finite numbers, [low, high], not {list(ends)!r}"
        )
    low, high = map(float, ends)
    if integer and math.ceil(low) > high:
        raise UsageError(f"{name} is an integer, but its range [{low:g}, {high:g}] holds none")
    return Variable(name, low, high, integer=integer)


def _is_list(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes))


def _is_number(value: Any) -> bool:
    """Whether it is a real number that float64 can hold."""
    try:
        if type(value) is float:
            return math.isfinite(value)
        return not isinstance(value, bool) and not np.iscomplexobj(value) and math.isfinite(value)
    except (TypeError, ValueError, OverflowError):
        return False
