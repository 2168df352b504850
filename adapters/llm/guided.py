"""A language model's proposals first; a symbolic search, guided by them, if none fits."""

from __future__ import annotations

import math
from typing import Any, Mapping, Sequence

import numpy as np

from pytest_erbench.adapting import Expression, UsageError, check_names

from ..arguments import number
from ..deadline import Deadline
from ..library import parameters_of
from .direct import Llm
from .inner import InnerMethod
from .refit import subtrees, training_r2

_LLM_SHARE = 0.5  # of the time, at most
_GUIDING_R2 = 0.5  # a proposal that fits worse than this would mislead the search
_MOST_GUIDES = 4
_ARITHMETIC = ("add", "sub", "mul", "div", "neg")


class LlmGuided:
    """`llm_params` are those of `Llm`. Without any, no model is asked and only the search runs."""

    def __init__(
        self,
        search: str = "operon",
        search_params: Mapping[str, Any] | None = None,
        accept_r2: float = 0.9999,
        random_state: int | None = None,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        **llm_params: Any,
    ) -> None:
        own = ["search", "search_params", "accept_r2"]
        check_names(llm_params, [*own, *parameters_of(Llm)])
        self._accept_r2 = number("accept_r2", accept_r2, 0, 1)
        self._llm = None
        if llm_params:
            share = time_limit and time_limit * _LLM_SHARE
            self._llm = Llm(
                random_state=random_state, time_limit=share, **{"refit": True, **llm_params}
            )
            max_seconds = max_seconds and max_seconds * (1 - _LLM_SHARE)
        budgets = max_evaluations, max_seconds
        self._search = InnerMethod("search", search, search_params, random_state, *budgets)
        self.time_limit = time_limit

    def warm_up(self) -> None:
        self._search.warm_up()
        if self._llm:
            self._llm.warm_up()

    def fit(
        self,
        X: Any,
        y: Any,
        variable_names: Sequence[str] | None = None,
        description: str | None = None,
    ) -> LlmGuided:
        deadline = Deadline(self.time_limit)
        self._names = variable_names
        self.evaluations_: int | None = 0  # of the search, which a good proposal spares
        self.out_of_time_ = False
        self._details: dict[str, Any] = {"route": "search"}
        if self._llm is None:
            self._formula = self._run_search(X, y, [], self.time_limit)
            return self
        proposals = self._llm.fit(X, y, variable_names, description).formulas_
        r2 = training_r2(proposals[0], X, y) if proposals else -math.inf
        self._details.update(llm=self._llm.details(), proposal_r2=r2)
        if r2 > self._accept_r2:
            self._formula, self._details["route"] = proposals[0], "proposal"
            return self
        guides = _guides(proposals[0], X) if r2 >= _GUIDING_R2 else []
        found = self._run_search(X, y, guides, deadline.left)
        self._formula = min([*proposals, found], key=lambda formula: _cost(formula, X, y))
        if guides:
            texts = [guide.text(variable_names) for guide in guides]
            self._details.update(route="guided-search", guides=texts)
        self._details["winner"] = "search" if self._formula is found else "proposal"
        return self

    def _run_search(
        self, X: Any, y: Any, guides: list[Expression], seconds: float | None
    ) -> Expression:
        """Give each guide to the search as one more input, which works with any search."""
        inputs = np.column_stack([X, *(guide.evaluate(X) for guide in guides)])
        found = self._search.fit(inputs, y, seconds).formula()
        self.evaluations_, self.out_of_time_ = self._search.evaluations, self._search.out_of_time
        if found is None:
            raise UsageError("search must be a regressor that gives a formula, such as operon.")
        return found.substitute(dict(enumerate(guides, X.shape[1])))

    def expression(self) -> str:
        return self._formula.text(self._names)

    def predict(self, X: Any) -> Any:
        return self._formula.evaluate(X)

    def details(self) -> dict[str, Any]:
        return self._details


def _guides(proposal: Expression, X: Any) -> list[Expression]:
    """The proposal, then the functions and powers in it, from the outside in."""
    parts = [
        Expression(proposal.nodes[span.start : span.stop])
        for node, span in zip(proposal.nodes, subtrees(proposal))
        if node.op not in _ARITHMETIC and len(span) > 1
    ]
    unique = dict.fromkeys([proposal, *parts[::-1]])
    usable = [part for part in unique if part.variables and np.isfinite(part.evaluate(X)).all()]
    return usable[:_MOST_GUIDES]


def _cost(formula: Expression, X: Any, y: Any) -> float:
    """An information criterion: on noisy data, R² alone would prefer a long formula to the law."""
    unexplained = max(1 - training_r2(formula, X, y), 1e-15)
    return len(y) * math.log(unexplained) + formula.size * math.log(len(y))
