"""Every shape of regressor behind one interface.

A regressor that builds on another one uses this too:

    inner = Regressor("operon", {"generations": 50})
    model = inner.fit(X, y, seed=0, time_limit=10.0)
    model.formula(), model.dialect, model.predict(X)
"""

from __future__ import annotations

import copy
import functools
import inspect
import itertools
import os
import sys
from importlib import import_module
from typing import Any, Callable, Mapping, Sequence

from ...errors import UsageError, did_you_mean, unknown_name
from . import answers
from .command import command_factory
from .failures import InvalidAnswer
from .importing import import_object
from .parameters import SUPPLIED, Signature, copy_instance, set_parameters, shorter_limit
from .project import PROJECT
from .srbench import srbench_factory

SPEC_FORMS = "module:Object, file.py:Object, srbench:DIR or cmd:COMMAND"
_MOST_CANDIDATES = 1000

Factory = Callable[[int, float], Any]  # from a seed and a time limit to a fresh estimator

# Estimators that need no wrapper, by package and class name.
_ADAPTERS = {
    ("pysr", "PySRRegressor"): ("erbench_adapters.pysr", "PySR"),
    ("pyoperon", "SymbolicRegressor"): ("erbench_adapters.operon", "Operon"),
    ("gplearn", "SymbolicRegressor"): ("erbench_adapters.gplearn", "Gplearn"),
}


class Model:
    """A fitted estimator, whose answers are checked."""

    def __init__(self, estimator: Any, took_names: bool) -> None:
        self.estimator = estimator
        self.took_names = took_names  # or its x1 is a column, even where a variable is called x1

    @property
    def dialect(self) -> Any:
        dialect = getattr(self.estimator, "dialect", None)
        try:
            return answers.plain_data(dialect)
        except InvalidAnswer as error:
            raise InvalidAnswer(f"the dialect is not a name, so {error}") from None

    def formula(self) -> str | None:
        """The formula as text, or None for a model that only predicts."""
        formula = self._ask("expression" if hasattr(self.estimator, "expression") else "sympy")
        if formula is None and hasattr(self.estimator, "predict"):
            return None
        return answers.formula_text(formula)

    def predict(self, X: Any) -> Any:
        """One float64 for each row, or None for a model without `predict`."""
        if not hasattr(self.estimator, "predict"):
            return None
        return answers.predictions(self.estimator.predict(X), len(X))

    def candidates(self) -> list[str] | None:
        found = self._call("candidates")
        if found is None:
            return None
        if isinstance(found, str) or not hasattr(found, "__iter__"):
            raise InvalidAnswer("it must return a list of formulas")
        formulas = list(itertools.islice(found, _MOST_CANDIDATES + 1))
        if len(formulas) > _MOST_CANDIDATES:
            raise InvalidAnswer(f"it must return at most {_MOST_CANDIDATES} formulas")
        return [answers.formula_text(formula) for formula in formulas]

    def details(self) -> dict[str, Any]:
        found = self._call("details")
        if found is not None and not isinstance(found, Mapping):
            raise InvalidAnswer("it must return a dict")
        return dict(answers.plain_data(found or {}))

    def _ask(self, name: str) -> Any:
        member = getattr(self.estimator, name, None)
        return member() if callable(member) and not hasattr(member, "free_symbols") else member

    def _call(self, name: str) -> Any:
        """An attribute of this name that is not a method is the estimator's own business."""
        member = getattr(self.estimator, name, None)
        return member() if callable(member) else None


class Regressor:
    """What a spec names. Making one imports it, builds one estimator and checks the parameters."""

    def __init__(
        self, spec: str, params: Mapping[str, Any] | None = None, time_limit: float = 48.0
    ) -> None:
        self._params = dict(params or {})
        self._target = resolve_name(spec, PROJECT.names()) if ":" not in spec else spec
        self._factory = _factory(self._target, self._params)
        self._first = self._build(0, time_limit)
        _check_contract(self._first)

    @property
    def version(self) -> str | None:
        source = os.path.basename(self._target.partition(":")[0])
        package = sys.modules.get(source.partition(".")[0])
        for owner, name in ((self._first, "version"), (package, "__version__")):
            if isinstance(getattr(owner, name, None), str):
                return str(getattr(owner, name))
        return None

    def warm_up(self) -> None:
        if callable(getattr(self._first, "warm_up", None)):
            self._first.warm_up()

    def fit(
        self,
        X: Any,
        y: Any,
        seed: int,
        time_limit: float,
        variable_names: Sequence[str] | None = None,
        description: str | None = None,
    ) -> Model:
        estimator = self._build(seed, time_limit)
        fit = estimator.fit
        signature = _method_signature(fit.__func__) if inspect.ismethod(fit) else Signature(fit)
        fit(X, y, **signature.offer(variable_names=variable_names, description=description))
        receiver = estimator.signature if isinstance(estimator, _Function) else signature
        return Model(estimator, bool(variable_names) and "variable_names" in receiver.names)

    def _build(self, seed: int, time_limit: float) -> Any:
        estimator = self._factory(seed, time_limit)
        if _offers(estimator, "expression"):
            return estimator
        for base in type(estimator).__mro__:
            adapter = _ADAPTERS.get((base.__module__.partition(".")[0], base.__name__))
            if adapter is not None:
                around = getattr(import_module(adapter[0]), adapter[1]).around
                return around(estimator, self._params.get("random_state", seed), time_limit)
        return estimator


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


_method_signature = functools.lru_cache(maxsize=32)(Signature)


def _factory(spec: str, params: dict[str, Any]) -> Factory:
    kind, _, rest = spec.partition(":")
    if kind == "cmd":
        return command_factory(rest, params)
    if kind == "srbench":
        return srbench_factory(rest, params)
    found = import_object(spec)
    if not inspect.isclass(found) and hasattr(found, "fit"):
        return functools.partial(_from_instance, found, params)
    if not callable(found):
        raise UsageError(
            f"it is of type {type(found).__name__}. Name a class, a factory, an instance with a "
            "`fit` method, or a function (X, y) -> formula."
        )
    signature = Signature(found)
    takes_data = not inspect.isclass(found) and _takes_data(signature, params)
    signature.check(params, skip=2 if takes_data else 0)

    def build(seed: int, time_limit: float) -> Any:
        arguments = signature.offer(random_state=seed, time_limit=time_limit)
        arguments.update(copy.deepcopy(params))  # a case must not see what another did to a list
        return _Function(found, signature, arguments) if takes_data else found(**arguments)

    return build


def _takes_data(signature: Signature, params: Mapping[str, Any]) -> bool:
    """Whether this is a function of (X, y), and not a factory."""
    first = signature.positional[:2]
    if [name.lower() for name in first] == ["x", "y"]:
        return True
    if not first:
        return signature.any_positional and not signature.any_keyword
    unfilled = set(signature.required) - set(params) - set(SUPPLIED)
    return len(first) == 2 and unfilled.issuperset(first)


class _Function:
    def __init__(self, function: Any, signature: Signature, arguments: dict[str, Any]) -> None:
        self._function, self.signature, self._arguments = function, signature, arguments
        self.dialect = getattr(function, "dialect", None)
        self.warm_up = getattr(function, "warm_up", None)

    def fit(self, X: Any, y: Any, variable_names: Any = None, description: Any = None) -> None:
        hints = self.signature.offer(variable_names=variable_names, description=description)
        self._formula = self._function(X, y, **{**hints, **self._arguments})

    def expression(self) -> Any:
        return self._formula


def _from_instance(original: Any, params: dict[str, Any], seed: int, time_limit: float) -> Any:
    try:
        instance = copy_instance(original)
    except Exception as error:
        raise UsageError(
            f"an instance is copied for each case, and this one cannot be ({error}). "
            "Name its class, or a function that builds it."
        ) from None
    if hasattr(instance, "random_state"):
        instance.random_state = seed
    if hasattr(instance, "time_limit"):
        instance.time_limit = shorter_limit(instance.time_limit, time_limit)
    set_parameters(instance, params)
    return instance


def _offers(estimator: Any, name: str) -> bool:
    """The class is asked first, since a property may fail before the fit."""
    return hasattr(type(estimator), name) or hasattr(estimator, name)


def _check_contract(estimator: Any) -> None:
    kind = type(estimator).__name__
    if not callable(getattr(estimator, "fit", None)):
        raise UsageError(
            f"it gives an object of type {kind}, which has no method `fit(X, y)`."
            f"{did_you_mean('fit', dir(estimator))} A plain function must take (X, y)."
        )
    if not any(_offers(estimator, name) for name in ("expression", "sympy", "predict")):
        raise UsageError(
            f"{kind} has none of the methods `expression`, `sympy` and `predict`. "
            "Add `expression(self)`, returning the formula over x0, x1, ..."
        )
