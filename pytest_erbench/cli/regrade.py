"""`erbench regrade`."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..engine.regrade import changed_verdicts, regrade
from ..engine.saving import write_results
from ..reports.case_text import change_lines
from ..reports.terminal import summary_lines
from ..results.file import read_results
from ..results.writing import check_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="a results file, which is left as it is")
    parser.add_argument("--judge", metavar="NAME", help="default or sympy (default: the file's)")
    parser.add_argument("--require", metavar="RULE", help="what passes (default: the file's rule)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the new results")


def run(args: argparse.Namespace) -> int:
    before = read_results(args.results)
    if args.output:
        check_writable(args.output)
    after = regrade(before, args.judge, args.require)
    if args.output:
        write_results(after, args.output)
    print(*change_lines(changed_verdicts(before, after)), "", *summary_lines(after), sep="\n")
    if args.output:
        print(f"results: {args.output}")
    return 0
