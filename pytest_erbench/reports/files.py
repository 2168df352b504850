"""The reports that `erbench report` makes of results files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ..analysis.comparable import NamedResults
from ..engine.regrade import read_current
from ..errors import UsageError
from ..gate import Gate
from ..results.writing import check_writable, write_whole
from .csv_table import render_csv
from .figures import write_figures
from .gate_text import with_verdict
from .html import html_of
from .latex import render_latex
from .markdown import markdown_of
from .overview import Overview

_RENDERERS: dict[str, Callable[[Overview], str]] = {
    "html": html_of,
    "markdown": markdown_of,
    "csv": render_csv,
    "latex": render_latex,
}
FORMATS = (*_RENDERERS, "figures")
_NO_FIGURES = "wrote no figures, since no case was graded"


def write_reports(
    inputs: Sequence[Path],
    outputs: Mapping[str, Path],
    baseline: Path | None = None,
    against: str | None = None,
    with_reference: bool | None = None,
) -> Iterator[str]:
    """Write the `outputs`, given by format, with a line for each; by default, the HTML."""
    overview = Overview.of_files(_read(inputs, baseline), against, with_reference)
    if not outputs and not inputs[0].is_file():
        raise UsageError(f"no report can go beside {inputs[0]}. Name one, as in --html=FILE.")
    outputs = outputs or {"html": inputs[0].with_suffix(".html")}
    _check(outputs, [*inputs, *([baseline] if baseline else [])])
    for kind, path in outputs.items():
        if kind == "figures":
            figures = write_figures(overview, path)
            yield f"wrote {len(figures)} files to {path}" if figures else _NO_FIGURES
        else:
            write_whole(path, [_RENDERERS[kind](overview)])
            yield f"wrote {path}"


def _read(inputs: Sequence[Path], baseline: Path | None) -> list[NamedResults]:
    """With a baseline, a new verdict takes the place of the one that a file has stored."""
    paths = list({path.resolve(): path for path in inputs}.values())
    runs = list(map(read_current, paths))
    if baseline is not None:
        gate = Gate(baseline=read_current(baseline), baseline_name=str(baseline))
        runs = [with_verdict(results, gate.decide(results)) for results in runs]
    return list(zip(map(str, paths), runs, strict=True))


def _check(outputs: Mapping[str, Path], inputs: Sequence[Path]) -> None:
    """Refuse before anything is written."""
    taken: dict[Path, str] = {}
    for kind, path in outputs.items():
        for file in [*path.glob("*.pdf"), *path.glob("*.png")] if kind == "figures" else [path]:
            if file.exists() and any(map(file.samefile, inputs)):
                raise UsageError(f"--{kind} would overwrite the results file {file}. Name another.")
        if (other := taken.setdefault(path.resolve(), kind)) != kind:
            raise UsageError(f"--{other} and --{kind} both name {path}. Give each its own file.")
        check_writable(path / "figure.pdf" if kind == "figures" else path)
