"""The end of a run: the baseline and the reports that it is asked to write."""

from __future__ import annotations

from .engine.run import Run
from .gate import stored_verdict
from .gate.baseline import BaselineFile
from .reports.report import report_text
from .reports.sections.gate import update_lines
from .results.results import Results
from .results.writing import write_whole


def update_baseline(file: BaselineFile | None, results: Results) -> list[str]:
    """Returns what became of it."""
    if file is None:
        return []
    verdict = stored_verdict(results)
    if not results.complete or (verdict is not None and not verdict.passed):
        return [f"{file.path} is unchanged, because the run did not pass."]
    return update_lines(file.write(results))


def write_run_reports(run: Run) -> list[str]:
    """Returns a line for each report."""
    paths = {"markdown": run.options.markdown, "html": run.options.html}
    wanted = {kind: path for kind, path in paths.items() if path is not None and run.records}
    for kind, path in wanted.items():
        write_whole(path, [report_text(run.results, kind)])
    return [f"report: {path}" for path in wanted.values()]
