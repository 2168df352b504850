"""Mean ranks of regressors over the equations that all of them were given."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..results.record import Record
from .compare import SIGNIFICANT
from .statistics import equation_of


@dataclass(frozen=True)
class Ranking:
    mean_ranks: dict[str, float]
    """The best first. On each equation, the most recoveries rank 1, and ties share their ranks."""
    equations: int
    critical_difference: float
    """Nemenyi's, allowing for ties: mean ranks that are further apart differ significantly."""

    @property
    def cliques(self) -> list[list[str]]:
        """The largest groups of two or more in which no difference is significant."""
        ranks = self.mean_ranks
        found: list[list[str]] = []
        for best in ranks.values():
            near = [name for name in ranks if 0 <= ranks[name] - best <= self.critical_difference]
            if len(near) > 1 and not (found and near[-1] == found[-1][-1]):
                found.append(near)
        return found


def rank(regressors: Mapping[str, Sequence[Record]]) -> Ranking | None:
    """None for fewer than two regressors, or fewer than two equations in common."""
    if len(regressors) < 2:
        return None
    counted = [[r for r in records if r.counts] for records in regressors.values()]
    shared = set.intersection(*({(r.case, r.fingerprint) for r in own} for own in counted))
    paired = [[r for r in own if (r.case, r.fingerprint) in shared] for own in counted]
    equations = sorted({equation_of(record) for record in paired[0]})
    if len(equations) < 2:
        return None
    from scipy.stats import rankdata, studentized_range

    wins = [Counter(equation_of(r) for r in own if r.recovered) for own in paired]
    ranks = rankdata([[-own[equation] for own in wins] for equation in equations], axis=1)
    # With no ties, this variance is the textbook's k(k + 1)/12.
    error = math.sqrt(np.var(ranks, axis=1, ddof=1).mean() / len(equations))
    reach = studentized_range.ppf(1 - SIGNIFICANT, len(regressors), math.inf)
    means = sorted(zip(regressors, ranks.mean(axis=0).tolist(), strict=True), key=lambda it: it[1])
    return Ranking(dict(means), len(equations), float(reach * error))
