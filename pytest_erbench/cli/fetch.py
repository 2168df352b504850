"""`erbench fetch`: download the official equations, and show their collections and licences."""

from __future__ import annotations

import argparse

from ..reports.formats.terminal import block_lines
from ..reports.model import Table
from ..suites import official
from .arguments import print_warnings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="download again, over a cached copy")


def run(args: argparse.Namespace) -> int:
    path = official.fetch(again=args.force)
    mismatch = official.checksum_warning(path)
    if mismatch:
        print_warnings([mismatch])
    file = official.read(path)
    print_warnings(file.warnings)
    print(f"{official.CREDIT}\n{official.PAGE}\nStored in {path}")
    print("" if mismatch else "Its SHA-256 is the one that is reported for this revision.\n")
    collections = sorted(official.by_collection(file.equations).items())
    rows = [(official.NAME, str(len(file.equations)), "that of each collection")]
    rows += [(name, str(len(own)), official.licence(name)) for name, own in collections]
    print(*block_lines([Table(["suite", "equations", "licence"], rows, labels=3)]), sep="\n")
    print(f"\n{official.STROGATZ_NOTE}")
    print(f"Select any of these by name, as in --erbench-suite={official.NAME}")
    return 0
