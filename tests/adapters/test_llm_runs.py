"""The language-model regressors in whole runs, through the child process."""

import pytest

from erbench_adapters.llm.endpoint import KEY_VARIABLE
from support.chat_server import Answer, chat_server, prompt_of, says

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(KEY_VARIABLE, KEY)


def options(server):
    settings = {"base_url": server.url, "model": "scripted", "cache": "replies"}
    return [f"--regressor-param={name}={value}" for name, value in settings.items()]


def test_every_case_counts_and_the_key_is_stored_nowhere(project):
    script = f"For {KEY}:\ny = x0*x1", says("y = x0 + x1", "length"), Answer(401, f"bad {KEY}")
    with chat_server(*script) as server:
        run = project.grade("llm", *options(server), "--erbench-markdown=report.md")
    outcomes = [(case["status"], case["recovered"]) for case in project.by_equation().values()]
    assert sorted(outcomes) == [("error", False), ("invalid", False), ("ok", True)]
    assert "HTTP 401" in run.output
    (reply,) = (project.path / "replies").iterdir()
    stored = [(project.path / name).read_text() for name in (reply, "results.json", "report.md")]
    assert KEY not in run.output + "".join(stored)
    assert "An area" not in prompt_of(server.seen[0])


def test_hints_and_a_second_run_from_the_cache(project):
    with chat_server("y = a*b\ny = a + b\ny = a/b") as server:
        for requests in (1, 0):
            assert project.grade("llm", *options(server), "--erbench-hints").status == 0
            assert [case["details"]["requests"] for case in project.cases()] == [requests] * 3
    assert len(server.seen) == len(list((project.path / "replies").iterdir())) == 3
    assert "An area" in prompt_of(server.seen[0])


def test_a_missing_endpoint_is_one_usage_error(project):
    run = project.grade("llm")
    assert run.status == 4
    assert run.output.count("needs base_url and model") == 1
