"""What `on_candidate` costs a method that reports 1,000 new formulas a second."""

import pytest

from support.running import problem, runner_for, write

# The method times its own calls, since two whole fits differ by more than the calls cost. The
# time of calls to a function that does nothing, made in turn with them, is taken off.
METHOD = """
    import time

    COUNT = 2000

    class Chatty:
        def __init__(self, kind):
            self.formulas = [f"{n}.25*x0*sin(x1) + exp(x0/{n})" for n in range(1, COUNT + 1)]
            if kind == "sympy":
                from sympy import Add, exp, sin, symbols
                x0, x1 = symbols("x0 x1")
                rest = x0 * sin(x1), exp(x0)
                self.formulas = [Add(n, *rest, evaluate=False) for n in range(1, COUNT + 1)]

        def fit(self, X, y, on_candidate):
            self.work = self.empty = self.calls = 0.0
            size = 50_000
            for count, formula in enumerate(self.formulas):
                first = time.process_time()
                sum(range(size))
                second = time.process_time()
                on_candidate(formula, evaluations=100 * count)
                third = time.process_time()
                ignore(formula, evaluations=100 * count)
                self.empty += time.process_time() - third
                self.calls += third - second
                self.work += second - first
                size = int(size * (1.02 if second - first < 0.001 else 0.98))  # a millisecond

        def expression(self):
            return "x0"

        def details(self):
            return {"slowed": (self.calls - self.empty) / self.work, "rate": COUNT / self.work}

    def ignore(formula, evaluations):
        pass
    """


@pytest.mark.parametrize("kind", ["text", "sympy"])
def test_a_thousand_candidates_a_second_cost_under_five_percent(benchmark, tmp_path, kind):
    write(tmp_path / "chatty.py", METHOD)
    with runner_for("chatty:Chatty", tmp_path, f"kind={kind}") as runner:
        runner.start()
        result = benchmark.pedantic(runner.fit, (problem(), lambda *_: False), rounds=1)
    slowed = benchmark.extra_info["slowed"] = result.details["slowed"]
    print(f"at {result.details['rate']:.0f} a second, slowed by {slowed:.1%} of CPU time")
    print(f"{len(result.trace)} of 2,000 candidates kept")
    assert result.trace[-1].evaluations == 199_900
    assert slowed < 0.05
