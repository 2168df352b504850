"""`erbench generate`: write a suite of new random equations."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..errors import UsageError
from ..progress import tracked
from ..results.writing import check_writable, write_whole
from ..suites.formats.toml_writer import suite_text
from ..suites.generate.generation import KINDS, MOST_VARIABLES, generate
from ..text import shell_command

_SPANS = "such as 3, 1-5, 8- or 2,4"
_DESCRIPTIONS = {
    "synthetic": "Random expressions over arithmetic, powers, sin, cos, exp, log and sqrt",
    "sequences": "Random closed forms of integer sequences",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=100, metavar="N", help="how many (100)")
    parser.add_argument(
        "--kind",
        default="synthetic",
        help="synthetic, for real-valued laws (the default), or sequences, for integer ones",
    )
    defaults = "; ".join(f"{kind.complexity} for {name}" for name, kind in KINDS.items())
    parser.add_argument(
        "--complexity", metavar="RANGE", help=f"number of operators, {_SPANS} ({defaults})"
    )
    parser.add_argument(
        "--variables",
        metavar="RANGE",
        help=f"number of variables, up to {MOST_VARIABLES} ({KINDS['synthetic'].variables})",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="the seed (0)")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="the TOML file (standard output)"
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def run(args: argparse.Namespace) -> int:
    laws = generate(args.count, args.seed, args.kind, args.complexity, args.variables)
    if args.output is not None:
        _check_output(args.output, args.force)
    laws = tracked(laws, "equation", args.count)
    text = suite_text(laws, _DESCRIPTIONS[args.kind], f"Made by: {_command(args)}")
    if args.output is None:
        print(text, end="")
    else:
        write_whole(args.output, [text])
        print(f"Wrote {args.count} equations. Run them with --erbench-suite={args.output}")
    return 0


def _check_output(path: Path, force: bool) -> None:
    check_writable(path)
    if path.suffix.lower() in (".csv", ".tsv"):
        raise UsageError(f"cannot write a suite to {path}. Name a TOML file, such as laws.toml.")
    if path.is_file() and not force:
        raise UsageError(f"{path} exists. Choose another name, or add --force to replace it.")


def _command(args: argparse.Namespace) -> str:
    options = {
        name: getattr(args, name) for name in ("kind", "count", "complexity", "variables", "seed")
    }
    given = [f"--{name}={value}" for name, value in options.items() if value is not None]
    return shell_command(["erbench", "generate", *given])
