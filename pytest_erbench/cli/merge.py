"""`erbench merge`: join the results files of shards, and apply a gate."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..analysis.gate import MODES, Gate
from ..analysis.merge import merge_shards
from ..analysis.summary import write_results
from ..engine.regrade import read_current
from ..reports.gate_text import gate_lines
from ..reports.terminal import summary_lines
from ..results.file import refuse_outdated
from ..results.writing import check_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("shards", nargs="+", type=Path, metavar="SHARD", help="the results file of each shard")
    add("--output", type=Path, metavar="FILE", help="write the joined results to this file")
    add("--baseline", type=Path, metavar="FILE", help="gate against this earlier results file")
    add("--gate", choices=MODES, default="paired", help="how to compare with the baseline")
    add("--min-recovery", type=float, metavar="RATE", help="the least pass rate, from 0 to 1")
    add(
        "--max-slowdown",
        type=float,
        metavar="FACTOR",
        help="how many times slower than in the baseline fits may be",
    )


def run(args: argparse.Namespace) -> int:
    baseline = read_current(args.baseline) if args.baseline else None
    gate = Gate(args.min_recovery, baseline, args.gate, args.max_slowdown)
    if args.output:
        check_writable(args.output)
    for path in args.shards:
        refuse_outdated(path)
    results = merge_shards([(str(path), read_current(path)) for path in args.shards])
    planned = ((record.regressor, record.case, record.fingerprint) for record in results.records)
    gate.check_comparable(results.settings, planned)
    outcome = gate.decide(results)

    lines = summary_lines(results)
    if args.output and not outcome.passed and _is_baseline(args):
        lines += ["", f"{args.output} is the baseline, and is kept because the gate failed."]
    elif args.output:
        write_results(results, args.output)
        lines += ["", f"Wrote {args.output}."]
    if gate.is_set or not outcome.passed:
        lines += ["", *gate_lines(outcome, results)]
    print("\n".join(lines))
    return 0 if outcome.passed else 1


def _is_baseline(args: argparse.Namespace) -> bool:
    return bool(args.baseline and args.output.exists() and args.output.samefile(args.baseline))
