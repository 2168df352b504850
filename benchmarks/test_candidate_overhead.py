"""What `on_candidate` costs a method that reports 1,000 new formulas a second."""

import pytest

from support.running import problem, runner_for, write

# Two whole fits differ by more than the calls cost, so one fit takes turns: some steps of a
# millisecond that each report, then as many that do not. It compares their CPU time.
METHOD = """
    import time

    TURNS, STEPS = 150, 20

    class Chatty:
        def __init__(self, kind):
            numbers = range(1, TURNS * STEPS + 1)
            self.formulas = [f"{n}.25*x0*sin(x1) + exp(x0/{n})" for n in numbers]
            if kind == "sympy":
                from sympy import Add, exp, sin, symbols
                x0, x1 = symbols("x0 x1")
                rest = x0 * sin(x1), exp(x0)
                self.formulas = [Add(n, *rest, evaluate=False) for n in numbers]

        def fit(self, X, y, on_candidate):
            self.reporting = self.silent = 0.0
            size, formulas = 50_000, enumerate(self.formulas)
            for _ in range(TURNS):
                first = time.process_time()
                for _ in range(STEPS):
                    sum(range(size))
                    count, formula = next(formulas)
                    on_candidate(formula, evaluations=100 * count)
                second = time.process_time()
                for _ in range(STEPS):
                    sum(range(size))
                silent = time.process_time() - second
                self.reporting, self.silent = self.reporting + second - first, self.silent + silent
                size = int(size * STEPS * 0.001 / silent)

        def expression(self):
            return "x0"

        def details(self):
            return {"slowed": self.reporting / self.silent - 1, "rate": TURNS * STEPS / self.silent}
    """


@pytest.mark.parametrize("kind", ["text", "sympy"])
def test_a_thousand_candidates_a_second_cost_under_five_percent(benchmark, tmp_path, kind):
    write(tmp_path / "chatty.py", METHOD)
    with runner_for("chatty:Chatty", tmp_path, f"kind={kind}") as runner:
        runner.start()
        result = benchmark.pedantic(runner.fit, (problem(), lambda *_: False), rounds=1)
    slowed = benchmark.extra_info["slowed"] = result.details["slowed"]
    print(f"at {result.details['rate']:.0f} a second, slowed by {slowed:.1%} of CPU time")
    print(f"{len(result.trace)} of 3,000 candidates kept")
    assert result.trace[-1].evaluations == 299_900
    assert slowed < 0.05
