"""The libraries whose own estimators need no wrapper, because a shipped adapter drives them."""

from __future__ import annotations

from importlib import import_module
from typing import Any

# From the estimator's package and class to the adapter's module and class.
_ADAPTERS = {
    ("pysr", "PySRRegressor"): ("erbench_adapters.pysr", "PySR"),
    ("pyoperon", "SymbolicRegressor"): ("erbench_adapters.operon", "Operon"),
    ("gplearn", "SymbolicRegressor"): ("erbench_adapters.gplearn", "Gplearn"),
}


def adapter_class(estimator: Any) -> Any:
    """The adapter for this estimator's class or one of its bases, or None."""
    for base in type(estimator).__mro__:
        found = _ADAPTERS.get((base.__module__.partition(".")[0], base.__name__))
        if found is not None:
            return getattr(import_module(found[0]), found[1])
    return None
