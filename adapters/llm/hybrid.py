"""A formula method and the network. HypatiaX's rules choose between them, by training data."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

import numpy as np

from pytest_erbench import FormulaError
from pytest_erbench.adapting import Expression, InvalidAnswer, check_names

from ..arguments import switch, table
from ..builtin.mlp import Mlp
from ..deadline import Deadline
from ..least_squares import magnitudes
from ..library import parameters_of
from .inner import InnerMethod
from .refit import fit_quality, load_optimizers, refit, subtrees, training_r2

_FORMULA_SHARE = 0.75  # of the time
_STEP_SHARE = 0.5  # of the time that is left, for each later step but the last
_REFIT_BELOW = 0.95  # a training R²

_TRANSCENDENTAL = frozenset(
    {"exp", "expm1", "log", "log1p", "guarded_log", "sqrt", "cbrt", "sin", "cos"}
    | {"min", "max", "erf", "erfc"}
)
# The thresholds are HypatiaX's.
_TRUSTED_R2, _CLEAR_LEAD = 0.85, 0.05  # a formula wins if it fits this well, and this much better
_BLENDED_R2, _BLENDED_GAP = 0.5, 0.15  # two sides are blended if both fit, and about equally well
_PROBE_SHARE = 0.85  # of the rows, on which the probing network is fitted
_PROBE_DROP = 0.15  # of R² on the other rows, at which it has failed
_PROBE_LAYERS, _PROBE_EPOCHS = (64, 32), 200
_FEWEST_FITTED, _FEWEST_PROBED = 10, 5
_GATE_INSIDE = 0.3  # the formula's weight among the training inputs; outside them it is 1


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
        max_seconds: float | None = None,
    ) -> None:
        self._refit = switch("refit", refit)
        self._transcendental = switch("transcendental", transcendental)
        self._probe = switch("probe", probe)
        self._formula_feature = switch("formula_feature", formula_feature)
        self._distance_gate = switch("distance_gate", distance_gate)
        budgets = max_evaluations, max_seconds and max_seconds * _FORMULA_SHARE
        self._method = InnerMethod("formula", formula, formula_params, random_state, *budgets)
        network = {"random_state": random_state, **table("network_params", network_params)}
        check_names(network, parameters_of(Mlp))
        self._network = Mlp(**network)
        self.random_state, self.time_limit = random_state, time_limit

    def warm_up(self) -> None:
        self._method.warm_up()
        load_optimizers()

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
            better = refit(formula, X, y, self.random_state, deadline.share(_STEP_SHARE))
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


def route_by_fit(formula_r2: float, network_r2: float) -> str:
    if formula_r2 >= _TRUSTED_R2 and formula_r2 - network_r2 > _CLEAR_LEAD:
        return "formula"
    if min(formula_r2, network_r2) >= _BLENDED_R2 and abs(formula_r2 - network_r2) <= _BLENDED_GAP:
        return "blend"
    return "network"


def is_transcendental(formula: Expression) -> bool:
    """Whether it has a function that networks continue badly, or a power between 0 and 1."""
    spans = subtrees(formula)
    for node, operands in zip(formula.nodes, formula.operands):
        if node.op in _TRANSCENDENTAL:
            return True
        if node.op == "pow":
            exponent = Expression(formula.nodes[index] for index in spans[operands[1]])
            if not exponent.variables and 0 < exponent.evaluate(np.empty((1, 0)))[0] < 1:
                return True
    return False


def network_fails_probe(X: Any, y: Any, seed: int | None, seconds: float) -> bool:
    """Whether a small network, fitted to the lower rows of the first input, fails on the rest."""
    fitted, probed = np.split(np.argsort(X[:, 0], kind="stable"), [int(_PROBE_SHARE * len(y))])
    if len(fitted) < _FEWEST_FITTED or len(probed) < _FEWEST_PROBED:
        return False
    network = Mlp(_PROBE_LAYERS, _PROBE_EPOCHS, random_state=seed, time_limit=seconds)
    network.fit(X[fitted], y[fitted])
    inside, beyond = (fit_quality(y[rows], network.predict(X[rows])) for rows in (fitted, probed))
    return inside - beyond >= _PROBE_DROP


class Blend:
    """The formula's share of a prediction, from how both sides did on the training data."""

    def __init__(self, X: Any, y: Any, by_formula: Any, by_network: Any, gated: bool) -> None:
        self._low, self._high, self._gated = X.min(axis=0), X.max(axis=0), gated
        self._weights = [fit_quality(y, by_formula), fit_quality(y, by_network)]
        if gated:
            spreads = (np.std((side - y) / magnitudes(y)) for side in (by_formula, by_network))
            self._weights = [r2 / max(std, 1e-100) for r2, std in zip(self._weights, spreads)]

    def formula_share(self, X: Any) -> Any:
        """Weigh each row alone, so that a prediction does not depend on the other rows."""
        outside = ((self._low > X) | (self._high < X)).any(axis=1)
        gate = np.where(outside, 1.0, _GATE_INSIDE) if self._gated else np.full(len(X), 0.5)
        formula, network = gate * self._weights[0], (1 - gate) * self._weights[1]
        return formula / (formula + network)
