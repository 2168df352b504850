"""An outage of something that a method depends on is not that method's miss."""

from pytest_erbench import run
from support.running import forget_imports, write  # noqa: F401

REMOTE = """
    import os
    from pytest_erbench.adapting import Unavailable

    class Remote:
        def fit(self, X, y):
            if os.environ["SERVER"] == "down":
                raise Unavailable("the server is down")
            self.reply = "x0"

        def expression(self):
            return self.reply
    """


def test_an_outage_is_ungraded_and_fitted_again_on_resuming(tmp_path, monkeypatch):
    spec = f"{write(tmp_path / 'remote.py', REMOTE)}:Remote"
    options = {"sample": 2, "axis": "none", "json": tmp_path / "run.json", "in_process": True}
    monkeypatch.setenv("SERVER", "down")
    results = run(spec, **options)
    assert not results.complete
    assert {(row["status"], row["reason"]) for row in results.rows()} == {
        ("ungraded", "the server is down")
    }
    monkeypatch.setenv("SERVER", "up")
    results = run(spec, resume=True, **options)
    assert results.complete
    assert [row["status"] for row in results.rows()] == ["ok", "ok"]
