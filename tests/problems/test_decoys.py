"""Nothing but the target tells an irrelevant column from the real one that it imitates."""

import numpy as np
import pytest
from scipy import stats

from pytest_erbench.challenge.vault import create_vault
from pytest_erbench.perturb.kinds import Amount, add_columns
from pytest_erbench.problems.case import Case
from pytest_erbench.problems.conditions import BUILT_IN_AXES
from pytest_erbench.problems.domain import Variable
from pytest_erbench.problems.equation import Equation
from pytest_erbench.problems.problem import Problem
from pytest_erbench.problems.sampling import conditions_for, draw
from support.catalog import law

LAWS = {
    "plain": law("a*b", a=(1, 5), b=(10, 50)),
    "integers": law("a*b", integer=True, a=(0, 20), b=(1, 500)),
    "holes": law("sqrt(a - b)", a=(0, 5), b=(0, 5)),
    "tied": Equation("tied", "v/c", (Variable("v", 0.1, 0.9, tie="c"), Variable("c", 1, 9))),
}


def clues(values, other):
    """What a method could look at in a column, beside the other real column."""
    counts = np.unique(values, return_counts=True)[1]
    return {
        "distinct values": len(counts),
        "evenness of repeats": counts.std(),
        "mean": values.mean(),
        "spread": values.std(),
        "correlation": abs(np.corrcoef(values, other)[0, 1]),
        "rows above the other": np.mean(values > other),
    }


@pytest.mark.parametrize(
    ("name", "distribution"),
    [*((name, None) for name in LAWS), ("plain", "mixture"), ("plain", "grid")],
)
def test_no_clue_favours_the_real_column(name, distribution):
    condition = {"dimension": 1} | ({"distribution": distribution} if distribution else {})
    pairs = []
    for repeat in range(40):
        data = draw(Case("suite", LAWS[name], condition, repeat))
        real, twin, other = map(data.columns.index, (data.decoys[0], None, 1 - data.decoys[0]))
        pairs.append([clues(data.train.X[:, c], data.train.X[:, other]) for c in (real, twin)])
    for clue in pairs[0][0]:
        signs = [np.sign(real[clue] - twin[clue]) for real, twin in pairs]
        wins, losses = signs.count(1), signs.count(-1)
        assert not wins + losses or stats.binomtest(wins, wins + losses).pvalue > 1e-4, clue


def test_the_shape_of_the_data_does_not_tell_how_many_columns_are_real():
    one = draw(Case("suite", law("a", a=(1, 5)), {"dimension": 2}))
    two = draw(Case("suite", LAWS["plain"], {"dimension": 1}))
    assert one.train.X.shape == two.train.X.shape == (300, 3)


def test_a_limit_on_columns_leaves_out_the_levels_that_pass_it():
    conditions = [{}, {"dimension": 1}, {"dimension": 2}, {"dimension": 2, "noise": 0.1}]
    assert conditions_for(LAWS["plain"], conditions, 3) == [{}, {"dimension": 1}, {"noise": 0.1}]


def test_added_columns_hold_new_values_that_the_law_allows():
    case = Case("suite", LAWS["holes"], {})
    problem = Problem(case, BUILT_IN_AXES, draw(case))
    X = add_columns(problem, Amount(1, 0, np.random.default_rng(0))).data.train.X
    assert np.array_equal(X[:, :2], problem.data.train.X)
    assert not np.isin(X[:, 2], X[:, :2]).any()
    assert (X[:, 2] >= X[:, 1]).mean() > 0.95


def test_a_challenge_shows_neither_repeats_nor_the_number_of_real_columns(tmp_path):
    equations = [law("a*b", f"law{n}", a=(1, 5), b=(10, 50)) for n in range(12)]
    vault, _ = create_vault(tmp_path / "secret", "key", equations)
    sets = [problem.data.train.X for problem in vault.problems]
    assert {X.shape for X in sets} == {(200, 2), (300, 3)}
    assert all(len(np.unique(X)) > 0.99 * X.size for X in sets)
    assert not vault.gives_columns_away
