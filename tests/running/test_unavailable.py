"""An outage of something that a method depends on is not that method's miss."""

import pytest

from pytest_erbench import UsageError, run
from support.running import forget_imports, write  # noqa: F401

REMOTE = """
    import os
    from pytest_erbench.adapting import Unavailable, UsageError

    class Remote:
        def fit(self, X, y):
            if os.environ["SERVER"] == "down":
                raise Unavailable("the server is down")
            if os.environ["SERVER"] == "mistyped":
                raise UsageError("there is no such model")
            self.reply = "x0"

        def expression(self):
            return self.reply

        def details(self):
            return {"reply": self.reply}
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


def test_misuse_that_only_a_fit_can_see_ends_the_run(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVER", "mistyped")
    with pytest.raises(UsageError, match="there is no such model"):
        run(f"{write(tmp_path / 'remote.py', REMOTE)}:Remote", axis="none", in_process=True)
