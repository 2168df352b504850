"""How often a search reports a weakness that is not there, and how often it finds one that is."""

import pytest

from pytest_erbench.perturb import drawing
from support.planted import simulate

SEARCHES = 2000


@pytest.fixture(autouse=True)
def _shared_draws(monkeypatch):
    """The searches differ in their luck, so a few draws by Hypothesis serve them all."""
    draw, drawn = drawing.draw_combinations, {}

    def once(space, _count, seed):
        if seed not in drawn:
            drawn[seed] = draw(space, 120, seed)
        return drawn[seed]

    monkeypatch.setattr(drawing, "draw_combinations", once)


def share(benchmark, odds, counts):
    findings = benchmark.pedantic(simulate, (odds, SEARCHES), rounds=1)
    found = sum(map(counts, findings)) / SEARCHES
    benchmark.extra_info["share of searches"] = found
    print(f"{found:.2%} of {SEARCHES} searches")
    return found


@pytest.mark.parametrize("rate", [0.2, 0.5, 0.8])
def test_false_findings_for_a_method_that_fails_at_random(benchmark, rate):
    assert share(benchmark, lambda _: rate, bool) <= 0.05


@pytest.mark.parametrize("rate", [0, 0.2])
def test_a_weakness_is_named_at_its_mildest_level(benchmark, rate):
    def odds(perturbation):
        weak = (s.kind == "scale-input" and s.level <= 1e-4 for s in perturbation.steps)
        return 1 if any(weak) else rate

    assert share(benchmark, odds, lambda found: found == "scale-input:x0=0.0001") >= 0.95
