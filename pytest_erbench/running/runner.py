"""Fits under limits, in a warm child that is replaced when it is lost."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from ..errors import UsageError
from .fits import Candidate, FitRequest, FitResult, IsLaw, Limits, RegressorInfo
from .in_process import ThisProcess
from .process import GB, ChildLost, ChildProcess, ChildTimeout
from .redaction import HIDDEN, redact
from .specs import RegressorSpec, registered_regressors

__all__ = ["Candidate", "FitRequest", "FitResult", "Limits", "RegressorInfo", "Runner"]

_SHORTEST_SECRET = 6  # hiding a shorter value would garble ordinary output


class Runner:
    """Runs one regressor. In-process there are no limits, and its exceptions propagate."""

    def __init__(
        self,
        spec: RegressorSpec,
        limits: Limits,
        directory: Path,
        in_process: bool = False,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        if in_process and spec.python is not None:
            raise UsageError(
                f"regressor {spec.label!r} cannot run both in this process and under another "
                "interpreter. Drop --regressor-python, or --erbench-in-process and --pdb."
            )
        self.spec, self.limits = spec, limits
        self._directory = Path(directory).absolute()
        self._in_process = in_process
        self._secrets = [secret for secret in spec.secrets() if len(secret) >= _SHORTEST_SECRET]
        self._host: ChildProcess | ThisProcess | None = None
        self._info = RegressorInfo(None)
        self._warm = False
        self._failure: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(self) -> RegressorInfo:
        """Import the regressor and construct it once."""
        if self._failure is not None:  # a start that failed or hung is not tried for every case
            raise UsageError(self._failure)
        if self._host is None:
            self._host = self._launch()
            self._info = RegressorInfo(self._start_step("load", self._setup())["version"])
        return self._info

    def start(self) -> RegressorInfo:
        """Load the regressor and warm it up, unless that is done."""
        if self._warm and self._host is not None and not self._host.is_idle():
            self._stop()  # it died between cases, which is not the next case's fault
        info = self.load()
        if not self._warm:
            self._start_step("warm_up", {})
            self._check_room()
            self._warm = True
        return info

    def fit(self, request: FitRequest, is_law: IsLaw | None = None) -> FitResult:
        """Fit one case. Raises UsageError only if no child can be started for it."""
        self.start()
        host = self._host
        assert host is not None
        names = None if request.variable_names is None else list(request.variable_names)
        hints = {"variable_names": names, "description": request.description}
        message = {"do": "fit", "seed": int(request.seed), "hints": hints}
        data = (request.X, request.y, request.probe)
        started = time.perf_counter()
        try:
            reply, arrays = host.ask(message, data, self.limits.timeout, self.limits.memory_gb)
        except ChildLost as loss:
            reply, arrays = {**self._loss(loss), "seconds": time.perf_counter() - started}, []
            self._stop()
        except BaseException:
            if not self._in_process:  # Ctrl-C: the child is in the middle of a fit
                self._stop()
            raise
        reply.update(message=reply.get("message", ""), output=host.output.take())
        for key in ("message", "output", "details") if self._secrets else ():
            reply[key] = self._hide_secrets(reply.get(key, {}))
        reply["dialect"] = self.spec.dialect or reply.get("dialect")
        return FitResult(predicted=arrays[0] if arrays else None, **reply)

    def close(self) -> None:
        self._stop(gently=True)

    def _stop(self, gently: bool = False) -> None:
        host, self._host, self._warm = self._host, None, False
        if host is not None:
            host.stop(gently)

    def _launch(self) -> ChildProcess | ThisProcess:
        if self._in_process:
            return ThisProcess()
        try:
            return ChildProcess(self.spec.python, self._directory, self.limits.threads)
        except OSError as error:
            hint = " Check --regressor-python." if self.spec.python else ""
            raise self._fail("start", f"{error.strerror}: {error.filename!r}.{hint}") from None

    def _setup(self) -> dict[str, Any]:
        assert self._host is not None
        return {
            "spec": self.spec.spec,
            "params": dict(self.spec.param_texts),
            "registry": {**registered_regressors(), **self.spec.registered},
            "directory": str(self._directory),
            "path": [] if self.spec.python else [os.path.abspath(entry) for entry in sys.path],
            "scratch": str(self._host.scratch),
            "time_limit": self.limits.time_limit,
        }

    def _start_step(self, step: str, request: dict[str, Any]) -> dict[str, Any]:
        host, seconds = self._host, self.limits.startup
        assert host is not None
        try:
            if step == "load" and isinstance(host, ChildProcess):
                host.connect(seconds)
            reply, _ = host.ask({"do": step, **request}, (), seconds)
        except ChildTimeout:
            reply = {"status": "timeout", "message": f"it was not ready after {seconds:g} s."}
        except ChildLost as loss:
            reply = {"status": "crash", "message": f"its process {loss}."}
        except BaseException:
            self._stop()
            raise
        if reply["status"] != "ok":
            self._stop()
            output = host.output.take().strip()
            cause = reply["message"] + (f"\nIts output:\n{output}" if output else "")
            raise self._fail(step.replace("_", " "), cause)
        host.output.take()
        return reply

    def _check_room(self) -> None:
        limit = self.limits.memory_gb
        if limit is not None and isinstance(self._host, ChildProcess):
            used = self._host.memory(limit * GB) / GB
            if used > limit:
                self._stop()
                cause = f"it holds {used:.2f} GB before any fit. Raise --erbench-memory={limit:g}."
                raise self._fail("start", cause)

    def _fail(self, verb: str, cause: str) -> UsageError:
        under = f" under `{redact(self.spec.python)}`" if self.spec.python else ""
        self._failure = self._hide_secrets(
            f"cannot {verb} regressor {self.spec.label!r}{under}: {cause}"
        )
        return UsageError(self._failure)

    def _loss(self, loss: ChildLost) -> dict[str, Any]:
        if isinstance(loss, ChildTimeout):
            message = f"no answer within {self.limits.timeout:g} s (--erbench-timeout)"
            return {"status": "timeout", "message": message}
        return {"status": "crash", "message": f"the regressor's process {loss}"}

    def _hide_secrets(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._hide_secrets(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._hide_secrets(item) for item in value]
        for secret in self._secrets if isinstance(value, str) else ():
            value = value.replace(secret, HIDDEN)
        return value
