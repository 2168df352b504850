"""What reporting candidates costs the shipped adapters, as a share of a fit's CPU time."""

import time

import pytest

from erbench_adapters.builtin.sparse import Sparse
from erbench_adapters.libraries.gplearn import Gplearn
from erbench_adapters.libraries.operon import Operon
from erbench_adapters.libraries.operon_search import OperonSearch
from support.running import problem

DATA = problem("sin(x0*x1)/x0 + log(x0 + x1**2)", rows=200)
# Each adapter with its default search, and the method in which it prepares a candidate.
ADAPTERS = {
    "operon": (lambda: Operon(0), OperonSearch, "_follow", 0.05),
    "gplearn": (lambda: Gplearn(0, max_evaluations=5000), Gplearn, "expression", 0.01),
    "sparse": (Sparse, Sparse, "_fit_coefficients", 0.2),
}


@pytest.mark.parametrize("name", ADAPTERS)
def test_the_share_of_a_fit(benchmark, monkeypatch, name):
    """Timing the method itself is exact, where two whole fits differ by more than its cost."""
    build, owner, method, most = ADAPTERS[name]
    original, spent, candidates = getattr(owner, method), [], []

    def timed(*arguments):
        started = time.thread_time()
        result = original(*arguments)
        spent.append(time.thread_time() - started)
        return result

    def fit(regressor):
        started = time.process_time()
        regressor.fit(DATA.X, DATA.y, lambda formula, evaluations: candidates.append(formula))
        return time.process_time() - started

    monkeypatch.setattr(owner, method, timed)
    seconds = benchmark.pedantic(fit, (build(),), rounds=1)
    share = benchmark.extra_info["share"] = sum(spent) / seconds
    print(f"\n{name}: {len(candidates)} candidates took {share:.2%} of {seconds:.3g} CPU seconds")
    assert share < most
