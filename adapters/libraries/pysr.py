"""PySR's `PySRRegressor`, from version 0.16 on."""

from __future__ import annotations

import os
import re
import tempfile
from importlib import import_module
from typing import Any, ClassVar, Mapping, Sequence
from unittest import mock

import numpy as np

from pytest_erbench.adapting import UsageError

from ..deadline import Deadline, shorter_limit
from ..library import ENDLESS, LibraryAdapter, OnCandidate
from .pysr_search import PySRSearch
from .pysr_template import Template

_WARM_UP_ROWS = 40
_SI_UNITS = {
    "mass": "kg",
    "length": "m",
    "time": "s",
    "current": "A",
    "temperature": "K",
    "substance": "mol",
    "luminosity": "cd",
}


class PySR(LibraryAdapter):
    package = "pysr"
    extra = "pysr"
    estimator_class = "pysr:PySRRegressor"
    caps: ClassVar = {"niterations": ENDLESS}
    search_settings: ClassVar = {"precision": 64}
    why_no_formula: str | None = None

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        operators = {
            "binary_operators": ["+", "-", "*", "/"],
            "unary_operators": ["square", "sqrt", "exp", "log", "sin", "cos"],
        }
        return {**({} if "operators" in params else operators), "verbosity": 0}

    def prepare(self) -> None:
        estimator = self.estimator
        self._renaming: dict[Any, Any] = {}
        self._is_from_1_0 = hasattr(estimator, "parallelism")
        if self._is_from_1_0:  # which refuses the old names beside the new
            settings: dict[str, Any] = {"parallelism": "serial", "procs": None}
            settings["multithreading"] = None
        else:
            settings = {"procs": 0, "multithreading": False}
        settings.update(deterministic=True, cluster_manager=None, progress=False, warm_start=False)
        if self.time_limit is not None:
            limit = shorter_limit(estimator.timeout_in_seconds, self.time_limit)
            settings["timeout_in_seconds"] = float(limit)
        if self.max_evaluations is not None:
            settings["max_evals"] = self.max_evaluations
        if estimator.random_state is None:  # a deterministic search insists on a seed
            settings["random_state"] = 0
        vars(estimator).update(settings)
        if estimator.warmup_maxsize_by and estimator.niterations == ENDLESS:
            raise UsageError(
                "warmup_maxsize_by is a share of niterations, which a budget lifts. "
                "Set niterations too."
            )
        spec = getattr(estimator, "expression_spec", None)
        if hasattr(spec, "max_parameters"):
            raise UsageError(
                "a ParametricExpressionSpec needs a category for each row, and cases have none. "
                "Leave expression_spec out, or use a TemplateExpressionSpec."
            )
        self._template = Template(spec) if hasattr(spec, "combine") else None

    def _fixed_width(self) -> int | None:
        """The number of columns, if the user's settings list them."""
        costs = self.estimator.complexity_of_variables
        if isinstance(costs, list):
            return len(costs)
        return len(self._template.inputs) if self._template and self._template.inputs else None

    def warm_up(self) -> None:
        """Have Julia compile the search for these operators, on data that mean nothing."""
        width = self._fixed_width() or 2
        data = np.random.default_rng(0).uniform(1, 2, (_WARM_UP_ROWS, width + 1))
        trial = self.around(import_module("sklearn.base").clone(self.estimator), 0, None)
        settings = vars(trial.estimator)
        settings.update(niterations=2, timeout_in_seconds=None)
        # Guesses may name more columns than these, and a log would take this for a real fit.
        settings.update({name: None for name in ("guesses", "logger_spec") if name in settings})
        trial.fit(data[:, :-1], data[:, -1])
        trial.expression()

    def fit(
        self,
        X: Any,
        y: Any,
        on_candidate: OnCandidate | None = None,
        variable_names: Sequence[str] | None = None,
        units: Mapping[str, Any] | None = None,
    ) -> PySR:
        estimator, width = self.estimator, X.shape[1]
        if self._fixed_width() not in (None, width):
            raise NotImplementedError(
                f"the estimator's template or complexity_of_variables is for {self._fixed_width()} "
                f"variables, and this case has {width}"
            )
        if (estimator.select_k_features or 0) > width:
            estimator.select_k_features = None

        hints = self._name_columns(variable_names)
        # A template has no check of units, and that of 0.16 fails inside Julia.
        if self._template is None and self._is_from_1_0:
            hints.update(_unit_arguments(units))

        def on_best(equation: str) -> None:
            formula = self._formula(equation)
            if on_candidate is not None and formula is not None:
                on_candidate(formula)

        # PySR's own timeout starts only after its set-up, which can take seconds.
        deadline = Deadline(estimator.timeout_in_seconds)
        search = PySRSearch(estimator, deadline, on_candidate and on_best)
        with tempfile.TemporaryDirectory(dir=os.getcwd()) as folder:
            vars(estimator).update(temp_equation_file=True, tempdir=folder)
            if hasattr(estimator, "output_directory"):
                estimator.output_directory = None
            with mock.patch("tempfile.tempdir", folder):  # PySR 1.5 ignores its own `tempdir`
                search.fit(X, y, **hints)
        self.out_of_time_ = search.out_of_time
        return self

    def _name_columns(self, names: Sequence[str] | None) -> dict[str, Any]:
        """PySR refuses SymPy's own names, such as `gamma`, so each gets a mark until it returns."""
        if not names:
            return {}
        marked = [f"{re.sub(r'[^A-Za-z0-9]', '_', name)}_{i}" for i, name in enumerate(names)]
        used = marked if self._template is None else [f"x{i}" for i in range(len(names))]
        symbol = import_module("sympy").Symbol
        self._renaming = {symbol(old): symbol(new) for old, new in zip(used, names)}
        return {"variable_names": marked} if self._template is None else {}

    def _formula(self, equation: str) -> Any:
        """A line of the hall of fame as SymPy, or None if it cannot be read."""
        try:
            if self._template is None:
                formula = self._to_sympy(equation, {})
            else:
                formula = self._template.formula(equation, self._to_sympy)
            return formula.xreplace(self._renaming)
        except Exception as error:  # SymPy raises many kinds, and the search must go on
            self.why_no_formula = f"cannot turn {equation!r} into a formula: {error}"
            return None

    def _to_sympy(self, text: str, names: dict[str, Any]) -> Any:
        text = import_module("pysr.utils")._preprocess_julia_floats(str(text))
        names = {**(self.estimator.extra_sympy_mappings or {}), **names}
        return import_module("pysr.export_sympy").pysr2sympy(text, extra_sympy_mappings=names)

    def expression(self) -> Any:
        return self._formula(self.estimator.get_best()["equation"])

    def candidates(self) -> list[Any]:
        formulas = map(self._formula, self.estimator.equations_["equation"])
        return [formula for formula in formulas if formula is not None]


def _unit_arguments(units: Mapping[str, Any] | None) -> dict[str, Any]:
    """PySR takes the units of all quantities or of none, and only SI's dimensions."""
    quantities = [] if units is None else [*units["X"], units["y"]]
    if not quantities or any(each is None or each.keys() - _SI_UNITS.keys() for each in quantities):
        return {}
    *inputs, target = (
        " * ".join(f"{_SI_UNITS[name]}^({power})" for name, power in each.items()) or "1"
        for each in quantities
    )
    return {"X_units": inputs, "y_units": target}
