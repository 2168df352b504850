"""Draw combinations of perturbations with Hypothesis."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import hypothesis
from hypothesis import configuration
from hypothesis import strategies as st

from ..results.record import Step
from .perturbation import Perturbation
from .space import Rungs, Space

_MOST_STEPS = 4


def combinations(space: Space) -> st.SearchStrategy[Perturbation]:
    """Shrinks to fewer steps, and to milder levels."""

    def along(rungs: Rungs) -> st.SearchStrategy[Step]:
        return st.sampled_from([step for rung in rungs for step in rung])

    by_kind = [st.one_of(*map(along, ladders)) for ladders in space.ladders.values()]
    # `flatmap` gives each kind one chance, where `one_of` would give one to each variable.
    steps = st.sampled_from(by_kind).flatmap(lambda strategy: strategy)
    return st.lists(
        steps, min_size=1, max_size=_MOST_STEPS, unique_by=lambda s: (s.kind, s.variable)
    ).map(Perturbation.of)


def draw_combinations(space: Space, count: int, seed: int) -> list[Perturbation]:
    """Up to `count` different ones. Every setting is given, so that no profile has a say."""
    drawn: dict[Perturbation, None] = {}

    @hypothesis.seed(seed)
    @hypothesis.settings(
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        max_examples=count,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(combinations(space))
    def collect(perturbation: Perturbation) -> None:
        drawn[perturbation] = None

    with _scratch_home():
        collect()
    return list(drawn)


@contextmanager
def _scratch_home() -> Iterator[None]:
    """Even with no database, Hypothesis writes a cache, by default into the user's folder."""
    home: Any = configuration.storage_directory(intent_to_write=False)  # once a plain path
    with tempfile.TemporaryDirectory(prefix="erbench-") as scratch:
        configuration.set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(getattr(home, "path", home))
