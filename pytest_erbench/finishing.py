"""The end of a run: the files that it is asked to write."""

from __future__ import annotations

from collections.abc import Iterator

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


def write_outputs(run: Run) -> Iterator[str]:
    """Write the results file, the reports and the baseline, with a line for each file touched."""
    yield from run.save()
    for kind, path in (("markdown", run.options.markdown), ("html", run.options.html)):
        if path is not None and run.records:
            write_whole(path, [report_text(run.results, kind)])
            yield f"report: {path}"
    yield from update_baseline(run.baseline_file, run.results)
