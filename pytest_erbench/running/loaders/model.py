"""One estimator, whose answers are checked."""

from __future__ import annotations

import functools
import inspect
import itertools
from typing import Any, Callable, Mapping

from . import answers
from .answers import InvalidAnswer

_MOST_CANDIDATES = 1000
_CLOCK_SHARE = 0.9  # a fit that used this much of its time limit was most likely stopped by it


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


_method_signature = functools.lru_cache(maxsize=32)(Signature)


def offers(estimator: Any, name: str) -> bool:
    """The class is asked first, since a property may fail before the fit."""
    return hasattr(type(estimator), name) or hasattr(estimator, name)


class Relay:
    """An estimator of ours that passes what `fit` is offered on to the code that it stands for."""

    def takes(self, name: str) -> bool:
        raise NotImplementedError


class Model:
    def __init__(self, estimator: Any, time_limit: float | None = None) -> None:
        """`time_limit` is the one that the estimator was given, if it takes one."""
        self.estimator = estimator
        self.took_names = False  # or its x1 is a column, even where a variable is called x1
        self._time_limit = time_limit

    def takes(self, name: str) -> bool:
        """Whether `fit` names this parameter."""
        if isinstance(self.estimator, Relay):
            return self.estimator.takes(name)
        return name in self._signature().names

    def fit(self, X: Any, y: Any, **extras: Any) -> Model:
        """Each extra is passed only if `fit` names it."""
        self.took_names = bool(extras.get("variable_names")) and self.takes("variable_names")
        if not isinstance(self.estimator, Relay):
            extras = self._signature().offer(**extras)
        self.estimator.fit(X, y, **extras)
        return self

    def warm_up(self) -> None:
        self._call("warm_up")

    def has(self, method: str) -> bool:
        return offers(self.estimator, method)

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

    def evaluations(self) -> int | None:
        """How many the fit used, if the estimator says. A list of this name is its own business."""
        try:
            return answers.count(getattr(self.estimator, "evaluations_", None))
        except InvalidAnswer:
            return None

    def ran_out_of_time(self, seconds: float) -> bool:
        """Whether its own time limit ended a fit of this length."""
        said = getattr(self.estimator, "out_of_time_", None)
        if said is not None:
            return bool(said)
        return self._time_limit is not None and seconds >= _CLOCK_SHARE * self._time_limit

    def _signature(self) -> Signature:
        fit = self.estimator.fit
        return _method_signature(fit.__func__) if inspect.ismethod(fit) else Signature(fit)

    def _ask(self, name: str) -> Any:
        member = getattr(self.estimator, name, None)
        return member() if callable(member) and not hasattr(member, "free_symbols") else member

    def _call(self, name: str) -> Any:
        """An attribute of this name that is not a method is the estimator's own business."""
        member = getattr(self.estimator, name, None)
        return member() if callable(member) else None
