"""The files that a run is asked to write."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..analysis.gate import GateOutcome
from ..errors import UsageError
from ..results.file import check_writable, write_whole
from ..results.run import Results


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None
    html: Path | None = None
    markdown: Path | None = None

    def check(self, baseline: Path | None) -> None:
        """Fail before the run if a file cannot be written, or would overwrite another."""
        uses = {} if baseline is None else {baseline.resolve(): "baseline"}
        for name, path in vars(self).items():
            if path is None:
                continue
            check_writable(path)
            if (other := uses.setdefault(path.resolve(), name)) != name:
                raise UsageError(
                    f"--erbench-{name} would overwrite {path}, the file of --erbench-{other}. "
                    f"Name another file, or leave out --erbench-{other}."
                )

    def write_reports(self, results: Results, outcome: GateOutcome | None) -> list[str]:
        """Returns a line for each report. Their libraries are slow to import, so they wait."""
        if self.markdown is not None:
            from .markdown import render_markdown

            write_whole(self.markdown, [render_markdown(results, outcome)])
        if self.html is not None:
            from .html import render_html

            write_whole(self.html, [render_html(results, outcome)])
        return [f"report: {path}" for path in (self.markdown, self.html) if path is not None]
