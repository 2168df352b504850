"""PySINDy: sparse regression on a library of terms."""

from __future__ import annotations

import re
from typing import Any, Mapping, Sequence

import numpy as np

from pytest_erbench.adapting import UsageError, check_names

from ..arguments import switch, table, whole_number
from ..least_squares import sum_text
from ..library import parameters_of, require, version_of

_OPTIMIZERS = {"stlsq": "STLSQ", "sr3": "SR3", "ssr": "SSR", "frols": "FROLS"}
_DIFFERENCES = {
    "finite-difference": "FiniteDifference",
    "smoothed-finite-difference": "SmoothedFiniteDifference",
    "spectral": "SpectralDerivative",
    "derivative": "SINDyDerivative",
}
_LIBRARIES = ("polynomial", "fourier", "polynomial+fourier")
_UNWRITTEN_PRODUCT = re.compile(r"(?<=\))\s*(?=[\w(])|(?<=\w)\s+(?=[\w(])")


class PySindy:
    """Fits the given y or, with a `differentiation`, PySINDy's own derivative of a system.

    Other parameters go to the optimizer. It fits one model, so it keeps within any budget.
    """

    def __init__(
        self,
        random_state: int | None = None,
        max_evaluations: int | None = None,
        optimizer: str = "stlsq",
        ensemble: bool = False,
        library: str = "polynomial",
        degree: int = 3,
        frequencies: int = 1,
        differentiation: str | None = None,
        differentiation_params: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> None:
        sindy = require("pysindy", "pysindy", "pysindy")
        build = getattr(sindy, _OPTIMIZERS[_choice("optimizer", optimizer, _OPTIMIZERS)])
        check_names(params, [*parameters_of(build), *parameters_of(PySindy)])
        search = build(**params)
        if switch("ensemble", ensemble):
            search = sindy.EnsembleOptimizer(search, bagging=True)
        libraries = {
            "polynomial": sindy.PolynomialLibrary(whole_number("degree", degree)),
            "fourier": sindy.FourierLibrary(whole_number("frequencies", frequencies)),
        }
        parts = [libraries[name] for name in _choice("library", library, _LIBRARIES).split("+")]
        method = _differentiation(sindy, differentiation, differentiation_params)
        self.estimator = sindy.SINDy(search, sindy.ConcatLibrary(parts), method)
        self._differentiates, self._seed = method is not None, random_state

    @classmethod
    def around(cls, estimator: Any, random_state: int | None, *limits: Any) -> PySindy:
        """The adapter for a user's own `SINDy`, which differentiates a system in its own way."""
        adapter = cls.__new__(cls)
        adapter.estimator, adapter._differentiates, adapter._seed = estimator, True, random_state
        return adapter

    @property
    def version(self) -> str | None:
        return version_of("pysindy")

    def fit(
        self, X: Any, y: Any, trajectories: Sequence[Any] | None = None, state: int = 0
    ) -> PySindy:
        np.random.seed(self._seed)  # Ensembles and weak forms draw from the global generator.
        # Brackets keep the names apart where a library joins them with nothing between.
        names = [f"(x{column})" for column in range(X.shape[1])]
        if trajectories and self._differentiates:
            times, states = map(list, zip(*trajectories))
            is_driven = X.shape[1] > states[0].shape[1]
            control = [t[:, None] for t in times] if is_driven else None
            self.estimator.fit(states, times, u=control, feature_names=names)
            self._row = state
        else:
            self.estimator.fit(X, 1.0, x_dot=y[:, None], feature_names=names)
            self._row = 0
        return self

    def expression(self) -> str:
        """`equations()` would round the weights, and drop the small ones."""
        weights = np.asarray(self.estimator.coefficients())[self._row]
        names = np.array(self.estimator.get_feature_names())[weights != 0]
        return sum_text(weights[weights != 0], map(_term, names))


def _term(name: str) -> str:
    """From PySINDy's `(x0)^2 (x1)` or `sin(1 (x0))`."""
    text = re.sub(r"(?<!\w)\((x\d+)\)", r"\1", _UNWRITTEN_PRODUCT.sub("*", name))
    return "" if text == "1" else text.replace("^", "**")


def _differentiation(sindy: Any, name: str | None, params: Mapping[str, Any] | None) -> Any:
    if name is None:
        if params:
            raise UsageError("differentiation_params needs a differentiation. Name one.")
        return None
    build = getattr(sindy, _DIFFERENCES[_choice("differentiation", name, _DIFFERENCES)])
    return build(**table("differentiation_params", params))


def _choice(name: str, value: Any, known: Any) -> str:
    if (text := str(value).lower()) not in known:
        raise UsageError(f"{name} must be one of {', '.join(known)}, not {value!r}.")
    return text
