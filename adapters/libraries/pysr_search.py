"""Watching and stopping PySR's search, during which Julia does not give Python a turn.

After each population, Julia saves the hall of fame and tests `early_stop_condition`. That test is
made to call back into Python, through a C pointer, which works with both of PySR's bridges.
"""

from __future__ import annotations

import contextlib
import csv
import ctypes
import math
from pathlib import Path
from typing import Any, Callable, Iterator
from unittest import mock

from ..deadline import Deadline

# Julia tests each member of the hall of fame, smallest first. Only the first test calls back.
_CONDITION = """
erbench_own_condition = begin
{own}
end
erbench_last_size = Ref(typemax(Int))
(loss, complexity) -> begin
    is_first = complexity <= erbench_last_size[]
    erbench_last_size[] = complexity
    (is_first && ccall(Ptr{{Cvoid}}(UInt({address})), Cint, ()) != 0) || (
        erbench_own_condition isa Real ? loss < erbench_own_condition :
        erbench_own_condition(loss, complexity)
    )
end
"""
_NEARLY_BEST = 1.5  # PySR's "best" is the highest score within this factor of the least loss


class PySRSearch:
    """One fit. `on_best` gets the text of the equation that PySR would pick, when that changes."""

    def __init__(
        self, estimator: Any, deadline: Deadline, on_best: Callable[[str], None] | None
    ) -> None:
        self._estimator, self._deadline, self._on_best = estimator, deadline, on_best
        self._saved = self._best = ""
        self._raised: BaseException | None = None
        self.out_of_time = False

    def fit(self, X: Any, y: Any, **hints: Any) -> None:
        polls = self._polls()
        next(polls)
        callback = ctypes.CFUNCTYPE(ctypes.c_int)(polls.__next__)
        condition = _CONDITION.format(
            own=self._estimator.early_stop_condition or "-Inf",
            address=ctypes.cast(callback, ctypes.c_void_p).value,
        )
        with mock.patch.object(self._estimator, "early_stop_condition", condition):
            self._estimator.fit(X, y, **hints)
        if self._raised is not None:
            raise self._raised

    def _polls(self) -> Iterator[bool]:
        """Tell Julia whether to stop, each time that it asks.

        An exception cannot pass through Julia, so it is kept for later. A pending signal raises
        as soon as Python runs again, and only a generator is inside its `try` by then.
        """
        while True:
            try:
                while True:
                    yield self.out_of_time or self._raised is not None
                    if self._on_best is not None and self._raised is None:
                        self._report(self._on_best)
                    self.out_of_time = not self._deadline.left
            except GeneratorExit:
                return
            except BaseException as error:
                self._raised = error

    def _report(self, on_best: Callable[[str], None]) -> None:
        estimator = self._estimator
        newer = hasattr(estimator, "get_equation_file")  # from 1.0 on
        path = Path(estimator.get_equation_file() if newer else estimator.equation_file_)
        saved = ""
        with contextlib.suppress(FileNotFoundError):
            saved = path.read_text(encoding="utf-8")
        if saved == self._saved:
            return
        self._saved = saved
        best = self._choose(list(csv.DictReader(saved.splitlines(keepends=True))))
        if best is not None and best != self._best:
            self._best = best
            on_best(best)

    def _choose(self, rows: list[dict[str, str]]) -> str | None:
        """Apply `model_selection`. PySR's own code would convert every row to SymPy first."""
        rows = [row for row in rows if math.isfinite(float(row["Loss"]))]
        if not rows:
            return None
        sizes = [int(row["Complexity"]) for row in rows]
        losses = [float(row["Loss"]) for row in rows]
        scores = [0.0] + [
            math.log(losses[i - 1] / losses[i]) / (sizes[i] - sizes[i - 1])
            if min(losses[i - 1 : i + 1]) > 0
            else math.inf
            for i in range(1, len(rows))
        ]
        rule, least = self._estimator.model_selection, min(losses)
        if rule == "accuracy" or getattr(self._estimator, "loss_scale", "log") != "log":
            return rows[losses.index(least)]["Equation"]
        highest = math.inf if rule == "score" else max(_NEARLY_BEST * least, least)
        eligible = [i for i, loss in enumerate(losses) if loss <= highest]
        return rows[max(eligible, key=scores.__getitem__)]["Equation"]
