"""Hypothesis strategies for your own tests. docs/own-tests.md shows them in use."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from hypothesis import reject
from hypothesis import strategies as st

from .engine.configuration import comma_separated, words
from .engine.dataset import Dataset, choose_cases, draw_dataset, origin
from .errors import UsageError
from .perturb.drawing import combinations
from .perturb.kinds import chosen_kinds
from .perturb.perturbation import Perturbation
from .perturb.space import Space
from .problems.case import Case
from .problems.conditions import AXES, TWIN, Condition, choose_levels, normalized, span
from .problems.equation import Equation
from .problems.sampling import Infeasible
from .suites.twins import Twins

__all__ = ["Dataset", "conditions", "datasets", "equations", "perturbations", "twins"]

_Path = str | os.PathLike[str]
_SEEDS = 100
_TWINS = 3


def equations(
    suite: _Path | Sequence[_Path] = "smoke",
    *,
    complexity: int | str | None = None,
    variables: int | str | None = None,
    field: str | Sequence[str] | None = None,
) -> st.SearchStrategy[Equation]:
    """The equations that the options of the same names choose. Shrinks to the simplest."""
    keywords = {"suite": suite, "complexity": complexity, "variables": variables, "field": field}
    chosen = [case.equation for case in choose_cases(keywords, AXES)]
    return st.sampled_from(sorted(chosen, key=lambda equation: equation.truth.size))


def twins(
    suite: _Path | Sequence[_Path] = "smoke",
    *,
    complexity: int | str | None = None,
    variables: int | str | None = None,
    field: str | Sequence[str] | None = None,
) -> st.SearchStrategy[Equation]:
    """Twins of those equations, each with its law's formula as `twin_of`. Shrinks as they do."""
    laws = equations(suite, complexity=complexity, variables=variables, field=field)
    of_suite = Twins([case.equation for case in choose_cases({"suite": suite}, AXES)], seed=0)
    numbers = st.sampled_from([{TWIN: number} for number in range(1, _TWINS + 1)])
    return st.builds(of_suite.posed, laws, numbers).filter(lambda posed: posed.twin_of)


def conditions(axis: str | Sequence[str] = "quick") -> st.SearchStrategy[Condition]:
    """What `--erbench-axis` gives, such as `{"noise": 0.01}`. Shrinks to the base."""
    levels = choose_levels(words("axis", axis), AXES)
    return st.sampled_from(span({}, levels, grid=False)).map(dict)


def datasets(
    equation: Equation | st.SearchStrategy[Equation] | None = None,
    condition: Condition | st.SearchStrategy[Condition] | None = None,
) -> st.SearchStrategy[Dataset]:
    """Feasible data sets, by default of the smoke suite under the base condition.

    Each argument is a value or a strategy.
    """
    chosen = _strategy("equation", equations() if equation is None else equation, Equation)
    moved = _strategy("condition", {} if condition is None else condition, Mapping)
    return st.builds(_dataset, chosen, moved, st.sampled_from(range(_SEEDS)))


def perturbations(
    dataset: Dataset, kinds: str | Sequence[str] = "default"
) -> st.SearchStrategy[str]:
    """Texts for `dataset.perturbed`, of one to four steps. Shrinks to fewer and milder steps."""
    if not isinstance(dataset, Dataset):
        raise UsageError(
            f"perturbations needs the data set to perturb, not {dataset!r}. Draw one first, with "
            "st.data() or datasets().flatmap(...)."
        )
    clean, done = origin(dataset)
    names = comma_separated(words("kinds", kinds))
    made = {step.kind for step in done.steps}
    space = Space(clean, [kind for kind in chosen_kinds(names) if kind.name not in made])

    def is_fair(more: Perturbation) -> bool:
        return space.is_fair(Perturbation.of(done.steps + more.steps))

    return combinations(space).filter(is_fair).map(str) if space.ladders else st.nothing()


def _strategy(name: str, value: Any, kind: type) -> st.SearchStrategy[Any]:
    def checked(drawn: Any) -> Any:
        if not isinstance(drawn, kind):
            raise UsageError(
                f"{name} cannot be {drawn!r}. Give {name}s(...), or one of its values."
            )
        return drawn

    return value.map(checked) if isinstance(value, st.SearchStrategy) else st.just(checked(value))


def _dataset(equation: Equation, condition: Condition, seed: int) -> Dataset:
    levels = choose_levels([f"{axis}={level}" for axis, level in condition.items()], AXES)
    condition = normalized({axis: level for axis, (level,) in levels.items()})
    case = Case("", Twins([], seed).posed(equation, condition), condition, seed)
    try:
        return draw_dataset(case, AXES)
    except Infeasible:
        reject()
