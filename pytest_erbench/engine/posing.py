"""From a case to the problem that a regressor is set."""

from __future__ import annotations

from collections.abc import Mapping

from ..errors import unknown_name
from ..judging.rules import read_rule
from ..options import Settings
from ..problems.case import Case
from ..problems.conditions import Axis
from ..problems.problem import NO_EXTRAPOLATION, Problem
from ..problems.sampling import Infeasible, draw, is_constant
from .grading import rule_for


def pose(case: Case, axes: Mapping[str, Axis], settings: Settings) -> Problem:
    """Draw the case's data. Raises Infeasible if no method could pass by the settings' rule."""
    for axis in case.condition:
        if axis not in axes:
            otherwise = "copy the conftest.py that adds it to every worker"
            raise unknown_name("axis", axis, axes, otherwise)
    data, rule = draw(case, axes), read_rule(rule_for(case, settings))
    if rule.threshold is not None:
        scored_on = data.test if rule.kind == "r2" else data.extrapolation
        if scored_on is None:
            raise Infeasible(NO_EXTRAPOLATION)
        if is_constant(scored_on.y):
            raise Infeasible(f"the target is constant on the points that the rule {rule} scores")
    return Problem(case, axes, data)
