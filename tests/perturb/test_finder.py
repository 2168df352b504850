import functools

import hypothesis
import pytest
from scipy.stats import fisher_exact

from pytest_erbench.perturb import drawing
from pytest_erbench.perturb.finder import Confirmation, confirm, fisher_p, is_confirmed
from pytest_erbench.perturb.kinds import KINDS, chosen_kinds
from pytest_erbench.perturb.perturbation import Perturbation
from pytest_erbench.perturb.space import Space
from support.planted import problem_of, simulate


@pytest.fixture
def few_draws(monkeypatch):
    """Hypothesis draws once for all the searches, which differ in their luck."""
    space = Space(problem_of(), chosen_kinds([]))
    draw = functools.cache(functools.partial(drawing.draw_combinations, space, 120))
    monkeypatch.setattr(drawing, "draw_combinations", lambda _space, _count, _seed: draw(0))


@pytest.mark.usefixtures("few_draws")
def test_a_method_that_fails_at_random_seldom_gets_a_finding():
    findings = simulate(lambda _: 0.2, 200)
    assert sum(map(bool, findings)) <= 0.05 * 200


@pytest.mark.usefixtures("few_draws")
def test_a_weakness_is_found_at_its_mildest_level_despite_random_failures():
    def odds(perturbation):
        weak = (s.kind == "scale-target" and s.level >= 1000 for s in perturbation.steps)
        return 1 if any(weak) else 0.2

    assert simulate(odds, 200).count("scale-target=1000") >= 0.95 * 200


@pytest.mark.usefixtures("few_draws")
@pytest.mark.parametrize("budget", [14, 17, 25, 40, 77])
def test_no_luck_overdraws_the_budget(budget):
    assert len(simulate(lambda p: 0.8 if p.steps else 0.3, 50, budget)) == 50  # it checks each


@pytest.mark.parametrize("counts", [(6, 6, 0), (6, 5, 1), (12, 10, 4), (7, 0, 0), (9, 3, 8)])
def test_p_is_that_of_fishers_exact_test(counts):
    seeds, failed, controls = counts
    table = [[failed, seeds - failed], [controls, seeds - controls]]
    assert fisher_p(Confirmation(*counts)) == pytest.approx(fisher_exact(table, "greater")[1])


@pytest.mark.parametrize(
    ("pairs", "seeds", "confirmed"),
    [
        ([(False, True)] * 20, 6, True),
        ([(False, True)] * 5, 5, False),
        ([(True, True)] * 2 + [(False, True)] * 20, 8, True),
        ([(True, True)] * 20, 7, False),
        ([(False, False)] * 20, 3, False),
    ],
)
def test_confirmation_takes_seeds_until_the_answer_is_clear(pairs, seeds, confirmed):
    counts = confirm(pairs)
    assert (counts.seeds, is_confirmed(counts)) == (seeds, confirmed)


def test_little_room_still_reaches_every_kind():
    extremes = Space(problem_of(), chosen_kinds(["all"])).extremes(len(KINDS))
    assert [each.steps[0].kind for each in extremes[: len(KINDS)]] == list(KINDS)


def test_milder_never_makes_one_change_twice():
    both = Perturbation.read("scale-input:x0=100,scale-input:x1=10")
    milder = list(map(str, Space(problem_of(), chosen_kinds([])).milder(both)))
    assert milder == [
        "scale-input:x0=100",
        "scale-input:x1=10",
        "scale-input:x0=10,scale-input:x1=10",
        "scale-input:x0=0.1,scale-input:x1=10",
    ]


def test_draws_depend_on_the_seed_and_not_on_the_profile():
    space, profile = Space(problem_of(), chosen_kinds([])), hypothesis.settings.default
    first = drawing.draw_combinations(space, 15, seed=1)
    hypothesis.settings.register_profile("odd", max_examples=1, phases=[], deadline=0.001)
    hypothesis.settings.register_profile("earlier", profile)
    hypothesis.settings.load_profile("odd")
    try:
        assert drawing.draw_combinations(space, 15, seed=1) == first
    finally:
        hypothesis.settings.load_profile("earlier")
    assert drawing.draw_combinations(space, 15, seed=2) != first
    assert max(len(each.steps) for each in first) > 1
