"""HypatiaX's rules for choosing between a formula and a network, each on training data alone."""

from __future__ import annotations

from typing import Any

import numpy as np

from pytest_erbench.adapting import Expression

from ..builtin.mlp import Mlp
from ..formulas import fit_quality, subtrees
from ..least_squares import magnitudes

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
