"""Show progress on long runs: in place on a terminal, and as plain lines in a log."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any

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
        self._shown = False

    @cached_property
    def _reporter(self) -> Any:
        return self._config.pluginmanager.get_plugin("terminalreporter")

    @cached_property
    def in_place(self) -> bool:
        on_terminal = self._reporter is not None and sys.stdout.isatty()
        return on_terminal and self._config.get_terminal_writer().hasmarkup

    def show(self) -> None:
        if not self._run.progress.is_due(self.in_place):
            return
        line = self._run.progress.line()
        if self.in_place:
            writer = self._config.get_terminal_writer()
            # On the row below pytest's own, to which the cursor then returns.
            column = writer.width_of_current_line + 1
            self._write_raw(f"\n{line[: writer.fullwidth - 1]}\x1b[K\x1b[A\x1b[{column}G")
            self._shown = True
        elif self._reporter is not None:
            self._reporter.ensure_newline()
            after_dots = self._config.get_terminal_writer().width_of_current_line > 0  # under -q
            self._reporter.write_line(f"\n{line}" if after_dots else line)

    def hide(self) -> None:
        if self._shown:
            self._write_raw("\x1b[J")
            self._shown = False

    @staticmethod
    def _write_raw(text: str) -> None:
        print(text, end="", flush=True)  # not through pytest, which would count it as width
