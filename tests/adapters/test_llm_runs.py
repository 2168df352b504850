"""The language-model regressors in whole runs, through the child process."""

import pytest

from support.chat_server import Answer, chat_server, prompt_of, says

pytestmark = pytest.mark.slow

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.setenv("ERBENCH_LLM_API_KEY", KEY)


def options(regressor, server, **more):
    settings = {"base_url": server.url, "model": "scripted", "retries": 0, **more}
    if regressor == "hybrid":
        network = {"layers": [4], "epochs": 1}
        settings = {"formula": "llm", "formula_params": settings, "network_params": network}
    elif regressor == "llm-guided":
        settings["search"] = "linear"
    return [regressor, *(f"--regressor-param={name}={value}" for name, value in settings.items())]


EACH_REGRESSOR = pytest.mark.parametrize("regressor", ["llm", "llm-guided", "hybrid"])


@EACH_REGRESSOR
def test_an_outage_is_ungraded_and_resuming_asks_again(project, regressor):
    script = f"For {KEY}:\ny = x0*x1", says("y = x0 + x1", "length"), Answer(503, f"down {KEY}")
    with chat_server(*script, "y = x0/x1") as server:
        run = project.grade(*options(regressor, server), "--erbench-markdown=report.md")
        assert [case["status"] for case in project.cases()].count("ungraded") == 1
        assert run.status != 0
        assert "HTTP 503" in run.output
        stored = [(project.path / name).read_text() for name in ("results.json", "report.md")]
        for word in (KEY, "AttributeError"):
            assert word not in run.output + "".join(stored)
        project.grade(*options(regressor, server), "--erbench-resume")
    assert "ungraded" not in [case["status"] for case in project.cases()]
    assert len(server.seen) == 4
    assert "An area" not in prompt_of(server.seen[0])


@EACH_REGRESSOR
def test_a_mistyped_model_is_one_usage_error(project, regressor):
    with chat_server(Answer(404, "no such model")) as server:
        run = project.grade(*options(regressor, server))
    assert (run.status, run.output.count("no such model"), len(server.seen)) == (4, 1, 1)


def test_hints_and_a_second_run_from_the_cache(project):
    with chat_server("y = a*b\ny = a + b\ny = a/b") as server:
        for requests in (1, 0):
            run = project.grade(*options("llm", server, cache="replies"), "--erbench-hints")
            assert run.status == 0
            assert [case["details"]["requests"] for case in project.cases()] == [requests] * 3
    assert len(server.seen) == len(list((project.path / "replies").iterdir())) == 3
    assert "An area" in prompt_of(server.seen[0])


def test_a_missing_endpoint_is_one_usage_error(project):
    run = project.grade("llm")
    assert run.status == 4
    assert run.output.count("needs base_url and model") == 1
