"""Made-up runs of any size, in which no two formulas or reasons are alike."""

from __future__ import annotations

import random

from pytest_erbench.results.results import Results

from .records import QUICK_CONDITIONS, make_record, make_results

_CONDITIONS = QUICK_CONDITIONS[:-1]


def large_run(equations: int) -> Results:
    """Two regressors under five conditions. A third of the laws have one variable."""
    rng, records = random.Random(0), []
    for number in range(equations):
        last, complexity = number % 3, rng.randint(1, 20)
        law = {
            "truth": f"{rng.uniform(1, 9):.3f}*x0*sin(x{last})",
            "domain": [[1.0, 2.0 + number % 7]] * (last + 1),
            "columns": list(range(last + 1)),
            "complexity": complexity,
        }
        for regressor in ("first", "second"):
            for condition in _CONDITIONS:
                a, b, c, d = (rng.uniform(-5, 5) for _ in range(4))
                answer = {
                    "formula": f"{a}*x0*sin({b}*x{last}) + {c}/(1 + x0**2) + {d}",
                    "reason": f"at x0 = {a:.6g} the law is {b:.10g} and the formula is {c:.10g}",
                    "r2": 1 - 10 ** rng.uniform(-9, 1),
                    "extrapolation_error": 10 ** rng.uniform(-9, 2),
                    "fit_seconds": 10 ** rng.uniform(-1, 1.5),
                }
                recovered = rng.uniform(0, 15) > complexity
                fields = {"regressor": regressor, "condition": condition, **law, **answer}
                records.append(make_record(f"eq{number}", recovered, **fields))
    return make_results(records)
