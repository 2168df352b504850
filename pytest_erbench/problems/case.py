"""A case: one equation, under one condition, at one repeat."""

from __future__ import annotations

from dataclasses import dataclass

from .conditions import Condition, label
from .equation import Equation, stable_hash

ID_ROOT = "erbench"
SEARCH_NAME = "perturb"

SAMPLER_VERSION = 1
"""Part of every fingerprint, so raising it would orphan every user's baseline."""
_DECOY_VERSION = 2
"""Part of the fingerprints of the cases with irrelevant columns. Raise it when those change."""


@dataclass(frozen=True, slots=True)
class Case:
    suite: str
    equation: Equation
    condition: Condition
    repeat: int = 0
    master_seed: int = 0
    is_search: bool = False
    """True for an equation's perturbation search, which starts from the base condition."""

    @property
    def name(self) -> str:
        return SEARCH_NAME if self.is_search else f"{label(self.condition)}-seed{self.repeat}"

    @property
    def id(self) -> str:
        return f"{ID_ROOT}::{self.suite}::{self.equation.id}::{self.name}"

    @property
    def fingerprint(self) -> str:
        parts = [SAMPLER_VERSION, self.equation.digest, self.name, self.master_seed]
        if self.condition.get("dimension"):
            parts.append(_DECOY_VERSION)
        return stable_hash(*parts)

    def seed_for(self, purpose: str) -> int:
        """A 64-bit seed that depends on this problem and this purpose alone."""
        return int(stable_hash(purpose, self.fingerprint), 16)

    @property
    def random_state(self) -> int:
        """The regressor's seed, which fits a signed 32-bit integer."""
        return self.seed_for("regressor") % 2**31
