"""The controller's side of xdist: send each worker the whole run, so that no disk is shared."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from ..engine.plan import jobs_to_json
from . import WORKER_INPUT
from .controller import Controller

_XDIST_OWN_FOLDER = "pyexecnetcache"


def worker_specs(config: pytest.Config) -> list[str]:
    """One `--tx` spec for each worker; none in a serial run."""
    if config.getoption("dist", "no") == "no" or config.getoption("collectonly"):
        return []
    specs = []
    for spec in config.getoption("tx"):
        count, star, rest = spec.partition("*")
        specs += [rest] * int(count) if star and count.isdecimal() else [spec]
    return specs


class Workers:
    def __init__(self, config: pytest.Config, controller: Controller, directory: Path) -> None:
        self._controller = controller
        self._directory = directory
        self._config = config
        # Fits are long and uneven, so a worker takes its next case only when it needs one.
        if config.getoption("maxschedchunk", None) is None:
            config.option.maxschedchunk = 1

    @cached_property
    def _run(self) -> str:
        """As one string, since execnet is slow on large nested data."""
        controller, ledger = self._controller, self._controller.ledger
        jobs = controller.plan.jobs
        if self._config.getoption("lf", False):  # a remote worker has no cache of its own
            failed = self._config.cache.get("cache/lastfailed", {})
            jobs = {name: job for name, job in jobs.items() if name in failed} or jobs
        run = {
            "settings": ledger.results.settings.to_json(with_secrets=True),
            "environment": ledger.results.environment,
            "jobs": jobs_to_json(jobs.values()),
            "gated": controller.gate is not None,
            "done": [record.to_json() for record in ledger.records.values()],
        }
        return json.dumps(run)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        spec = node.gateway.spec
        has_own_folder = spec.chdir not in (None, _XDIST_OWN_FOLDER)
        node.workerinput[WORKER_INPUT] = {
            "run": self._run,
            "directory": None if has_own_folder else str(self._directory),
            "neighbours": sum(_host(other) == _host(spec) for other in node.nodemanager.specs) or 1,
        }

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._controller.note_selection(ids)


def _host(spec: Any) -> str:
    return str(spec.ssh or (spec.socket or "").partition(":")[0])
