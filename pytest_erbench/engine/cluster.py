"""Use the workers of a user's executor or Dask client, which keep children warm between jobs."""

from __future__ import annotations

import atexit
import os
import pickle
import sys
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
import numpy as np

from ..errors import UsageError
from .dispatch import HarnessPool, Workers

_IDLE_SECONDS = 120.0
"""A worker may never hear that a run has ended, so it ends its children after this long."""


@contextmanager
def workers_of(executor: Any, pool: HarnessPool) -> Iterator[Workers]:
    if not callable(getattr(executor, "submit", None)):
        raise UsageError(
            f"executor cannot be {executor!r}. Give a concurrent.futures.Executor or a Dask client."
        )
    # Only cloudpickle can carry an axis that was defined in a notebook.
    key, sent = uuid.uuid4().hex, cloudpickle.dumps(pool)

    def submit(*call: Any) -> Future[Any]:
        # Dask answers a call that it has seen with the stored outcome, so no two may be equal.
        future: Future[Any] = executor.submit(_call, uuid.uuid4().hex, key, sent, *call)
        return future

    distributed, client = sys.modules.get("distributed"), getattr(executor, "_client", executor)
    try:
        if distributed is None or not isinstance(client, distributed.Client):
            client = None  # such an executor cannot address its workers, so each job has the pool
            yield Workers(submit, lambda: getattr(executor, "_max_workers", None))
        else:
            executor = client.get_executor() if executor is client else executor
            sent = _on_dask(client, sent)
            yield Workers(submit, lambda: sum(client.nthreads().values()))
    finally:
        _end(key)  # the workers may be threads of this process
        if client is not None:
            with suppress(Exception):  # the cluster may be gone, and its workers with it
                client.run(_end, key)


def _on_dask(client: Any, data: bytes) -> Any:
    """A future, which each worker fetches once. Unlike scattered data, it outlives them all."""
    with warnings.catch_warnings(action="ignore"):  # Dask warns of any task above 10 MB
        return client.submit(bytes, np.frombuffer(data, np.uint8), pure=False)  # sent uncopied


# The rest runs on the workers.
_POOLS: dict[str, HarnessPool] = {}
"""By the key of their run."""
_TIMERS: dict[HarnessPool, threading.Timer] = {}


def _call(
    _unique: str, key: str, pickled: bytes, method: Callable[..., Any], *arguments: Any
) -> Any:
    if (pool := _POOLS.get(key)) is None:
        _close_idle()  # a new run: the earlier ones have probably ended
        pool = _POOLS.setdefault(key, pickle.loads(pickled))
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
    if not pool.lent:  # or the end of the run could not stop those fits
        _POOLS.pop(key, None)
    if timer := _TIMERS.pop(pool, None):
        timer.cancel()
    pool.close_idle()


def _end(key: str) -> None:
    if pool := _POOLS.get(key):
        pool.abort()
        _expire(key, pool)


@atexit.register
def _close_idle() -> None:
    for pool in list(_POOLS.values()):
        pool.close_idle()


if hasattr(os, "register_at_fork"):  # a forked worker must not share its parent's children
    os.register_at_fork(after_in_child=_POOLS.clear)
