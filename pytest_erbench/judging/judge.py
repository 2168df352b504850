"""The judge: is a formula the law? docs/judge.md gives the definition and its limits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import UsageError, unknown_name
from ..formula.expression import Expression
from ..formula.parser import parse, parse_open
from ..problems.domain import Variable
from .definition import DEFAULT_TOLERANCE, negligible_share
from .fit.params import MOST_PARAMS, close_params
from .numeric.context import Context
from .numeric.graph import Graph
from .numeric.guards import guard_variants
from .numeric.law import Law, NowhereDefined, law_of
from .numeric.limits import FitUndecided, Undecided, WorkLimit, precision
from .recovery.form import find_form, lacks_parts_of_law
from .recovery.like_terms import spellings
from .recovery.negligible import negligible_terms
from .recovery.reasons import explain_adjustment, explain_difference, explain_params
from .recovery.screen import is_plainly_wrong, possible_matches
from .recovery.search import find_recovery
from .sympy_judge import sympy_judge
from .verdict import Match, Verdict

JUDGES = "default", "sympy"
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
    *,
    params: Sequence[float] | None = None,
    by: str = "default",
) -> Verdict:
    """Judge a formula against a law; each is text, a SymPy expression or a result of `parse`.

    `domain` has a `[low, high]` for each variable, and `integer` is one flag or one for each.
    `tolerance` is how far the formula's decimals may move, relative to their values. `names` apply
    to both sides, `dialect` and `params` to the formula only. If it uses `params` and none are
    given, the match is `form` or `none`. `by="sympy"` applies the literature's rule. Bad text
    raises `FormulaError`.
    """
    if by not in JUDGES:
        raise unknown_name("judge", by, JUDGES)
    variables = _variables(domain, integer)
    if not _is_number(tolerance) or not 0 <= tolerance < 1:
        raise UsageError(f"tolerance must be a number from 0 to below 1, not {tolerance!r}")
    for what, count in ("names", None if names is None else len(names)), ("n_features", n_features):
        if count not in (None, len(variables)):
            raise UsageError(f"{what} gives {count} variables, but domain gives {len(variables)}")
    law = parse(truth, n_features=len(variables), names=names)
    candidate = parse_open(formula, len(variables), names, dialect, params)
    try:
        return judge_on(law, candidate, variables, float(tolerance), names=names, by=by)
    except NowhereDefined as error:
        raise UsageError(f"{error}; check the truth and the order of the ranges") from None


def judge_on(
    truth: Expression,
    formula: Expression,
    variables: Sequence[Variable],
    tolerance: float = DEFAULT_TOLERANCE,
    *,
    names: Sequence[str] | None = None,
    shifted: bool = False,
    by: str = "default",
) -> Verdict:
    """Every verdict comes from here. The domain may have columns that the truth does not use.

    The formula's columns beyond the domain are params without values. `shifted` says that its
    constants have to undo a shift of its variables. Raises NowhereDefined if the truth has no
    value on the domain.
    """
    if by == "sympy" and not has_params(formula, len(variables)):
        return sympy_judge(truth, formula)
    if formula == truth:
        return Verdict("exact", "the formula is the law")
    try:
        law = law_of(truth, tuple(variables))
        return _Judgement(law, tolerance, names, shifted).verdict(formula)
    except NowhereDefined:
        raise
    except Undecided as limit:
        return Verdict("undecided", str(limit))


def has_params(formula: Expression, n_features: int) -> bool:
    """Whether `parse_open` left params without values in it."""
    return max(formula.variables, default=-1) >= n_features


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
        graph = Graph.of(guard_variants(formula, variables)[0])
        context = Context(law, graph, tolerance, WorkLimit(_REASON_STEPS), [], [])
        with precision(law.bits):
            if terms := negligible_terms(context, match):
                return graph.without(terms).expression()
    return formula


class _Judgement:
    """The work on one formula. What the search for a recovery has seen helps to explain a miss."""

    def __init__(
        self, law: Law, tolerance: float, names: Sequence[str] | None, shifted: bool
    ) -> None:
        self._law, self._tolerance, self._shifted = law, tolerance, shifted
        self._names = [f"x{c}" for c in range(len(law.variables))] if names is None else list(names)
        self._work = WorkLimit(_RECOVERY_STEPS)
        self._contexts: dict[Expression, Context] = {}

    def verdict(self, formula: Expression) -> Verdict:
        if has_params(formula, len(self._law.variables)):
            return Verdict.miss(lambda: self._explain_params(formula))
        variants = guard_variants(formula, self._law.variables)
        for variant in variants:
            if recovery := self._recover(variant):
                return recovery
        return Verdict.miss(lambda: self._explain_miss(variants[0]))

    def _recover(self, formula: Expression) -> Verdict | None:
        if is_plainly_wrong(formula, self._law, self._tolerance):
            return None
        context = self._context(formula)
        with precision(self._law.bits):
            matches = possible_matches(context)
            if not matches:
                return None
            graphs = [
                context.formula if spelling is formula else Graph.of(spelling)
                for spelling in spellings(formula, self._shifted)
            ]
            found = find_recovery(context, matches, graphs)
            return found and Verdict(found.match, explain_adjustment(context, found, self._names))

    def _explain_miss(self, formula: Expression) -> tuple[Match, str]:
        context = self._context(formula)._replace(work=WorkLimit(_REASON_STEPS))
        search = context._replace(work=WorkLimit(_FORM_STEPS), counterexamples=[])
        with precision(self._law.bits):
            with suppress(Undecided):  # It is a miss either way.
                if adjustment := find_form(search, formula, self._shifted):
                    return "form", explain_adjustment(context, adjustment, self._names)
            with suppress(Undecided):
                return "none", explain_difference(context, self._names)
        return "none", "the formula is not the law, and is too large to say where they differ"

    def _explain_params(self, formula: Expression) -> tuple[Match, str]:
        """`form` if some values make it `exact`. A search in float64 proposes them."""
        law, width = self._law, len(self._law.variables)
        if sum(column >= width for column in formula.variables) > MOST_PARAMS:
            return (
                "none",
                f"it has over {MOST_PARAMS} params, too many to search; give their values",
            )
        with precision(law.bits), suppress(Undecided):
            if not lacks_parts_of_law(Graph.of(formula), law):
                for values in close_params(law, formula, negligible_share(self._tolerance)):
                    if self._is_exact(formula.substitute({c: parse(values[c]) for c in values})):
                        return "form", explain_params(values, width)
        return "none", "no values of params were found that make the formula the law"

    def _is_exact(self, formula: Expression) -> bool:
        with suppress(FitUndecided):  # Other values may be easier to decide.
            verdict = self.verdict(formula)
            return verdict.recovered and verdict.match == "exact"
        return False

    def _context(self, formula: Expression) -> Context:
        if formula not in self._contexts:
            graph = Graph.of(formula)
            self._contexts[formula] = Context(self._law, graph, self._tolerance, self._work, [], [])
        return self._contexts[formula]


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
        return not isinstance(value, bool) and not np.iscomplexobj(value) and math.isfinite(value)
    except (TypeError, ValueError, OverflowError):
        return False
