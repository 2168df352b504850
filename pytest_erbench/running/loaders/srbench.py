"""`srbench:DIR`: a `regressor.py` with `est`, `model` and `eval_kwargs`, run on raw data."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from importlib import import_module
from types import ModuleType
from typing import Any, Iterator, Sequence

import numpy as np

from ...errors import FormulaError, UsageError
from ...formula.parser import parse
from . import answers
from .libraries import adapter_class
from .model import Signature
from .project import PROJECT, import_file, working_in
from .shapes import Allowance, Factory, copy_instance, set_parameters, shorter_limit
from .srbench_reading import FittedData, choose_reading

_TIME_LIMITS = ("max_time", "timeout_in_seconds", "timeout", "stop_time", "time_limit")
_BUDGETS = ("max_evaluations", "max_evals", "max_fit_calls")


def srbench_factory(folder: str, params: dict[str, Any], dialect: str | None) -> Factory:
    """With a `dialect` of the user's, the text is left as the method printed it."""
    path = _regressor_file(folder)
    module = _import_method(path)
    if not hasattr(module, "est"):
        raise UsageError(f"{path} does not define `est`, the estimator instance.")

    def build(allowance: Allowance) -> Method:
        try:
            source, estimator = module, copy_instance(module.est)
        except Exception:  # SRBench never copies `est`, so it may hold a native handle.
            source = _import_method(path)
            estimator = source.est
        return Method(source, estimator, params, allowance, dialect)

    return Factory(build, Allowance._fields)


def _regressor_file(folder: str) -> str:
    given = PROJECT.path(folder)
    path = given if given.endswith(".py") else os.path.join(given, "regressor.py")
    if os.path.isfile(path):
        return path
    # SRBench's `algorithms/NAME` has only the files that install a method.
    parent, name = os.path.split(given)
    meant = os.path.join(os.path.dirname(parent), "experiment", "methods", name)
    hint = f" Did you mean {meant}?" if os.path.isdir(meant) else ""
    raise UsageError(f"there is no {path}. Name the folder that holds `regressor.py`.{hint}")


def _import_method(path: str) -> ModuleType:
    """Import the file as SRBench does: as `methods.NAME.regressor`, from two folders up."""
    folder = os.path.dirname(path)
    methods = os.path.dirname(folder)
    package = f"srbench_methods_{abs(hash(folder))}"
    for name, location in ((package, methods), (f"{package}.method", folder)):
        sys.modules.setdefault(name, ModuleType(name)).__path__ = [location]
    if os.path.dirname(methods) not in sys.path:
        sys.path.append(os.path.dirname(methods))
    # Its folders have the names of the packages that they import, such as sklearn.
    sys.path.sort(key=lambda entry: os.path.abspath(entry) == methods)
    with working_in(PROJECT.directory):
        return import_file(path, f"{package}.method.regressor")


class Method:
    """One fit of `est`. If it is a library's own estimator, that library's adapter drives it."""

    answers_when_interrupted = True

    def __init__(
        self,
        module: ModuleType,
        estimator: Any,
        params: dict[str, Any],
        allowance: Allowance,
        dialect: str | None,
    ) -> None:
        self._estimator, self._params, self._allowance = estimator, params, allowance
        self._model = getattr(module, "model", None)
        self._options = getattr(module, "eval_kwargs", None) or {}
        self._takes_frames = self._options.get("use_dataframe", True)
        self._model_takes_X = self._model is not None and "X" in Signature(self._model).names
        self._pandas = _pandas() if self._takes_frames or self._model_takes_X else None
        if self._takes_frames and self._pandas is None:
            raise UsageError(
                "SRBench methods get a DataFrame, and pandas is not installed for "
                f"{sys.executable}. Install it, or set `use_dataframe` to False in `eval_kwargs`."
            )
        self._details: dict[str, Any] = {}
        self.dialect = dialect or getattr(module, "dialect", None)
        self._configure()

    def _configure(self) -> None:
        """Give the estimator the seed, the limits and the user's parameters."""
        estimator, adapter = self._estimator, adapter_class(self._estimator)
        self._adapter = None
        if adapter is not None:
            set_parameters(estimator, self._params)
            seed = self._params.get("random_state", self._allowance.random_state)
            self._adapter = adapter.around(estimator, *self._allowance._replace(random_state=seed))
            return
        if hasattr(estimator, "random_state"):
            estimator.random_state = self._allowance.random_state
        self._set_time_limit()
        if self._allowance.max_evaluations is not None:
            self._set_budget()
        set_parameters(estimator, self._params)

    def _set_time_limit(self) -> None:
        estimator = self._estimator
        for name in _TIME_LIMITS:
            if hasattr(estimator, name):
                own = getattr(estimator, name)
                limit = self._allowance.max_seconds or shorter_limit(
                    own, self._allowance.time_limit
                )
                # SRBench gives whole seconds, and native code often takes nothing else.
                setattr(estimator, name, limit if isinstance(own, float) else max(1, int(limit)))
                return
        for name in _TIME_LIMITS:  # An estimator may keep its parameters in a dict.
            if name in (self._options.get("test_params") or ()):
                estimator.set_params(**{name: max(1, int(self._allowance.time_limit))})
                return

    def _set_budget(self) -> None:
        for name in _BUDGETS:
            if hasattr(self._estimator, name):
                setattr(self._estimator, name, self._allowance.max_evaluations)
                return
        raise UsageError(
            f"its `est` has none of the attributes {', '.join(_BUDGETS)}, so it cannot keep to a "
            "budget in evaluations. Leave out --erbench-evaluations, and limit the search with "
            "--regressor-param."
        )

    @property
    def warm_up(self) -> Any:
        return getattr(self._adapter or self._estimator, "warm_up", None)

    @property
    def evaluations_(self) -> Any:
        return getattr(self._adapter or self._estimator, "evaluations_", None)

    @property
    def out_of_time_(self) -> Any:
        return getattr(self._adapter, "out_of_time_", None)

    def fit(
        self, X: Any, y: Any, variable_names: Sequence[str] | None = None, on_candidate: Any = None
    ) -> None:
        most = self._options.get("max_train_samples") or len(y)
        if 0 < most < len(y):
            rows = np.random.default_rng(self._allowance.random_state).choice(
                len(y), most, replace=False
            )
            X, y = X[rows], y[rows]
        self._X, self._y, self._names = X.copy(), y.copy(), variable_names
        inputs = self._inputs(X)
        if self._options.get("pre_train"):
            self._options["pre_train"](self._estimator, inputs, y)
            self._configure()  # Some set a time limit of an hour there.
        with _without_stray_alarm():
            if self._adapter is None:
                self._estimator.fit(inputs, y)
            else:
                self._adapter.fit(inputs, y, on_candidate=self._in_plain_text(on_candidate))

    def _in_plain_text(self, on_candidate: Any) -> Any:
        """The adapter reports in its library's dialect, which need not be that of `model`."""
        if on_candidate is None or self.dialect is not None:
            return None
        dialect = getattr(self._adapter, "dialect", None)
        names = self._names if self._takes_frames else None

        def report(formula: Any, evaluations: int | None = None) -> None:
            with contextlib.suppress(FormulaError):
                expression = parse(formula, self._X.shape[1], names, dialect)
                on_candidate(expression.text(self._names), evaluations=evaluations)

        return report

    def expression(self) -> Any:
        if self._model is None:
            return None
        # `model` gets a DataFrame even if `fit` does not, since it needs the names.
        data = {"X": self._frame(self._X)} if self._model_takes_X else {}
        printed = self._model(self._estimator, **data)
        if printed is None or self.dialect is not None:
            return printed
        text = answers.formula_text(printed)
        sample = FittedData(self._X, self._y, self._predicted_on_training_data())
        reading = choose_reading(text, self._names, sample)
        if reading is None or not reading.how:
            return text
        reason = "predict failed" if sample.predicted is None else "checked against predict"
        self._details = {"printed": text, "read": f"{', '.join(reading.how)} ({reason})"}
        return reading.expression.text(self._names)

    def _predicted_on_training_data(self) -> Any:
        try:
            return answers.predictions(self.predict(self._X.copy()), len(self._X))
        except Exception:  # The fault is reported when `predict` is called on the test data.
            return None

    def predict(self, X: Any) -> Any:
        return self._estimator.predict(self._inputs(X))

    def details(self) -> dict[str, Any]:
        return self._details

    def _inputs(self, X: Any) -> Any:
        return self._frame(X) if self._takes_frames else X

    def _frame(self, X: Any) -> Any:
        # `model` functions rename by replacing text, so with columns called x0, x1, ... one that
        # counts from 1 would rename twice. The parser reads x_0 just as well.
        columns = list(self._names or (f"x_{column}" for column in range(X.shape[1])))
        return X if self._pandas is None else self._pandas.DataFrame(X, columns=columns)


def _pandas() -> ModuleType | None:
    try:
        return import_module("pandas")
    except ModuleNotFoundError:
        return None


@contextlib.contextmanager
def _without_stray_alarm() -> Iterator[None]:
    """Cancel an alarm that the fit set and left, as SRBench does, or it would hit the next fit."""
    alarm = getattr(signal, "SIGALRM", None)  # Windows has none
    handler = alarm and signal.getsignal(alarm)
    try:
        yield
    finally:
        if alarm and signal.getsignal(alarm) is not handler:
            signal.alarm(0)
            signal.signal(alarm, handler or signal.SIG_DFL)
