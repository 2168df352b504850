"""Reports of results, in each format. Jinja and matplotlib are imported only for a page."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis import breakdown
from ..analysis.comparable import NamedResults, check_overlap, check_same_measure
from ..engine.regrade import read_current
from ..errors import UsageError, unknown_name
from ..gate import Gate, StoredVerdict, stored_verdict, with_verdict
from ..gate.planning import check_baseline
from ..results.results import Results
from ..results.writing import check_writable, write_whole
from ..text import one_line
from .formats.csv_rows import render_csv
from .formats.figures import write_figures
from .formats.latex import draw_latex
from .formats.markdown import draw_markdown
from .formats.terminal import section_lines
from .model import Detail
from .overview import Overview
from .sections import sections_of


def _page(overview: Overview) -> str:
    from .formats.html.page import draw_page

    return draw_page(sections_of(overview, Detail.PAGE), overview)


_DOCUMENTS: dict[str, Callable[[Overview], str]] = {
    "html": _page,
    "markdown": lambda overview: draw_markdown(sections_of(overview, Detail.FULL)),
    "csv": render_csv,
    "latex": lambda overview: draw_latex(sections_of(overview, Detail.FULL)),
}
FORMATS = (*_DOCUMENTS, "figures")
_CONCLUSIONS = ("comparison", "tests", "gate")
_NO_FIGURES = "wrote no figures, since no case was graded"


def report_text(results: Results, kind: str) -> str:
    """One run as `html`, `markdown`, `csv` or `latex`."""
    return _DOCUMENTS[kind](Overview.of_run(results))


def notebook_html(results: Results) -> str:
    from .formats.html.page import draw_fragment

    return draw_fragment(sections_of(Overview.of_run(results), Detail.BRIEF))


def summary_lines(results: Results, verbose: bool = False, told: Collection[str] = ()) -> list[str]:
    """What closes a run. Sections that were `told` in full further up keep only their notices."""
    return _terminal_lines(Overview.of_run(results), Detail.FULL if verbose else Detail.BRIEF, told)


def _terminal_lines(overview: Overview, detail: Detail, told: Collection[str] = ()) -> list[str]:
    """A terminal is read from its end, so the conclusions go there."""
    sections = sorted(sections_of(overview, detail), key=lambda each: each.name in _CONCLUSIONS)
    return section_lines(replace(s, blocks=()) if s.name in told else s for s in sections)


def comparison_lines(
    files: Sequence[NamedResults],
    suites: Sequence[str] = (),
    *,
    by_suite: bool = False,
    against: str | None = None,
    with_reference: bool | None = None,
) -> list[str]:
    """The regressors of several files, on these suites or on all."""
    files = _restricted(files, suites)
    check_same_measure(files)
    check_overlap(files)
    overview = Overview.of_files(files, against, with_reference)
    if not by_suite:
        return _terminal_lines(overview, Detail.FULL)
    lines = []
    for suite in breakdown.by_suite(overview.records):
        own = Overview.of_files(_restricted(files, [suite]), None, with_reference)
        if against in own.by_label:
            own = Overview(own.runs, against)
        lines += ["", f" {one_line(overview.suite_names[suite])} ".center(60, "-")]
        lines += _terminal_lines(own, Detail.FULL)
    return lines[1:]


def _restricted(files: Sequence[NamedResults], suites: Sequence[str]) -> list[NamedResults]:
    """The files as if only these suites had been run; as they are, if none is given."""
    known = sorted({record.suite for _, results in files for record in results.records})
    for suite in suites:
        if suite not in known:
            raise unknown_name("suite", suite, known)
    return [(name, _only(results, suites) if suites else results) for name, results in files]


def _only(results: Results, suites: Sequence[str]) -> Results:
    records = [record for record in results.records if record.suite in suites]
    coverage = results.environment.coverage
    kept = {suite: sizes for suite, sizes in coverage.items() if suite in suites}
    return replace(
        results,
        records=records,
        planned=results.planned and results.planned - len(results.records) + len(records),
        environment=replace(results.environment, coverage=kept),
    )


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
            figures = write_figures(sections_of(overview, Detail.PAGE), path)
            yield f"wrote {len(figures)} files to {path}" if figures else _NO_FIGURES
        else:
            write_whole(path, [_DOCUMENTS[kind](overview)])
            yield f"wrote {path}"


def _read(inputs: Sequence[Path], baseline: Path | None) -> list[NamedResults]:
    paths = list({path.resolve(): path for path in inputs}.values())
    runs = list(map(read_current, paths))
    if baseline is not None:
        gate = Gate(baseline=read_current(baseline), baseline_path=baseline)
        runs = [_gated(results, gate) for results in runs]
    return list(zip(map(str, paths), runs, strict=True))


def _gated(results: Results, gate: Gate) -> Results:
    """A run keeps its stored verdict, unless it is a whole run and this baseline is another."""
    stored = stored_verdict(results)
    if stored and (results.settings.budget or results.settings.against):
        return results
    check_baseline(gate, results)
    fresh = gate.decide(results)
    is_same = stored and stored.changes and _swings(stored) == _swings(fresh)
    return results if is_same else with_verdict(results, fresh)


def _swings(verdict: StoredVerdict) -> list[object]:
    return [(each.baseline_rate, each.lost, each.gained) for each in verdict.changes.values()]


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
