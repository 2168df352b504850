"""A regressor may answer with a program and its params."""

import json

from pytest_erbench import run

SUITE = """
format = 1
[[equation]]
id = "decay"
formula = "0.3*P*exp(-0.05*t)"
variables = { t = [0, 50], P = [1, 100] }
"""
METHOD = '''
import numpy as np

PROGRAM = """
def equation(x0, x1, params):
    size = np.maximum(x1, 1e-10)
    rate = params[0]*size*np.exp(np.clip(params[1]*x0, -50, 50))
    return np.where(np.isfinite(rate), rate, 0.0)
"""

class Fitted:
    def fit(self, X, y, on_candidate):
        slope, offset = np.polyfit(X[:, 0], np.log(y / X[:, 1]), 1)
        self.params = np.array([np.exp(offset), slope])
        on_candidate((PROGRAM, self.params))

    def expression(self):
        return PROGRAM, self.params

    def candidates(self):
        return [(PROGRAM, [1, 1]), self.expression()]
'''


def test_answers_and_candidates_may_be_programs(tmp_path):
    (tmp_path / "decay.toml").write_text(SUITE)
    (tmp_path / "fitted.py").write_text(METHOD)
    suite, output = str(tmp_path / "decay.toml"), tmp_path / "out.json"
    run(f"{tmp_path}/fitted.py:Fitted", suite=suite, axis="none", json=output)
    [case] = json.loads(output.read_text())["cases"]
    assert (case["match"], case["on_front"]) == ("exact", True)
    assert [point["recovered"] for point in case["trace"]] == [True]
    assert case["r2"] > 0.999999
