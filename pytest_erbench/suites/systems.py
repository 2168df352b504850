"""A system's states as equations, and what makes a system unfair to every method."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..problems.domain import Array
from ..problems.equation import Equation
from ..problems.system import System

SETTLES = "settles"
"""Not a flaw: the law can still be recovered, but from few of the rows."""
_AT_REST = 1e-3  # of the greatest speed
_SETTLED_SHARE = 0.5
_DEPENDENT = 1e-7  # the least singular value, as a share of the greatest
_MOST_TERMS = 500


def state_equation(system: System, state: int, like: Equation) -> Equation:
    """The equation of one state, described as `like` is. Raises NoTrajectory."""
    return replace(
        like,
        id=f"{system.id}.{system.states[state]}",
        formula=system.rates[state],
        variables=system.box(),
        system=system,
        state=state,
    )


def with_rate(equation: Equation, rate: str) -> Equation:
    """The same state of a system in which it has this rate. Raises NoTrajectory."""
    assert equation.system is not None
    rates = list(equation.system.rates)
    rates[equation.state] = rate
    return state_equation(replace(equation.system, rates=tuple(rates)), equation.state, equation)


def system_faults(system: System, state: int) -> Iterator[tuple[str, str]]:
    """The audit's findings for one state, each with its kind."""
    if not system.moves(state):
        yield "constant", f"{system.states[state]} never moves"
        return
    if relation := _relation(system.outline):
        why = f"the trajectories keep to a {relation} relation, so other rates fit them too"
        yield "unidentifiable", f"{why}; add a start that breaks it"
    speeds = np.abs(system.laws[state].evaluate(system.outline))
    if (resting := np.mean(speeds < _AT_REST * np.nanmax(speeds))) > _SETTLED_SHARE:
        yield SETTLES, f"{system.states[state]} is at rest for {resting:.0%} of the time"


def _relation(points: Array) -> str | None:
    """The kind of polynomial, if any, that is zero on all the points, as a conserved energy is."""
    centred = points - points.mean(axis=0)
    spreads = np.abs(centred).max(axis=0)
    columns = [np.ones(len(points)), *(centred / np.where(spreads > 0, spreads, 1)).T]
    for degree, kind in (1, "linear"), (2, "quadratic"):
        products = list(itertools.combinations_with_replacement(columns, degree))
        if len(products) <= _MOST_TERMS:
            singular = np.linalg.svd(np.prod(products, axis=1), compute_uv=False)
            if singular[-1] < _DEPENDENT * singular[0]:
                return kind
    return None
