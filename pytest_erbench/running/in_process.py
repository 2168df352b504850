"""A stand-in for the child that runs the regressor here, where a debugger can reach it."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .child.failures import CaseFailure
from .child.fitting import Reply, Surroundings
from .child.project import PROJECT
from .child.session import Session
from .output import Output

# The working directory and the global generators are shared by all threads, so they take turns.
_TURN = threading.RLock()


class ThisProcess:
    def __init__(self) -> None:
        self.output = Output()  # stays empty: the caller's own capture sees the prints
        self.folder = Path(tempfile.mkdtemp(prefix="erbench-"))
        self._session = Session()

    def is_idle(self) -> bool:
        return True

    def ask(
        self,
        request: dict[str, Any],
        arrays: Sequence[Any] = (),
        watch: Callable[[], None] | None = None,
    ) -> Reply:
        copies = [np.array(array, dtype=np.float64, order="C") for array in arrays]
        with _TURN:
            project, directory = vars(PROJECT).copy(), os.getcwd()
            try:
                return self._session.answer(request, copies, Surroundings(CaseFailure, None, watch))
            finally:
                vars(PROJECT).update(project)
                os.chdir(directory)

    def stop(self, gently: bool = False) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
