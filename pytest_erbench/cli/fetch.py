"""`erbench fetch`: download the official equations, and show their collections and licences."""

from __future__ import annotations

import argparse

from ..suites import official
from .arguments import print_warnings
from .columns import print_columns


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
    print_columns(
        [
            ("suite", "equations", "licence"),
            (official.NAME, len(file.equations), "that of each collection"),
            *((name, len(equations), official.licence(name)) for name, equations in collections),
        ]
    )
    print(f"\n{official.STROGATZ_NOTE}")
    print(f"Select any of these by name, as in --erbench-suite={official.NAME}")
    return 0
