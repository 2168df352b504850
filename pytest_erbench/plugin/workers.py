"""The controller's side of xdist: send each worker the whole run, so that no disk is shared."""

from __future__ import annotations

import pickle
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from ..engine.run import Run
from ..errors import UsageError
from ..problems.case import ID_ROOT
from .cases import RECORD_ATTRIBUTE
from .controller import Controller
from .flags import WORKER_INPUT

_XDIST_OWN_FOLDER = "pyexecnetcache"


def worker_specs(config: pytest.Config) -> list[str]:
    """One `--tx` spec for each worker; none in a serial run."""
    if config.getoption("dist", "no") == "no" or config.getoption("collectonly"):
        return []
    if config.getoption("dist") == "each":
        raise UsageError("--dist=each would fit every case on every worker. Leave it out.")
    specs = []
    for spec in config.getoption("tx"):
        count, star, rest = spec.partition("*")
        specs += [rest] * int(count) if star and count.isdecimal() else [spec]
    return specs


class XdistPlugin:
    def __init__(self, config: pytest.Config, controller: Controller, directory: Path) -> None:
        self._controller = controller
        self._directory = directory
        self._config = config

    @cached_property
    def _pickled_run(self) -> bytes:
        """Pickled, since execnet sends only plain values, and is slow on large nested ones."""
        run = self._controller.run
        jobs = run.plan.jobs
        if self._config.getoption("lf", False):  # a remote worker has no cache of its own
            failed = self._config.cache.get("cache/lastfailed", {})
            jobs = {name: job for name, job in jobs.items() if name in failed} or jobs
        return pickle.dumps((run.results, list(jobs.values()), run.expects_misses))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        spec = node.gateway.spec
        has_own_folder = spec.chdir not in (None, _XDIST_OWN_FOLDER)
        node.workerinput[WORKER_INPUT] = {
            "run": self._pickled_run,
            "directory": None if has_own_folder else str(self._directory),
            "neighbours": sum(_host(other) == _host(spec) for other in node.nodemanager.specs) or 1,
        }

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._controller.begin(ids)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        """Whatever --dist says: grouping by file would send every case to one worker."""
        return _PlannedScheduling(config, log, self._controller.run)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport, sched: Any) -> None:
        """A worker was lost, which is no fault of the case that it had."""
        run = self._controller.run
        if crashitem not in run.plan.jobs:
            return
        has_record = crashitem in run.records
        record = None if has_record else run.lose(run.plan.jobs[crashitem], report.longreprtext)
        if record is not None:
            setattr(report, RECORD_ATTRIBUTE, record.to_line())
            return
        report.outcome = "skipped"
        report.longrepr = (ID_ROOT, 0, "a worker was lost, and its case was fitted again")
        if not has_record:
            sched.mark_test_pending(crashitem)


class _PlannedScheduling(LoadScheduling):  # type: ignore[misc]
    """Hands out the cases in the run's order, which may change, and each as late as it can."""

    def __init__(self, config: pytest.Config, log: Any, run: Run) -> None:
        super().__init__(config, log)
        self._run = run
        self._is_steered = run.spending is not None
        self.maxschedchunk = config.getoption("maxschedchunk") or 1  # fits are long and uneven

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.collection)}

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        self._ask_the_gate()
        super().check_schedule(node, duration)

    def _send_tests(self, node: Any, num: int) -> None:
        self._ask_the_gate()
        super()._send_tests(node, num)

    def _ask_the_gate(self) -> None:
        """Within a budget, what is pending is the user's own tests and the gate's next cases."""
        if not self._is_steered or self.collection is None:
            return
        jobs = self._run.plan.jobs
        sent = (self.collection[place] for held in self.node2pending.values() for place in held)
        upcoming = self._run.next_jobs([name for name in sent if name in jobs])
        others = [place for place in self.pending if self.collection[place] not in jobs]
        self.pending[:] = others + [self._places[job.id] for job in upcoming]
        self._is_steered = bool(self.pending)  # with none, xdist shuts its workers down


def _host(spec: Any) -> str:
    return str(spec.ssh or (spec.socket or "").partition(":")[0])
