"""What the adapters of third-party libraries share."""

from __future__ import annotations

import functools
import inspect
import sys
import time
from importlib import import_module, metadata
from typing import Any, ClassVar, Mapping

from pytest_erbench.errors import UsageError
from pytest_erbench.running.child.parameters import check_names

_SEED_RANGE = 2**31  # the most that every library takes


def require(module: str, package: str, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module.partition(".")[0]:
            raise
    raise UsageError(
        f"{package} is not installed for {sys.executable}. "
        f'Run: pip install "pytest-erbench[{extra}]" '
        f"(under --regressor-python, install {package} in that environment)."
    )


@functools.lru_cache(maxsize=None)
def version_of(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def has_time_to_double(started: float, deadline: float) -> bool:
    """Whether a step twice as long as the one that has just ended would end in time."""
    now = time.monotonic()
    return now + 2 * (now - started) <= deadline


class LibraryAdapter:
    """Drives a library's estimator. Parameters go to the estimator, over the adapter's defaults."""

    package: ClassVar[str]  # as pip knows it
    extra: ClassVar[str]
    estimator_class: ClassVar[str]  # module:Class

    def __init__(
        self, random_state: int | None = None, time_limit: float | None = None, **params: Any
    ) -> None:
        module, _, name = self.estimator_class.partition(":")
        build = getattr(require(module, self.package, self.extra), name)
        known = [
            p.name for p in inspect.signature(build).parameters.values() if p.kind != p.VAR_KEYWORD
        ]
        check_names(params, known)
        self._adopt(build(**{**self.defaults(known, params), **params}), random_state, time_limit)

    @classmethod
    def around(cls, estimator: Any, random_state: int | None, time_limit: float | None) -> Any:
        """The adapter for a user's own estimator, which keeps its settings."""
        adapter = cls.__new__(cls)
        adapter._adopt(estimator, random_state, time_limit)
        return adapter

    def _adopt(self, estimator: Any, random_state: int | None, time_limit: float | None) -> None:
        self.estimator = estimator
        self.time_limit = time_limit
        if random_state is not None:
            estimator.random_state = random_state % _SEED_RANGE
        if getattr(estimator, "dialect", None) is not None:
            self.dialect = estimator.dialect
        self.prepare()

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        """General-purpose settings, given the library's parameter names and the user's choices."""
        return {}

    def prepare(self) -> None:
        """Set what every estimator needs, such as its time limit."""

    @property
    def version(self) -> str | None:
        return version_of(self.package)

    def fit(self, X: Any, y: Any) -> Any:
        self.estimator.fit(X, y)
        return self

    def predict(self, X: Any) -> Any:
        return self.estimator.predict(X)
