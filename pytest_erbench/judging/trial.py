"""One formula before the judge, and what the judge finds."""

from __future__ import annotations

from typing import NamedTuple

from .definition import negligible_share
from .law import Law
from .program import Constants, Point, Program, Table
from .steps import Key
from .verdict import Match
from .work import Budget


class Trial(NamedTuple):
    law: Law
    formula: Program
    tolerance: float
    budget: Budget
    witnesses: list[Point]
    """Probes that have told the formula from the law."""
    objections: list[str]
    """Why changes that would have made the formula the law were refused."""

    @property
    def negligible(self) -> float:
        """A term is negligible below this share of the law's size."""
        return negligible_share(self.tolerance)

    @property
    def as_written(self) -> Table:
        """The formula's steps at the law's few probes."""
        return self.formula.table_at(self.law.few_probes, self.budget)


class Finding(NamedTuple):
    """The changes that make a formula the law."""

    match: Match
    formula: Program
    """The spelling that the keys refer to."""
    dropped: list[Key]
    constants: Constants
    """Those of the formula and of the truth that moved, and any factor or offset."""
    distance: float = 0.0
    """How far the formula is from the law as written, as a share of the law's size."""
