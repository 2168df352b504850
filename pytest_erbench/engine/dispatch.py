"""Run jobs on any `concurrent.futures.Executor`: threads here, or a cluster's workers."""

from __future__ import annotations

import atexit
import os
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..errors import UsageError
from ..options import Settings
from ..problems.conditions import Axis
from ..results.environment import Environment
from ..results.record import Record
from ..running.runner import RegressorInfo
from .environment import describe_machine, usable_cores
from .harness import Harness
from .plan import Job
from .run import Run

_IDLE_SECONDS = 120.0
"""A cluster's worker is not told that a run has ended, so it ends a child after this long."""
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class HarnessPool:
    """Lends warm harnesses, in whichever process it is used. It can be pickled."""

    settings: Settings
    axes: Mapping[str, Axis]
    directory: Path
    threads: int = 1
    notify: Callable[[str], None] | None = None
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    lent: set[Harness] = field(default_factory=set)

    @contextmanager
    def borrow(self) -> Iterator[Harness]:
        directory = self.directory if self.directory.is_dir() else Path.cwd()
        harness = _SHELF.take(self.key)
        harness = harness or Harness(self.settings, self.axes, directory, self.threads, self.notify)
        self.lent.add(harness)
        try:
            yield harness
        except BaseException:
            harness.close()
            raise
        finally:
            self.lent.discard(harness)
        _SHELF.put(self.key, harness)

    def describe(self) -> tuple[Environment, dict[str, RegressorInfo]]:
        with self.borrow() as harness:
            regressors = harness.load()
        return describe_machine(regressors, self.directory), regressors

    def run(self, job: Job) -> Record:
        with self.borrow() as harness:
            return harness.run(job).record

    def close(self) -> None:
        while harness := _SHELF.take(self.key):
            harness.close()


class _Shelf:
    """This process's idle harnesses, each with the timer that will close it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[Harness, tuple[str, threading.Timer]] = {}

    def put(self, key: str, harness: Harness) -> None:
        timer = threading.Timer(_IDLE_SECONDS, self._close, [harness])
        timer.daemon = True
        with self._lock:
            self._idle[harness] = key, timer
        timer.start()

    def take(self, key: str) -> Harness | None:
        with self._lock:
            harness = next((each for each, (own, _) in self._idle.items() if own == key), None)
            if harness is not None:
                self._idle.pop(harness)[1].cancel()
        return harness

    def close_all(self) -> None:
        for harness in list(self._idle):
            self._close(harness)

    def _close(self, harness: Harness) -> None:
        with self._lock:
            was_idle = self._idle.pop(harness, None)
        if was_idle:
            harness.close()


_SHELF = _Shelf()
atexit.register(_SHELF.close_all)
if hasattr(os, "register_at_fork"):  # a forked worker must not share its parent's children
    os.register_at_fork(after_in_child=partial(_Shelf.__init__, _SHELF))


class _InlineExecutor(futures.Executor):
    """Runs each call at once in the caller's thread, where a debugger can reach it."""

    def submit(
        self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any
    ) -> futures.Future[_Result]:
        future: futures.Future[_Result] = futures.Future()
        future.set_result(fn(*args, **kwargs))
        return future


@contextmanager
def local_workers(
    pool: HarnessPool, workers: int
) -> Iterator[tuple[HarnessPool, futures.Executor]]:
    """Threads that share this machine's cores. The fits are in children, so threads are enough."""
    pool = replace(pool, threads=max(1, usable_cores() // workers))
    threads = _InlineExecutor() if pool.settings.in_process else futures.ThreadPoolExecutor(workers)
    try:
        yield pool, threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for harness in list(pool.lent):  # after Ctrl-C or an error, nobody waits for these fits
            harness.abort()
        threads.shutdown()
        pool.close()


def dispatch(
    run: Run, submit: Callable[[Job], futures.Future[Record]], at_once: int
) -> Iterator[Record]:
    """Keep `at_once` of the run's waiting jobs under way, and yield each record that is added."""
    started: dict[futures.Future[Record], Job] = {}
    queue = run.waiting[::-1]
    try:
        while queue or started:
            while queue and len(started) < at_once:
                job = queue.pop()
                started[submit(job)] = job
            for future in futures.wait(started, return_when=futures.FIRST_COMPLETED).done:
                job = started.pop(future)
                record = _record_of(future, job, run)
                if record is None or run.add(record):
                    queue = run.next_jobs({each.id for each in started.values()})[::-1]
                if record is not None:
                    yield record
    finally:
        for future in started:
            future.cancel()


def _record_of(future: futures.Future[Record], job: Job, run: Run) -> Record | None:
    try:
        return future.result()
    except UsageError:
        raise
    except Exception as error:  # a harness makes a record of every fault, so this is the executor's
        return run.lose(job, f"the executor lost this case: {error!r}")
