"""No key in any text from a regressor reaches a file or the terminal."""

import pytest

LEAKY = """
import os

class Leaky:
    version = "1.0 for " + os.environ["MY_API_KEY"]

    def __init__(self, key_variable):
        os.environ["LATE_TOKEN"] = "LEAK-from-dotenv"
        self.keys = [os.environ[name] for name in ("MY_API_KEY", key_variable, "LATE_TOKEN")]

    def fit(self, X, y, on_candidate):
        print(self.keys, "Authorization: Bearer LEAK-bearer")
        on_candidate(self.keys[0])
        self.is_sum = abs(X.sum(axis=1) - y).max() < 1e-9
        if abs(X.prod(axis=1) - y).max() < 1e-9:
            raise OSError(f"GET /v1?api_key=LEAK-url X-Api-Key: LEAK-header {self.keys[0][:20]}...")

    def expression(self):
        return "x0 + x1 + 0.00000001234567" if self.is_sum else f"refused {self.keys}"

    def details(self):
        return {"sent": {"accessToken": "LEAK-field", self.keys[1]: self.keys}, "token": "sin"}
"""


@pytest.mark.parametrize(
    "where", [[], ["--erbench-in-process", "--tb=line"]], ids=["child", "here"]
)
def test_keys_are_hidden_everywhere_and_nothing_else_is(project, monkeypatch, where):
    monkeypatch.setenv("MY_API_KEY", "LEAK-0123456789abcdefghijklmnop")
    monkeypatch.setenv("ODD_NAME", "LEAK-named-by-a-parameter")
    monkeypatch.setenv("DB_PASSWORD", "123456")
    project.write("leaky.py", LEAKY)
    options = ("--regressor-param=key_variable=ODD_NAME", "--junitxml=junit.xml")
    done = project.grade("leaky:Leaky", *options, *where)
    files = ["results.json"] if where else ["results.json", "junit.xml"]
    assert "LEAK" not in "".join((project.path / name).read_text() for name in files)
    assert where or "LEAK" not in done.output
    cases = project.by_equation()
    assert "api_key=***" in cases["product"]["reason"]
    assert cases["sum"]["formula"] == "x0 + x1 + 0.00000001234567"
    assert cases["sum"]["details"]["token"] == "sin"
