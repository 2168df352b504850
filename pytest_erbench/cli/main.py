"""Dispatch to the commands. Each has the functions `add_NAME(parser)` and `run_NAME(args)`."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module, metadata
from typing import NoReturn

from ..errors import ErbenchError, UsageError, unknown_name
from ..text import printable

EXIT_INTERRUPTED = 2
EXIT_MISUSE = 4

COMMANDS = {
    "list": "show the suites, axes and regressors, or the equations of a suite",
    "check": "check a regressor quickly, before a long run",
    "judge": "say whether a formula recovers a law",
    "grade": "grade a table of formulas that were made elsewhere",
    "regrade": "judge the formulas of a results file again, without fitting",
    "compare": "compare regressors, from their results files",
    "merge": "join the results files of shards, and apply a gate",
    "report": "turn a results file into HTML, Markdown, CSV, LaTeX or figures",
    "audit": "find the equations of a suite that are unfair to every method",
    "generate": "write a suite of new random equations",
    "fetch": "download the official ERBench equations",
    "export": "write the data of a selection of cases as CSV files",
    "challenge": "run a challenge on secret equations",
}
_MODULES = {
    **dict.fromkeys(("compare", "report", "merge", "regrade"), "results"),
    **dict.fromkeys(("list", "audit", "generate", "export", "fetch"), "suites"),
}
"""Each other command has a module of its own name."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def _build_parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="erbench",
        description="Tools around equation-recovery tests. Cases run with `pytest --erbench`.",
    )
    parser.add_argument("--version", action="version", version=metadata.version("pytest-erbench"))
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:  # importing every command would slow each of them down
            module = import_module(f".{_MODULES.get(name, name)}", __package__)
            getattr(module, f"add_{name}")(command)
            command.set_defaults(run=getattr(module, f"run_{name}"))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    chosen = arguments[0] if arguments and not arguments[0].startswith("-") else None
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII locale has no R²
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if chosen is not None and chosen not in COMMANDS:
            raise unknown_name("command", chosen, COMMANDS)
        args = _build_parser(chosen).parse_args(arguments)
        status = int(args.run(args))
        sys.stdout.flush()
    except ErbenchError as error:
        print(f"erbench: error: {printable(str(error))}", file=sys.stderr)
        return EXIT_MISUSE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:  # as in `erbench list synthetic | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:  # a path that the system refuses, such as one that is too long
        print(f"erbench: error: {printable(str(error))}. Name another path.", file=sys.stderr)
        return EXIT_MISUSE
    return status
