"""`erbench challenge new`, `serve`, `solve`, `issue` and `grade`."""

from __future__ import annotations

import argparse
import json
import logging
import os
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..analysis.statistics import Rate
from ..analysis.wording import rate_text
from ..challenge import client, solving
from ..challenge.entries import Challenge, checked_name
from ..challenge.files import Answers, Tasks, read_answers, read_tasks, reading, write_bundle
from ..challenge.register import DEFAULT_QUOTA
from ..challenge.vault import create_vault, new_key, secret_seed
from ..engine.machine import usable_cores
from ..errors import UsageError
from ..options import Settings
from ..problems.equation import Equation
from ..progress import tracked
from ..results.writing import check_writable
from ..suites.catalog import load_suites, synthetic_formulas
from ..suites.generate.generation import generate
from ..suites.selection import select
from ..text import counted, one_line
from .arguments import REGRESSOR_OPTIONS, add_options, fit_settings, positive_int, print_warnings

_TOKEN_VARIABLE = "ERBENCH_CHALLENGE_TOKEN"
_DEFAULT_COUNT = 1000


def add_challenge(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(metavar="STEP", required=True)
    for name, summary, add, step in (
        ("new", "organiser: make a key and hidden equations", _add_new, _new),
        ("serve", "organiser: take entries over HTTP, with a leaderboard", _add_serve, _serve),
        ("solve", "entrant: run a regressor on the problems", _add_solve, _solve),
        ("issue", "organiser: write a bundle of problems with a single-use id", _add_issue, _issue),
        ("grade", "organiser: score a file of answers", _add_grade, _grade),
    ):
        subparser = steps.add_parser(name, help=summary, description=summary)
        add(subparser)
        subparser.set_defaults(step=step)


def run_challenge(args: argparse.Namespace) -> int:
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
        print_warnings([f"left out as infeasible: {', '.join(left_out)}"])
    print(f"Wrote {counted(len(vault.problems), 'problem')} to {args.folder}/. Show it to nobody.")


def _equations(args: argparse.Namespace, key: str) -> Iterable[Equation]:
    seed = secret_seed(key, "equations")
    if args.suite is None:
        yield from generate(args.count or _DEFAULT_COUNT, seed, unlike=synthetic_formulas())
    else:
        for suite in select(load_suites(args.suite, seed), sample=args.count, seed=seed):
            print_warnings(suite.warnings)
            yield from suite.equations


def _open(folder: Path) -> Challenge:
    challenge = Challenge(folder)
    if challenge.vault.gives_columns_away:
        print_warnings(["this challenge's irrelevant columns show in its data. Make a new one."])
    return challenge


def _add_serve(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="default: 127.0.0.1; any but a loopback address needs --entrants",
    )
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes a free one")
    rules = parser.add_argument_group("rules, which are kept until they are given anew")
    rules.add_argument(
        "--quota",
        type=positive_int,
        metavar="N",
        help=f"graded entries for each entrant (default: {DEFAULT_QUOTA})",
    )
    rules.add_argument(
        "--deadline",
        type=_moment,
        metavar="TIME",
        help="such as 2030-05-31T18:00, in local time unless it has an offset; or now",
    )
    rules.add_argument(
        "--entrants", type=Path, metavar="FILE", help="a name on each line; each gets a token"
    )


def _moment(text: str) -> datetime:
    if text == "now":
        return datetime.now().astimezone()
    try:
        if ":" in text:  # a date alone could mean the day's start or its end
            return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is no date and time, such as 2030-05-31T18:00")


def _serve(args: argparse.Namespace) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise UsageError('the server is an extra. Run: pip install "pytest-erbench[server]"')
    from ..challenge.server import serve

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%F %T")
    serve(_open(args.folder), args.host, args.port, args.quota, args.deadline, args.entrants)


def _add_solve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="URL_OR_FILE", help="a server's address, a bundle or ERBench's task file"
    )
    parser.add_argument("--regressor", required=True, metavar="SPEC", help="as in a pytest run")
    add_options(parser, *REGRESSOR_OPTIONS, "timeout", "seconds", "evaluations", "memory")
    _add_output(parser, "answers.json")
    parser.add_argument(
        "-n", "--workers", type=positive_int, metavar="N", help="fits at once (one for each core)"
    )
    parser.add_argument("--resume", action="store_true", help="keep the formulas in the output")
    parser.add_argument("--name", help="on a server's leaderboard")
    parser.add_argument("--token", help=f"from a server's organiser (default: ${_TOKEN_VARIABLE})")


def _solve(args: argparse.Namespace) -> None:
    settings = fit_settings(args)
    check_writable(args.output)
    earlier = solving.earlier_answers(args.output, args.resume)
    if not args.source.lower().startswith(("http://", "https://")):
        _fit(read_tasks(Path(args.source)), earlier, settings, args)
        return
    # The problems are kept, since a new request would shuffle them under a new id.
    kept = args.output.with_name(f"{args.output.stem}.tasks.json")
    if earlier is None:
        token = args.token or os.environ.get(_TOKEN_VARIABLE)
        if not (args.name or token):
            raise UsageError("a server needs --name, or the --token that its organiser gave you.")
        client.fetch_tasks(args.source, args.name, token, kept)
    tasks = read_tasks(kept)
    answers = earlier if earlier and earlier.sent else _fit(tasks, earlier, settings, args)
    print(f"Sending them to {args.source}, and waiting for the scores.", flush=True)
    score = client.send_answers(args.source, answers, tasks, args.output, print_warnings)
    with reading(f"the reply of {args.source}", "a score"):
        _print_score(score)


def _fit(
    tasks: Tasks, earlier: Answers | None, settings: Settings, args: argparse.Namespace
) -> Answers:
    answers, total = earlier or Answers(tasks.request), len(tasks.problems)
    if answers.request != tasks.request:
        raise UsageError(f"{args.output} holds the answers to other problems. Name a new file.")
    if answers.dialect is not None:
        raise UsageError(f"{args.output} has a dialect, which new answers lack. Name a new file.")
    faults = solving.solve(tasks, answers, args.output, settings, args.workers or usable_cores())
    with closing(faults):
        for fault in filter(None, tracked(faults, "problem", total, len(answers.given))):
            print_warnings([one_line(fault)])
    print(f"Wrote {args.output}, with a formula for {len(answers.given)} of {total} problems.")
    return answers


def _add_issue(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    _add_output(parser, "bundle.zip")
    parser.add_argument("--name", help="the entrant's, to put the entry on the leaderboard")


def _issue(args: argparse.Namespace) -> None:
    check_writable(args.output)
    if args.output.exists():
        raise UsageError(f"{args.output} exists, and may be another entrant's. Name a new file.")
    name = None if args.name is None else checked_name(args.name)
    tasks = _open(args.folder).issue(name, is_bundle=True)
    write_bundle(tasks, args.output)
    print(f"Wrote {args.output}, with the request id {tasks.request}. It can be graded once.")


def _add_grade(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    parser.add_argument("answers", type=Path, metavar="ANSWERS", help="the entrant's JSON file")
    parser.add_argument("--json", action="store_true", help="print the score as JSON")


def _grade(args: argparse.Namespace) -> None:
    challenge = Challenge(args.folder)
    request = challenge.submit(read_answers(args.answers))
    score = challenge.reply(challenge.grade(request))
    if args.json:
        print(json.dumps({"request": request.id, **score}))
    else:
        _print_score(score)


def _print_score(score: dict[str, Any]) -> None:
    halves = {" in the public half" if "half" in score else "": score}
    if "final" in score:
        halves[" in the final half"] = score["final"]
    for where, half in halves.items():
        print(f"recovered {rate_text(Rate(**half['recovered']))}{where}")
        print(
            f"mean Jaccard index {half['jaccard']:g}, mean tree distance {half['tree_distance']:g}"
        )
    if counts := [f"{score[k]:d} {k}" for k in ("missing", "invalid", "undecided") if score[k]]:
        print(", ".join(counts))
