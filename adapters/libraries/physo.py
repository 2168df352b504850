"""PhySO: a recurrent network that writes formulas, and can keep to physical units."""

from __future__ import annotations

import contextlib
import copy
import math
from importlib import import_module
from typing import Any, Callable, Mapping, Sequence

import numpy as np

from pytest_erbench.adapting import InvalidAnswer, UsageError, check_names

from ..arguments import evaluation_budget, switch, whole_number
from ..deadline import Deadline
from ..library import OnCandidate, only_changes, require, version_of
from .prefix import prefix_text

_SMALLEST_BATCH = 20  # PhySO learns from the best twentieth of a batch, which must not be empty
_OWN_PARAMETERS = ("batch_size", "free_constants", "op_names", "use_protected_ops")
_PASSED_ON = ("epochs", "stop_reward", "stop_after_n_epochs")

_PLAIN = {"n2(a)": "a**2", "n3(a)": "a**3", "n4(a)": "a**4", "expneg(a)": "exp(-a)"}
_GUARDED = {
    "div(a, b)": "guarded_div(a, b, 0.001, 1)",
    "inv(a)": "guarded_div(1, a, 0.001, 0)",
    "log(a)": f"guarded_log(guarded_abs(a), 0.001, {math.log(0.001)!r})",
    "sqrt(a)": "sqrt(guarded_abs(a))",
    "cbrt(a)": "cbrt(guarded_abs(a))",
}


class _OutOfTime(Exception):
    """PhySO has no clock, so its logger ends the search."""


class PhySO:
    def __init__(
        self,
        random_state: int = 0,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        batch_size: int = 1000,
        free_constants: int = 0,
        op_names: Sequence[str] | str | None = None,
        use_protected_ops: bool = True,
        **params: Any,
    ) -> None:
        check_names(params, [*_OWN_PARAMETERS, *_PASSED_ON])
        self._physo = require("physo", "physo", "physo")
        self._torch = import_module("torch")
        self.version = version_of("physo")
        self.random_state, self.time_limit = random_state, time_limit
        self.max_evaluations = evaluation_budget(max_evaluations)
        self.batch_size = whole_number("batch_size", batch_size, _SMALLEST_BATCH)
        constants = range(whole_number("free_constants", free_constants, 0))
        self._arguments = {
            "fixed_consts": [1.0],
            "free_consts_names": [f"c{number}" for number in constants] or None,
            "op_names": None if op_names is None else self._operators(op_names),
            "use_protected_ops": switch("use_protected_ops", use_protected_ops),
            "stop_after_n_epochs": 0,
            **params,
        }
        self.dialect = {"operators": {**_PLAIN, **(_GUARDED if use_protected_ops else {})}}
        self.out_of_time_ = False

    def _operators(self, given: Sequence[str] | str) -> list[str]:
        names = given.replace(",", " ").split() if isinstance(given, str) else list(given)
        known = self._physo.physym.functions.OPS_UNPROTECTED_DICT
        for name in names:
            if name not in known:
                raise UsageError(f"PhySO has no operator {name!r}. It has: {', '.join(known)}.")
        return names

    def warm_up(self) -> None:
        """PyTorch imports its compiler, which takes seconds, with the first optimiser."""
        self._torch.optim.Adam([self._torch.zeros(1)])

    def fit(
        self,
        X: Any,
        y: Any,
        on_candidate: OnCandidate | None = None,
        units: Mapping[str, Any] | None = None,
    ) -> PhySO:
        deadline, report = Deadline(self.time_limit), only_changes(on_candidate)

        def after_epoch() -> None:
            self.evaluations_ = int(sum(self._logger.n_rewarded))
            if self.evaluations_:
                report(self.expression(), self.evaluations_)
            if not deadline.allows_another_step():
                self.out_of_time_ = True
                raise _OutOfTime

        self._logger = self._logger_calling(after_epoch)
        unit_arguments, self._about_units = unit_vectors(units)
        np.random.seed(self.random_state % 2**32)
        self._torch.manual_seed(self.random_state)
        with contextlib.suppress(_OutOfTime):
            self._physo.SR(
                X.T,
                y,
                X_names=[f"x{column}" for column in range(X.shape[1])],
                max_n_evaluations=self.max_evaluations,
                run_config=self._run_config(),
                get_run_logger=lambda: self._logger,
                get_run_visualiser=lambda: None,
                parallel_mode=False,
                **unit_arguments,
                **self._arguments,
            )
        return self

    def _logger_calling(self, after_epoch: Callable[[], None]) -> Any:
        logger = self._physo.learn.monitoring.RunLogger()
        log = logger.log

        def log_and_call(**epoch: Any) -> None:
            log(**epoch)
            after_epoch()

        logger.log = log_and_call
        return logger

    def _run_config(self) -> Any:
        config = copy.deepcopy(self._physo.config.config0.config0)
        # PhySO looks at its budget only after a batch.
        size = min(self.batch_size, self.max_evaluations or self.batch_size)
        config["learning_config"]["batch_size"] = max(size, _SMALLEST_BATCH)
        return config

    def _front(self) -> list[Any]:
        if not self.evaluations_:
            raise InvalidAnswer("PhySO wrote no formula with the right units in the time it had")
        return list(self._logger.get_pareto_front()[1])

    def expression(self) -> str:
        return _text(self._front()[-1])

    def candidates(self) -> list[str]:
        return [_text(program) for program in self._front()]

    def predict(self, X: Any) -> Any:
        return self._front()[-1].execute(self._torch.tensor(X.T)).detach().numpy()

    def details(self) -> dict[str, Any]:
        return {"epochs": len(self._logger.n_rewarded), "units": self._about_units}


def _text(program: Any) -> str:
    """PhySO's own text would hide its guards, and loses the brackets of `a/inv(b)`."""
    constants = program.get_sympy_local_dicts()[0]
    return prefix_text(
        [(str(constants.get(token.name, token.name)), token.arity) for token in program.tokens]
    )


def unit_vectors(units: Mapping[str, Any] | None) -> tuple[dict[str, Any], str]:
    """PhySO's arguments for these units, and a few words on whether they could be used."""
    if units is None:
        return {}, "not given"
    quantities = [*units["X"], units["y"]]
    if None in quantities:
        return {}, "not used: some are unknown, and PhySO needs them all"
    dimensions = sorted({name for quantity in quantities for name in quantity})
    if not dimensions:
        return {}, "used"
    rows = np.array([[each.get(name, 0) for name in dimensions] for each in quantities], float)
    if np.linalg.matrix_rank(rows) > np.linalg.matrix_rank(rows[:-1]):
        return {}, "not used: no product of the inputs has the units of the target"
    return {"X_units": rows[:-1], "y_units": rows[-1]}, "used"
