"""From a class, factory, instance or function to a fresh estimator for each case."""

from __future__ import annotations

import contextlib
import copy
import inspect
from typing import Any, Callable, Collection, Mapping, NamedTuple

from ...errors import UsageError
from .model import Relay
from .parameters import SUPPLIED, Signature, copy_instance, set_parameters, shorter_limit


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
    signature.check(params, skip=2 if takes_data else 0)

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
    unfilled = set(signature.required) - set(params) - set(SUPPLIED)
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
