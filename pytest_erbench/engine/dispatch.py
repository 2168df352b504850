"""Give a run's jobs to workers: threads here, or those of any `concurrent.futures.Executor`."""

from __future__ import annotations

import queue
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from ..errors import UsageError
from ..options import Settings
from ..problems.conditions import Axis
from ..results.environment import Environment
from ..results.record import Record
from .harness import Harness
from .machine import describe_machine, usable_cores
from .plan import Job
from .run import TRIES_AFTER_LOSS, Run

_QUEUED = 1000
"""Enough jobs to keep a large cluster busy, and few enough for its scheduler."""


@dataclass(eq=False)
class HarnessPool:
    """Lends warm harnesses to the threads of one process. It can be pickled until it is used."""

    settings: Settings
    axes: Mapping[str, Axis]
    directory: Path
    threads: int = 1
    notify: Callable[[str], None] | None = None
    _idle: list[Harness] = field(default_factory=list, init=False)
    lent: set[Harness] = field(default_factory=set, init=False)

    @contextmanager
    def borrow(self) -> Iterator[Harness]:
        try:
            harness = self._idle.pop()
        except IndexError:
            harness = Harness(self.settings, self.axes, self.directory, self.threads, self.notify)
        self.lent.add(harness)
        try:
            yield harness
        except BaseException:
            harness.close()
            raise
        finally:
            self.lent.discard(harness)
        self._idle.append(harness)

    def describe(self) -> Environment:
        with self.borrow() as harness:
            regressors = harness.load()
        return describe_machine(regressors, self.directory)

    def run(self, job: Job) -> Record:
        with self.borrow() as harness:
            return harness.run(job).record

    def abort(self) -> None:
        """End the fits that are under way."""
        for harness in list(self.lent):
            harness.abort()

    def close_idle(self) -> None:
        with suppress(IndexError):  # another thread may take the last one first
            while True:
                self._idle.pop().close()


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., futures.Future[Any]]
    """Takes a method of `HarnessPool` and its arguments, and calls it on some worker's pool."""
    count: Callable[[], int | None]
    """How many fits they can make at once just now, if that is known."""


@contextmanager
def local_workers(pool: HarnessPool, count: int) -> Iterator[Workers]:
    """Threads that share this machine's cores. The fits are in children, so threads are enough."""
    pool = replace(pool, threads=max(1, usable_cores() // count))
    threads = futures.ThreadPoolExecutor(count)

    def submit(call: Callable[..., Any], *arguments: Any) -> futures.Future[Any]:
        if not pool.settings.in_process:
            return threads.submit(call, pool, *arguments)
        done: futures.Future[Any] = futures.Future()
        done.set_result(call(pool, *arguments))  # in this thread, where a debugger can reach it
        return done

    try:
        yield Workers(submit, lambda: count)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.abort()  # after Ctrl-C or an error, nobody waits for these fits
        threads.shutdown()
        pool.close_idle()


def describe_workers(workers: Workers) -> Environment:
    """Load the regressors on one of the workers."""
    for _ in range(1 + TRIES_AFTER_LOSS):
        try:
            return cast(Environment, workers.submit(HarnessPool.describe).result())
        except UsageError:
            raise
        except Exception as error:
            cause = error
    raise UsageError(
        f"the executor cannot load the regressor: {cause!r}. It must be running, and each of its "
        "workers needs pytest-erbench."
    ) from cause


def dispatch(run: Run, workers: Workers, limit: int | None) -> Iterator[Record]:
    """Keep up to `limit` of the run's waiting jobs under way, and yield each record."""
    started: dict[futures.Future[Record], Job] = {}
    # `futures.wait` never sees a future that was cancelled before it started. A callback does.
    finished: queue.SimpleQueue[futures.Future[Record]] = queue.SimpleQueue()
    waiting, breakdown = run.next_jobs()[::-1], None
    try:
        while started or (waiting and not breakdown):
            try:
                size = workers.count()
                run.note_workers(size and min(size, limit or size))
                # A gate that steers must see each outcome before many more jobs are given out.
                at_once = limit or ((size or 1) if run.spending else _QUEUED)
                while waiting and not breakdown and len(started) < at_once:
                    future = workers.submit(HarnessPool.run, waiting[-1])
                    started[future] = waiting.pop()
                    future.add_done_callback(finished.put)
            except UsageError:
                raise
            except Exception as error:  # the fits that are under way may still finish
                breakdown = error
            if not started:
                break
            future = finished.get()
            job = started.pop(future)
            record = _record_of(future, job, run)
            if record is None:
                waiting.append(job)
                continue
            if run.add(record):
                waiting = run.next_jobs({each.id for each in started.values()})[::-1]
            yield record
    finally:
        for future in started:
            future.cancel()
    if waiting:
        raise UsageError(
            f"the executor takes no more work: {breakdown!r}. With json=FILE the finished cases "
            "are kept, and resume=True goes on from them."
        ) from breakdown


def _record_of(future: futures.Future[Record], job: Job, run: Run) -> Record | None:
    try:
        return future.result()
    except UsageError:
        raise
    except Exception as error:  # a harness makes a record of every fault, so this is the executor's
        return run.lose(job, f"the executor lost this case: {error!r}")
