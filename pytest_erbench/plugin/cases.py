"""Collect and run the cases, in the process that has them: a worker, or pytest itself."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import Any

import pytest

from ..engine.harness import Graded, Harness
from ..engine.node_ids import from_root, is_node_id
from ..engine.plan import Job
from ..errors import UsageError
from ..grouping import grouped
from ..problems.case import ID_ROOT
from ..reports.case_text import failure_fields, miss_summary
from ..reports.formats.terminal import block_lines
from ..results.record import Record
from ..results.results import Results
from ..text import printable

RECORD_ATTRIBUTE = "erbench_record"
MISUSE_ATTRIBUTE = "erbench_misuse"
_OUR_MODULES = ("pytest_erbench.", "_pytest.", "pluggy.")
_LEVELS: tuple[Callable[[Job], str], ...] = (
    lambda job: job.case.suite,
    lambda job: job.case.equation.id,
)


class CasesPlugin:
    def __init__(
        self, jobs: Sequence[Job], harness: Harness, results: Results, expects_misses: bool
    ) -> None:
        """`results` has the records that an earlier run finished."""
        self._jobs, self._harness, self._results = jobs, harness, results
        self._expects_misses = expects_misses
        self._done = {record.id: record for record in results.records}
        self._latest: Graded | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        config = session.config
        typed = config.args_source == pytest.Config.ArgsSource.ARGS
        config.args = [argument for argument in config.args if typed and not is_node_id(argument)]
        config.option.deselect = [from_root(prefix) for prefix in config.option.deselect or ()]
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            root = CaseGroup.from_parent(
                collector, name=ID_ROOT, nodeid=ID_ROOT, jobs=self._jobs, run=self._run
            )
            root.add_marker("erbench")
            report.result.append(root)
        return report

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item) -> bool | None:
        """pytest-timeout would count a warm-up, and our judging. --erbench-timeout limits a fit."""
        return True if isinstance(item, CaseItem) else None

    def _run(self, item: CaseItem) -> None:
        record, output, raised = self._graded(item.job)
        if raised is not None:
            raise raised
        if record.status == "ungraded":
            raise Miss(printable(f"not graded: {record.reason}"))
        if record.passed or not record.is_graded or self._expects_misses:
            return
        if output:
            item.add_report_section("call", "regressor output", printable(output))
        raise Miss("\n".join(block_lines([failure_fields(self._results, record)])))

    def _graded(self, job: Job) -> Graded:
        """A plugin that reruns a failed test gets the same record: a case has no second chance."""
        if self._latest is None or self._latest.record.id != job.id:
            done = self._done.get(job.id)
            self._latest = self._harness.run(job) if done is None else Graded(done)
        return self._latest

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not isinstance(item, CaseItem) or call.when != "call":
            return report
        error = call.excinfo.value if call.excinfo else None
        if isinstance(error, UsageError):
            setattr(report, MISUSE_ATTRIBUTE, str(error))
            item.session.shouldstop = "the run cannot go on"
        elif self._latest is not None and self._latest.record.id == item.nodeid:
            record = self._latest.record
            self._set_outcome(report, record, debugs=item.config.getoption("usepdb", False))
            setattr(report, RECORD_ATTRIBUTE, record.to_line())
        return report

    def _set_outcome(self, report: pytest.TestReport, record: Record, debugs: bool) -> None:
        if record.status in ("infeasible", "skipped"):
            report.outcome, report.longrepr = "skipped", (ID_ROOT, 0, miss_summary(record))
        elif record.passed or record.status == "ungraded":
            return
        elif self._expects_misses and not (debugs and report.failed):
            report.outcome, report.wasxfail = "skipped", miss_summary(record)
        elif report.skipped:  # an in-process regressor cannot excuse itself with pytest.skip
            report.outcome, report.longrepr = "failed", miss_summary(record)


class Miss(Exception):
    """A case did not pass. Its text is the whole report."""


class CaseGroup(pytest.Collector):
    """A node of the tree erbench > suite > equation > case."""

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
        return [
            CaseGroup.from_parent(self, name=name, jobs=jobs, run=self._run, depth=self._depth + 1)
            for name, jobs in grouped(self._jobs, _LEVELS[self._depth]).items()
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
        # Our frames tell the user nothing, and pytest takes a third of a second to format them.
        regressors_frames = excinfo.traceback.filter(
            lambda entry: not entry.frame.f_globals.get("__name__", "").startswith(_OUR_MODULES)
        )
        excinfo.traceback = regressors_frames or excinfo.traceback
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        # If the title ended the node id, -v would print the id's dots as `::`.
        case = self.job.case
        return self.config.rootpath / ID_ROOT, 0, f"{case.equation.id} {self.name}"
