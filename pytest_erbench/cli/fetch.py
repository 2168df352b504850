"""`erbench fetch`: download the official equations, and show their collections and licences."""

from __future__ import annotations

import argparse

from ..problems import official
from .columns import print_columns
from .selecting import warn_of_bad_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="download again, over a cached copy")


def run(args: argparse.Namespace) -> int:
    path = official.fetch(again=args.force)
    file = official.read(path)
    warn_of_bad_rows(file.warnings)
    print(f"{official.CREDIT}\n{official.PAGE}\nStored in {path}\n")
    collections = sorted(official.by_collection(file.equations).items())
    print_columns(
        [
            ("suite", "equations", "licence"),
            (official.NAME, len(file.equations), "that of each collection"),
            *((name, len(equations), official.licence(name)) for name, equations in collections),
        ]
    )
    print(f"\nSelect any of these by name, as in --erbench-suite={official.NAME}")
    return 0
