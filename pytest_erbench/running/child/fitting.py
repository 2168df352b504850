"""One fit inside the child: the search with its candidates, the formula, the optional methods."""

from __future__ import annotations

import json
import os
import threading
import time
import traceback
from typing import Any, Callable, Dict, List, NamedTuple, Tuple

from ...errors import ErbenchError, UsageError
from ..loaders import answers
from ..loaders.answers import MAX_MESSAGE_LENGTH, CaseFailure, ProgramCrash, clipped
from ..loaders.model import Model
from ..loaders.project import PROJECT
from .interrupts import Interrupts

Reply = Tuple[Dict[str, Any], List[Any]]

CANDIDATES_FILE = "candidates"
"""Its first line says how formulas are read. The others hold a formula, seconds and evaluations."""
ALWAYS_KEPT = 100
_WRITING_SHARE = 0.01  # of the fit's time; beyond it, only the newest candidate is remembered
_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_MAX_FRAMES = 12
_BUSY_WATCH = 0.05  # seconds for which threads that outlive an interrupt are watched
_BUSY_SHARE = 0.05  # of a core


class Surroundings(NamedTuple):
    """What differs between a child and the caller's own process."""

    caught: type[BaseException]
    """What a regressor may raise at the cost of one case. Anything else is passed on."""
    send: Callable[[Reply], None] | None = None
    """Sends the answer so far, which counts if the next step never ends."""
    watch: Callable[[], None] | None = None
    """Judges the new candidates, where no parent is waiting to do so."""


class Fit:
    def __init__(self, folder: str, interrupts: Interrupts, surroundings: Surroundings) -> None:
        self._interrupts, self._surroundings = interrupts, surroundings
        self._reporter = _Reporter(folder, self._reading, interrupts, surroundings.watch)
        self._model: Model | None = None
        self._has_fitted = False
        self._reply: dict[str, Any] = {"status": "ok"}
        self._arrays: list[Any] = []
        self._note = ""
        self._faults: list[str] = []

    def run(self, build: Callable[[], Model], data: list[Any], hints: dict[str, Any]) -> Reply:
        X, y, probe, *observed = data
        hints = {**hints, "trajectories": list(zip(observed[::2], observed[1::2])) or None}
        originals, threads = (X.tobytes(), y.tobytes()), threading.active_count()
        self._reporter.started, cpu_before = time.perf_counter(), _cpu_seconds()
        self._search(build, X, y, hints)
        self._reply["cpu_seconds"] = round(_cpu_seconds() - cpu_before, 6)
        seconds, model = time.perf_counter() - self._reporter.started, self._model
        self._reply.update(seconds=seconds, changed_inputs=originals != (X.tobytes(), y.tobytes()))
        if self._interrupts.flag.reason():
            self._reply.update(status="timeout", formula=None, was_interrupted=True)
            self._note = ""
            self._reply["is_busy"] = threading.active_count() > threads and _is_busy()
            if model is not None and self._answers_all_the_same(model):
                self._ask_late(model, probe)
        elif model is not None and self._has_fitted:
            if model.ran_out_of_time(seconds):
                self._reply["stopped"] = "clock"
            self._ask_extras(model, probe, self._interrupts.allow)
        self._model = None  # the reporter leads back here, and a cycle is freed only late
        return self._answer()

    def _search(self, build: Callable[[], Model], X: Any, y: Any, hints: dict[str, Any]) -> None:
        def search() -> None:
            self._model = build()
            self._model.fit(X, y, on_candidate=self._reporter.report, **hints)
            self._has_fitted = True
            self._reply.update(formula=self._model.formula(), **self._reading())

        try:
            self._interrupts.allow(search)
        except BaseException as error:
            # A library may turn the interrupt into an exception of its own.
            if not self._interrupts.flag.reason():
                self._note_failure(error)
                expected = (self._surroundings.caught, NotImplementedError, UsageError)
                if not isinstance(error, expected):
                    raise
        finally:
            self._reporter.close()

    def _note_failure(self, error: BaseException) -> None:
        self._note = describe_error(error)
        if isinstance(error, NotImplementedError):
            self._reply["status"] = "unsupported"
        elif isinstance(error, UsageError):
            self._reply["status"] = "misuse"
        else:
            self._reply["status"] = error.status if isinstance(error, CaseFailure) else "error"
        if isinstance(error, ProgramCrash):
            self._reply["exit_code"] = error.exit_code

    def _answers_all_the_same(self, model: Model) -> bool:
        is_willing = getattr(model.estimator, "answers_when_interrupted", False)
        return bool(is_willing) and self._interrupts.flag.reason() == "clock"

    def _ask_late(self, model: Model, probe: Any) -> None:
        """The interrupt has been spent, so only the parent's patience limits these calls."""
        formula = self._attempt("expression", model.formula)
        if not self._faults:
            self._reply.update(status="ok", formula=formula, **self._reading())
            self._ask_extras(model, probe, lambda method: method())

    def _ask_extras(self, model: Model, probe: Any, call: Callable[[Any], Any]) -> None:
        """Call the optional methods. A fault in one of them does not cost a good formula."""
        reply = self._reply
        reply["evaluations"] = model.evaluations()
        if reply["status"] == "ok" and len(probe) and model.has("predict"):
            predicted = self._attempt("predict", lambda: call(lambda: model.predict(probe)))
            self._arrays = [] if predicted is None else [predicted]
        if reply["status"] == "ok" and reply["formula"] is None:
            if self._faults:
                reply["status"] = "timeout" if self._interrupts.flag.reason() else "error"
            elif why := getattr(model.estimator, "why_no_formula", None):
                self._note = str(why)
        if reply["status"] == "ok" and model.has("candidates"):
            reply["front"] = self._attempt("candidates", lambda: call(model.candidates))
        if model.has("details"):
            reply["details"] = self._attempt("details", lambda: call(model.details)) or {}

    def _attempt(self, name: str, method: Callable[[], Any]) -> Any:
        was_stopped = self._interrupts.flag.reason()
        if self._surroundings.send is not None:
            reply, arrays = self._answer()
            self._surroundings.send(({**reply, "next_step": name}, arrays))
        try:
            return method()
        except self._surroundings.caught as error:
            reason = self._interrupts.flag.reason()
            if not reason or self._reply.get("was_interrupted"):
                self._faults.append(f"{name}() failed: {describe_error(error)}")
            elif not was_stopped and reason == "clock":
                self._faults.append(f"{name}() failed: it was still running at the time limit")
        return None

    def _answer(self) -> Reply:
        reply, reporter = dict(self._reply), self._reporter
        if reply.get("evaluations") is None:
            reply["evaluations"] = reporter.evaluations
        faults = [*self._faults, reporter.fault] if reporter.fault else self._faults
        message = "\n".join(filter(None, [self._note, *faults]))
        return {**reply, "message": message, "optional_failed": bool(faults)}, self._arrays

    def _reading(self) -> dict[str, Any]:
        assert self._model is not None
        return {"dialect": self._model.dialect, "took_names": self._model.took_names}


class _Reporter:
    """`on_candidate`, which any thread may call, and the fit's clock.

    It writes to a file, which never makes the method wait and outlives a child that is killed.
    """

    def __init__(
        self,
        folder: str,
        reading: Callable[[], dict[str, Any]],
        interrupts: Interrupts,
        watch: Callable[[], None] | None,
    ) -> None:
        """`reading` says how the formulas are read. The clock stands still while `watch` runs."""
        self.started = time.perf_counter()
        self.fault: str | None = None
        self.evaluations: int | None = None
        self._path = os.path.join(folder, CANDIDATES_FILE)
        self._reading, self._interrupts, self._watch = reading, interrupts, watch
        self._lock = threading.RLock()
        self._is_closed = False
        self._unwritten: tuple[Any, float, int | None] | None = None
        self._last_text = ""
        self._lines = 0
        self._writing_seconds = 0.0

    def __deepcopy__(self, memo: Any) -> _Reporter:
        """An estimator that keeps `on_candidate` may be copied."""
        return self

    def report(self, formula: Any, evaluations: Any = None) -> None:
        with self._lock:
            now = time.perf_counter()
            if self._is_closed:
                return
            seconds = now - self.started
            try:
                if evaluations is not None:
                    evaluations = self.evaluations = answers.count(evaluations)
            except answers.InvalidAnswer as error:
                self._refuse(error)
                return
            if self._lines >= ALWAYS_KEPT and self._writing_seconds > _WRITING_SHARE * seconds:
                self._unwritten = formula, seconds, evaluations
                return
            if self._interrupts.check():  # for a method that misses the signal
                return
            self._write(formula, seconds, evaluations)
            if self._watch is not None:
                self._watch()
                self.started = time.perf_counter() - seconds
                self._interrupts.check()
            self._writing_seconds += time.perf_counter() - now

    def close(self) -> None:
        with self._lock:
            if self._unwritten is not None:
                self._write(*self._unwritten)
            self._is_closed = True
            if self._lines:
                self._file.close()

    def _write(self, formula: Any, seconds: float, evaluations: int | None) -> None:
        self._unwritten = None
        try:
            text = answers.formula_text(formula)
            if text == self._last_text:
                return
            line = json.dumps([text, seconds, evaluations]) + "\n"
            if not self._lines:
                line = json.dumps(self._reading()) + "\n" + line
                self._file = open(self._path, "wb", buffering=0)  # noqa: SIM115
            self._last_text, self._lines = text, self._lines + 1
            self._file.write(line.encode())
        except Exception as error:
            self._refuse(error)

    def _refuse(self, error: Exception) -> None:
        """A bad report is left out and noted. Raising would cost a fit that may yet succeed."""
        self.fault = self.fault or f"on_candidate() failed: {describe_error(error)}"


def describe_error(error: BaseException) -> str:
    """One line that says what happened, then the traceback, if the regressor has a part in it."""
    if isinstance(error, ErbenchError):
        return clipped(str(error), 4 * MAX_MESSAGE_LENGTH)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_PACKAGE, "<frozen "))
        and not frame.filename.endswith(os.path.join("importlib", "__init__.py"))
    ]
    lines = [clipped(_headline(error))]
    if error.__cause__ is not None:
        lines.append(clipped(f"Caused by {_headline(error.__cause__)}"))
    if frames:
        lines.append("Traceback (most recent call last):")
        lines += [clipped(text.rstrip()) for text in traceback.format_list(frames[-_MAX_FRAMES:])]
    return "\n".join(lines)


def _headline(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"SystemExit: the regressor called sys.exit({error.code!r})"
    *place, summary = traceback.format_exception_only(type(error), error)
    if isinstance(error, SyntaxError):
        return (summary + "".join(place)).rstrip()
    return ("".join(place) + summary).rstrip() + _path_hint(error)


def _path_hint(error: BaseException) -> str:
    name = error.filename if isinstance(error, FileNotFoundError) else None
    if isinstance(name, (str, os.PathLike)) and os.path.exists(PROJECT.path(name)):
        return f". A regressor runs in a scratch directory: use the full path, {PROJECT.path(name)}"
    return ""


def _cpu_seconds() -> float:
    """Of all this process's threads, and of its subprocesses that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _is_busy() -> bool:
    """Whether other threads go on with the search, which would slow the next case."""
    before = time.process_time()
    time.sleep(_BUSY_WATCH)
    return time.process_time() - before > _BUSY_SHARE * _BUSY_WATCH
