"""One attempt at a fit, as the parent sees it: waiting, interrupting, and making out the result."""

from __future__ import annotations

import json
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .child.fitting import ALWAYS_KEPT, CANDIDATES_FILE, Reply
from .child.interrupts import REPEAT_SECONDS, StopFlag
from .fits import Candidate, FitRequest, FitResult, IsLaw, Limits
from .process import (
    ChildLost,
    ChildProcess,
    ChildTimeout,
    EndedFromOutside,
    OverMemory,
    ThisProcess,
)

_STEPS_PER_DECADE = 20
_WORTH_A_LOOK = 0.05  # seconds of a fit, beside which listing its processes is cheap
_POLITE_ENDINGS = (-signal.SIGTERM, -signal.SIGINT)


@contextmanager
def called_after(seconds: float, function: Callable[[], None]) -> Iterator[None]:
    """Call it from another thread, unless the block has ended by then."""
    timer = threading.Timer(seconds, function)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


class Attempt:
    """After `run`, the attributes say whether to keep the child and whether to try again."""

    def __init__(
        self, host: ChildProcess | ThisProcess, limits: Limits, dialect: str | None
    ) -> None:
        self.keeps_child = True
        self.was_over_memory = False
        self.was_terminated = False
        """Whether it died of a signal that may have come from outside, or from the method."""
        self.variables: dict[str, str] = {}
        """The environment variables that the fit set."""
        self._host, self._limits, self._dialect = host, limits, dialect
        latest_second = limits.timeout if isinstance(host, ChildProcess) else math.inf
        self._trace = _Trace(host.folder, dialect, latest_second)
        self._flag = StopFlag(str(host.folder))
        self._flag.clear()
        self._reply: Reply = {"status": "timeout", "was_interrupted": True}, []
        self._is_late = False

    def run(self, request: FitRequest, is_law: IsLaw | None) -> FitResult:
        hints = {name: getattr(request, name) for name in ("description", "units", "state")}
        hints["variable_names"] = request.variable_names and list(request.variable_names)
        message = {
            "do": "fit",
            "seed": int(request.seed),
            "hints": hints,
            "evaluations": self._limits.evaluations,
        }
        observed = (array for trajectory in request.trajectories or () for array in trajectory)
        data = (request.X, request.y, request.probe, *observed)
        started = time.perf_counter()
        try:
            if isinstance(self._host, ThisProcess):
                watch = None if is_law is None else lambda: self._judge_all(is_law)
                self._reply = self._host.ask(message, math.inf, data, watch)
            else:
                self._host.send(message, data)
                # Judging may be slow, and must not delay the interrupt.
                interrupt = partial(self._interrupt, self._host)
                with called_after(self._limits.timeout, interrupt) if is_law else nullcontext():
                    self._follow(self._host, is_law)
                self._add_helpers_cpu(self._host)
        except ChildLost as loss:
            self._note_loss(loss)
        self._trace.read()
        self._reply[0].setdefault("seconds", time.perf_counter() - started)
        if is_law is not None:  # so the result does not depend on how quickly we judged
            self._judge_all(is_law)
        return self._result()

    def _judge_all(self, is_law: IsLaw) -> None:
        self._trace.read()
        while self._trace.is_behind:
            self._trace.judge_next(is_law)
        if self._trace.found is not None:
            self._flag.set("found")

    def _follow(self, child: ChildProcess, is_law: IsLaw | None) -> None:
        limits = self._limits
        interrupt_at, kill_at = time.monotonic() + limits.timeout, math.inf
        while True:
            judge = is_law if kill_at == math.inf else None
            until = 0.0 if judge and self._trace.is_behind else min(interrupt_at, kill_at)
            # The clock is read first, so an answer that came while we were suspended is in time.
            now, reply = time.monotonic(), child.receive(until, limits.memory_gb)
            if reply is not None:
                self._reply = reply
                if "next_step" not in reply[0]:
                    # What an interrupted search leaves running would slow the next case.
                    if self._flag.reason():
                        self.keeps_child = not (
                            reply[0].get("is_busy") or child.has_new_processes()
                        )
                    return
                if kill_at < math.inf:  # it has stopped, and each of its last steps gets a grace
                    kill_at = time.monotonic() + limits.grace
            elif now >= kill_at:
                raise ChildTimeout
            elif now >= interrupt_at:
                self._interrupt(child)
                interrupt_at = time.monotonic() + REPEAT_SECONDS
                kill_at = min(kill_at, time.monotonic() + limits.grace)
            elif judge:
                self._trace.read()
                self._trace.judge_next(judge)
                if self._trace.found is not None:
                    self._flag.set("found")
                    interrupt_at = now

    def _add_helpers_cpu(self, child: ChildProcess) -> None:
        reply = self._reply[0]
        if "cpu_seconds" in reply and (child.helpers_cpu or reply["seconds"] >= _WORTH_A_LOOK):
            reply["cpu_seconds"] = round(max(reply["cpu_seconds"] + child.take_helpers_cpu(), 0), 6)

    def _interrupt(self, child: ChildProcess) -> None:
        self._flag.set("clock")  # unless the law was found first
        self._is_late = self._flag.reason() == "clock"
        child.interrupt()

    def _note_loss(self, loss: ChildLost) -> None:
        self.keeps_child = False
        reply = self._reply[0]
        is_stopping = self._is_late or self._trace.found is not None
        self.was_over_memory = isinstance(loss, OverMemory) and not is_stopping
        self.was_terminated = loss.exit_code in _POLITE_ENDINGS and not is_stopping
        if isinstance(loss, ChildTimeout):
            what = "it was still running at the time limit"
        else:
            what = f"the regressor's process {loss}"
        if isinstance(loss, EndedFromOutside):
            self._reply = {"status": "interrupted", "message": what}, []
        elif reply["status"] == "ok" and (reply["formula"] is not None or self._reply[1]):
            notes = [reply["message"], f"{reply['next_step']}() failed: {what}"]
            reply.update(message="\n".join(filter(None, notes)), optional_failed=True)
        elif reply["status"] in ("ok", "timeout"):  # any other status is an earlier failure
            if is_stopping or isinstance(loss, ChildTimeout):
                self._reply = {"status": "timeout", "was_interrupted": True}, []
            else:
                self._reply = {"status": "crash", "message": what}, []

    def _result(self) -> FitResult:
        reply, arrays = self._reply
        self.was_terminated |= reply.pop("exit_code", None) in _POLITE_ENDINGS  # of a `cmd:`
        self.variables = reply.pop("variables", {})
        was_interrupted = reply.pop("was_interrupted", False)
        for name in ("next_step", "is_busy"):
            reply.pop(name, None)
        reply["dialect"] = self._dialect or reply.get("dialect")
        result = FitResult(predicted=arrays[0] if arrays else None, **reply)
        if was_interrupted or result.status == "timeout":
            result = replace(result, stopped="clock")
        if was_interrupted and self._is_late:  # the child's clock started a little after ours
            result = replace(result, seconds=max(result.seconds, self._limits.timeout))
        if candidates := self._trace.candidates:
            result = self._with_candidates(result, candidates)
        if result.status == "timeout":
            headline = f"no answer within {self._limits.timeout:g} s (--erbench-timeout)"
            result = replace(result, message=f"{headline}\n{result.message}".rstrip())
        return result

    def _with_candidates(self, result: FitResult, candidates: list[Candidate]) -> FitResult:
        """The last candidate is the answer if it is the law that we waited for, or time ran out."""
        trace, last = self._trace, candidates[-1]
        is_found = trace.found is not None and result.status != "interrupted"
        result = replace(result, trace=tuple(candidates))
        if is_found or result.evaluations is None:
            result = replace(result, evaluations=last.evaluations)
        if is_found:
            result = replace(result, stopped="found")
            if result.formula != last.formula:  # all else that came back is of a later model
                result = replace(result, formula=None, message="", predicted=None, front=None)
        if result.formula is None:
            result = replace(result, dialect=trace.dialect, took_names=trace.took_names)
            if is_found or result.status == "timeout":
                result = replace(result, status="ok", formula=last.formula)
        return result


class _Trace:
    """Reads the candidates that the child writes, and looks for the law among them.

    After the first ones, it keeps the last of each step on a log scale of time and of evaluations.
    """

    def __init__(self, folder: Path, dialect: str | None, latest_second: float) -> None:
        """`dialect` overrides the method's. Candidates after `latest_second` do not count."""
        self.dialect: Any = dialect
        self.took_names = False
        self.found: Candidate | None = None
        self.candidates: list[Candidate] = []
        """Once the law is found, they end with it."""
        self._path, self._latest_second = folder / CANDIDATES_FILE, latest_second
        self._offset = self._judged = 0
        self._path.unlink(missing_ok=True)

    def read(self) -> None:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self._offset)
            while self.found is None and (line := file.readline()).endswith(b"\n"):
                self._offset += len(line)
                if isinstance(entry := json.loads(line), dict):
                    self.dialect = self.dialect or entry["dialect"]
                    self.took_names = entry["took_names"]
                elif (candidate := Candidate(*entry)).seconds <= self._latest_second:
                    self._keep(candidate)

    @property
    def is_behind(self) -> bool:
        return self._judged < len(self.candidates)

    def judge_next(self, is_law: IsLaw) -> None:
        if self.is_behind:
            candidate = self.candidates[self._judged]
            self._judged += 1
            if is_law(candidate.formula, self.dialect, self.took_names):
                self.found = candidate
                del self.candidates[self._judged :]

    def _keep(self, candidate: Candidate) -> None:
        if len(self.candidates) > ALWAYS_KEPT and _step(self.candidates[-1]) == _step(candidate):
            self.candidates.pop()
            self._judged = min(self._judged, len(self.candidates))
        self.candidates.append(candidate)


def _step(candidate: Candidate) -> list[int]:
    amounts = (1000 * candidate.seconds, candidate.evaluations or 0)
    return [math.floor(_STEPS_PER_DECADE * math.log10(max(amount, 1))) for amount in amounts]
