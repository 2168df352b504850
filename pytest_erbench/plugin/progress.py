"""Show progress on long runs: in place on a terminal, and as plain lines in a log."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import pytest

from ..reports.run_text import Progress
from ..reports.text import one_line

_FIRST_SECONDS = 10.0
_LONGEST_PAUSE = 60.0


def notifier(config: pytest.Config) -> Callable[[str], None]:
    """Prints a line at once, though a test is running and its output is captured."""

    def notify(sentence: str) -> None:
        capture = config.pluginmanager.get_plugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            print(f"\nerbench: {one_line(sentence, 1000)}", file=sys.stderr, flush=True)

    return notify


class ProgressDisplay:
    def __init__(self, config: pytest.Config) -> None:
        self.progress = Progress()
        self._config = config
        self._shown = False
        self.restart()

    def restart(self) -> None:
        self._started = time.monotonic()
        self._next_line = _FIRST_SECONDS

    @cached_property
    def _reporter(self) -> Any:
        return self._config.pluginmanager.get_plugin("terminalreporter")

    @cached_property
    def in_place(self) -> bool:
        on_terminal = self._reporter is not None and sys.stdout.isatty()
        return on_terminal and self._config.get_terminal_writer().hasmarkup

    def show(self) -> None:
        elapsed = time.monotonic() - self._started
        if elapsed < self._next_line or self.progress.done == self.progress.total:
            return
        line = self.progress.line(time.monotonic())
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
            self._next_line = elapsed + min(elapsed, _LONGEST_PAUSE)

    def hide(self) -> None:
        if self._shown:
            self._write_raw("\x1b[J")
            self._shown = False

    @staticmethod
    def _write_raw(text: str) -> None:
        print(text, end="", flush=True)  # not through pytest, which would count it as width
