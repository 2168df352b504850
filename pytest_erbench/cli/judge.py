"""`erbench judge TRUTH FORMULA --domain=...`"""

from __future__ import annotations

import argparse
import json
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import FormulaError, UsageError
from ..formula.dialects import DIALECTS, resolve
from ..formula.parser import parse, parse_open
from ..judging.definition import DEFAULT_TOLERANCE
from ..judging.judge import JUDGES, judge
from ..judging.metrics.agreement import dialect_hint

_FORMS = "write 1:5,1:5 or m=0.5:10,n=0:20:int or [[1,5],[1,5]]"
_RANGE = re.compile(r"(?:([^=]+)=)?([^:=]+):([^:=]+)(:\s*int(?:eger)?)?")


class _Range(NamedTuple):
    name: str | None
    low: float
    high: float
    integer: bool = False


def add_judge(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 0 if the formula recovers the law, 1 if not, and 4 for bad input."
    parser.add_argument("truth", metavar="TRUTH", help="the law, such as 'x0*x1'")
    parser.add_argument(
        "formula", metavar="FORMULA", help="the formula or Python function to judge"
    )
    parser.add_argument(
        "--domain",
        required=True,
        metavar="RANGES",
        help="a range for each variable: 1:5,1:5 or m=0.5:10,n=0:20:int or [[1,5],[1,5]]",
    )
    parser.add_argument("--integer", action="store_true", help="every variable is an integer")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=DEFAULT_TOLERANCE,
        help="how far the formula's decimal constants may be off, relatively (default: 0.001)",
    )
    parser.add_argument("--names", metavar="A,B", help="the variables' names, in order")
    parser.add_argument(
        "--dialect", help=f"how FORMULA is read: {', '.join(DIALECTS)}, or a description in JSON"
    )
    parser.add_argument("--params", metavar="A,B", help="the values of a program's params")
    parser.add_argument(
        "--judge",
        choices=JUDGES,
        default="default",
        help="sympy is the literature's rule, which ignores the ranges and the tolerance",
    )
    _accept_a_leading_minus(parser)


def _accept_a_leading_minus(parser: argparse.ArgumentParser) -> None:
    """argparse takes `-x0` for an option, but not ` -x0`, which is the same formula."""
    parse_known_args = parser.parse_known_args

    def padded(args: Sequence[str], namespace: Any = None) -> Any:
        is_option = re.compile(r"-h|--|--[a-z-]{2,}(=.*)?", re.DOTALL).fullmatch
        spaced = [f" {a}" if a.startswith("-") and not is_option(a) else a for a in args]
        return parse_known_args(spaced, namespace)

    parser.parse_known_args = padded  # type: ignore[assignment, method-assign]


def run_judge(args: argparse.Namespace) -> int:
    ranges = _read_domain(args.domain)
    names = _names(args.names, ranges)
    dialect = read_dialect(args.dialect)
    params = (
        None if args.params is None else list(map(_number, args.params.strip(" []").split(",")))
    )
    _check_readable("TRUTH", args.truth, len(ranges), names, None)
    _check_readable("FORMULA", args.formula, len(ranges), names, dialect)
    verdict = judge(
        args.truth,
        args.formula,
        domain=[[typed.low, typed.high] for typed in ranges],
        integer=[args.integer or typed.integer for typed in ranges],
        tolerance=args.tolerance,
        names=names,
        dialect=dialect,
        params=params,
        by=args.judge,
    )
    print(f"{'recovered' if verdict.recovered else 'not recovered'} ({verdict.match})")
    print(verdict.reason)
    return 0 if verdict.recovered else 1


def _names(option: str | None, ranges: list[_Range]) -> list[str] | None:
    in_domain = [typed.name for typed in ranges if typed.name is not None]
    if option is None:
        return in_domain or None
    names = [name.strip() for name in option.split(",")]
    if len(names) != len(ranges) or in_domain not in ([], names):
        raise UsageError(f"--names must match the {len(ranges)} range(s) of --domain, in order")
    return names


def read_dialect(option: str | None) -> Any:
    """A name, or a description in JSON."""
    try:
        dialect = json.loads(option) if option and option.lstrip().startswith("{") else option
    except (ValueError, RecursionError) as error:
        raise UsageError(f"--dialect is not valid JSON: {error}") from None
    resolve(dialect)
    return dialect


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UsageError(f"--params takes numbers, as in --params=0.3,2, not {text!r}") from None


def _check_readable(
    role: str, text: str, width: int, names: list[str] | None, dialect: Any
) -> None:
    """Say which argument is at fault, and which option would help."""
    try:
        parse_open(text, width, names, dialect)
    except FormulaError as error:
        hint = ""
        if role == "FORMULA":
            hint = dialect_hint(text, np.empty((0, width)), None, names, dialect)
        raise UsageError(
            f"cannot read {role}: {str(error).rstrip('.')}.{hint} The variables come from "
            "--domain, as in --domain=1:5,1:5 or --domain=m=1:5,v=1:5."
        ) from None


def _read_domain(text: str) -> list[_Range]:
    """One range for each variable, either all named or none."""
    if text.lstrip().startswith(("[", "{")):
        ranges = _from_json(text)
    else:
        ranges = [_from_text(part.strip()) for part in text.split(",")]
    if len({typed.name is None for typed in ranges}) != 1:
        raise UsageError(f"the domain {text!r} needs ranges that are all named or all unnamed")
    return ranges


def _from_text(text: str) -> _Range:
    match = _RANGE.fullmatch(text)
    if match is None:
        raise UsageError(f"cannot read the range {text!r}; {_FORMS}")
    name, low, high, integer = match.groups()
    return _Range(name and name.strip(), _end(low), _end(high), bool(integer))


def _from_json(text: str) -> list[_Range]:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        raise UsageError(f"the domain {text!r} is not JSON; {_FORMS}") from None
    if isinstance(data, dict):
        named: list[tuple[str | None, Any]] = list(data.items())
    else:
        is_one_range = not any(isinstance(item, list) for item in data)
        named = [(None, ends) for ends in ([data] if is_one_range else data)]
    for _, ends in named:
        if not (isinstance(ends, list) and len(ends) == 2):
            raise UsageError(f"the range {json.dumps(ends)} is not [low, high]; {_FORMS}")
    return [_Range(name, _end(low), _end(high)) for name, (low, high) in named]


def _end(written: object) -> float:
    """A number, or a constant such as `2*pi`."""
    try:
        value = float(parse(written, n_features=0).evaluate([[]])[0])
    except FormulaError:
        value = math.nan
    if math.isnan(value):
        raise UsageError(f"a range ends in {written!r}, which is not a finite number; {_FORMS}")
    return value
