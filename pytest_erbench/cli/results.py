"""The commands on results files: `compare`, `report`, `merge` and `regrade`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..analysis import breakdown
from ..analysis.comparable import NamedResults, check_overlap, check_same_measure
from ..analysis.merge import merge_shards
from ..engine.configuration import comma_separated, read_group
from ..engine.gating import baseline_to_write, read_gate
from ..engine.regrade import changed_verdicts, read_current, regrade
from ..engine.saving import write_results
from ..errors import UsageError, unknown_name
from ..finishing import update_baseline
from ..gate import Gate, StoredVerdict, stored_verdict, with_verdict
from ..gate.planning import check_baseline
from ..options import RunOptions
from ..reports.case_text import change_fields
from ..reports.formats.figures import write_figures
from ..reports.formats.terminal import block_lines
from ..reports.model import Detail
from ..reports.overview import Overview
from ..reports.report import DOCUMENTS, summary_lines, terminal_lines
from ..reports.sections import sections_of
from ..results.file import read_results, refuse_outdated
from ..results.results import Results
from ..results.writing import check_writable, write_whole
from ..text import one_line
from .arguments import add_options


def add_compare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_files(parser, "a results file of one or more regressors")
    add(
        "--suite",
        action="append",
        default=[],
        metavar="NAME",
        help="only these suites; repeatable or comma-separated",
    )
    add("--by-suite", action="store_true", help="compare on each suite by itself")
    _add_opponents(parser)


def _add_files(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=help)


def _add_opponents(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--against", metavar="LABEL", help="test each regressor against this one, not all pairs")
    add(
        "--reference",
        action=argparse.BooleanOptionalAction,
        help="rank among the shipped results; the default for runs with --erbench-reference",
    )


def _overview(files: Sequence[NamedResults], args: argparse.Namespace) -> Overview:
    overview = Overview(files, args.against, args.reference)
    if overview.against != args.against:
        raise unknown_name("regressor", args.against, [entry.label for entry in overview.graded])
    return overview


def run_compare(args: argparse.Namespace) -> int:
    files = [(str(path), read_current(path)) for path in args.files]
    files = _restricted(files, comma_separated(args.suite))
    check_same_measure(files)
    check_overlap(files)
    overview = _overview(files, args)
    if not args.by_suite:
        print(*terminal_lines(overview, Detail.FULL), sep="\n")
        return 0
    lines = []
    for suite in breakdown.by_suite(overview.records):
        own = Overview(_restricted(files, [suite]), args.against, args.reference)
        lines += ["", f" {one_line(overview.suite_names[suite])} ".center(60, "-")]
        lines += terminal_lines(own, Detail.FULL)
    print(*lines[1:], sep="\n")
    return 0


def _restricted(files: Sequence[NamedResults], suites: Sequence[str]) -> list[NamedResults]:
    """The files as if only these suites had been run; as they are, if none is given."""
    known = sorted({record.suite for _, results in files for record in results.records})
    for suite in suites:
        if suite not in known:
            raise unknown_name("suite", suite, known)
    return [(name, results.of_suites(suites) if suites else results) for name, results in files]


def add_report(parser: argparse.ArgumentParser) -> None:
    def add(name: str, purpose: str, metavar: str = "FILE") -> None:
        parser.add_argument(name, type=Path, metavar=metavar, help=purpose)

    _add_files(parser, "a results file; several are shown side by side")
    add("--html", "one self-contained page; with no output given, it goes beside the first FILE")
    add("--markdown", "a summary that is short enough for a pull request")
    add("--csv", "a line for each case")
    add("--latex", "the tables for a paper; they need the booktabs package")
    add("--figures", "a folder for each chart as PDF and as PNG", "DIR")
    add("--baseline", "an earlier results file, to show what was lost and gained")
    _add_opponents(parser)


def run_report(args: argparse.Namespace) -> int:
    overview, first = _overview(_read(args.files, args.baseline), args), args.files[0]
    outputs = {kind: path for kind in (*DOCUMENTS, "figures") if (path := getattr(args, kind))}
    if not outputs and not first.is_file():
        raise UsageError(f"no report can go beside {first}. Name one, as in --html=FILE.")
    outputs = outputs or {"html": first.with_suffix(".html")}
    _check_outputs(outputs, [*args.files, *([args.baseline] if args.baseline else [])])
    # So that a report can be sent to /dev/stdout.
    stream = sys.stderr if Path("/dev/stdout") in outputs.values() else sys.stdout
    for kind, path in outputs.items():
        if kind in DOCUMENTS:
            write_whole(path, [DOCUMENTS[kind](overview)])
            print(f"wrote {path}", file=stream)
        elif figures := write_figures(sections_of(overview, Detail.PAGE), path):
            print(f"wrote {len(figures)} files to {path}", file=stream)
        else:
            print("wrote no figures, since no case was graded", file=stream)
    return 0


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


def _check_outputs(outputs: Mapping[str, Path], inputs: Sequence[Path]) -> None:
    """Refuse before anything is written."""
    taken: dict[Path, str] = {}
    for kind, path in outputs.items():
        for file in [*path.glob("*.pdf"), *path.glob("*.png")] if kind == "figures" else [path]:
            if file.exists() and any(map(file.samefile, inputs)):
                raise UsageError(f"--{kind} would overwrite the results file {file}. Name another.")
        if (other := taken.setdefault(path.resolve(), kind)) != kind:
            raise UsageError(f"--{other} and --{kind} both name {path}. Give each its own file.")
        check_writable(path / "figure.pdf" if kind == "figures" else path)


def add_merge(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("shards", nargs="+", type=Path, metavar="SHARD", help="the results file of each shard")
    add("--output", type=Path, metavar="FILE", help="write the joined results to this file")
    add_options(
        parser,
        "baseline",
        "update_baseline",
        "force_update",
        "gate",
        "min_recovery",
        "max_slowdown",
    )


def run_merge(args: argparse.Namespace) -> int:
    options = read_group(RunOptions, vars(args))
    baseline_file = baseline_to_write(options)
    if args.output:
        check_writable(args.output)
    results = merge_shards([(str(path), _read_shard(path)) for path in args.shards])
    if baseline_file is not None:
        if (against := results.settings.against) is not None:
            raise UsageError(
                f"these results hold the code at {against} too, so they cannot be a baseline. Run "
                "again without --erbench-against."
            )
        cases = [record.case for record in results.records]
        baseline_file.check_cases(results.settings, cases, results.is_part)
    has_passed = any(record.is_graded for record in results.records)
    if (gate := read_gate(results.settings, options)) is not None:
        check_baseline(gate, results)
        verdict = gate.decide(results)
        results, has_passed = with_verdict(results, verdict), verdict.passed

    print("\n".join(summary_lines(results)))
    is_baseline = (
        args.output and options.baseline and args.output.resolve() == options.baseline.resolve()
    )
    if is_baseline and not has_passed:
        print(f"\n{args.output} is the baseline, and is kept because the gate did not pass.")
    elif args.output:
        print("", *write_results(results, args.output), sep="\n")
    if lines := update_baseline(baseline_file, results):
        print("", *lines, sep="\n")
    return 0 if has_passed else 1


def _read_shard(path: Path) -> Results:
    refuse_outdated(path)
    results = read_current(path)
    if results.settings.budget is not None:
        raise UsageError(
            f"{path} has only the cases that a gate chose within its budget, so it is no whole run "
            "and no shard. `erbench report` shows the verdict that it was given."
        )
    return results


def add_regrade(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="a results file")
    add_options(
        parser,
        judge="default or sympy (default: the file's)",
        require="what passes (default: the file's rule)",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the new results")


def run_regrade(args: argparse.Namespace) -> int:
    before = read_results(args.results)
    if args.output:
        check_writable(args.output)
    after = regrade(before, args.judge, args.require)
    notes = write_results(after, args.output) if args.output else []
    changes = [change_fields(old, new) for old, new in changed_verdicts(before, after)]
    print(f"verdicts that changed: {len(changes)}")
    print(*block_lines(changes), "", *summary_lines(after), *notes, sep="\n")
    return 0
