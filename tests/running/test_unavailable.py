"""An outage of something that a method depends on is not that method's miss."""

from pytest_erbench import run
from pytest_erbench.adapting import Unavailable


def test_an_outage_is_ungraded_and_fitted_again_on_resuming(tmp_path, monkeypatch):
    class Remote:
        def fit(self, X, y):
            import os

            if os.environ["SERVER"] == "down":
                raise Unavailable("the server is down")
            self.reply = "x0"

        def expression(self):
            return self.reply

        def details(self):
            return {"reply": self.reply}

    options = {"sample": 2, "axis": "none", "json": tmp_path / "run.json", "in_process": True}
    monkeypatch.setenv("SERVER", "down")
    results = run(Remote, **options)
    assert not results.complete
    assert {(r.status, r.reason.splitlines()[0]) for r in results.records} == {
        ("ungraded", "the server is down")
    }
    monkeypatch.setenv("SERVER", "up")
    results = run(Remote, resume=True, **options)
    assert results.complete
    assert [record.status for record in results.records] == ["ok", "ok"]
