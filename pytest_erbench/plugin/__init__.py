"""The pytest front end. Every pytest run loads it, so it imports the engine late."""

from __future__ import annotations

import pytest

from . import fixture, hookspecs
from .options import add_options, value_of

WORKER_INPUT = "erbench"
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
    if hasattr(config, "workerinput"):
        if WORKER_INPUT in config.workerinput:
            from .activation import start_worker

            start_worker(config, config.workerinput[WORKER_INPUT])
    elif value_of(config, "erbench") and not any(config.getoption(n, None) for n in _ONLY_INFORMS):
        from .activation import start_run

        start_run(config)
