"""One run, from its settings to its results. The plugin and `pytest_erbench.run` both drive it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..analysis.gate import GateOutcome
from ..errors import NEEDS_POSIX, UsageError
from ..options import RunOptions, Settings, options_of
from ..problems.conditions import Axis
from ..results.record import Record, Status
from ..results.run import Results
from ..results.writing import check_writable
from .gating import prepare_gate
from .grading import unanswered
from .ledger import Ledger
from .node_ids import Pasted
from .plan import Job, make_plan
from .resuming import resume

_TRIES_AFTER_LOSS = 2
"""How often a job is given out again when its worker is lost."""


class Run:
    """Knows which jobs are wanted and what became of them. It fits nothing itself.

    A front end calls `prepare` and `begin`, has a `Bench` run the jobs that are `waiting`, passes
    each record to `add`, and ends with `finish`, `save` and `close`.
    """

    def __init__(
        self,
        settings: Settings,
        options: RunOptions,
        axes: Mapping[str, Axis],
        directory: Path,
        pasted: Sequence[Pasted] = (),
    ) -> None:
        if os.name != "posix":
            raise UsageError(NEEDS_POSIX)
        _check_files(options)
        gating = prepare_gate(settings, make_plan(settings, axes, directory, pasted), options)
        self.settings, self.plan, self.gate = gating.settings, gating.plan, gating.gate
        self.options, self.axes, self.steering = options, axes, gating.steering
        self.results = Results(settings=self.settings, records=[], planned=self.plan.planned)
        """Until the run is finished, this holds only the records that were resumed."""
        self.outcome: GateOutcome | None = None
        self.records: dict[str, Record] = {}
        self.wanted: dict[str, Job] = dict(self.plan.jobs)
        """The jobs without which the run is not complete, in the order to run them."""
        self._selected = self.wanted
        self.ledger = None if options.json is None else Ledger(options.json)
        self._losses: dict[str, int] = {}

    def prepare(self, machine: Mapping[str, Any], *, lock: bool = True) -> None:
        """Describe the run, and resume if asked to. `machine` is from `describe_machine`."""
        environment = {
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            **machine,
            "suites": {suite.name: suite.spec for suite in self.plan.suites},
            "coverage": self.plan.coverage,
            "left_out": [warning for suite in self.plan.suites for warning in suite.warnings],
        }
        self.results = replace(self.results, environment=environment)
        if self.ledger is None:
            return
        if lock:
            self.ledger.lock()
        force = self.options.force_resume
        if (self.options.resume or force) and (source := self.ledger.latest()):
            self.results = resume(source, self.results, self.plan.jobs, force)
            self.records = {record.id: record for record in self.results.records}
            self.ledger.resumed_from = source

    def begin(self) -> None:
        """Call it just before the first fit."""
        if self.ledger is not None:
            self.ledger.open_journal(self.results)
        for record in self.results.records:
            self._steer(record)

    @property
    def waiting(self) -> list[Job]:
        return [job for name, job in self.wanted.items() if name not in self.records]

    def select(self, ids: Iterable[str]) -> None:
        """Leave out all jobs but these, as `-k` does."""
        chosen = set(ids)
        self._selected = {name: job for name, job in self._selected.items() if name in chosen}
        self.wanted = {name: job for name, job in self.wanted.items() if name in chosen}

    def skip(self, name: str) -> None:
        self._selected.pop(name, None)
        self.wanted.pop(name, None)

    def add(self, record: Record, line: str | None = None) -> bool:
        """Returns whether the wanted jobs changed. `line` is the record as JSON, if at hand."""
        if record.id in self.records:
            return False
        self.records[record.id] = record
        if self.ledger is not None:
            self.ledger.append(line or record.to_line())
        return self._steer(record)

    def _steer(self, record: Record) -> bool:
        order = self.steering(record) if self.steering else None
        if order is not None:
            self.wanted = {name: self._selected[name] for name in order if name in self._selected}
        return order is not None

    def lose(self, job: Job, cause: str) -> Record | None:
        """The job's worker was lost. Returns None to have it fitted again, or else its record."""
        self._losses[job.id] = self._losses.get(job.id, 0) + 1
        if self._losses[job.id] <= _TRIES_AFTER_LOSS:
            return None
        # Only in-process can a regressor take its worker with it.
        status: Status = "crash" if self.settings.in_process else "ungraded"
        return unanswered(job, self.settings, self.axes, status, cause)

    def finish(self, is_fair_sample: bool = True) -> Results:
        """Settle the results and apply the gate, once the last record has been added."""
        records = [self.records[name] for name in sorted(self.records)]
        is_graded = all(record.status != "ungraded" for record in records)
        complete = bool(records) and not self.waiting and is_graded and is_fair_sample
        self.results = replace(self.results, records=records, complete=complete)
        self.outcome = self.gate.decide(self.results) if self.gate else None
        return self.results

    @property
    def is_subset(self) -> bool:
        return len(self.records) < len(self.plan.jobs)

    def save(self) -> list[str]:
        """Write the results file. Returns a line for each thing done with the user's files."""
        if self.ledger is None:
            return []
        self.ledger.save(self.results, self.plan.is_part or self.is_subset)
        return self.ledger.notes

    def close(self) -> None:
        if self.ledger is not None:
            self.ledger.close()


def _check_files(options: RunOptions) -> None:
    """Fail before the run if a file cannot be written, or would overwrite another."""
    if (options.resume or options.force_resume) and options.json is None:
        raise UsageError("--erbench-resume needs the file to resume: add --erbench-json=FILE.")
    uses: dict[Path, str] = {}
    for option in options_of(RunOptions):
        path = getattr(options, option.field)
        if not isinstance(path, Path):
            continue
        if option.field != "baseline":
            check_writable(path)
        if (other := uses.setdefault(path.resolve(), option.flag)) != option.flag:
            raise UsageError(
                f"{option.flag} would overwrite {path}, the file of {other}. "
                f"Name another file, or leave out {other}."
            )
