"""A system's states as equations, and what makes a system unfair to every method."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..problems.domain import Array, Variable, bounds
from ..problems.equation import Equation
from ..problems.observation import BASE_TIMES, derivative
from ..problems.system import TIME, NoTrajectory, System, integrate

SETTLES, TOO_FAST = "settles", "too-fast"
"""Neither is a flaw: the law can still be recovered, from few of the rows or with more of them."""
_ROUGH = 1e-3  # the relative error of the estimated derivative
_AT_REST = 1e-3  # of the greatest speed
_SETTLED_SHARE = 0.5
_DEPENDENT = 1e-7  # the least singular value, as a share of the greatest
_MOST_TERMS = 500
_MOST_TWIN_WORK = 5  # times the system's
_WIDEST_TWIN_BOX = 10  # times the system's


def state_equation(system: System, state: int, like: Equation) -> Equation:
    """The equation of one state, described as `like` is. `with_box` gives it its true ranges."""
    names = [*system.states, TIME] if system.is_driven else system.states
    return replace(
        like,
        id=f"{system.id}.{system.states[state]}",
        formula=system.rates[state],
        variables=tuple(Variable(name, 0, 1) for name in names),
        system=system,
        state=state,
    )


def with_box(equation: Equation) -> Equation:
    """This integrates the equation's system, if it has one. Raises NoTrajectory."""
    return replace(equation, variables=equation.system.box()) if equation.system else equation


def twin_state(law: Equation, rate: str) -> Equation | None:
    """The state in a system where it has this rate; None if that system is harder to recover."""
    assert law.system is not None
    original, rates = law.system, list(law.system.rates)
    rates[law.state] = rate
    system = replace(original, rates=tuple(rates))
    try:
        for number, start in enumerate(system.starts):  # most that fail would take long to do so
            most = _MOST_TWIN_WORK * original.solution(number).evaluations
            integrate(system.laws, start, system.time, most_evaluations=most)
        twin = with_box(state_equation(system, law.state, law))
    except NoTrajectory:
        return None
    before, after = (np.diff(bounds(each.variables)) for each in (law, twin))
    faults, known = (dict(system_faults(each, law.state)).keys() for each in (system, original))
    return twin if (after <= _WIDEST_TWIN_BOX * before).all() and faults <= known else None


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
    if (error := _derivative_error(system, state)) > _ROUGH:
        yield TOO_FAST, f"at {BASE_TIMES} times, the estimated derivative is {error:.1%} off"


def _derivative_error(system: System, state: int) -> float:
    times = system.times(BASE_TIMES)
    paths = [system.solution(number).at(times) for number in range(len(system.starts))]
    true = np.hstack([system.laws[state].evaluate(system.columns(times, path)) for path in paths])
    estimated = np.hstack([derivative(times, path[:, state], is_noisy=False) for path in paths])
    return float(np.linalg.norm(estimated - true) / np.linalg.norm(true))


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
