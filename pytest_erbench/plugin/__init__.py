"""The pytest front end. Every pytest run loads it, so it imports the engine late."""

from __future__ import annotations

import os
from collections.abc import Generator

import pytest

from ..options import OPTIONS
from . import fixture, hookspecs
from .flags import SWITCH, WORKER_INPUT, add_options, flag_of, value_of

_ONLY_INFORMS = ("help", "markers", "showfixtures", "cacheshow")


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "erbench(suite='smoke', ...): an equation-recovery case; on a test that takes the erbench "
        "fixture, runs it on each case of a suite.",
    )
    config.pluginmanager.register(fixture, "erbench-fixture")
    sent = getattr(config, "workerinput", {}).get(WORKER_INPUT)
    if sent or (_is_on(config) and not hasattr(config, "workerinput")):
        from .activation import start

        start(config, sent)
    elif not value_of(config, SWITCH) and not _only_informs(config):
        # A CI job that lost its --erbench would otherwise be green, having graded nothing.
        typed = {argument.partition("=")[0] for argument in config.invocation_params.args}
        for flag in map(flag_of, OPTIONS):
            if flag in typed:  # and not in the ini's addopts, which also serve plain runs
                raise pytest.UsageError(
                    f"{flag} does nothing without --erbench. Add --erbench, or move the option to "
                    "the ini file if it is only a default."
                )


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> Generator[None, int, int]:
    """xdist counts the machine's cores, even those that taskset or SLURM keeps from us."""
    workers = yield
    is_users_choice = "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ
    if _is_on(config) and hasattr(os, "sched_getaffinity") and not is_users_choice:
        return min(workers, len(os.sched_getaffinity(0)))
    return workers


def _is_on(config: pytest.Config) -> bool:
    return bool(value_of(config, SWITCH)) and not _only_informs(config)


def _only_informs(config: pytest.Config) -> bool:
    return any(config.getoption(name, None) for name in _ONLY_INFORMS)
