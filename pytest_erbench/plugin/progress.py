"""Show progress on long runs: in place on a terminal, and as plain lines in a log."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator
from contextlib import nullcontext

import pytest

from ..engine.run import Run
from ..text import one_line


def notifier(config: pytest.Config) -> Callable[[str], None]:
    """Prints a line at once, though a test is running and its output is captured."""

    def notify(sentence: str) -> None:
        capture = config.pluginmanager.get_plugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            print(f"\nerbench: {one_line(sentence, 1000)}", file=sys.stderr, flush=True)

    return notify


class ProgressDisplay:
    """Rich cannot draw below pytest's unfinished line of dots, so this moves the cursor itself."""

    def __init__(self, config: pytest.Config, run: Run) -> None:
        self._config, self._run = config, run
        self._is_drawn = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logstart(self) -> Generator[None, None, None]:
        self._erase()
        yield
        self._show(may_log=False)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        self._erase()
        yield
        self._show(may_log=report.when == "teardown")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._erase()

    def _show(self, may_log: bool) -> None:
        if (reporter := self._config.pluginmanager.get_plugin("terminalreporter")) is None:
            return
        writer, progress = self._config.get_terminal_writer(), self._run.progress
        if sys.stdout.isatty() and writer.hasmarkup:
            if progress.is_due(in_place=True):
                # On the row below pytest's own, to which the cursor then returns. It is not
                # written through pytest, which would count it as width.
                line, column = progress.line()[: writer.fullwidth - 1], writer.width_of_current_line
                print(f"\n{line}\x1b[K\x1b[A\x1b[{column + 1}G", end="", flush=True)
                self._is_drawn = True
        elif may_log and progress.is_due():
            reporter.ensure_newline()
            after_dots = "\n" if writer.width_of_current_line else ""  # under -q
            reporter.write_line(after_dots + progress.line())

    def _erase(self) -> None:
        if self._is_drawn:
            print("\x1b[J", end="", flush=True)
            self._is_drawn = False
