"""A stand-in for the child that runs the regressor here, where a debugger can reach it."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .child.project import PROJECT
from .child.session import Reply, Session
from .output import Output


class ThisProcess:
    def __init__(self) -> None:
        self.output = Output()  # stays empty: the caller's own capture sees the prints
        self.scratch = Path(tempfile.mkdtemp(prefix="erbench-"))
        self._session = Session(propagate=True)

    def is_idle(self) -> bool:
        return True

    def ask(self, request: dict[str, Any], arrays: Sequence[Any], *_limits: float | None) -> Reply:
        copies = [np.array(array, dtype=np.float64, order="C") for array in arrays]
        project, directory = vars(PROJECT).copy(), os.getcwd()
        try:
            return self._session.answer(request, copies)
        finally:
            vars(PROJECT).update(project)
            os.chdir(directory)

    def stop(self, gently: bool = False) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
