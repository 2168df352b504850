"""`erbench merge`: join the results files of shards, and apply a gate."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..analysis.merge import merge_shards
from ..engine.configuration import read_group
from ..engine.gating import baseline_to_write, read_gate
from ..engine.regrade import read_current
from ..engine.saving import write_results
from ..errors import UsageError
from ..finishing import update_baseline
from ..gate import with_verdict
from ..gate.planning import check_baseline
from ..options import RunOptions
from ..reports.report import summary_lines
from ..results.file import refuse_outdated
from ..results.results import Results
from ..results.writing import check_writable
from .arguments import add_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def run(args: argparse.Namespace) -> int:
    options = read_group(RunOptions, vars(args))
    baseline_file = baseline_to_write(options)
    if args.output:
        check_writable(args.output)
    results = merge_shards([(str(path), _read_shard(path)) for path in args.shards])
    if options.baseline and (against := results.settings.against) is not None:
        raise UsageError(
            f"these results hold the code at {against} too, and are gated against that. Leave out "
            "--baseline, or run again without --erbench-against."
        )
    if baseline_file is not None:
        cases = [record.case for record in results.records]
        baseline_file.check_cases(results.settings, cases, len(cases) < (results.planned or 0))
    has_passed = any(record.is_graded for record in results.records)
    if (gate := read_gate(results.settings, options)) is not None:
        check_baseline(gate, results)
        verdict = gate.decide(results)
        results, has_passed = with_verdict(results, verdict), verdict.passed

    print("\n".join(summary_lines(results)))
    if args.output and not has_passed and _is_baseline(args):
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


def _is_baseline(args: argparse.Namespace) -> bool:
    return bool(
        args.baseline
        and args.output.exists()
        and args.baseline.exists()
        and args.output.samefile(args.baseline)
    )
