"""The answers to the runner's three requests: load, warm_up and fit."""

from __future__ import annotations

import base64
import os
import pickle
import random
import sys
from typing import Any

import numpy as np

from . import checkout
from .failures import describe
from .fitting import Fit, Reply, Surroundings
from .importing import add_to_path
from .interrupts import Interrupts
from .parameters import read_value
from .project import PROJECT, working_in
from .regressors import Regressor
from .sources import Sources


class Session:
    """One regressor, from its import to its last fit."""

    def answer(
        self, request: dict[str, Any], arrays: list[Any], surroundings: Surroundings
    ) -> Reply:
        if request["do"] == "load":
            self._setup = request
        setup = self._setup
        scratch = os.path.join(setup["folder"], "scratch")
        os.makedirs(scratch, exist_ok=True)
        os.chdir(scratch)
        PROJECT.directory, PROJECT.registry = setup["directory"], setup["registry"]
        if request["do"] == "fit":
            return self._fit(request, arrays, surroundings)
        try:
            _seed_globals(0)
            if request["do"] == "load":
                return {"status": "ok", "info": self._load()}, []
            self._regressor.warm_up()
            return {"status": "ok"}, []
        except (Exception, SystemExit) as error:
            return {"status": "error", "message": _start_failure(error)}, []

    def _load(self) -> dict[str, Any]:
        setup = self._setup
        checkout.install()
        add_to_path([checkout.on_path(entry) for entry in (setup["directory"], *setup["path"])])
        PROJECT.sources = sources = Sources()
        target, params = self._target()
        self._regressor = regressor = Regressor(
            target,
            params,
            setup["time_limit"],
            setup["evaluations"],
            setup["dialect"],
            setup["seconds"],
        )
        if "object" in setup:
            sources.add_object(target, *setup["object_code"])
        source, files = sources.summary() if setup["wants_source"] else (None, [])
        return {
            "version": regressor.version,
            "source": source,
            "files": files,
            "warms_up": regressor.warms_up,
            "takes_evaluations": regressor.takes_evaluations,
        }

    def _target(self) -> tuple[Any, dict[str, Any]]:
        """The spec or the object, and its parameters."""
        setup = self._setup
        held = setup.get("object")
        if held is None:
            return setup["spec"], {key: read_value(text) for key, text in setup["params"].items()}
        if isinstance(held, str):
            with working_in(PROJECT.path(os.curdir)):
                held = pickle.loads(base64.b64decode(held))
        return held[0], held[1]

    def _fit(self, request: dict[str, Any], data: list[Any], surroundings: Surroundings) -> Reply:
        folder, seed = self._setup["folder"], request["seed"]
        interrupts = Interrupts(folder)
        if surroundings.send is not None:  # in the caller's own process, signals are the caller's
            interrupts.listen()
        _seed_globals(seed)
        return Fit(folder, interrupts, surroundings).run(
            lambda: self._regressor.build(seed, self._setup["time_limit"], request["evaluations"]),
            data,
            request["hints"],
        )


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


def _start_failure(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and not isinstance(error, checkout.NotInCopy):
        return f"{describe(error)}\nInstall the package that is missing for {sys.executable}."
    return describe(error)
