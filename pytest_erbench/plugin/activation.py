"""Set a run up: on the controller from the options, and on a worker from what it is sent."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from ..analysis.gate import MODES, Gate
from ..engine.bench import Bench
from ..engine.environment import describe_environment, usable_cores
from ..engine.ledger import Ledger
from ..engine.node_ids import is_node_id, read_node_id
from ..engine.plan import jobs_from_json, make_plan
from ..engine.validation import check_choice
from ..errors import UsageError
from ..reports.outputs import Outputs
from ..results.file import read_results
from ..results.record import Record
from ..results.run import Results
from ..results.settings import Settings
from .configuration import as_pytest_errors, base_folder, read_axes, read_settings, regressor_folder
from .controller import Controller
from .executor import Executor
from .options import on_command_line, overridden, value_of
from .workers import Workers, worker_specs


def start_run(config: pytest.Config) -> None:
    with as_pytest_errors():
        _start_run(config)


def _start_run(config: pytest.Config) -> None:
    pasted = [read_node_id(argument) for argument in config.args if is_node_id(argument)]
    settings, axes = read_settings(config, pasted), read_axes(config)
    if not settings.regressors:
        raise UsageError(
            "--erbench needs a method to grade: add --regressor=mymodule:MySR, or try the "
            "built-in --regressor=sparse."
        )
    plan = make_plan(settings, axes, config.invocation_params.dir, pasted)

    # A replay must show its miss, and leave the files of the full run alone.
    is_replay = bool(pasted) and all(each.case for each in pasted)
    option = on_command_line if is_replay else value_of
    outputs = Outputs(*(_path(config, option, name) for name in ("json", "html", "markdown")))
    baseline = _path(config, option, "baseline")
    outputs.check(baseline)
    gate = _gate(config, option, baseline)
    if gate is not None:
        planned = ((j.regressor, j.case.id, j.case.fingerprint) for j in plan.jobs.values())
        gate.check_comparable(settings, planned)

    workers = worker_specs(config)
    directory = regressor_folder(config, is_replay)
    bench = Bench(settings, axes, directory, threads=usable_cores())
    config.add_cleanup(bench.close)
    # Workers that are all on other machines may have what this one lacks; they check it then.
    loads_here = not workers or any(spec.startswith("popen") for spec in workers)
    versions = bench.load() if loads_here else {spec.label: None for spec in settings.regressors}
    environment = describe_environment(plan.suites, versions, len(workers) or 1, overridden(config))
    results = Results(settings=settings, records=[], environment=environment, planned=plan.planned)
    ledger = Ledger(results, outputs.json)
    if option(config, "resume"):
        ledger.resume({name: job.case.fingerprint for name, job in plan.jobs.items()})

    controller = Controller(config, plan, axes, ledger, gate, outputs)
    config.pluginmanager.register(controller, "erbench-controller")
    if workers:
        bench.close()
        sender = Workers(config, controller, directory)
        config.pluginmanager.register(sender, "erbench-workers")
    else:
        jobs = list(plan.jobs.values())
        executor = Executor(jobs, bench, results, gate is not None, dict(ledger.records))
        config.pluginmanager.register(executor, "erbench-executor")


def _path(config: pytest.Config, option: Callable[..., Any], name: str) -> Path | None:
    value = option(config, name)
    return base_folder(config, name) / Path(value).expanduser() if value else None


def _gate(config: pytest.Config, option: Callable[..., Any], baseline: Path | None) -> Gate | None:
    rate, mode, slowdown = (option(config, n) for n in ("min_recovery", "gate", "max_slowdown"))
    check_choice("gate", mode, MODES)
    for name in ("gate", "max_slowdown"):
        if baseline is None and on_command_line(config, name) is not None:
            flag = f"--erbench-{name.replace('_', '-')}"
            raise UsageError(f"{flag} compares with an earlier run: add --erbench-baseline=FILE.")
    if baseline is None:
        return None if rate is None else Gate(rate)
    return Gate(rate, read_results(baseline), mode or "paired", slowdown)


def start_worker(config: pytest.Config, sent: dict[str, Any]) -> None:
    run = json.loads(sent["run"])
    settings = Settings.from_json(run["settings"])
    directory = Path(sent["directory"] or config.invocation_params.dir)
    if not directory.is_dir():
        directory = config.invocation_params.dir
    with as_pytest_errors():
        axes = read_axes(config)
    bench = Bench(settings, axes, directory, max(1, usable_cores() // sent["neighbours"]))
    config.add_cleanup(bench.close)
    results = Results(settings=settings, records=[], environment=run["environment"])
    done = {record["id"]: Record.from_json(record) for record in run["done"]}
    executor = Executor(jobs_from_json(run["jobs"]), bench, results, run["gated"], done)
    config.pluginmanager.register(executor, "erbench-executor")
