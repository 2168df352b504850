"""The process that holds the regressor, and its answers to load, warm_up and fit."""

from __future__ import annotations

import base64
import contextlib
import faulthandler
import gc
import json
import os
import pickle
import random
import sys
from multiprocessing.connection import Client
from typing import Any, Sequence

import numpy as np

from ..loaders import checkout, watching
from ..loaders.project import PROJECT, add_to_path, with_project_files, working_in
from ..loaders.regressors import Regressor
from ..loaders.shapes import read_value, restore_dropped
from .fitting import Fit, Reply, Surroundings, describe_error
from .interrupts import Interrupts

if sys.platform != "win32":
    import resource


def main(script: str, address: str) -> None:
    channel, home, pid = Client(address), os.path.dirname(script), os.getpid()
    gc.freeze()  # What is loaded so far is ours, and sweeping it would only slow the exit.
    faulthandler.enable()
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump for each crash fills the disk
    # Each Python that the regressor starts then finds our `sitecustomize`.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [home, os.environ.get("PYTHONPATH")]))
    session = Session(home)

    def send(reply: Reply) -> None:
        if os.getpid() != pid:  # the regressor forked, and both copies came back
            os._exit(0)
        # A spike of memory may be too short for the parent's sampling.
        spike = {"peak_memory": _peak_memory()} if _peak_memory() > earlier_peak else {}
        channel.send_bytes(pack({**reply[0], **spike}, reply[1]))

    with contextlib.suppress(EOFError), watching.watching(session.files):
        while data := channel.recv_bytes():
            earlier_peak = _peak_memory()
            try:
                reply = session.answer(*unpack(data), Surroundings(BaseException, send))
            except BaseException as error:
                reply = {"status": "error", "message": describe_error(error)}, []
            send(reply)


def pack(message: dict[str, Any], arrays: Sequence[Any] = ()) -> bytes:
    """A line of JSON, then raw float64 arrays. The two sides may have different Pythons."""
    line = json.dumps({**message, "shapes": [array.shape for array in arrays]}) + "\n"
    return b"".join([line.encode(), *(array.astype("<f8").tobytes() for array in arrays)])


def unpack(data: bytes) -> Reply:
    offset = data.index(b"\n") + 1
    message, arrays = json.loads(data[:offset]), []
    for shape in message.pop("shapes"):
        arrays.append(np.ndarray(shape, "<f8", data, offset).copy())
        offset += arrays[-1].nbytes
    return message, arrays


class Session:
    """One regressor, from its import to its last fit."""

    def __init__(self, folder: str) -> None:
        self.files = watching.FileLog(folder)
        self._folder, self._interrupts = folder, Interrupts(folder)
        self._variables: dict[str, str] = {}

    def answer(
        self, request: dict[str, Any], arrays: list[Any], surroundings: Surroundings
    ) -> Reply:
        if request["do"] == "load":
            self._setup = request
        scratch = os.path.join(self._folder, "scratch")
        os.makedirs(scratch, exist_ok=True)
        os.chdir(scratch)
        PROJECT.directory, PROJECT.registry = self._setup["directory"], self._setup["registry"]
        seed = request.get("seed", 0)
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if request["do"] == "fit":
            reply, arrays = self._fit(request, arrays, surroundings)
        else:
            reply = self._start(request["do"])
        self.files.add_modules()
        # A launcher or a `.env` file may have set a key, which the parent must know to hide it.
        known, self._variables = self._variables, dict(os.environ)
        return {**reply, "variables": dict(self._variables.items() - known.items())}, arrays

    def _start(self, step: str) -> dict[str, Any]:
        try:
            if step == "load":
                return {"status": "ok", "info": self._load()}
            self._regressor.warm_up()
            return {"status": "ok"}
        except (Exception, SystemExit) as error:
            message = describe_error(error)
            if isinstance(error, ModuleNotFoundError) and not isinstance(error, checkout.NotInCopy):
                message += f"\nInstall the package that is missing for {sys.executable}."
            return {"status": "error", "message": message}

    def _load(self) -> dict[str, Any]:
        setup = self._setup
        checkout.install()
        add_to_path([checkout.on_path(entry) for entry in (setup["directory"], *setup["path"])])
        target, params = self._target()
        self._regressor = regressor = Regressor(
            target,
            with_project_files(params),
            setup["time_limit"],
            setup["evaluations"],
            setup["dialect"],
            setup["seconds"],
        )
        return {
            "version": regressor.version,
            "warms_up": regressor.warms_up,
            "takes_evaluations": regressor.takes_evaluations,
            "takes_hints": regressor.takes_hints,
        }

    def _target(self) -> tuple[Any, dict[str, Any]]:
        """The spec or the object, and its parameters."""
        setup = self._setup
        held = setup.pop("object", None)
        if held is None:
            return setup["spec"], {key: read_value(text) for key, text in setup["params"].items()}
        if not isinstance(held, str):
            return held[0], held[1]
        with working_in(PROJECT.path(os.curdir)):
            regressor, params, dropped, settings = pickle.loads(base64.b64decode(held))
        restore_dropped(regressor, dropped)
        for owner, name, data in settings:  # the caller may have changed these since its import
            with contextlib.suppress(Exception):
                if name not in vars(owner) or pickle.dumps(vars(owner)[name], 4) != data:
                    setattr(owner, name, pickle.loads(data))
        return regressor, params

    def _fit(self, request: dict[str, Any], data: list[Any], surroundings: Surroundings) -> Reply:
        if surroundings.send is not None:  # in the caller's own process, signals are the caller's
            self._interrupts.listen()
        limits = self._setup["time_limit"], request["evaluations"]
        return Fit(self._folder, self._interrupts, surroundings).run(
            lambda: self._regressor.build(request["seed"], *limits), data, request["hints"]
        )


def _peak_memory() -> int:
    if sys.platform == "win32":
        return 0
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
