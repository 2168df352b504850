"""Pass pytest's reports to the engine's run and show its outcome, in the user's own process."""

from __future__ import annotations

import json
from collections.abc import Generator, Iterable
from typing import Any

import pytest

from ..engine.grading import unanswered
from ..engine.node_ids import GATE_ID
from ..engine.run import Run
from ..errors import UsageError
from ..finishing import write_outputs
from ..gate import stored_verdict
from ..problems.case import ID_ROOT
from ..reports.report import summary_lines
from ..reports.run_text import header_lines
from ..reports.sections.gate import verdict_lines
from ..results.file import as_record
from ..text import printable
from .cases import MISUSE_ATTRIBUTE, RECORD_ATTRIBUTE
from .configuration import as_pytest_errors

_MOST_MISSES_SHOWN = 30
"""pytest's list of failures takes quadratic time, and nobody reads thousands."""
_PICK_FAILURES = ("lf", "stepwise")


def only_lists(config: pytest.Config) -> bool:
    return any(config.getoption(name, False) for name in ("collectonly", "setuponly"))


class Controller:
    def __init__(self, config: pytest.Config, run: Run, warm_ups: int) -> None:
        self.run = run
        self._config, self._warm_ups = config, warm_ups
        self._session: pytest.Session | None = None
        self._held_back: dict[str, pytest.Item] = {}
        """In a serial run within a budget, the cases that the gate has not asked for yet."""
        self._has_begun = self._is_finished = False
        self._notes: list[str] = []

    def pytest_report_header(self) -> list[str]:
        return header_lines(self.run, self._warm_ups)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._session = session
        if not session.testsfailed:  # or the errors of collection say more
            self.begin(item.nodeid for item in session.items)
            if self.run.spending is not None and self._has_begun:
                jobs, items = self.run.plan.jobs, session.items
                self._held_back = {item.nodeid: item for item in items if item.nodeid in jobs}
                items[:] = [item for item in items if item.nodeid not in jobs]
                self._release_next_case()

    def begin(self, selected: Iterable[str]) -> None:
        if self._has_begun:  # each worker reports the same
            return
        run = self.run
        run.select(selected)
        if not run.wanted and not self._config.getoption("lf", False):
            raise pytest.UsageError(
                f"-k, -m, --deselect or the node ids left none of the {len(run.plan.jobs)} cases. "
                "Loosen them; --collect-only -q without them lists the ids."
            )
        if only_lists(self._config):
            return
        with as_pytest_errors():
            run.begin()
        self._has_begun = True

    def _release_next_case(self) -> None:
        """pytest commits to the test after the running one, so it is told of no more than one."""
        if self._held_back and self._session is not None:
            upcoming, session = self.run.next_jobs(), self._session
            session.items += [self._held_back.pop(job.id) for job in upcoming[:1]]
            session.testscollected = len(session.items) + len(upcoming[1:])  # for its percentages

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "teardown" and report.nodeid in self.run.plan.jobs:
            with as_pytest_errors():
                if self._take_report(report):
                    self._release_next_case()

    def _take_report(self, report: pytest.TestReport) -> bool:
        """Returns whether the next cases may have changed."""
        run = self.run
        if hasattr(report, MISUSE_ATTRIBUTE):
            raise UsageError(getattr(report, MISUSE_ATTRIBUTE))
        line = vars(report).pop(RECORD_ATTRIBUTE, None)  # pytest keeps every report to the end
        if line is not None:
            return run.add(as_record(json.loads(line)))
        if report.failed:  # another plugin's set-up failed
            job = run.plan.jobs[report.nodeid]
            return run.add(unanswered(job, run.settings, run.axes, "ungraded", report.longreprtext))
        if is_left_out := report.skipped and report.when == "setup":  # by a mark
            run.skip(report.nodeid)
        return is_left_out

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        result = yield
        if self._has_begun:
            self._finish()
            failure = self._failure()
            if failure is not None or self.run.gate is not None:
                self._report_gate(session, failure)
        return result

    def _finish(self) -> None:
        if not self._is_finished:
            self._is_finished = True
            picks_failures = any(self._config.getoption(name, False) for name in _PICK_FAILURES)
            self.run.finish(is_fair_sample=not (picks_failures and self.run.is_subset))

    def _failure(self) -> str | None:
        """Why the run as a whole fails, whatever became of its single cases."""
        run = self.run
        if (verdict := stored_verdict(run.results)) is not None:
            return None if verdict.passed else "\n".join(verdict_lines(verdict, run.results))
        if not any(record.is_graded for record in run.results.records):
            is_empty = self._config.getoption("lf", False) and not run.records
            why = "--lf chose none." if is_empty else "-rs shows why each was skipped."
            return f"No case was graded, so the run cannot pass. {why}"
        if waiting := run.next_jobs():
            return f"{len(waiting):,} of the cases were never run, so the run cannot pass."
        if run.expects_misses and not run.results.complete:
            return "This cannot pass, as the run is incomplete."
        return None

    def _report_gate(self, session: pytest.Session, failure: str | None) -> None:
        """As one more test, so that the terminal, JUnit and the exit code agree."""
        session.testscollected += 1
        hook, location = self._config.hook, (ID_ROOT, 0, "gate")
        hook.pytest_runtest_logstart(nodeid=GATE_ID, location=location)
        phases: tuple[Any, ...] = (("setup", None), ("call", failure), ("teardown", None))
        for when, text in phases:
            outcome: Any = "passed" if text is None else "failed"
            report = pytest.TestReport(GATE_ID, location, {}, outcome, text, when)
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=GATE_ID, location=location)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._has_begun:
            return
        self._finish()
        try:
            for note in write_outputs(self.run):
                self._notes.append(note)
        except UsageError as error:
            self._notes.append(f"ERROR: {error}")
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        failed = terminalreporter.stats.get("failed", [])
        everything = list(failed)
        misses = [report for report in failed if report.nodeid in self.run.plan.jobs]
        hidden = {id(report) for report in misses[_MOST_MISSES_SHOWN:]}
        failed[:] = [report for report in failed if id(report) not in hidden]
        try:
            yield
        finally:
            failed[:] = everything
        if hidden:
            terminalreporter.write_line(
                f"... and {len(hidden):,} more misses. --erbench-html=FILE shows them all."
            )
        if self._is_finished and (results := self.run.results).records:
            terminalreporter.write_sep("=", "equation recovery")
            verbose = self._config.getoption("verbose") > 0
            for line in summary_lines(results, verbose, self._told_as_failures()):
                terminalreporter.write_line(line)
        for note in self._notes:
            terminalreporter.write_line(printable(note))

    def _told_as_failures(self) -> list[str]:
        """The sections of the summary that pytest's list of failures has shown."""
        verdict = stored_verdict(self.run.results)
        has_failed = verdict is not None and not verdict.passed
        return ["gate"] if has_failed and self._config.getoption("tbstyle") != "no" else []
