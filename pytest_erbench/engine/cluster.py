"""Use the workers of a user's executor or Dask client, which keep children warm between jobs."""

from __future__ import annotations

import atexit
import os
import pickle
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import cloudpickle

from ..errors import UsageError
from .dispatch import HarnessPool, Workers

_IDLE_SECONDS = 120.0
"""A worker may never hear that a run has ended, so it ends its children after this long."""


@contextmanager
def workers_of(executor: Any, pool: HarnessPool) -> Iterator[Workers]:
    client = _dask_client(executor)
    if executor is client:
        executor = client.get_executor()
    if not callable(getattr(executor, "submit", None)):
        raise UsageError(
            f"executor cannot be {executor!r}. Give a concurrent.futures.Executor or a Dask client."
        )
    # Only cloudpickle can carry an axis that was defined in a notebook.
    key, pickled = f"erbench-{uuid.uuid4().hex}", cloudpickle.dumps(pool)
    with ExitStack() as cleanup:
        cleanup.callback(_end, key)  # the workers may be threads of this process
        if client is None:  # nothing reaches all of its workers, so each job carries the pool
            submit = partial(_submit, executor, key, pickled)
            yield Workers(submit, lambda: getattr(executor, "_max_workers", None))
        else:
            cleanup.enter_context(_on_each_worker(client, key, pickled))
            submit = partial(_submit, executor, key, None)
            yield Workers(submit, lambda: sum(client.nthreads().values()))


def _submit(executor: Executor, key: str, pickled: bytes | None, *call: Any) -> Future[Any]:
    # Dask answers a call that it has seen with the stored outcome, so no two may be equal.
    return executor.submit(_call, uuid.uuid4().hex, key, pickled, *call)


def _dask_client(executor: Any) -> Any:
    if (distributed := sys.modules.get("distributed")) is None:
        return None
    client = getattr(executor, "_client", executor)
    return client if isinstance(client, distributed.Client) else None


@contextmanager
def _on_each_worker(client: Any, key: str, pickled: bytes) -> Iterator[None]:
    """Dask sends a plugin once to each worker, also to those that join later."""
    from distributed import WorkerPlugin

    class RunPlugin(WorkerPlugin):
        def setup(self, worker: Any) -> None:
            _receive(key, pickled)

        def teardown(self, worker: Any) -> None:
            _end(key)

    client.register_plugin(RunPlugin(), name=key)
    try:
        yield
    finally:
        with suppress(Exception):  # the cluster may be gone, and its workers with it
            client.unregister_worker_plugin(key)


# The rest runs on the workers. Each of these is by the key of a run.
_RECEIVED: dict[str, bytes] = {}
_POOLS: dict[str, HarnessPool] = {}
_TIMERS: dict[HarnessPool, threading.Timer] = {}


def _receive(key: str, pickled: bytes) -> None:
    _RECEIVED[key] = pickled


def _call(
    _unique: str, key: str, pickled: bytes | None, method: Callable[..., Any], *arguments: Any
) -> Any:
    if (pool := _POOLS.get(key)) is None:
        _close_idle()  # a new run: the earlier ones have probably ended
        pool = _POOLS.setdefault(key, pickle.loads(pickled or _RECEIVED[key]))
    if timer := _TIMERS.pop(pool, None):
        timer.cancel()
    try:
        return method(pool, *arguments)
    finally:
        timer = threading.Timer(_IDLE_SECONDS, _expire, [key, pool])
        timer.daemon = True
        if _TIMERS.setdefault(pool, timer) is timer:
            timer.start()


def _expire(key: str, pool: HarnessPool) -> None:
    _POOLS.pop(key, None)
    if timer := _TIMERS.pop(pool, None):
        timer.cancel()
    pool.close_idle()


def _end(key: str) -> None:
    _RECEIVED.pop(key, None)
    if pool := _POOLS.get(key):
        pool.abort()
        _expire(key, pool)


@atexit.register
def _close_idle() -> None:
    for pool in list(_POOLS.values()):
        pool.close_idle()


if hasattr(os, "register_at_fork"):  # a forked worker must not share its parent's children
    os.register_at_fork(after_in_child=_POOLS.clear)
