"""The perturbations that are fair to one problem, and which are milder than which."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from ..problems.problem import Problem
from ..problems.sampling import Infeasible
from ..results.record import Step
from .kinds import Kind
from .perturbation import Perturbation

Rungs: TypeAlias = list[list[Step]]


class Space:
    def __init__(self, problem: Problem, kinds: Sequence[Kind]) -> None:
        self._problem = problem
        self.ladders: dict[str, list[Rungs]] = {}
        """For each kind that applies, one ladder or one for each variable. Rungs may be empty."""
        variables = problem.case.equation.variables
        for kind in kinds:
            for variable in range(len(variables)) if kind.has_variable else [None]:
                ladder = kind.ladder(variables, variable or 0)
                steps = ((Step(kind.name, variable, level) for level in rung) for rung in ladder)
                rungs = [[s for s in rung if self.is_fair(Perturbation((s,)))] for rung in steps]
                if any(rungs):
                    self.ladders.setdefault(kind.name, []).append(rungs)

    def is_fair(self, perturbation: Perturbation) -> bool:
        try:
            perturbation.apply(self._problem)
        except Infeasible:
            return False
        return True

    def extremes(self, room: int) -> list[Perturbation]:
        """The harshest of each kind: kind by kind, but so that every kind is within `room`."""
        by_kind = list(map(_harshest, self.ladders.values()))
        in_turns = [each for turn in itertools.zip_longest(*by_kind) for each in turn if each]
        first = set(in_turns[:room])
        return sorted(itertools.chain(*by_kind), key=lambda each: each not in first)

    def milder(self, perturbation: Perturbation) -> Iterator[Perturbation]:
        """What to try in its place, the greatest gain first."""
        steps = perturbation.steps
        for count in sorted({1, len(steps) - 1}) if len(steps) > 1 else ():
            yield from map(Perturbation, itertools.combinations(steps, count))
        for step in steps:
            others = [other for other in steps if other != step]
            taken = {other.variable for other in others if other.kind == step.kind}
            for lower in self._lower_steps(step):
                if lower.variable not in taken:
                    yield Perturbation.of([*others, lower])

    def _lower_steps(self, step: Step) -> Iterator[Step]:
        """Its own ladder from the bottom; then other variables, which may break a rung sooner."""
        ladders = self.ladders[step.kind]
        own, height = next((r, h) for r in ladders for h, rung in enumerate(r) if step in rung)
        yield from itertools.chain(*own[:height])
        for rungs in ladders:
            if rungs is not own:
                yield from _top(rungs[:height])


def _top(rungs: Rungs) -> list[Step]:
    return next(filter(None, reversed(rungs)), [])


def _harshest(ladders: list[Rungs]) -> list[Perturbation]:
    """On each variable alone, and then on all of them."""
    tops = list(map(_top, ladders))
    alone = [(step,) for top in tops for step in top]
    return list(map(Perturbation, dict.fromkeys([*alone, *zip(*tops, strict=False)])))
