"""`erbench report`: results files as HTML, Markdown, CSV, LaTeX or figures."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..reports.report import FORMATS, write_reports
from .compare import add_opponents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add(name: str, purpose: str, metavar: str = "FILE") -> None:
        parser.add_argument(name, type=Path, metavar=metavar, help=purpose)

    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a results file; several are shown side by side",
    )
    add("--html", "one self-contained page; with no output given, it goes beside the first FILE")
    add("--markdown", "a summary that is short enough for a pull request")
    add("--csv", "a line for each case")
    add("--latex", "the tables for a paper; they need the booktabs package")
    add("--figures", "a folder for each chart as PDF and as PNG", "DIR")
    add("--baseline", "an earlier results file, to show what was lost and gained")
    add_opponents(parser)


def run(args: argparse.Namespace) -> int:
    outputs = {kind: path for kind in FORMATS if (path := getattr(args, kind))}
    # So that a report can be sent to /dev/stdout.
    stream = sys.stderr if Path("/dev/stdout") in outputs.values() else sys.stdout
    for line in write_reports(args.files, outputs, args.baseline, args.against, args.reference):
        print(line, file=stream)
    return 0
