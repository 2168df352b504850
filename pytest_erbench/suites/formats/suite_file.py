"""What all suite formats share: checking each equation, and reporting the bad ones at once."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...errors import FormulaError, UsageError, did_you_mean
from ...formula.parser import parse
from ...problems.domain import Variable
from ...problems.equation import Equation, Suite
from ...problems.system import TIME, NoTrajectory, System
from ..units import NUMBER, dimension_of

_APOSTROPHES = re.compile(r"(?<=\w)['’](?=\w)")
_UNSAFE_AT_ENDS = re.compile(r"^[^\w.+-]+|[^\w.+-]+$")
_UNSAFE = re.compile(r"-*(?:[^\w.+-]-*)+")
_LATEX = re.compile("[\f\b]")  # what TOML makes of the first letters of \frac and \beta
_LARGEST_EXACT_INTEGER = 2**53


class BadRow(UsageError):
    """A fault in one equation. `gather` adds the file, the line and the id."""


class RawEquation(NamedTuple):
    """One equation as a file states it, not yet checked."""

    line: int | None
    label: str
    """The id as the file writes it; empty if there is none."""
    build: Callable[[], Equation | Sequence[Equation]]
    """A system gives one for each of its states."""


def gather(
    path: Path, entries: Iterable[RawEquation], skip_bad_rows: bool, description: str = ""
) -> Suite:
    """Build every entry. Bad ones end in one error that names them all, or become warnings."""
    equations: dict[str, Equation] = {}
    firsts: dict[str, RawEquation] = {}
    faults = []
    for entry in entries:
        try:
            built = entry.build()
            found = {each.id: each for each in ([built] if isinstance(built, Equation) else built)}
            # Reports group states by their system's id, so that is taken too.
            for name in [*found, *(each.system.id for each in found.values() if each.system)]:
                if (first := firsts.setdefault(name, entry)) is not entry:
                    raise BadRow(_repeated_id(name, first))
            equations |= found
        except (UsageError, FormulaError) as error:
            place = f"{path}, line {entry.line}" if entry.line else str(path)
            label = f", equation {entry.label[:80]!r}" if entry.label else ""
            faults.append(f"{place}{label}: {error}")
    if faults and not (skip_bad_rows and equations):
        raise UsageError(_describe(path, faults, can_skip=bool(equations)))
    if not equations:
        raise UsageError(f"{path} holds no equations. A suite needs at least one.")
    warnings = [f"left out {fault}" for fault in faults]
    for equation in equations.values():
        if equation.measurements and "outliers" not in equation.flaws:
            warnings += filter(None, [equation.measurements.outliers])
    return Suite(path.stem, str(path), tuple(equations.values()), description, tuple(warnings))


def _repeated_id(safe_id: str, first: RawEquation) -> str:
    place = f" on line {first.line}" if first.line else ""
    return f"the id {safe_id!r} is already taken by {first.label!r}{place}. Rename one of them."


def _describe(path: Path, faults: list[str], can_skip: bool) -> str:
    count = "1 bad equation" if len(faults) == 1 else f"{len(faults)} bad equations"
    lines = [f"{path} has {count}:", *(f"  {fault}" for fault in faults)]
    if can_skip:
        lines.append(
            "To go on without bad equations, add --erbench-skip-bad-rows "
            "(--skip-bad-rows for an `erbench` command)."
        )
    return "\n".join(lines)


def safe_name(text: str) -> str:
    """The text in a form that a node id and `-k` can carry; empty if nothing of it is left."""
    text = _APOSTROPHES.sub("", unicodedata.normalize("NFC", text))
    return _UNSAFE.sub("-", _UNSAFE_AT_ENDS.sub("", text))


def safe_id(text: str) -> str:
    name = safe_name(text)
    if not any(character.isalnum() for character in name):
        raise BadRow("it needs an id with at least one letter or digit.")
    return name


def checked(equation: Equation) -> Equation:
    """The equation itself, once its variables, ranges and formula have been found sound."""
    variables = equation.variables
    if not variables:
        raise BadRow("it has no variables. A law needs at least one.")
    _check_names((*equation.names, *equation.constants))
    for variable in variables:
        _check_range(variable, "range")
        if variable.tie is not None:
            _check_tie(variable, variables)
    for variable, (low, high) in zip(variables, equation.extrapolation or (), strict=False):
        _check_range(replace(variable, low=low, high=high), "extrapolation range")
    if _LATEX.search(equation.formula):
        raise BadRow("the formula is LaTeX. Write it as plain text, such as 3 - x/(1 + y).")
    for column, name in enumerate(equation.constants, start=len(variables)):
        if column not in equation.law.variables:
            raise BadRow(f"the formula does not use the constant {name}. Remove it from constants.")
    _ = equation.truth
    return equation


def check_system(system: System) -> None:
    """This integrates it, since its domain is the box around its trajectories."""
    states = system.states
    if not states or not system.starts:
        raise BadRow("a system needs a rate for at least one state, and at least one start.")
    _check_names(states)
    if TIME in states:
        raise BadRow(f"{TIME} is the time, so a state needs another name.")
    _check_range(Variable("the time", *system.time), "range")
    for start in system.starts:
        if len(start) != len(states) or not all(map(math.isfinite, start)):
            raise BadRow(
                f"the start {list(start)} must have one finite number for each of "
                f"{', '.join(states)}."
            )
    try:
        moves = any(map(system.moves, range(len(states))))
    except NoTrajectory as why:
        raise BadRow(f"the system {why}. End its time before that, or change the start.") from None
    if not moves:
        raise BadRow("the system never moves. Add a start that is no fixed point.")


def check_units(equation: Equation) -> Equation:
    """The equation itself, once each unit has been read and found to belong to something in it."""
    names = [*equation.names, *equation.constants]
    if equation.units and equation.target in names and equation.target != "y":
        raise BadRow(f"{equation.target} is both the target and an input. Rename the target.")
    numbers = {float(node.value) for node in equation.law.nodes if node.op in ("int", "dec")}
    for name, unit in equation.units:
        is_number = NUMBER.fullmatch(name) and float(name) in numbers
        if not is_number and name not in (*names, equation.target):
            raise BadRow(
                f"units has {name!r}, which is not in the equation.{did_you_mean(name, names)} "
                f'If that is what the law gives, add target = "{name}".'
            )
        try:
            dimension_of(unit)
        except ValueError as error:
            raise BadRow(f"the unit {unit[:80]!r} of {name}: {error}.") from None
    return equation


@lru_cache(maxsize=1024)
def _check_names(names: tuple[str, ...]) -> None:
    for column, name in enumerate(names):
        if not name.isidentifier() or not _reads_as(name, column, names):
            raise BadRow(
                f"a formula cannot refer to a variable called {name!r}. "
                "Use letters, digits and underscores, starting with a letter."
            )


def _reads_as(name: str, column: int, names: tuple[str, ...]) -> bool:
    try:
        return parse(name, n_features=len(names), names=list(names)).variables == {column}
    except FormulaError:
        return False


def _check_range(variable: Variable, what: str) -> None:
    fault = _range_fault(variable)
    if fault:
        ends = f"[{variable.low:.12g}, {variable.high:.12g}]"
        raise BadRow(f"the {what} {ends} of {variable.name} {fault}.")


def _range_fault(variable: Variable) -> str | None:
    low, high = variable.low, variable.high
    if not math.isfinite(high - low):
        return "is not finite. Give two ordinary numbers"
    if low > high:
        return "is reversed. Put the lower end first"
    if low == high:
        return "is empty. Widen it, or write the value into the formula"
    if variable.scale == "log" and low <= 0:
        return 'must be above zero on a log scale. For negative values, add sign = "negative"'
    if variable.sign != "positive" and low < 0:
        return "must not go below zero: with a sign, it bounds the magnitude"
    if variable.integer and math.floor(high) <= math.ceil(low):
        return "holds fewer than two integers. Widen it"
    if variable.integer and max(-low, high) > _LARGEST_EXACT_INTEGER:
        return "goes past 2**53, where float64 cannot hold every integer. Narrow it"
    return None


def _check_tie(variable: Variable, variables: Sequence[Variable]) -> None:
    free = [other.name for other in variables if other.tie is None]
    if variable.tie not in free:
        raise BadRow(
            f"{variable.name} is tied to {variable.tie!r}, but a tie must name another variable "
            f"that is not tied itself ({', '.join(free) or 'there is none'})."
        )
    if variable.integer:
        raise BadRow(f"{variable.name} cannot be both tied and an integer. Drop one of the two.")
