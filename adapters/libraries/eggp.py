"""eggp: genetic programming on equality graphs. It takes no seed, and reports no candidates."""

from __future__ import annotations

import os
import re
import time
from typing import Any, ClassVar, Mapping

from ..deadline import shorter_limit
from ..library import ENDLESS, LibraryAdapter, thread_cap

_SEARCH_SHARE = 0.8  # it looks at the clock only between generations, and refits afterwards
_OWN_SLACK = 5  # eggp takes these seconds off its `max_time`


class Eggp(LibraryAdapter):
    package = "eggp"
    extra = "eggp"
    estimator_class = "eggp:EGGP"
    caps: ClassVar = {"gen": ENDLESS}

    @classmethod
    def _library_class(cls) -> Any:
        if cap := thread_cap():  # Haskell's runtime would start four
            os.environ.setdefault("GHCRTS", f"-N{cap}")
        return super()._library_class()

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        return {"nonterminals": "add,sub,mul,div,square,sqrt,exp,log,sin,cos"}

    def prepare(self) -> None:
        estimator = self.estimator
        if self.time_limit is not None:
            limit = max(1, int(_SEARCH_SHARE * self.time_limit)) + _OWN_SLACK
            estimator.max_time = int(shorter_limit(estimator.max_time, limit))
        if self.max_evaluations is not None:  # the first population comes before generation 1
            estimator.gen = min(estimator.gen, max(1, self.max_evaluations // estimator.nPop - 1))

    def fit(self, X: Any, y: Any) -> Eggp:
        estimator, started = self.estimator, time.monotonic()
        estimator.fit(X, y)
        allowed = estimator.max_time - _OWN_SLACK
        self.out_of_time_ = estimator.max_time > 0 and time.monotonic() - started >= allowed
        self.evaluations_ = None if self.out_of_time_ else (estimator.gen + 1) * estimator.nPop
        return self

    def expression(self) -> str:
        return _text(self.estimator._best_row())

    def candidates(self) -> list[str]:
        return [_text(row) for row in self.estimator.results.itertuples()]


def _text(model: Any) -> str:
    """The NumPy code that eggp's `predict` runs, with the fitted constants in place."""
    constants = model.theta.split(";")
    text = re.sub(r"x\[:, (\d+)\]", r"x\1", model.Numpy)
    return re.sub(r"\bt\[(\d+)\]", lambda index: f"({constants[int(index[1])]})", text)
