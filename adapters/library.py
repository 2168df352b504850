"""What the adapters of third-party libraries share."""

from __future__ import annotations

import functools
import inspect
import os
import sys
from importlib import import_module, metadata
from typing import Any, Callable, ClassVar, Collection, Mapping

from pytest_erbench.adapting import UsageError, check_names

from .arguments import evaluation_budget, switch
from .deadline import shorter_limit

OnCandidate = Callable[..., Any]  # (formula, evaluations=None)

_SEED_RANGE = 2**31  # the most that every library takes
ENDLESS = 10**7  # more generations than any search runs, and few enough for every library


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


def thread_cap() -> int | None:
    """The threads that the run allows a fit, for a library with a pool of its own."""
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return int(cap) if cap.isdecimal() else None


def only_changes(on_candidate: OnCandidate | None) -> OnCandidate:
    """Wrap `on_candidate`, which may be None, so that a repeated formula is not reported again."""
    last = None

    def report(formula: Any, evaluations: int | None = None) -> None:
        nonlocal last
        if on_candidate is not None and formula != last:
            last = formula
            on_candidate(formula, evaluations=evaluations)

    return report


class LibraryAdapter:
    """Drives a library's estimator. Parameters go to the estimator, over the adapter's defaults.

    A subclass applies `time_limit` and `max_evaluations`, in `prepare` or in `fit`.
    """

    package: ClassVar[str]  # as pip knows it
    extra: ClassVar[str]
    estimator_class: ClassVar[str]  # module:Class
    caps: ClassVar[Mapping[str, int]] = {}
    """The parameters that end a search, each with a value that is never reached.

    A budget lifts those that the user has not set, so that the search can spend it.
    """
    search_settings: ClassVar[Mapping[str, Any]] = {}
    """Our general-purpose settings, which `library_defaults=True` leaves out."""

    evaluations_: int | None = None
    out_of_time_ = False

    def __init__(
        self,
        random_state: int | None = None,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        library_defaults: bool = False,
        **params: Any,
    ) -> None:
        build = self._library_class()
        known = list(parameters_of(build))
        check_names(params, known)
        ours = {} if switch("library_defaults", library_defaults) else self.search_settings
        estimator = build(**{**ours, **self.defaults(known, params), **params})
        self._adopt(estimator, params, random_state, time_limit, max_evaluations, max_seconds)

    @classmethod
    def around(
        cls,
        estimator: Any,
        random_state: int | None,
        time_limit: float | None,
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
    ) -> Any:
        """The adapter for a user's own estimator, which keeps its settings."""
        defaults = parameters_of(cls._library_class())
        chosen = [name for name in cls.caps if getattr(estimator, name) != defaults.get(name)]
        adapter = cls.__new__(cls)
        adapter._adopt(estimator, chosen, random_state, time_limit, max_evaluations, max_seconds)
        return adapter

    @classmethod
    def _library_class(cls) -> Any:
        module, _, name = cls.estimator_class.partition(":")
        return getattr(require(module, cls.package, cls.extra), name)

    def _adopt(
        self,
        estimator: Any,
        set_by_user: Collection[str],
        random_state: int | None,
        time_limit: float | None,
        max_evaluations: int | None,
        max_seconds: float | None,
    ) -> None:
        self.estimator = estimator
        self.time_limit = shorter_limit(max_seconds, time_limit) if time_limit else max_seconds
        self.max_evaluations = evaluation_budget(max_evaluations)
        if self.max_evaluations or max_seconds:
            vars(estimator).update({k: v for k, v in self.caps.items() if k not in set_by_user})
        if random_state is not None:
            estimator.random_state = random_state % _SEED_RANGE
        if getattr(estimator, "dialect", None) is not None:
            self.dialect = estimator.dialect
        self.prepare()

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        """The operators, which a library leaves to its user, and what leaves the search alone."""
        return {}

    def prepare(self) -> None:
        """Set what every estimator needs, such as its limits."""

    @property
    def version(self) -> str | None:
        return version_of(self.package)

    def fit(self, X: Any, y: Any) -> Any:
        self.estimator.fit(X, y)
        return self

    def predict(self, X: Any) -> Any:
        return self.estimator.predict(X)


@functools.lru_cache(maxsize=None)
def parameters_of(build: Any) -> dict[str, Any]:
    """The name and the default of each parameter of a class."""
    found = inspect.signature(build).parameters.values()
    return {each.name: each.default for each in found if each.kind != each.VAR_KEYWORD}
