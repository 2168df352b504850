import math

import pytest

from pytest_erbench.analysis.ranking import Ranking, rank
from support.records import make_records


def test_without_ties_the_critical_difference_is_nemenyis():
    runs = {name: make_records([[1] * n + [0] * (3 - n)] * 14) for n, name in enumerate("dcba")}
    ranking = rank(runs)
    assert ranking.mean_ranks == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert ranking.critical_difference == pytest.approx(2.569 * math.sqrt(4 * 5 / (6 * 14)), 1e-3)


def test_ties_share_ranks_and_only_common_cases_count():
    ranking = rank({"a": make_records([[1], [1], [1]]), "b": make_records([[1], [0]])})
    assert (ranking.mean_ranks, ranking.equations) == ({"a": 1.25, "b": 1.75}, 2)
    assert rank({"a": make_records([[1]] * 3), "b": make_records([[1]] * 3, suite="x")}) is None


def test_only_the_largest_groups_are_joined():
    ranking = Ranking({"a": 1.0, "b": 1.5, "c": 1.9, "d": 2.6, "e": 5.0}, 10, 1.0)
    assert ranking.cliques == [["a", "b", "c"], ["c", "d"]]
