"""Each axis really changes the data, and in the way that its name says."""

import numpy as np
import pytest
from scipy import stats

from pytest_erbench.problems.case import Case
from pytest_erbench.problems.conditions import AXES, choose_levels, span
from pytest_erbench.problems.domain import Variable, bounds
from pytest_erbench.problems.equation import Equation
from pytest_erbench.problems.protocols import PROTOCOLS
from pytest_erbench.problems.sampling import Infeasible, conditions_for, draw

PRODUCT = Equation("product", "a*b", (Variable("a", 1, 5), Variable("b", 10, 50)))
ODD = Equation(
    "odd",
    "a*b + n + t + s",
    (
        Variable("a", 1e-3, 1e3, scale="log", sign="both"),
        Variable("b", 1, 100, scale="log", sign="negative"),
        Variable("n", 0, 9, integer=True),
        Variable("t", 0.1, 0.9, tie="a"),
        Variable("s", -4, 2),
    ),
)


def data_of(equation=PRODUCT, repeat=0, **condition):
    condition = {axis.replace("_", "-"): level for axis, level in condition.items()}
    return draw(Case("suite", equation, condition, repeat))


def one_variable(formula, low, high, **options):
    return Equation("law", formula, (Variable("x", low, high, **options),))


def residuals(data):
    return data.train.y - data.train.X.prod(axis=1)


def test_the_base_is_100_clean_uniform_rows_for_each_variable():
    data = data_of()
    assert data.train.X.shape == (200, 2)
    assert not residuals(data).any()
    assert stats.kstest(data.train.X[:, 1], stats.uniform(10, 40).cdf).pvalue > 0.001
    assert abs(np.corrcoef(data.train.X.T)[0, 1]) < 0.25


def test_data_depend_on_the_seeds_and_not_on_the_suite():
    first = draw(Case("one", PRODUCT, {})).train.X
    assert np.array_equal(first, draw(Case("other", PRODUCT, {})).train.X)
    assert not np.array_equal(first, draw(Case("one", PRODUCT, {}, repeat=1)).train.X)
    assert not np.array_equal(first, draw(Case("one", PRODUCT, {}, master_seed=1)).train.X)


def test_stored_results_still_pair():
    """If this fails, the data have changed, and users' baselines no longer pair with them."""
    case = Case("suite", PRODUCT, {"distribution": "mixture", "noise": 0.1})
    assert (case.fingerprint, case.random_state) == ("4b819f08f5183634", 411798134)
    assert draw(case).train.y.sum() == pytest.approx(17866.8858)


def test_results_from_resampled_irrelevant_columns_no_longer_pair():
    case = Case("suite", PRODUCT, {"dimension": 1, "distribution": "mixture", "noise": 0.1})
    assert case.fingerprint != "dc042bebae2e8e5d"


@pytest.mark.parametrize("count", [1, 2, 5, 10])
def test_irrelevant_columns_are_shuffled_in(count):
    drawn = [data_of(dimension=count, repeat=repeat) for repeat in range(8)]
    assert len({tuple(data.columns) for data in drawn}) > 2
    for data in drawn:
        assert data.columns.count(None) == count
        for X, y in (data.train, data.test, data.extrapolation):
            assert np.array_equal(y, X[:, data.columns.index(0)] * X[:, data.columns.index(1)])
        decoys = [column for column, variable in enumerate(data.columns) if variable is None]
        for column, source in zip(decoys, data.decoys, strict=True):
            values, real = data.train.X[:, column], data.train.X[:, data.columns.index(source)]
            assert stats.ks_2samp(values, real).pvalue > 1e-4
            assert abs(np.corrcoef(values, real)[0, 1]) < 0.35


@pytest.mark.parametrize("rows", [2, 10, 20, 50, 1000, 10000])
def test_samples(rows):
    assert len(data_of(samples=rows).train.y) == rows


def test_normal_and_log_uniform():
    normal = data_of(distribution="normal", samples=2000).train.X[:, 0]
    assert stats.kstest(normal, stats.truncnorm(-3, 3, 3, 4 / 6).cdf).pvalue > 0.001
    logs = data_of(distribution="log-uniform", samples=2000).train.X[:, 0]
    assert stats.kstest(logs, stats.loguniform(1, 5).cdf).pvalue > 0.001


def test_log_uniform_across_zero_covers_decades_on_both_sides():
    x = data_of(one_variable("x", -10, 10), distribution="log-uniform").train.X
    assert np.median(np.abs(x)) < 1
    assert 0.3 < np.mean(x < 0) < 0.7


@pytest.mark.parametrize("integer", [False, True])
@pytest.mark.parametrize(("sign", "signs"), [("negative", {-1}), ("both", {-1, 1})])
def test_log_uniform_keeps_the_sign_of_a_magnitude_from_zero(sign, signs, integer):
    law = one_variable("x", 0, 9, sign=sign, integer=integer)
    x = data_of(law, distribution="log-uniform").train.X
    assert set(np.sign(x[x != 0])) == signs


@pytest.mark.parametrize("condition", [{}, {"distribution": "log-uniform"}])
def test_zero_has_no_sign(condition):
    x = data_of(one_variable("x", 0, 3, sign="both", integer=True), **condition).train.X
    assert set(map(repr, x[x == 0].tolist())) == {"0.0"}


def test_a_mixture_that_holds_a_variable_constant_is_drawn_again():
    law = Equation("law", "a*n", (Variable("a", 1, 5), Variable("n", 1, 4, integer=True)))
    drawn = (data_of(law, repeat, distribution="mixture").train.X for repeat in range(40))
    assert all(np.ptp(X[:, 1]) for X in drawn)


def test_a_grid_is_a_thinned_lattice():
    X = data_of(distribution="grid").train.X
    assert np.allclose(np.unique(X[:, 0]), np.linspace(1, 5, 15))
    assert len(np.unique(X, axis=0)) == 200


def test_mixtures_are_uneven_and_their_columns_independent():
    drawn = [data_of(distribution="mixture", repeat=repeat).train.X for repeat in range(20)]
    assert sum(stats.kstest(X[:, 0], stats.uniform(1, 4).cdf).pvalue < 0.01 for X in drawn) > 15
    assert max(abs(np.corrcoef(X.T)[0, 1]) for X in drawn) < 0.3


@pytest.mark.parametrize(
    ("level", "low", "high"),
    [("low", 1, 3), ("middle", 2, 4), ("high", 3, 5), ("narrow", 2.8, 3.2), ("wide", 0.2, 9)],
)
def test_windows(level, low, high):
    data = data_of(domain=level)
    for X, _ in (data.train, data.test):
        assert (X[:, 0].min(), X[:, 0].max()) == pytest.approx((low, high), abs=(high - low) / 20)
    box = np.array(bounds(data.window))
    far = data.extrapolation.X
    assert ((far < box[:, 0]) | (far > box[:, 1])).any(axis=1).all()


def test_integer_windows_round_outwards():
    data = data_of(one_variable("x**2", 0, 9, integer=True), domain="middle")
    assert set(data.train.X.flat) == {2, 3, 4, 5, 6, 7}
    assert set(data.extrapolation.X.flat) == {0, 1, 8, 9}


def test_integer_windows_are_shares_of_the_integers():
    law = one_variable("x**2", 0.0001, 100, scale="log", integer=True)
    assert set(data_of(law, domain="low").train.X.flat) >= set(range(1, 11))


@pytest.mark.parametrize(
    ("low", "high", "scale"), [(2e307, 1.7e308, "linear"), (1e-305, 1e305, "log")]
)
def test_windows_hold_at_the_ends_of_float64(low, high, scale):
    law = one_variable("log(x)", low, high, scale=scale)
    (half,), (wide,) = (data_of(law, domain=level).window for level in ("low", "wide"))
    assert wide.low <= low == half.low < half.high < high <= wide.high


def test_wide_stops_where_the_law_does():
    (variable,) = data_of(one_variable("sqrt(4 - x)", -1, 3), domain="wide").window
    assert (variable.low, variable.high) == (-5, 4)


@pytest.mark.parametrize("level", [0.001, 0.1])
def test_noise_is_relative_to_the_rms_and_on_training_targets_only(level):
    data = data_of(noise=level, samples=2000)
    rms = np.sqrt(np.mean(data.train.X.prod(axis=1) ** 2))
    assert residuals(data).std() == pytest.approx(level * rms, rel=0.1)
    for X, y in (data.test, data.extrapolation):
        assert np.array_equal(y, X.prod(axis=1))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_noise_holds_at_any_magnitude(scale):
    X, y = data_of(one_variable(f"{scale}*x", 1, 2), noise=0.1).train
    assert np.std(y / scale - X[:, 0]) == pytest.approx(0.15, rel=0.3)


def test_relative_noise_input_noise_and_outliers():
    data = data_of(relative_noise=0.1, samples=2000)
    assert np.std(data.train.y / data.train.X.prod(axis=1)) == pytest.approx(0.1, rel=0.1)
    X, y = data_of(one_variable("x", 0, 12**0.5), input_noise=0.1, samples=2000).train
    assert np.std(X[:, 0] - y) == pytest.approx(0.1, rel=0.1)
    data = data_of(outliers=0.05)
    moved = np.abs(residuals(data)[residuals(data) != 0])
    assert len(moved) == 10
    assert moved.min() >= 3 * data.train.X.prod(axis=1).std()


@pytest.mark.parametrize(
    "condition", conditions_for(ODD, span({}, choose_levels(["all"], AXES), grid=False)), ids=str
)
def test_scale_sign_ties_and_integers_hold_under_every_condition(condition):
    data = draw(Case("suite", ODD, condition))
    X = data.test.X if "input-noise" in condition else data.train.X
    a, b, n, t, s = (X[:, data.columns.index(variable)] for variable in range(5))
    assert (b < 0).all()
    assert (n == n.round()).all()
    assert np.array_equal(np.sign(t), np.sign(a))
    if condition.get("domain") != "wide":
        assert ((t / a > 0.0999) & (t / a < 0.9001) & (s >= -4) & (s <= 2) & (n <= 9)).all()


def test_overflow_gives_exactly_the_rows_asked_for():
    law = Equation("law", "exp(a/b)", (Variable("a", 1, 100), Variable("b", 0.01, 1)))
    y = data_of(law, noise=0.1).train.y
    assert len(y) == 200
    assert np.isfinite(y).all()


@pytest.mark.parametrize(
    ("formula", "reason"),
    [("sin(x)**2 + cos(x)**2", "constant"), ("0*x", "constant"), ("log(-x)", "too few finite")],
)
def test_what_no_method_could_solve_is_infeasible(formula, reason):
    with pytest.raises(Infeasible, match=reason):
        data_of(one_variable(formula, 1, 2))


def test_no_extrapolation_set_where_the_law_ends():
    assert data_of(one_variable("asin(x)", -1, 1)).extrapolation is None


def test_a_stated_extrapolation_range_is_used():
    law = Equation("law", "x", (Variable("x", 1, 2),), extrapolation=((10, 20),))
    assert data_of(law).extrapolation.X.min() >= 10


def test_the_erbench_protocol_has_three_windows_some_dummies_and_occasional_noise():
    drawn = [PROTOCOLS["erbench"](PRODUCT, 0, repeat) for repeat in range(300)]
    assert {tuple(c["domain"] for c in three) for three in drawn} == {("low", "middle", "high")}
    conditions = [condition for three in drawn for condition in three]
    assert {c["distribution"] for c in conditions} == {"mixture"}
    assert np.mean([c["dimension"] for c in conditions]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([c["noise"] > 0 for c in conditions]) == pytest.approx(0.2, abs=0.05)


def test_hypatiax_sizes_and_split():
    core = data_of(hypatiax="core15")
    assert [len(s.y) for s in (core.train, core.test, core.extrapolation)] == [200, 50, 50]
    defi = data_of(Equation("law", "a*b", PRODUCT.variables, split="b"), hypatiax="defi")
    assert (len(defi.train.y), len(defi.extrapolation.y)) == (80, 120)
    assert defi.train.X[:, 1].max() <= 26 < defi.extrapolation.X[:, 1].min()
    noisy = data_of(hypatiax="feynman30", std_noise=0.05)
    assert residuals(noisy).std() == pytest.approx(0.05 * noisy.train.y.std(), rel=0.2)
