"""The nodes that stand for cases: erbench > suite > equation > case."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pytest

from ..engine.plan import Job
from ..problems.case import ID_ROOT

_LEVELS: tuple[Callable[[Job], str], ...] = (
    lambda job: job.case.suite,
    lambda job: job.case.equation.id,
)


class Miss(Exception):
    """A case did not pass. Its text is the whole report."""


class Cases(pytest.Collector):
    def __init__(
        self, *, jobs: Sequence[Job], run: Callable[[CaseItem], None], depth: int = 0, **node: Any
    ) -> None:
        super().__init__(**node)
        self._jobs, self._run, self._depth = jobs, run, depth

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        if self._depth == len(_LEVELS):
            # Given whole, the id is split at its bracket, as --lf splits the ids in its cache.
            return [
                CaseItem.from_parent(self, name=job.name, nodeid=job.id, job=job, run=self._run)
                for job in self._jobs
            ]
        groups: dict[str, list[Job]] = {}
        for job in self._jobs:
            groups.setdefault(_LEVELS[self._depth](job), []).append(job)
        return [
            Cases.from_parent(self, name=name, jobs=jobs, run=self._run, depth=self._depth + 1)
            for name, jobs in groups.items()
        ]


class CaseItem(pytest.Item):
    def __init__(self, *, job: Job, run: Callable[[CaseItem], None], **node: Any) -> None:
        super().__init__(**node)
        self.job, self._run = job, run

    def runtest(self) -> None:
        self._run(self)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Miss):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        # If the title ended the node id, -v would print the id's dots as `::`.
        case = self.job.case
        return self.config.rootpath / ID_ROOT, 0, f"{case.equation.id} {self.name}"
