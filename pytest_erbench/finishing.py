"""The end of a run: its verdict, and the reports that it is asked to write."""

from __future__ import annotations

from .engine.run import Run
from .reports.gate_lists import update_lines
from .reports.gate_text import with_verdict
from .reports.report import document
from .results.writing import write_whole


def conclude(run: Run, is_fair_sample: bool = True) -> None:
    """Finish the run, and keep the gate's verdict in its results."""
    run.finish(is_fair_sample)
    if run.outcome is not None:
        run.results = with_verdict(run.results, run.outcome)


def renewal_lines(run: Run) -> list[str]:
    """What became of the baseline, once a run that was to update it has been saved."""
    if (renewal := run.renewal) is None:
        return []
    if renewal.update is None:
        return [f"{renewal.path} is unchanged, because the gate failed."]
    return update_lines(renewal.update, str(renewal.path))


def write_run_reports(run: Run) -> list[str]:
    """Returns a line for each report."""
    paths = {"markdown": run.options.markdown, "html": run.options.html}
    wanted = {kind: path for kind, path in paths.items() if path is not None and run.records}
    for kind, path in wanted.items():
        write_whole(path, [document(run.results, kind)])
    return [f"report: {path}" for path in wanted.values()]
