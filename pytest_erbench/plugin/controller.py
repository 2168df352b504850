"""Gather the records, apply the gate and write the reports, in the process the user started."""

from __future__ import annotations

import json
import time
from collections.abc import Generator, Iterable, Mapping
from typing import Any

import pytest

from ..analysis.gate import Gate, GateOutcome
from ..engine.ledger import Ledger
from ..engine.node_ids import GATE_ID
from ..engine.plan import Plan
from ..engine.recording import new_record
from ..errors import UsageError
from ..problems.case import ID_ROOT
from ..problems.conditions import Axis
from ..reports.findings_text import ranking_lines
from ..reports.gate_text import gate_lines
from ..reports.outputs import Outputs
from ..reports.run_text import header_lines
from ..reports.terminal import summary_lines
from ..reports.text import printable
from ..results.record import Record
from ..results.run import Results
from .configuration import as_pytest_errors
from .executor import MISUSE_ATTRIBUTE, RECORD_ATTRIBUTE
from .progress import ProgressDisplay

_MOST_MISSES_SHOWN = 30
"""pytest's list of failures takes quadratic time, and nobody reads thousands."""
_NOTHING_GRADED = "No case was graded, so the run cannot pass."
_PICK_FAILURES = ("lf", "stepwise")


class Controller:
    def __init__(
        self,
        config: pytest.Config,
        plan: Plan,
        axes: Mapping[str, Axis],
        ledger: Ledger,
        gate: Gate | None,
        outputs: Outputs,
    ) -> None:
        self.plan, self.ledger, self.gate = plan, ledger, gate
        self._config, self._axes, self._outputs = config, axes, outputs
        self._selected: set[str] | None = None
        self._display = ProgressDisplay(config)
        self._results: Results | None = None
        self._outcome: GateOutcome | None = None
        self._errors: list[str] = []

    def pytest_report_header(self) -> list[str]:
        return header_lines(self.ledger.results, self.plan, len(self.ledger.records))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not session.testsfailed:  # or the errors of collection say more
            self.note_selection(item.nodeid for item in session.items)

    def note_selection(self, ids: Iterable[str]) -> None:
        if self._selected is not None:  # each worker reports the same
            return
        self._selected = {name for name in ids if name in self.plan.jobs}
        if not self._selected and not self._config.getoption("lf", False):
            raise pytest.UsageError(
                f"-k, -m, --deselect or the node ids left none of the {len(self.plan.jobs)} cases. "
                "Loosen them; --collect-only -q without them lists the ids."
            )
        self._display.progress.total = len(self._selected)
        for name in self._selected:
            if name in self.ledger.records:
                self._display.progress.add(self.ledger.records[name])
        self._display.restart()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logstart(self) -> Generator[None, None, None]:
        self._display.hide()
        yield
        if self._display.in_place:
            self._display.show()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        if report.when != "teardown" and report.nodeid in self.plan.jobs:
            with as_pytest_errors():
                self._take_record(report)
        self._display.hide()
        yield
        if report.when == "teardown" or self._display.in_place:
            self._display.show()

    def _take_record(self, report: pytest.TestReport) -> None:
        if hasattr(report, MISUSE_ATTRIBUTE):
            raise UsageError(getattr(report, MISUSE_ATTRIBUTE))
        line = vars(report).pop(RECORD_ATTRIBUTE, None)  # pytest keeps every report to the end
        if line is not None:
            record = Record.from_json(json.loads(line))
        elif report.failed:  # the worker died, or another plugin's set-up failed
            job = self.plan.jobs[report.nodeid]
            record = new_record(job, self.ledger.results.settings, self._axes)
            record.status, record.reason = "crash", report.longreprtext
        else:
            if report.skipped and self._selected:  # by a mark: left out, as by --deselect
                self._selected.discard(report.nodeid)
                self._display.progress.total = len(self._selected)
            return
        if record.id not in self.ledger.records:
            self._display.progress.add(record, time.monotonic())
            self.ledger.add(record, line or record.to_line())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        try:
            result = yield
        finally:
            self._display.hide()
        if not any(self._config.getoption(n, False) for n in ("collectonly", "setuponly")):
            results = self._settle()
            if self._outcome is not None:
                lines = gate_lines(self._outcome, results)
                self._report_gate(session, None if self._outcome.passed else "\n".join(lines))
            elif not any(record.is_graded for record in results.records):
                is_empty = self._config.getoption("lf", False) and not results.records
                why = "--lf chose none." if is_empty else "-rs shows why each was skipped."
                self._report_gate(session, f"{_NOTHING_GRADED} {why}")
        return result

    def _settle(self) -> Results:
        if self._results is None:
            selected = self._selected or set()
            complete = bool(selected) and all(name in self.ledger.records for name in selected)
            picks_failures = any(self._config.getoption(name, False) for name in _PICK_FAILURES)
            self._results = self.ledger.settle(
                complete and not (picks_failures and self._is_subset())
            )
            self._outcome = self.gate.decide(self._results) if self.gate else None
        return self._results

    def _is_subset(self) -> bool:
        return len(self.ledger.records) < len(self.plan.jobs)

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
        if self._selected is None or self._config.getoption("collectonly"):
            return
        results = self._settle()
        try:
            self.ledger.save(self.plan.is_part or self._is_subset())
            if results.records:
                self.ledger.notes += self._outputs.write_reports(results, self._outcome)
        except UsageError as error:
            self._errors.append(str(error))
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        failed = terminalreporter.stats.get("failed", [])
        everything = list(failed)
        misses = [report for report in failed if report.nodeid in self.plan.jobs]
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
        if (results := self._results) is not None and results.records:
            terminalreporter.write_sep("=", "equation recovery")
            for line in summary_lines(results) + ranking_lines(results) + self._gate_lines(results):
                terminalreporter.write_line(line)
        for note in self.ledger.notes:
            terminalreporter.write_line(printable(note))
        for error in self._errors:
            terminalreporter.write_line(f"ERROR: {printable(error)}", red=True)

    def _gate_lines(self, results: Results) -> list[str]:
        if self._outcome is None:
            return []
        lines = gate_lines(self._outcome, results)
        shown_as_failure = not self._outcome.passed and self._config.getoption("tbstyle") != "no"
        return ["", *(lines[:1] if shown_as_failure else lines)]
