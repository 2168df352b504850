"""From a class, factory, instance or function to a fresh estimator with its parameters."""

from __future__ import annotations

import ast
import contextlib
import copy
import inspect
import warnings
from typing import Any, Callable, Collection, Iterable, Mapping, NamedTuple

from ...errors import UsageError, unknown_name
from .model import Relay, Signature

_SUPPLIED = (
    *("random_state", "time_limit", "max_evaluations", "max_seconds"),
    *("variable_names", "description", "units", "trajectories", "state", "on_candidate"),
)
_DROPPED = "extra_sympy_mappings"


class Allowance(NamedTuple):
    """What an estimator is built with, under the names that a constructor uses."""

    random_state: int
    time_limit: float
    max_evaluations: int | None = None
    max_seconds: float | None = None
    """Set only if the time limit is the user's budget, and not just a guard against hangs."""


class Factory(NamedTuple):
    build: Callable[[Allowance], Any]
    takes: Collection[str]
    """The parts of an allowance that reach the estimator."""


def object_factory(found: Any, params: dict[str, Any]) -> Factory:
    if not inspect.isclass(found) and hasattr(found, "fit"):
        takes = [name for name in Allowance._fields if hasattr(found, name)]
        return Factory(lambda allowance: _from_instance(found, params, allowance), takes)
    if not callable(found):
        raise UsageError(
            f"it is of type {type(found).__name__}. Name a class, a factory, an instance with a "
            "`fit` method, or a function (X, y) -> formula."
        )
    signature = Signature(found)
    takes_data = not inspect.isclass(found) and _takes_data(signature, params)
    names = signature.names[2 if takes_data else 0 :]
    if not signature.any_keyword:
        check_names(params, names)
    for name in names:
        if name in signature.required and name not in params and name not in _SUPPLIED:
            raise UsageError(
                f"its parameter {name!r} has no default. Add --regressor-param={name}=VALUE."
            )

    def build(allowance: Allowance) -> Any:
        arguments = {**signature.offer(**allowance._asdict()), **_copies(params)}
        return Function(found, signature, arguments) if takes_data else found(**arguments)

    return Factory(build, signature.names)


def give(instance: Any, allowance: Allowance) -> None:
    """Set the attributes that an instance has for these."""
    if hasattr(instance, "random_state"):
        instance.random_state = allowance.random_state
    if hasattr(instance, "time_limit"):
        own = None if allowance.max_seconds else instance.time_limit
        instance.time_limit = shorter_limit(own, allowance.time_limit)
    for name in ("max_evaluations", "max_seconds"):
        if hasattr(instance, name) and getattr(allowance, name) is not None:
            setattr(instance, name, getattr(allowance, name))


def _from_instance(original: Any, params: dict[str, Any], allowance: Allowance) -> Any:
    try:
        instance = copy_instance(original)
    except Exception as error:
        raise UsageError(
            f"an instance is copied for each case, and this one cannot be ({error}). "
            "Name its class, or a function that builds it."
        ) from None
    give(instance, allowance)
    set_parameters(instance, _copies(params))
    return instance


def _copies(params: Mapping[str, Any]) -> dict[str, Any]:
    """A case must not see what another did to a list. What cannot be copied is shared."""
    copies = dict(params)
    for name, value in params.items():
        with contextlib.suppress(TypeError, RuntimeError):
            copies[name] = copy.deepcopy(value)
    return copies


def _takes_data(signature: Signature, params: Mapping[str, Any]) -> bool:
    """Whether this is a function of (X, y), and not a factory."""
    first = signature.positional[:2]
    if [name.lower() for name in first] == ["x", "y"]:
        return True
    if not first:
        return signature.any_positional and not signature.any_keyword
    unfilled = set(signature.required) - set(params) - set(_SUPPLIED)
    return len(first) == 2 and unfilled.issuperset(first)


class Function(Relay):
    def __init__(self, function: Any, signature: Signature, arguments: dict[str, Any]) -> None:
        self._function, self._signature, self._arguments = function, signature, arguments
        self.dialect = getattr(function, "dialect", None)
        self.warm_up = getattr(function, "warm_up", None)

    def takes(self, name: str) -> bool:
        return name in self._signature.names

    def fit(self, X: Any, y: Any, **extras: Any) -> None:
        arguments = {**self._signature.offer(**extras), **self._arguments}
        self._formula = self._function(X, y, **arguments)

    def expression(self) -> Any:
        return self._formula


def read_value(text: str) -> Any:
    """A Python literal, else the text itself."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def check_names(params: Iterable[str], known: Iterable[str]) -> None:
    options = list(known)
    for name in params:
        if not options:
            raise UsageError(f"unknown parameter {name!r}: this regressor takes none.")
        if name not in options:
            raise unknown_name("parameter", name, options)


def copy_instance(original: Any) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        instance = copy.deepcopy(original)
    restore_dropped(instance, dropped_by_copies(original))
    return instance


def dropped_by_copies(estimator: Any) -> dict[str, Any]:
    """PySR leaves its `extra_sympy_mappings` out of every copy and pickle, however deep it is."""
    found = {name: getattr(part, _DROPPED, None) for name, part in _parts(estimator).items()}
    return {name: dict(mappings) for name, mappings in found.items() if mappings}


def restore_dropped(estimator: Any, dropped: Mapping[str, Any]) -> None:
    for name, mappings in dropped.items():
        setattr(_parts(estimator)[name], _DROPPED, mappings)


def _parts(estimator: Any) -> dict[str, Any]:
    """The estimator and, by scikit-learn's names, all that it holds."""
    with contextlib.suppress(AttributeError, TypeError):
        return {"": estimator, **estimator.get_params()}
    return {"": estimator}


def set_parameters(instance: Any, params: Mapping[str, Any]) -> None:
    if not params:
        return
    params = dict(params)
    if hasattr(instance, "get_params") and hasattr(instance, "set_params"):
        check_names(params, instance.get_params())
        instance.set_params(**params)
        return
    public = [name for name in dir(instance) if not name.startswith("_")]
    check_names(params, [name for name in public if not inspect.ismethod(getattr(instance, name))])
    for name, value in params.items():
        setattr(instance, name, value)


def shorter_limit(own: Any, limit: float) -> float:
    """An instance keeps a time limit of its own if that is the shorter one."""
    return own if isinstance(own, (int, float)) and 0 < own < limit else limit
