"""Fits under limits, in a warm child that is replaced when it is lost."""

from __future__ import annotations

import base64
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, cast

from ..errors import UsageError
from .arguments import registered_regressors
from .attempt import Attempt, called_after
from .fits import FitRequest, FitResult, IsLaw, Limits, RegressorInfo
from .process import GB, ChildLost, ChildProcess, ChildTimeout, EndedFromOutside, ThisProcess
from .secrets import Secrets
from .specs import RegressorSpec
from .used_files import OBJECT, UsedFiles, inputs

__all__ = ["FitRequest", "FitResult", "Limits", "RegressorInfo", "Runner"]

LONG_START = 5.0  # seconds after which the user is told why nothing happens
_LONGEST_GRACE = 120.0
_MB = 2**20


class StartInterrupted(UsageError):
    """Something outside ended the child while it started, so the next start may work."""


class Runner:
    """Runs one regressor, one fit at a time.

    In-process there are no limits, and the regressor's exceptions propagate. `notify` is called,
    perhaps from another thread, with a sentence when a start is long.
    """

    def __init__(
        self,
        spec: RegressorSpec,
        limits: Limits,
        directory: Path,
        in_process: bool = False,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        if in_process and spec.python:
            raise UsageError(
                f"regressor {spec.label!r} cannot run both in this process and under another "
                "interpreter. Drop --regressor-python, or --erbench-in-process and --pdb."
            )
        self.spec, self.limits = spec, limits
        self._directory = Path(directory).absolute()
        self._in_process, self._notify = in_process, notify or (lambda _: None)
        self.secrets = Secrets(spec.secrets(), spec.params.values())
        """All that comes from the regressor passes through this."""
        folder = spec.project_folder(self._directory)
        self.files = UsedFiles(folder, spec.checkout[1] if spec.checkout else folder)
        self._aborted = threading.Event()
        self._host: ChildProcess | ThisProcess | None = None
        self._info = RegressorInfo(None)
        self._failure: str | None = None
        self._warm = False
        self._start_seconds = 0.0
        self._fits_in_child = 0
        self._fresh_memory = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(self) -> RegressorInfo:
        """Import the regressor and construct it once."""
        if self._failure is not None:  # a start that failed is not tried for every case
            raise UsageError(self._failure)
        if self._host is None:
            setup = self._setup()
            self._host = self._launch()
            self._start_seconds, self._fits_in_child = 0.0, 0
            self.files.follow(self._host.folder)
            info = self.secrets.hide(self._start_step("load", setup)["info"])
            held = {OBJECT: self.spec.held.digest} if self.spec.held else {}
            self._info = RegressorInfo(**info, files=inputs(self.files.digests) | held)
        return self._info

    def start(self) -> RegressorInfo:
        """Load the regressor and warm it up, unless that is done."""
        if self._host is not None and not self._host.is_idle():
            self._stop()  # it died between cases, which is not the next case's fault
        info = self.load()
        if not self._warm:
            self._start_step("warm_up", {})
            self._check_room()
            self._warm = True
        return info

    def fit(self, request: FitRequest, is_law: IsLaw | None = None) -> FitResult:
        """Fit one case, ending at the first candidate that `is_law` accepts.

        Raises UsageError if no child can be started for it, or if the regressor raises one.
        """
        try:
            result = self._fit_fairly(request, is_law)
        except StartInterrupted as error:
            result = FitResult("interrupted", message=str(error))
        if result.status == "misuse":
            raise UsageError(self._cannot("run", result.message))
        return cast(FitResult, self.secrets.hide(result))

    def abort(self) -> None:
        """From another thread, make the child's present fit and all later ones `interrupted`."""
        self._aborted.set()

    def close(self) -> None:
        """End the child. A later fit starts another."""
        self._stop(gently=True)

    def _fit_fairly(self, request: FitRequest, is_law: IsLaw | None) -> FitResult:
        """Try again in a new child if the case may not be to blame for the old one's end."""
        self.start()
        earlier_fits, growth = self._fits_in_child, self._memory() - self._fresh_memory
        attempt, result = self._attempt(request, is_law)
        may_have_leaked = attempt.was_over_memory and earlier_fits > 0 and growth > _MB
        if not (attempt.was_terminated or may_have_leaked):
            return result
        self._stop()
        self.start()
        attempt, result = self._attempt(request, is_law)
        if may_have_leaked and not attempt.was_over_memory:
            leak = (
                f"the regressor leaks memory: it grew by {growth / _MB:,.0f} MB in {earlier_fits} "
                "earlier fit(s) and passed --erbench-memory, so this case ran again in a new child"
            )
            return replace(result, message=f"{result.message}\n{leak}".lstrip())
        return result

    def _attempt(self, request: FitRequest, is_law: IsLaw | None) -> tuple[Attempt, FitResult]:
        host = self._host
        assert host is not None
        # Waiting for a fit to stop is worth as much time as a new child would cost.
        grace = max(self.limits.grace, min(self._start_seconds, _LONGEST_GRACE))
        attempt = Attempt(host, replace(self.limits, grace=grace), self.spec.dialect)
        self._fits_in_child += 1
        try:
            result = attempt.run(request, is_law)
        except BaseException:
            if not self._in_process:  # Ctrl-C: the child is in the middle of a fit
                self._stop()
            raise
        self.secrets.add_variables(attempt.variables)
        is_first = self._fits_in_child == 1
        mapped = host.mapped_files() if is_first and isinstance(host, ChildProcess) else ()
        self.files.read_log(after_fit=True, mapped=mapped)
        if not attempt.keeps_child:
            self._stop()
        return attempt, replace(result, output=host.take_output())

    def _stop(self, gently: bool = False) -> None:
        host, self._host, self._warm = self._host, None, False
        if host is not None:
            host.stop(gently)

    def _launch(self) -> ChildProcess | ThisProcess:
        if self._in_process:
            return ThisProcess()
        try:
            return ChildProcess(self.spec, self._directory, self.limits.threads, self._aborted)
        except OSError as error:
            hint = " Check --regressor-python." if self.spec.python else ""
            raise self._fail("start", f"{error}.{hint}") from None

    def _setup(self) -> dict[str, Any]:
        spec = self.spec
        setup = {
            "spec": spec.spec,
            "params": dict(spec.param_texts),
            "dialect": spec.dialect,
            "registry": {**registered_regressors(), **spec.registered},
            "directory": str(self._directory),
            "path": [] if spec.python else [os.path.abspath(entry) for entry in sys.path],
            "time_limit": self.limits.time_limit,
            "evaluations": self.limits.evaluations,
            "seconds": self.limits.seconds,
        }
        if spec.held is None:
            return setup
        if self._in_process:
            return {**setup, "object": spec.held.contents}
        return {**setup, "object": base64.b64encode(spec.held.pickled).decode()}

    def _start_step(self, step: str, request: dict[str, Any]) -> dict[str, Any]:
        host, seconds, verb = self._host, self.limits.startup, step.replace("_", " ")
        assert host is not None
        doing = "loading" if step == "load" else "warming up"
        notice = f"{self.spec.label} is {doing}, which does not count against its time limit"
        started = time.monotonic()
        try:
            with called_after(LONG_START, lambda: self._notify(notice)):
                reply, _ = host.ask({"do": step, **request}, seconds)
        except ChildTimeout:
            reply = {"status": "timeout", "message": f"it was not ready after {seconds:g} s."}
        except ChildLost as loss:
            reply = {"status": "crash", "message": f"its process {loss}."}
            if isinstance(loss, EndedFromOutside):
                self._stop()
                raise StartInterrupted(self._cannot(verb, reply["message"])) from None
        except BaseException:
            self._stop()
            raise
        self._start_seconds += time.monotonic() - started
        self.secrets.add_variables(reply.get("variables", {}))
        if reply["status"] != "ok":
            self._stop()
            output = host.take_output().strip()
            raise self._fail(
                verb, reply["message"] + (f"\nIts output:\n{output}" if output else "")
            )
        host.take_output()
        self.files.read_log(after_fit=False)
        return reply

    def _memory(self) -> int:
        """The bytes that the child holds, if there is a limit on them."""
        limit = self.limits.memory_gb
        if limit is None or not isinstance(self._host, ChildProcess):
            return 0
        return self._host.memory(exact_above=limit * GB)

    def _check_room(self) -> None:
        self._fresh_memory, limit = self._memory(), self.limits.memory_gb
        if limit is not None and (used := self._fresh_memory / GB) > limit:
            self._stop()
            cause = f"it holds {used:.2f} GB before any fit. Raise --erbench-memory={limit:g}."
            raise self._fail("start", cause)

    def _fail(self, verb: str, cause: str) -> UsageError:
        self._failure = self._cannot(verb, cause)
        return UsageError(self._failure)

    def _cannot(self, verb: str, cause: str) -> str:
        under = f" under `{self.spec.python}`" if self.spec.python else ""
        message = f"cannot {verb} regressor {self.spec.label!r}{under}: {cause}"
        return str(self.secrets.hide(message))
