"""A perturbation: some steps, as data, as text to replay, and in words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..errors import UsageError, unknown_name
from ..problems.problem import Problem
from ..problems.sampling import Infeasible
from ..results.record import Step
from .kinds import KINDS, Amount, level_text, plain_level

_STEP = re.compile(r"(?P<kind>[^:=]+)(?::x(?P<variable>[0-9]{1,4}))?(?:=(?P<level>.+))?")
_EXAMPLE = "scale-input:x1=1000,flip-sign:x0"


@dataclass(frozen=True)
class Perturbation:
    steps: tuple[Step, ...] = ()
    """In the order in which they are applied. With none, the problem stays clean."""

    @classmethod
    def of(cls, steps: Iterable[Step]) -> Perturbation:
        made = cls(tuple(sorted(steps, key=lambda s: (KINDS[s.kind].stage, s.variable or 0))))
        if len({(step.kind, step.variable) for step in made.steps}) < len(made.steps):
            raise UsageError(f"the perturbation {made} makes one change twice. Keep one of them.")
        return made

    @classmethod
    def read(cls, text: str) -> Perturbation:
        """The inverse of `str`."""
        return cls.of(_read_step(part.strip()) for part in str(text).split(","))

    def __str__(self) -> str:
        return ",".join(map(_step_text, self.steps))

    def words(self, names: Sequence[str]) -> str:
        *first, last = (_step_words(step, names) for step in self.steps)
        return f"{', '.join(first)} and {last}" if first else last

    def apply(self, clean: Problem) -> Problem:
        """Raises Infeasible if it does not apply, or leaves a problem that no method can solve."""
        problem = clean
        for step in self.steps:
            if clean.case.equation.system and not KINDS[step.kind].suits_systems:
                raise Infeasible("a system's rows are its trajectories")
            # A stream for each kind: dropping one step must not change what another does.
            rng = np.random.default_rng(clean.case.seed_for(step.kind))
            problem = KINDS[step.kind].change(problem, Amount(step.level, step.variable or 0, rng))
        if self.steps:
            problem.check_fair(clean)
        return problem


CLEAN = Perturbation()


def _step_text(step: Step) -> str:
    variable = "" if step.variable is None else f":x{step.variable}"
    return step.kind + variable + ("" if step.level is None else f"={level_text(step.level)}")


def _step_words(step: Step, names: Sequence[str]) -> str:
    name = f"x{step.variable}"
    if step.variable is not None and names[step.variable] != name:
        name += f" ({names[step.variable]})"
    return KINDS[step.kind].words(step.level, name)


def _read_step(text: str) -> Step:
    parts = _STEP.fullmatch(text)
    if parts is None:
        raise UsageError(f"cannot read the perturbation {text!r}. One looks like {_EXAMPLE}.")
    if parts["kind"] not in KINDS:
        raise unknown_name("perturbation kind", parts["kind"], KINDS)
    kind, level = KINDS[parts["kind"]], parts["level"]
    with suppress(TypeError, ValueError):
        level = plain_level(float(level))
    if kind.has_variable != bool(parts["variable"]) or not kind.levels.accepts(level):
        variable = f"a variable, as in {kind.name}:x0," if kind.has_variable else "no variable,"
        raise UsageError(
            f"cannot read the perturbation {text!r}: {kind.name} takes {variable} and "
            f"{kind.levels.wanted}. A whole one looks like {_EXAMPLE}."
        )
    return Step(kind.name, int(parts["variable"]) if kind.has_variable else None, level)
