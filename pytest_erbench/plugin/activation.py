"""Start a run: on the controller from the options, and on a worker from what it is sent."""

from __future__ import annotations

import pickle
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..engine.harness import Harness
from ..engine.machine import describe_machine, usable_cores
from ..engine.node_ids import is_node_id, read_node_id
from ..engine.run import Run
from ..errors import UsageError
from ..running.runner import RegressorInfo
from .cases import CasesPlugin
from .configuration import (
    as_pytest_errors,
    axes_of,
    earlier_regressors,
    regressor_folder,
    run_options_of,
    settings_of,
)
from .controller import Controller, only_lists
from .flags import overridden
from .progress import ProgressDisplay, notifier
from .workers import XdistPlugin, worker_specs


def start(config: pytest.Config, sent: dict[str, Any] | None) -> None:
    with as_pytest_errors():
        if sent is None:
            _start_controller(config)
        else:
            _start_worker(config, sent)


def _start_controller(config: pytest.Config) -> None:
    if config.getoption("forked", False):
        raise UsageError(
            "--forked would start the regressor anew for each case. Leave it out: the regressor "
            "already runs in a process of its own."
        )
    workers = worker_specs(config)
    pasted = [read_node_id(argument) for argument in config.args if is_node_id(argument)]
    is_replay = bool(pasted) and all(each.case for each in pasted)
    settings, options = settings_of(config, pasted, is_replay), run_options_of(config, is_replay)
    directory = regressor_folder(config, is_replay)
    run = Run(
        settings,
        options,
        axes_of(config),
        config.invocation_params.dir,
        pasted,
        directory,
        partial(earlier_regressors, config),
    )
    config.add_cleanup(run.close)
    if not only_lists(config):
        run.claim()

    harness = Harness(run.settings, run.axes, directory, usable_cores(), notifier(config))
    config.add_cleanup(harness.close)
    are_local = [spec.startswith("popen") for spec in workers] or [True]
    regressors = harness.load() if any(are_local) else _known_from_afar(harness)
    machine = describe_machine(regressors, directory)
    if not all(are_local):  # these would describe the wrong machine
        machine = replace(machine, cpu=None, cores=None, speed=None)
    machine = replace(machine, workers=len(workers) or 1, overridden=overridden(config))
    run.prepare(machine, notifier(config), fits_here=all(are_local))

    controller = Controller(config, run, sum(info.warms_up for info in regressors.values()))
    config.pluginmanager.register(controller, "erbench-controller")
    config.pluginmanager.register(ProgressDisplay(config, run), "erbench-progress")
    if workers:
        harness.close()
        config.pluginmanager.register(XdistPlugin(config, controller, directory), "erbench-xdist")
    else:
        cases = CasesPlugin(list(run.plan.jobs.values()), harness, run.results, run.expects_misses)
        config.pluginmanager.register(cases, "erbench-cases")


def _known_from_afar(harness: Harness) -> dict[str, RegressorInfo]:
    """Remote workers may have what is missing here. A local copy of the code shows a change."""
    known = dict.fromkeys(harness.runners, RegressorInfo(None))
    for label, runner in harness.runners.items():
        with suppress(UsageError):
            known[label] = RegressorInfo(None, files=runner.load().files)
    return known


def _start_worker(config: pytest.Config, sent: dict[str, Any]) -> None:
    results, jobs, expects_misses = pickle.loads(sent["run"])
    directory = Path(sent["directory"] or config.invocation_params.dir)
    threads = max(1, usable_cores() // sent["neighbours"])
    harness = Harness(results.settings, axes_of(config), directory, threads, notifier(config))
    config.add_cleanup(harness.close)
    cases = CasesPlugin(jobs, harness, results, expects_misses)
    config.pluginmanager.register(cases, "erbench-cases")
