"""A formula method and the network, with a choice between them for each case."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

import numpy as np

from pytest_erbench import FormulaError
from pytest_erbench.adapting import Expression, InvalidAnswer, check_names

from .. import refit as refitting
from ..arguments import switch, table
from ..builtin.mlp import Mlp
from ..deadline import Deadline
from ..formulas import fit_quality, training_r2
from ..library import parameters_of
from .inner import InnerMethod
from .routing import Blend, is_transcendental, network_fails_probe, route_by_fit

_FORMULA_SHARE = 0.75  # of the time
_STEP_SHARE = 0.5  # of the time that is left, for each later step but the last
_REFIT_BELOW = 0.95  # a training R²


class Hybrid:
    """`formula` is the spec of any regressor. Each switch turns one of the rules off."""

    def __init__(
        self,
        formula: str = "operon",
        formula_params: Mapping[str, Any] | None = None,
        network_params: Mapping[str, Any] | None = None,
        refit: bool = True,
        transcendental: bool = True,
        probe: bool = True,
        formula_feature: bool = True,
        distance_gate: bool = True,
        random_state: int | None = None,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
    ) -> None:
        self._refit = switch("refit", refit)
        self._transcendental = switch("transcendental", transcendental)
        self._probe = switch("probe", probe)
        self._formula_feature = switch("formula_feature", formula_feature)
        self._distance_gate = switch("distance_gate", distance_gate)
        self._method = InnerMethod(
            "formula", formula, formula_params, random_state, max_evaluations
        )
        network = {"random_state": random_state, **table("network_params", network_params)}
        check_names(network, parameters_of(Mlp))
        self._network = Mlp(**network)
        self.random_state, self.time_limit = random_state, time_limit

    def warm_up(self) -> None:
        self._method.warm_up()
        refitting.load_optimizers()

    def fit(
        self,
        X: Any,
        y: Any,
        variable_names: Sequence[str] | None = None,
        description: str | None = None,
    ) -> Hybrid:
        deadline = Deadline(self.time_limit)
        self._names = variable_names
        self._details: dict[str, Any] = {}
        self._method.fit(X, y, deadline.share(_FORMULA_SHARE), variable_names, description)
        self.evaluations_, self.out_of_time_ = self._method.evaluations, self._method.out_of_time
        formula = self._read_formula()
        if formula is None:
            self._train_network(X, y, deadline.left)
            self._route, self._rule = "network", "no-formula"
        else:
            self._formula = self._refitted(formula, X, y, deadline)
            self._route, self._rule = self._choose(X, y, deadline)
        return self

    def _read_formula(self) -> Expression | None:
        """The formula, or None if there is no readable one, and the network then answers."""
        if side := self._method.details():
            self._details["formula_side"] = side
        try:
            return self._method.formula()
        except (InvalidAnswer, FormulaError) as error:
            self._details["formula_fault"] = str(error)
            return None

    def _refitted(self, formula: Expression, X: Any, y: Any, deadline: Deadline) -> Expression:
        better = formula
        if self._refit and training_r2(formula, X, y) < _REFIT_BELOW:
            better = refitting.refit(formula, X, y, self.random_state, deadline.share(_STEP_SHARE))
        self._details["refitted"] = better is not formula
        return better

    def _choose(self, X: Any, y: Any, deadline: Deadline) -> tuple[str, str]:
        """The route, and the rule that settled it."""
        by_formula = self._formula.evaluate(X)
        formula_r2 = fit_quality(y, by_formula)
        self._details.update(formula=self._formula.text(self._names), formula_r2=formula_r2)
        useful = formula_r2 > 0
        if useful and self._transcendental and is_transcendental(self._formula):
            return "formula", "transcendental"
        self._train_network(X, y, deadline.share(_STEP_SHARE))
        route = route_by_fit(formula_r2, self._details["network_r2"])
        if route == "formula" or not useful:
            return route, "fit"
        if self._probe and network_fails_probe(
            X, y, self.random_state, deadline.share(_STEP_SHARE)
        ):
            return "formula", "probe"
        if route == "blend":
            self._blend = Blend(X, y, by_formula, self._network.predict(X), self._distance_gate)
            return route, "distance-gate" if self._distance_gate else "fit"
        if not self._formula_feature:
            return route, "fit"
        self._typical = float(np.median(by_formula))
        self._train_network(self._with_feature(X), y, deadline.left)
        return route, "formula-feature"

    def _train_network(self, X: Any, y: Any, seconds: float) -> None:
        self._network.time_limit = seconds
        r2 = fit_quality(y, self._network.fit(X, y).predict(X))
        self.out_of_time_ |= self._network.out_of_time_
        self._details.setdefault("network_r2", r2)

    def _with_feature(self, X: Any) -> Any:
        return np.column_stack([X, np.nan_to_num(self._formula.evaluate(X), nan=self._typical)])

    def expression(self) -> str | None:
        """The formula counts as the answer only where it also makes the predictions."""
        return self._formula.text(self._names) if self._route == "formula" else None

    def predict(self, X: Any) -> Any:
        if self._route == "formula":
            return self._formula.evaluate(X)
        if self._route == "network":
            featured = self._rule == "formula-feature"
            return self._network.predict(self._with_feature(X) if featured else X)
        by_formula, by_network = self._formula.evaluate(X), self._network.predict(X)
        share = self._blend.formula_share(X)
        blended = share * by_formula + (1 - share) * by_network
        return np.where(np.isnan(by_formula), by_network, blended)

    def details(self) -> dict[str, Any]:
        return {"route": self._route, "rule": self._rule, **self._details}
