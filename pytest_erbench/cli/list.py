"""`erbench list`: what can be chosen, or the equations of a suite."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from ..errors import UsageError
from ..problems.conditions import AXES, QUICK
from ..problems.domain import Variable
from ..problems.equation import Equation, Suite
from ..problems.protocols import PROTOCOLS
from ..reports.columns import counted
from ..running.specs import registered_regressors
from ..suites.catalog import available_suites
from .arguments import FILTERS, add_selection_arguments, named_suites, selected_suites
from .columns import print_columns

_MOST_COUNTED = 500
"""SymPy needs a minute for the official set, so a long list shows only stated complexities."""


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
    suites = [(name, count or "", about) for name, count, about in available_suites()]
    axes = [
        (name, ", ".join(f"{v}*" if QUICK.get(name) == v else str(v) for v in axis.levels))
        for name, axis in AXES.items()
    ]
    sections: dict[str, Sequence[Sequence[object]]] = {
        "Suites (--erbench-suite=NAME; `erbench list NAME` shows the equations)": suites,
        "Axes (--erbench-axis=AXIS[=LEVEL,...]; the default, quick, runs those with a *)": axes,
        "Protocols (--erbench-protocol=NAME)": [(name,) for name in PROTOCOLS],
        "Regressors (--regressor=NAME)": sorted(registered_regressors().items()),
    }
    for index, (heading, rows) in enumerate(sections.items()):
        print(f"\n{heading}" if index else heading)
        print_columns(rows, indent="  ")


def _print_equations(suites: list[Suite]) -> None:
    for index, suite in enumerate(suites):
        if index:
            print()
        print(f"{suite.name}: {counted(len(suite.equations), 'equation')}")
        uncounted = sum(equation.stated_complexity is None for equation in suite.equations)
        rows = [_row(equation, uncounted <= _MOST_COUNTED) for equation in suite.equations]
        header = ("id", "complexity", "field", "formula", "variables", "measured", "flaws")
        columns = zip(header, *rows, strict=True)
        print_columns(list(zip(*(c for c in columns if any(c[1:])), strict=True)), indent="  ")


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
