"""Collect and run the cases, in the process that has them: a worker, or pytest itself."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence

import pytest

from ..engine.bench import Bench, Graded
from ..engine.node_ids import from_root, is_node_id
from ..engine.plan import Job
from ..errors import UsageError
from ..problems.case import ID_ROOT
from ..reports.case_text import headline, miss_text
from ..reports.findings_text import finding_text
from ..reports.text import printable
from ..results.record import Record
from ..results.replay import replay_command
from ..results.run import Results
from .items import Case, Cases, Miss

RECORD_ATTRIBUTE = "erbench_record"
MISUSE_ATTRIBUTE = "erbench_misuse"


class Executor:
    def __init__(
        self,
        jobs: Sequence[Job],
        bench: Bench,
        results: Results,
        gated: bool,
        done: Mapping[str, Record],
    ) -> None:
        self._jobs, self._bench, self._results = jobs, bench, results
        self._gated, self._done = gated, done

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
            root = Cases.from_parent(
                collector, name=ID_ROOT, nodeid=ID_ROOT, jobs=self._jobs, run=self._run
            )
            root.add_marker("erbench")
            report.result.append(root)
        return report

    def _run(self, item: Case) -> None:
        record, output = self._graded(item.job)
        item.record = record
        if record.passed or not record.is_graded or self._gated:
            return
        if output:
            item.add_report_section("call", "regressor output", printable(output))
        if record.is_search:
            raise Miss(finding_text(self._results, record))
        raise Miss(miss_text(record, replay_command(self._results, record)))

    def _graded(self, job: Job) -> Graded:
        if job.id in self._done:
            return Graded(self._done[job.id])
        if job.case.is_search:
            from ..perturb.search import run_search  # which imports Hypothesis

            return run_search(self._bench, job)
        return self._bench.run(job)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not isinstance(item, Case) or call.when != "call":
            return report
        record, item.record = item.record, None
        error = call.excinfo.value if call.excinfo else None
        if isinstance(error, UsageError):
            setattr(report, MISUSE_ATTRIBUTE, str(error))
            item.session.shouldstop = "the run cannot go on"
            return report
        if record is None:  # an in-process regressor raised, or we did; the case counts anyway
            record = self._bench.new_record(item.job)
            record.reason = f"{type(error).__name__}: {error}"
            debugs = item.config.getoption("usepdb", False)
            if self._gated and self._bench.settings.in_process and not debugs:
                report.outcome, report.wasxfail = "skipped", headline(record)
            elif isinstance(error, pytest.skip.Exception):  # a regressor cannot excuse itself
                report.outcome, report.longrepr = "failed", headline(record)
        elif not record.is_graded:
            report.outcome, report.longrepr = "skipped", (ID_ROOT, 0, headline(record))
        elif self._gated and not record.passed:
            report.outcome, report.wasxfail = "skipped", headline(record)
        setattr(report, RECORD_ATTRIBUTE, record.to_line())
        return report
