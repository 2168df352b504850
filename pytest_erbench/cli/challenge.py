"""`erbench challenge new`, `issue`, `solve` and `grade`."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from ..analysis.statistics import Rate
from ..challenge import requests
from ..challenge.files import read_answers, read_bundle
from ..challenge.solving import earlier_answers, solve
from ..challenge.vault import create_vault, new_key, open_vault, secret_seed
from ..engine.environment import usable_cores
from ..problems.equation import Equation
from ..progress import tracked
from ..reports.columns import counted, rate_text
from ..reports.text import one_line
from ..results.writing import check_writable
from ..suites.catalog import load_suites, synthetic_formulas
from ..suites.generate.generation import generate
from ..suites.selection import select
from .arguments import REGRESSOR_OPTIONS, add_options, fit_settings, positive_int, print_warnings

_DEFAULT_COUNT = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(metavar="STEP", required=True)
    for name, summary, add, step in (
        ("new", "organiser: make a key and hidden equations", _add_new, _new),
        ("issue", "organiser: write a bundle with a single-use request id", _add_issue, _issue),
        ("solve", "entrant: run a regressor on a bundle", _add_solve, _solve),
        ("grade", "organiser: score a file of answers, once", _add_grade, _grade),
    ):
        subparser = steps.add_parser(name, help=summary, description=summary)
        add(subparser)
        subparser.set_defaults(step=step)


def run(args: argparse.Namespace) -> int:
    args.step(args)
    return 0


def _add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the organiser's secret folder")


def _add_output(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=default, metavar="FILE", help=f"default: {default}"
    )


def _add_new(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    parser.add_argument(
        "--count",
        type=positive_int,
        metavar="N",
        help=f"the number of equations (default: {_DEFAULT_COUNT}, or all of --suite)",
    )
    parser.add_argument(
        "--suite",
        action="append",
        metavar="NAME_OR_FILE",
        help="hide these equations, not new random ones; repeatable",
    )


def _new(args: argparse.Namespace) -> None:
    key = new_key()
    equations = tracked(_equations(args, key), "equation")
    vault, left_out = create_vault(args.folder, key, equations)
    if left_out:
        print(f"erbench: warning: left out as infeasible: {', '.join(left_out)}", file=sys.stderr)
    print(f"Wrote {counted(len(vault.problems), 'problem')} to {args.folder}/. Show it to nobody.")


def _equations(args: argparse.Namespace, key: str) -> Iterable[Equation]:
    seed = secret_seed(key, "equations")
    if args.suite is None:
        yield from generate(args.count or _DEFAULT_COUNT, seed, unlike=synthetic_formulas())
    else:
        for suite in select(load_suites(args.suite, seed), sample=args.count, seed=seed):
            print_warnings(suite.warnings)
            yield from suite.equations


def _add_issue(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    _add_output(parser, "bundle.zip")


def _issue(args: argparse.Namespace) -> None:
    check_writable(args.output)
    vault = open_vault(args.folder)
    request = requests.issue(vault, args.output)
    if vault.gives_columns_away:
        print_warnings(["this challenge's irrelevant columns show in its data. Make a new one."])
    print(f"Wrote {args.output}, with the request id {request}. It can be graded once.")


def _add_solve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path, metavar="BUNDLE", help="the organiser's zip file")
    parser.add_argument("--regressor", required=True, metavar="SPEC", help="as in a pytest run")
    add_options(parser, *REGRESSOR_OPTIONS, "timeout", "seconds", "memory")
    _add_output(parser, "answers.json")
    parser.add_argument(
        "-n", "--workers", type=positive_int, metavar="N", help="fits at once (one for each core)"
    )
    parser.add_argument("--resume", action="store_true", help="keep the formulas in the output")


def _solve(args: argparse.Namespace) -> None:
    settings = fit_settings(args)
    bundle = read_bundle(args.bundle)
    check_writable(args.output)
    answers = earlier_answers(bundle, args.output, args.resume)
    faults = solve(bundle, answers, args.output, settings, args.workers or usable_cores())
    total, done = len(bundle.problems), answers.answered
    with closing(faults):
        for fault in filter(None, tracked(faults, "problem", total, done)):
            print_warnings([one_line(fault)])
    print(f"Wrote {args.output}, with a formula for {answers.answered} of {total} problems.")


def _add_grade(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    parser.add_argument("answers", type=Path, metavar="ANSWERS", help="the entrant's JSON file")
    parser.add_argument("--json", action="store_true", help="print the score as JSON")


def _grade(args: argparse.Namespace) -> None:
    score = requests.grade(open_vault(args.folder), read_answers(args.answers))
    if args.json:
        print(json.dumps(score))
        return
    print(f"recovered {rate_text(Rate(**score['recovered']))}")
    print(f"mean Jaccard index {score['jaccard']}, mean tree distance {score['tree_distance']}")
    print(", ".join(f"{score[kind]} {kind}" for kind in ("missing", "invalid", "undecided")))
