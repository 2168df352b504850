"""What the steps of judging one formula share, and what they find."""

from __future__ import annotations

from typing import NamedTuple

from ..definition import negligible_share
from ..verdict import Match
from .graph import Constants, Graph, Key, Point, Table
from .law import Law
from .limits import WorkLimit


class Context(NamedTuple):
    law: Law
    formula: Graph
    tolerance: float
    work: WorkLimit
    counterexamples: list[Point]
    """Probes at which the formula was seen to differ from the law."""
    refusals: list[str]
    """Why changes that would have made the formula the law were refused."""

    @property
    def negligible(self) -> float:
        """A term is negligible below this share of the law's size."""
        return negligible_share(self.tolerance)

    @property
    def as_written(self) -> Table:
        """The formula's steps at the law's few probes."""
        return self.formula.table_at(self.law.few_probes, self.work)


class Adjustment(NamedTuple):
    """The changes that make a formula the law."""

    match: Match
    formula: Graph
    """The spelling that the keys refer to."""
    dropped: list[Key]
    constants: Constants
    """Those of the formula and of the truth that moved, and any factor or offset."""
    distance: float = 0.0
    """How far the formula is from the law as written, as a share of the law's size."""
