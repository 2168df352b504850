"""The answers to the runner's three requests: load, warm_up and fit."""

from __future__ import annotations

import os
import random
import sys
import time
from typing import Any, Callable, Dict, List, Tuple

import numpy as np

from .failures import CaseFailure, describe
from .importing import add_to_path
from .parameters import read_value
from .project import PROJECT
from .regressors import Model, Regressor

Reply = Tuple[Dict[str, Any], List[Any]]


class Session:
    """One regressor. What it raises in a case becomes a status, unless it is to `propagate`."""

    def __init__(self, propagate: bool = False) -> None:
        self._caught = CaseFailure if propagate else BaseException

    def answer(self, request: dict[str, Any], arrays: list[Any]) -> Reply:
        if request["do"] == "load":
            self._setup = request
        os.makedirs(self._setup["scratch"], exist_ok=True)
        os.chdir(self._setup["scratch"])
        PROJECT.directory, PROJECT.registry = self._setup["directory"], self._setup["registry"]
        if request["do"] == "fit":
            return self._fit(request, *arrays)
        try:
            _seed_globals(0)
            return {
                "status": "ok",
                **(self._load() if request["do"] == "load" else self._warm()),
            }, []
        except (Exception, SystemExit) as error:
            return {"status": "error", "message": _start_failure(error)}, []

    def _load(self) -> dict[str, Any]:
        setup = self._setup
        add_to_path([setup["directory"], *setup["path"]])
        params = {key: read_value(text) for key, text in setup["params"].items()}
        self._regressor = Regressor(setup["spec"], params, setup["time_limit"])
        return {"version": self._regressor.version}

    def _warm(self) -> dict[str, Any]:
        self._regressor.warm_up()
        return {}

    def _fit(self, request: dict[str, Any], X: Any, y: Any, probe: Any) -> Reply:
        reply: dict[str, Any] = {"status": "ok"}
        notes: list[str] = []
        originals = X.tobytes(), y.tobytes()
        _seed_globals(request["seed"])
        model = None
        started = time.perf_counter()
        try:
            model = self._regressor.fit(
                X, y, request["seed"], self._setup["time_limit"], **request["hints"]
            )
            reply.update(
                formula=model.formula(), dialect=model.dialect, took_names=model.took_names
            )
        except self._caught as error:
            reply["status"] = error.status if isinstance(error, CaseFailure) else "error"
            notes.append(describe(error))
        reply["seconds"] = time.perf_counter() - started
        reply["changed_inputs"] = originals != (X.tobytes(), y.tobytes())
        arrays = [] if model is None else self._add_extras(model, probe, reply, notes)
        return {**reply, "message": "\n".join(notes)}, arrays

    def _add_extras(
        self, model: Model, probe: Any, reply: dict[str, Any], notes: list[str]
    ) -> list[Any]:
        """Call the optional methods. A fault in one of them does not cost a good formula."""

        def attempt(name: str, method: Callable[[], Any]) -> Any:
            try:
                return method()
            except self._caught as error:
                notes.append(f"{name}() failed: {describe(error)}")
            return None

        predicted = None
        if reply["status"] == "ok":
            if len(probe):
                predicted = attempt("predict", lambda: model.predict(probe))
            if reply["formula"] is None and notes:
                reply["status"] = "error"
            reply["front"] = attempt("candidates", model.candidates)
        reply["details"] = attempt("details", model.details) or {}
        return [] if predicted is None else [predicted]


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


def _start_failure(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"{describe(error)}\nInstall the package that is missing for {sys.executable}."
    return describe(error)
