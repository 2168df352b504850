"""Show how far a long job is: as a bar on a terminal, and as occasional lines in a log."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

from .text import counted, duration

_Item = TypeVar("_Item")

_FIRST_SECONDS = 10.0
_LONGEST_PAUSE = 60.0


class Progress:
    def __init__(self, noun: str, total: int | None = None, done: int = 0) -> None:
        self.noun, self.total, self.done = noun, total, done
        self.note = ""
        self._started, self._next_line = time.monotonic(), _FIRST_SECONDS
        self._first: tuple[float, int] | None = None
        """The time and the count at the first step. Before it lies the warm-up."""

    def advance(self) -> None:
        self.done += 1
        self._first = self._first or (time.monotonic(), self.done)

    def line(self) -> str:
        count = counted(self.done, self.noun)
        if self.total is not None:
            count = f"{self.done:,}/{counted(self.total, self.noun)}"
        parts = [f"{count} done", self.note]
        if self.total is not None and self._first is not None and self.done > self._first[1]:
            pace = (time.monotonic() - self._first[0]) / (self.done - self._first[1])
            parts.append(f"about {duration(pace * (self.total - self.done))} left")
        return f"erbench: {', '.join(filter(None, parts))}"

    def is_due(self, in_place: bool = False) -> bool:
        """Whether to print the line now. A short job gets none, and a log one a minute at most."""
        elapsed = time.monotonic() - self._started
        if elapsed < self._next_line or self.done == self.total:
            return False
        if not in_place:
            self._next_line = elapsed + min(elapsed, _LONGEST_PAUSE)
        return True


@contextmanager
def displayed(progress: Progress, allow_bar: bool = True) -> Iterator[Callable[[], None]]:
    """Show it on stderr. Call what this yields after each step."""

    def log() -> None:
        if progress.is_due():
            print(progress.line(), file=sys.stderr, flush=True)

    if not (allow_bar and sys.stderr.isatty()):
        yield log
        return
    from rich import console
    from rich import progress as bars

    columns = bars.BarColumn(12), bars.TextColumn("{task.description}", markup=False)
    stderr = console.Console(stderr=True)
    with bars.Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(progress.line(), total=progress.total, completed=progress.done)
        yield lambda: bar.update(
            task, description=progress.line(), total=progress.total, completed=progress.done
        )


def tracked(
    items: Iterable[_Item], noun: str, total: int | None = None, done: int = 0
) -> Iterator[_Item]:
    """The items, with their progress shown. `noun` names one of them."""
    progress = Progress(noun, len(items) if isinstance(items, Sized) else total, done)
    with displayed(progress) as refresh:
        for item in items:
            yield item
            progress.advance()
            refresh()
