"""Every shape of regressor behind one interface."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable, Collection, Mapping, Sequence

from ...errors import UsageError, did_you_mean, unknown_name
from .command import command_factory
from .libraries import Searched, adapter_class, wrapper_for
from .model import Model, offers
from .project import PROJECT, import_object
from .shapes import Allowance, Factory, object_factory, shorter_limit

SPEC_FORMS = "module:Object, file.py:Object, srbench:DIR or cmd:COMMAND"


class Regressor:
    """A spec or an object. Making one imports it, builds one estimator and checks the parameters.

    A regressor that builds on another one uses this too:

        inner = Regressor("operon", {"generations": 50})
        model = inner.fit(X, y, seed=0, time_limit=10.0)
        model.formula(), model.dialect, model.predict(X)
    """

    def __init__(
        self,
        spec: Any,
        params: Mapping[str, Any] | None = None,
        time_limit: float = 48.0,
        max_evaluations: int | None = None,
        dialect: str | None = None,
        max_seconds: float | None = None,
    ) -> None:
        """`dialect` is the one in which the user will have the formulas read, if any."""
        self._params = dict(params or {})
        self._max_evaluations, self._max_seconds = max_evaluations, max_seconds
        for unit, budget in (("evaluations", max_evaluations), ("seconds", max_seconds)):
            if budget is not None and f"max_{unit}" in self._params:
                raise UsageError(
                    f"max_{unit} is set by both a parameter and --erbench-{unit}. Keep one."
                )
        if isinstance(spec, str):
            target = spec if ":" in spec else resolve_name(spec, PROJECT.names())
            self._module = os.path.basename(target.partition(":")[0])
            self._factory = _factory(target, self._params, dialect)
        else:
            self._module = getattr(spec, "__module__", None) or ""
            self._factory = object_factory(spec, self._params)
        self._first = self.build(0, time_limit)
        _check_contract(self._first.estimator)

    @property
    def version(self) -> str | None:
        package = sys.modules.get(self._module.partition(".")[0])
        for owner, name in ((self._first.estimator, "version"), (package, "__version__")):
            if isinstance(getattr(owner, name, None), str):
                return str(getattr(owner, name))
        return None

    @property
    def dialect(self) -> Any:
        """How its candidates are read."""
        return self._first.dialect

    @property
    def warms_up(self) -> bool:
        return callable(getattr(self._first.estimator, "warm_up", None))

    @property
    def takes_evaluations(self) -> bool:
        return "max_evaluations" in self._factory.takes and "max_evaluations" not in self._params

    @property
    def takes_hints(self) -> bool:
        return any(map(self._first.takes, ("variable_names", "description", "units")))

    def warm_up(self) -> None:
        self._first.warm_up()

    def build(self, seed: int, time_limit: float, max_evaluations: int | None = None) -> Model:
        """A fresh model, not yet fitted."""
        evaluations = max_evaluations or self._max_evaluations
        allowance = Allowance(seed, time_limit, evaluations, self._max_seconds)
        estimator = self._factory.build(allowance)
        seed = self._params.get("random_state", seed)
        return _adapted(estimator, allowance._replace(random_state=seed), self._factory.takes)

    def fit(
        self,
        X: Any,
        y: Any,
        seed: int,
        time_limit: float,
        variable_names: Sequence[str] | None = None,
        description: str | None = None,
        *,
        units: Mapping[str, Any] | None = None,
        trajectories: Sequence[Any] | None = None,
        state: int | None = None,
        on_candidate: Callable[..., None] | None = None,
        max_evaluations: int | None = None,
    ) -> Model:
        hints = {"variable_names": variable_names, "description": description, "units": units}
        model = self.build(seed, time_limit, max_evaluations)
        observed = {"trajectories": trajectories, "state": state}
        return model.fit(X, y, on_candidate=on_candidate or _ignore, **hints, **observed)


def resolve_name(name: str, registry: Mapping[str, str]) -> str:
    """The spec behind a registered name, which may be registered as another name."""
    seen = []
    while ":" not in name:
        if name not in registry:
            raise unknown_name("regressor", name, sorted(registry), f"write {SPEC_FORMS}")
        if name in seen:
            raise UsageError(f"the regressor {name!r} is registered as itself. Give {SPEC_FORMS}.")
        seen.append(name)
        name = registry[name]
    return name


def _ignore(formula: Any, evaluations: int | None = None) -> None:
    """Stands in for `on_candidate`, so that a method need not test for None."""


def _factory(spec: str, params: dict[str, Any], dialect: str | None) -> Factory:
    kind, _, rest = spec.partition(":")
    if kind == "cmd":
        return command_factory(rest, params)
    if kind == "srbench":
        from .srbench import srbench_factory  # It brings the parser, which slows every start.

        return srbench_factory(rest, params, dialect)
    return object_factory(import_object(spec), params)


def _adapted(estimator: Any, allowance: Allowance, takes: Collection[str] | None = None) -> Model:
    """The model of an estimator. `takes` are the parts of the allowance that it has been given."""
    if takes is None:
        takes = [name for name in Allowance._fields if hasattr(estimator, name)]
    counts = "max_evaluations" in takes
    if not offers(estimator, "expression"):
        if (adapter := adapter_class(estimator)) is not None:
            return Model(adapter.around(estimator, *allowance), allowance.time_limit)
        if (wrapper := wrapper_for(estimator)) is not None:
            if wrapper is Searched and allowance.max_evaluations:
                raise UsageError(
                    f"{type(estimator).__name__} makes many fits, so it cannot keep to "
                    "--erbench-evaluations. Drop that option, or use --regressor-sweep instead."
                )
            return Model(wrapper(estimator, allowance, _adapted), allowance.time_limit)
    if allowance.max_evaluations and not counts:
        raise UsageError(
            "it cannot take a budget of evaluations. Name `max_evaluations` in its constructor "
            "(in a command, write {max_evaluations}), or drop --erbench-evaluations."
        )
    limit = shorter_limit(getattr(estimator, "time_limit", None), allowance.time_limit)
    return Model(estimator, limit if "time_limit" in takes else None)


def _check_contract(estimator: Any) -> None:
    kind = type(estimator).__name__
    if not callable(getattr(estimator, "fit", None)):
        raise UsageError(
            f"it gives an object of type {kind}, which has no method `fit(X, y)`."
            f"{did_you_mean('fit', dir(estimator))} A plain function must take (X, y)."
        )
    if not any(offers(estimator, name) for name in ("expression", "sympy", "predict")):
        raise UsageError(
            f"{kind} has none of the methods `expression`, `sympy` and `predict`. "
            "Add `expression(self)`, returning the formula over x0, x1, ..."
        )
