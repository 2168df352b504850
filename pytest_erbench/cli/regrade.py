"""`erbench regrade`."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..engine.regrade import changed_verdicts, regrade
from ..engine.saving import write_results
from ..reports.case_text import change_fields
from ..reports.formats.terminal import block_lines
from ..reports.report import summary_lines
from ..results.file import read_results
from ..results.writing import check_writable
from .arguments import add_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="a results file, which is left as it is")
    add_options(
        parser,
        judge="default or sympy (default: the file's)",
        require="what passes (default: the file's rule)",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the new results")


def run(args: argparse.Namespace) -> int:
    before = read_results(args.results)
    if args.output:
        check_writable(args.output)
    after = regrade(before, args.judge, args.require)
    notes = write_results(after, args.output) if args.output else []
    changes = [change_fields(old, new) for old, new in changed_verdicts(before, after)]
    print(f"verdicts that changed: {len(changes)}")
    print(*block_lines(changes), "", *summary_lines(after), *notes, sep="\n")
    return 0
