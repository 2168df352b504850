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
from ..results.record import Record
from .bench import Bench
from .environment import describe_machine, usable_cores
from .plan import Job
from .run import Run

_IDLE_SECONDS = 120.0
"""A cluster's worker is not told that a run has ended, so it ends a child after this long."""
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class BenchPool:
    """Lends warm benches, in whichever process it is used. It can be pickled."""

    settings: Settings
    axes: Mapping[str, Axis]
    directory: Path
    threads: int = 1
    notify: Callable[[str], None] | None = None
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    lent: set[Bench] = field(default_factory=set)

    @contextmanager
    def borrow(self) -> Iterator[Bench]:
        directory = self.directory if self.directory.is_dir() else Path.cwd()
        bench = _SHELF.take(self.key)
        bench = bench or Bench(self.settings, self.axes, directory, self.threads, self.notify)
        self.lent.add(bench)
        try:
            yield bench
        except BaseException:
            bench.close()
            raise
        finally:
            self.lent.discard(bench)
        _SHELF.put(self.key, bench)

    def describe(self) -> dict[str, Any]:
        with self.borrow() as bench:
            return describe_machine(bench.load(), self.directory)

    def run(self, job: Job) -> Record:
        with self.borrow() as bench:
            return bench.run(job).record

    def close(self) -> None:
        while bench := _SHELF.take(self.key):
            bench.close()


class _Shelf:
    """This process's idle benches, each with the timer that will close it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[Bench, tuple[str, threading.Timer]] = {}

    def put(self, key: str, bench: Bench) -> None:
        timer = threading.Timer(_IDLE_SECONDS, self._close, [bench])
        timer.daemon = True
        with self._lock:
            self._idle[bench] = key, timer
        timer.start()

    def take(self, key: str) -> Bench | None:
        with self._lock:
            bench = next((each for each, (own, _) in self._idle.items() if own == key), None)
            if bench is not None:
                self._idle.pop(bench)[1].cancel()
        return bench

    def close_all(self) -> None:
        for bench in list(self._idle):
            self._close(bench)

    def _close(self, bench: Bench) -> None:
        with self._lock:
            was_idle = self._idle.pop(bench, None)
        if was_idle:
            bench.close()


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
def local_workers(pool: BenchPool, workers: int) -> Iterator[tuple[BenchPool, futures.Executor]]:
    """Threads that share this machine's cores. The fits are in children, so threads are enough."""
    pool = replace(pool, threads=max(1, usable_cores() // workers))
    threads = _InlineExecutor() if pool.settings.in_process else futures.ThreadPoolExecutor(workers)
    try:
        yield pool, threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for bench in list(pool.lent):  # after Ctrl-C or an error, nobody waits for these fits
            bench.abort()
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
    except Exception as error:  # a bench makes a record of every fault, so this is the executor's
        return run.lose(job, f"the executor lost this case: {error!r}")
