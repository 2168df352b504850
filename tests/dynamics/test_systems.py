"""Systems in suite files: their data, their axes and what counts as a recovery."""

import numpy as np
import pytest
import scipy.integrate

from pytest_erbench import parse
from pytest_erbench.problems import system as integration
from support.catalog import command, entry, refusal, save
from support.systems import SPRING, datasets, system

LORENZ = 'x = "10*(y - x)", y = "28*x - y - x*z", z = "x*y - 8*z/3"'


def derivative_error(data):
    true = parse(data.truth).evaluate(data.X)
    return np.linalg.norm(data.y - true) / np.linalg.norm(true)


def test_each_state_is_an_equation_over_the_same_observations(tmp_path):
    q, noisy_q, p, noisy_p = datasets(tmp_path, SPRING, axis="noise=0.01")
    assert [(d.equation.id, d.state) for d in (q, p)] == [("spring.q", 0), ("spring.p", 1)]
    assert [states[0].tolist() for _, states in p.trajectories] == [[1, 0], [-0.5, 2]]
    assert np.array_equal(p.trajectories[1][0], np.linspace(0, 10, 500))
    assert np.array_equal(noisy_p.X, np.vstack([states for _, states in noisy_p.trajectories]))
    assert np.array_equal(noisy_q.X, noisy_p.X)
    assert np.std(noisy_p.X[1:] / p.X[1:]) == pytest.approx(0.01, rel=0.1)
    assert derivative_error(p) < 1e-6 < derivative_error(noisy_p) < 0.05


def test_y_comes_from_the_observations_and_not_from_the_law(tmp_path):
    fast = system('x = "v", v = "-400*x"', "[[1, 0]]", "[0, 10]")
    dense, sparse = datasets(tmp_path, fast, axis="samples=20", equation="own.v")
    assert derivative_error(dense) < 1e-3
    assert derivative_error(sparse) > 0.5


@pytest.mark.parametrize(("size", "span"), [(1e-9, 1e-6), (1e9, 1e6)])
def test_units_do_not_matter(tmp_path, size, span):
    text = system(f'x = "-{3 / span}*x"', f"[[{size}]]", f"[0, {span}]")
    clean, noisy = datasets(tmp_path, text, axis="noise=0.001")
    assert derivative_error(clean) < 1e-6
    assert derivative_error(noisy) < 0.02


def test_the_time_is_the_last_column_if_a_rate_uses_it(tmp_path):
    x, v = datasets(tmp_path, system('x = "v", v = "cos(2*t) - x"', "[[1, 0]]"))
    assert np.array_equal(x.X[:, 2], x.trajectories[0][0])
    assert x.trajectories[0][1].shape == (500, 2)
    assert derivative_error(v) < 1e-6
    assert v.judge("cos(2*x2) - x0")


def test_only_the_axes_of_a_system_apply_and_only_to_it(tmp_path):
    found = datasets(tmp_path, SPRING + entry(), axis="all", equation=["spring.q", "law"])
    moved = {name: set() for name in ("spring.q", "law")}
    for data in found:
        moved[data.equation.id].update(data.condition)
    assert moved["spring.q"] == {"noise", "samples", "trajectories", "gaps"}
    assert moved["spring.q"] & moved["law"] == {"noise", "samples"}


def test_further_starts_lie_between_and_gaps_leave_times_out(tmp_path):
    axes = ["trajectories=1,5", "gaps=0.2"]
    base, one, five, gappy = datasets(tmp_path, SPRING, axis=axes, equation="spring.p")
    assert np.array_equal(one.X, base.X[:500])
    starts = np.array([states[0] for _, states in five.trajectories])
    assert len(np.unique(starts, axis=0)) == 5
    assert ((starts[2:] > [-0.5, 0]) & (starts[2:] < [1, 2])).all()
    assert [len(times) for times, _ in gappy.trajectories] == [400, 400]
    assert set(gappy.trajectories[0][0]) < set(base.trajectories[0][0])
    assert derivative_error(gappy) < 1e-5


def test_only_the_exact_rate_counts(tmp_path):
    for data in datasets(tmp_path, SPRING, axis="noise=0.1", equation="spring.p"):
        assert data.judge("-2.1001*x0 - 0.25*x1")
        for other in ("0.9*({})", "-({})", "{} + 0.5"):
            assert not data.judge(other.format(data.truth))
        assert data.judge(f"0.5*({data.truth})").match == "scale"


def test_a_constant_rate_can_be_recovered_and_a_state_at_rest_is_infeasible(tmp_path):
    text = system('h = "v", v = -9.81, m = "0"', "[[0, 5, 1], [2, 1, 3]]")
    with pytest.warns(UserWarning, match="m never moves"):
        _, v = datasets(tmp_path, text)
    assert v.grade("linear")
    assert not v.judge("-9")


def test_a_twin_is_observed_along_its_own_trajectories(tmp_path):
    law, twin = datasets(tmp_path, SPRING, axis="twin=1", equation="spring.p")
    assert not np.allclose(law.X, twin.X)
    assert derivative_error(twin) < 1e-6
    assert twin.judge(twin.truth)
    assert not twin.judge(law.truth)


@pytest.mark.parametrize(
    "change",
    [
        "scale-input:x1=1000",
        "flip-sign:x1,shift-input:x0=3",
        "scale-target=10,reorder-columns=swapped",
    ],
)
def test_a_perturbed_system_keeps_to_its_trajectories(tmp_path, change):
    data = datasets(tmp_path, SPRING)[1].perturbed(change)
    slopes = [np.gradient(x[:, data.state], t, edge_order=2) for t, x in data.trajectories]
    assert np.allclose(np.hstack(slopes), data.y, atol=1e-3 * np.abs(data.y).max())
    assert data.judge(data.truth)


@pytest.mark.parametrize("change", ["reorder-rows=shuffled", "add-columns=1", "scale-target=-1"])
def test_other_perturbations_do_not_apply(tmp_path, change):
    assert "does not apply" in refusal(datasets(tmp_path, SPRING)[0].perturbed, change)


def test_each_start_is_integrated_once(tmp_path, monkeypatch):
    calls, solve = [], scipy.integrate.solve_ivp
    monkeypatch.setattr(
        scipy.integrate, "solve_ivp", lambda *a, **k: calls.append(a) or solve(*a, **k)
    )
    text = system('a = "b", b = "-0.77*a"', "[[1, 0], [0, 2]]")
    assert len(datasets(tmp_path, text, axis="samples=50,100", seeds=2)) == 12
    assert len(calls) == 2


def test_chaos_on_another_machine_has_the_same_fingerprint(tmp_path, monkeypatch):
    def posed(nudge):
        def nudged(derivative, time, start, *rest, **options):
            return solve(derivative, time, np.add(start, nudge), *rest, **options)

        monkeypatch.setattr(scipy.integrate, "solve_ivp", nudged)
        integration._solution.cache_clear()
        return datasets(tmp_path, system(LORENZ, "[[2, 8, 12]]", "[0, 20]"))[0]

    solve = scipy.integrate.solve_ivp
    here, there = posed(0), posed(1e-4)
    integration._solution.cache_clear()
    assert np.abs(here.X - there.X).max() > 1
    assert (here.equation.digest, here.random_state) == (there.equation.digest, there.random_state)


def test_the_fingerprint_covers_the_other_rates_the_starts_and_the_time(tmp_path):
    edits = [("", ""), ("0.25", "0.3"), ("[1, 0]", "[2, 0]"), ("10]", "9]")]
    assert len({datasets(tmp_path, SPRING.replace(*edit))[0].random_state for edit in edits}) == 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (system('x = "x**2"'), "blows up at t = 1, from the start [1]"),
        (system('x = "x**3"'), "at t = 0.5, from the start [1]"),
        (system('x = "log(x - 5)"'), "no finite value at t = 0"),
        (system('x = "x*(1 - x)"', "[[0], [1]]"), "never moves"),
        (system('x = "-k*x"'), "'k'"),
        (system('x = "-x"', "[[1, 2]]"), "one finite number for each of x"),
        (system('x = "-x"', "[1, 2]"), "starts must be a list of starts"),
        (system('x = "-x"', "[]"), "at least one start"),
        (system('x = "-x"', time="[3, 0]"), "reversed"),
        (system('t = "-t"'), "t is the time"),
        (system('x = "-x"') + system('y = "-y"'), "already taken"),
    ],
)
def test_a_bad_system_is_named_with_its_fault(tmp_path, text, words):
    message = refusal(datasets, tmp_path, text)
    assert words in message
    assert "systems.toml, line" in message


def test_a_stiff_system_is_solved(tmp_path):
    (data,) = datasets(tmp_path, system('x = "1e6*(cos(t) - x)"', "[[1]]"))
    assert np.allclose(data.X[:, 0], np.cos(data.X[:, 1]), atol=1e-5)


@pytest.mark.slow
def test_the_work_of_integrating_is_limited(tmp_path):
    text = system('x = "v", v = "-1e12*x"', "[[1, 0]]")
    assert "200,000 evaluations" in refusal(datasets, tmp_path, text)


def test_list_and_audit_know_systems(tmp_path, capsys):
    circle = system('x = "v", v = "-x"', "[[1, 0]]", id_="circle")
    others = system('x = "-9*x"', id_="decay") + system('x = "-900*x"', id_="flash")
    path = save(tmp_path / "s.toml", SPRING + circle + others)
    _, listed, _ = command(capsys, "list", path)
    assert "spring.p" in listed
    assert "2 starts, t in [0, 10]" in listed
    status, audited, _ = command(capsys, "audit", path)
    assert status == 1
    assert "circle.x: unidentifiable" in audited
    assert "decay.x: settles" in audited
    assert "flash.x: too-fast" in audited
    notes = {line.split()[0] for line in audited.splitlines() if line.endswith("(not a flaw)")}
    assert notes == {"settles", "too-fast"}
    assert "spring" not in audited
