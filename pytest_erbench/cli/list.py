"""`erbench list`: what can be chosen, or the equations of a suite."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from ..errors import UsageError
from ..problems.conditions import AXES, QUICK
from ..problems.domain import Variable
from ..problems.equation import Equation, Suite
from ..problems.protocols import PROTOCOLS
from ..reports.formats.terminal import block_lines
from ..reports.model import Group, Table
from ..running.specs import registered_regressors
from ..suites.catalog import available_suites
from ..text import counted
from .arguments import FILTERS, add_selection_arguments, named_suites, selected_suites

_MOST_COUNTED = 500
"""SymPy needs a minute for the official set, so a long list shows only stated complexities."""
_UNBROKEN = 10_000
"""A width at which each equation stays on one line, so that the list can be searched."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if named_suites(args):
        _print_equations(selected_suites(args))
    elif any(getattr(args, name) is not None for name in FILTERS):
        raise UsageError("name the suite to choose from, as in `erbench list feynman --sample=5`.")
    else:
        _print_choices()
    return 0


def _print_choices() -> None:
    suites = [(name, str(count or ""), about) for name, count, about in available_suites()]
    axes = [
        (name, ", ".join(f"{v}*" if QUICK.get(name) == v else str(v) for v in axis.levels))
        for name, axis in AXES.items()
    ]
    sections: dict[str, Sequence[Sequence[str]]] = {
        "Suites (--erbench-suite=NAME; `erbench list NAME` shows the equations)": suites,
        "Axes (--erbench-axis=AXIS[=LEVEL,...]; the default, quick, runs those with a *)": axes,
        "Protocols (--erbench-protocol=NAME)": [(name,) for name in PROTOCOLS],
        "Regressors (--regressor=NAME)": sorted(registered_regressors().items()),
    }
    groups = (
        Group(heading, [Table([""] * len(rows[0]), rows, labels=len(rows[0]))])
        for heading, rows in sections.items()
    )
    print(*block_lines(groups), sep="\n")


def _print_equations(suites: list[Suite]) -> None:
    groups = []
    for suite in suites:
        uncounted = sum(equation.stated_complexity is None for equation in suite.equations)
        rows = [_row(equation, uncounted <= _MOST_COUNTED) for equation in suite.equations]
        header = ("id", "complexity", "field", "formula", "variables", "measured", "flaws")
        filled = (column for column in zip(header, *rows, strict=True) if any(column[1:]))
        head, *rows = zip(*filled, strict=True)
        title = f"{suite.name}: {counted(len(suite.equations), 'equation')}"
        groups.append(Group(title, [Table(head, rows, labels=len(head))]))
    print(*block_lines(groups, _UNBROKEN), sep="\n")


def _row(equation: Equation, count_operators: bool) -> tuple[str, ...]:
    operators = equation.complexity if count_operators else equation.stated_complexity
    complexity = "" if operators is None else str(operators)
    variables = ", ".join(map(_describe, equation.variables))
    flaws = ", ".join(equation.flaws)
    fit = _fit(equation)
    return equation.id, complexity, equation.field, equation.formula, variables, fit, flaws


def _fit(equation: Equation) -> str:
    if equation.measurements is None:
        return ""
    constants = (f"{name} = {value:.6g}" for name, value in equation.constants.items())
    rows = f"{len(equation.measurements.rows)} rows"
    return ", ".join([rows, *constants, f"scatter {equation.scatter:g}"])


def _describe(variable: Variable) -> str:
    sign = {"positive": "", "negative": "-", "both": "+/-"}[variable.sign]
    tie = f"*{variable.tie}" if variable.tie else ""
    words = [variable.name, f"{sign}[{variable.low:g}, {variable.high:g}]{tie}"]
    if variable.scale == "log":
        words.append("log")
    if variable.integer:
        words.append("integer")
    return " ".join(words)
