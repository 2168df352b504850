"""Spend a budget of fits or of time on the comparisons of a run's regressors."""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from ..errors import UsageError
from ..problems.case import Case
from ..results.record import Record
from .sequential import SequentialTest

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}
_MOST_FITS_IN_TIME = 2000
"""A budget of time plans this many fits. An answer is clear long before."""
_RECENT_FITS = 10
"""The longest of these says how long the next may take. First fits are slowed by their imports."""


@dataclass(frozen=True)
class GateBudget:
    text: str
    fits: int
    seconds: float | None = None

    @classmethod
    def read(cls, typed: str) -> GateBudget:
        text = typed.strip()
        if re.fullmatch(r"0*[1-9]\d{0,8}", text):
            return cls(f"{int(text):,} fits", int(text))
        timed = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(s|m|min|h)", text)
        if timed and float(timed[1]):
            return cls(text, _MOST_FITS_IN_TIME, float(timed[1]) * _SECONDS[timed[2]])
        raise UsageError(
            f"cannot read the budget {typed!r}. Give a number of fits, such as 50, or a time, "
            "such as 90s, 10m or 1h."
        )


class PlannedFit(NamedTuple):
    label: str
    case: Case

    @property
    def key(self) -> tuple[str, str]:
        return self.label, self.case.id


class Spending:
    """Is shown each record, and says which fits to start next."""

    def __init__(self, budget: GateBudget, sequences: Sequence[SequentialTest]) -> None:
        self.budget, self.sequences = budget, sequences
        self._start = monotonic()
        self._done: set[tuple[str, str]] = set()
        self._recent_seconds: deque[float] = deque([0.0], maxlen=_RECENT_FITS)
        self._is_out_of_time = False

    @property
    def fits_done(self) -> int:
        return len(self._done)

    @property
    def seconds_left(self) -> float | None:
        seconds = self.budget.seconds
        return None if seconds is None else seconds - (monotonic() - self._start)

    @property
    def is_finished(self) -> bool:
        """False if something else ended the run, such as an interrupt.

        Retries may be left: xdist has shut down idle workers.
        """
        return next(self._affordable(SequentialTest.steps_left, ()), None) is None

    def possible_fits(self) -> list[PlannedFit]:
        return [fit for step in self._in_turns(SequentialTest.cases) for fit in step]

    def keep_only(self, keys: Collection[tuple[str, str]]) -> None:
        for sequence in self.sequences:
            steps = (_step(sequence, case) for case in sequence.cases())
            sequence.keep_only({s[0].case.id for s in steps if all(fit.key in keys for fit in s)})

    def add(self, record: Record) -> None:
        self._done.add((record.regressor, record.case))
        self._recent_seconds.append(record.fit_seconds or 0)
        for sequence in self.sequences:
            if record.regressor == sequence.label or (
                sequence.fits_both and record.regressor == sequence.baseline_label
            ):
                sequence.add(record)

    def next_fits(self, running: Collection[tuple[str, str]] = ()) -> Iterator[PlannedFit]:
        """In order, and no more than the budget has room for. `running` has the keys of fits."""
        return self._affordable(SequentialTest.wanted, running)

    def _affordable(
        self,
        cases_of: Callable[[SequentialTest], Iterable[Case]],
        running: Collection[tuple[str, str]],
    ) -> Iterator[PlannedFit]:
        if any(sequence.has_failed for sequence in self.sequences):
            return
        started = self._done.union(running)
        room = self.budget.fits - len(started)
        for step in self._in_turns(cases_of):
            fits = [fit for fit in step if fit.key not in started]
            is_begun = len(fits) < len(step)
            if len(fits) <= room and (is_begun or self._has_time_for(len(fits))):
                room -= len(fits)
                yield from fits
            if room <= 0:
                return

    def _has_time_for(self, fits: int) -> bool:
        if (left := self.seconds_left) is not None:
            # A worker may have to end another fit first.
            self._is_out_of_time |= left < (fits + 1) * max(self._recent_seconds)
        return not self._is_out_of_time

    def _in_turns(
        self, cases_of: Callable[[SequentialTest], Iterable[Case]]
    ) -> Iterator[list[PlannedFit]]:
        """The sequence that has had the fewest fits goes first."""
        sequences = sorted(self.sequences, key=lambda sequence: len(sequence.after))
        for turn in itertools.zip_longest(*map(cases_of, sequences)):
            for sequence, case in zip(sequences, turn, strict=True):
                if case is not None:
                    yield _step(sequence, case)


def _step(sequence: SequentialTest, case: Case) -> list[PlannedFit]:
    return [PlannedFit(label, case) for label in sequence.labels_for(case)]
