"""Estimators of known libraries, which need no wrapper of the user's."""

from __future__ import annotations

from importlib import import_module
from typing import Any

# By package and class name, so that no library is imported to find out.
_ADAPTERS = {
    ("pysr", "PySRRegressor"): ("erbench_adapters.libraries.pysr", "PySR"),
    ("pyoperon", "SymbolicRegressor"): ("erbench_adapters.libraries.operon", "Operon"),
    ("gplearn", "SymbolicRegressor"): ("erbench_adapters.libraries.gplearn", "Gplearn"),
}


def class_names(estimator: Any) -> list[tuple[str, str]]:
    """The package and the name of its class, and of each base class."""
    return [(base.__module__.partition(".")[0], base.__name__) for base in type(estimator).__mro__]


def adapter_class(estimator: Any) -> Any:
    """The class of the shipped adapter whose `around` takes this estimator, or None."""
    for name in class_names(estimator):
        if name in _ADAPTERS:
            module, adapter = _ADAPTERS[name]
            return getattr(import_module(module), adapter)
    return None
