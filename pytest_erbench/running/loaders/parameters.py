"""Passing parameters to callables and instances, each only if it is named."""

from __future__ import annotations

import ast
import contextlib
import copy
import inspect
import warnings
from typing import Any, Callable, Iterable, Mapping

from ...errors import UsageError, unknown_name

SUPPLIED = (
    *("random_state", "time_limit", "max_evaluations", "max_seconds"),
    *("variable_names", "description", "units", "on_candidate"),
)
_DROPPED = "extra_sympy_mappings"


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


class Signature:
    """What a callable names. Reading a signature is slow, so this is kept between cases."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            found = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):  # native code often has no signature
            found = [inspect.Parameter("unknown", inspect.Parameter.VAR_KEYWORD)]
        plain = [p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self.names = [p.name for p in plain]
        self.required = [p.name for p in plain if p.default is p.empty]
        self.positional = [p.name for p in plain if p.kind != p.KEYWORD_ONLY]
        self.any_positional = any(p.kind == p.VAR_POSITIONAL for p in found)
        self.any_keyword = any(p.kind == p.VAR_KEYWORD for p in found)

    def offer(self, **values: Any) -> dict[str, Any]:
        """The values that are named. None stands for absent, and leaves a default in place."""
        return {
            name: value
            for name, value in values.items()
            if name in (self.required if value is None else self.names)
        }

    def check(self, params: Mapping[str, Any], skip: int = 0) -> None:
        """Refuse unknown and missing parameters, apart from the first `skip`."""
        names = self.names[skip:]
        if not self.any_keyword:
            check_names(params, names)
        for name in names:
            if name in self.required and name not in params and name not in SUPPLIED:
                raise UsageError(
                    f"its parameter {name!r} has no default. Add --regressor-param={name}=VALUE."
                )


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
