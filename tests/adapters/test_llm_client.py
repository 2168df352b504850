"""The `llm` regressor against a scripted endpoint: faults, the key and the cache."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import quote

import numpy as np
import pytest

from erbench_adapters.llm import chat
from erbench_adapters.llm.direct import Llm
from pytest_erbench.adapting import InvalidAnswer, Unavailable, UsageError
from support.chat_server import Answer, chat_server, says, settings_for

X = np.random.default_rng(0).uniform(1, 5, (50, 2))
Y = X[:, 0] * X[:, 1]
RIGHT = "y = x0*x1"
KEY = "sk-test/0123456789+abcdef"
KEY_VARIABLE = "ERBENCH_LLM_API_KEY"
AT_ONCE = {"Retry-After": "0.001"}


@pytest.fixture(autouse=True)
def _environment(monkeypatch, tmp_path):
    monkeypatch.setattr(chat, "_REFUSED", {})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv(KEY_VARIABLE, raising=False)


def fit(server, y=Y, **settings):
    return Llm(**settings_for(server, **settings)).fit(X, y)


def test_the_request_is_a_chat_completion():
    with chat_server(RIGHT) as server:
        assert fit(server, random_state=7).expression() == "x0*x1"
    (seen,) = server.seen
    assert seen["path"] == "/v1/chat/completions"
    assert (seen["model"], seen["seed"], seen["temperature"]) == ("scripted", 7, 0)
    assert "Authorization" not in seen["headers"]
    assert not {"max_tokens", "max_completion_tokens"} & set(seen)


@pytest.mark.parametrize(
    ("ending", "path"),
    [("/", ""), ("/chat/completions", ""), ("?api-version=1", "?api-version=1")],
)
def test_spellings_of_the_base_url(ending, path):
    with chat_server(RIGHT) as server:
        fit(server, base_url=server.url + ending)
    assert server.seen[0]["path"] == "/v1/chat/completions" + path


def test_request_adds_and_removes_fields():
    with chat_server(RIGHT) as server:
        fit(server, max_tokens=5, request={"temperature": None, "max_completion_tokens": 9})
    assert not {"max_tokens", "temperature"} & set(server.seen[0])
    assert server.seen[0]["max_completion_tokens"] == 9


def refusal(message, status=400, **fields):
    return Answer(status, json.dumps({"error": {"message": message, **fields}}))


def refusing(*fields):
    def answer(request):
        refused = [field for field in fields if field in request]
        return refusal(f"Unsupported parameter: {refused[0]}") if refused else says(RIGHT)

    return answer


def test_a_reasoning_model_gets_the_fields_that_it_takes():
    with chat_server(refusing("max_tokens", "temperature")) as server:
        first, later = (fit(server, random_state=7, max_tokens=9000) for _ in "12")
    assert first.expression() == "x0*x1"
    assert first.details()["refused"] == later.details()["refused"] == ["temperature", "max_tokens"]
    assert later.details()["requests"] == 1
    assert (server.seen[-1]["max_completion_tokens"], server.seen[-1]["seed"]) == (9000, 7)


def test_a_refused_seed_is_left_out():
    with chat_server(refusing("seed")) as server:
        assert fit(server, random_state=7).details()["refused"] == ["seed"]
    assert set(server.seen[0]) - set(server.seen[-1]) == {"seed"}


@pytest.mark.parametrize("chosen", [{"temperature": 0.5}, {"request": {"temperature": 0}}])
def test_a_temperature_that_the_user_chose_is_not_dropped(chosen):
    with (
        chat_server(refusing("temperature")) as server,
        pytest.raises(UsageError, match="Unsupported parameter: temperature"),
    ):
        fit(server, **chosen)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"message": {"role": "assistant"}, "finish_reason": "length"}, "higher max_tokens"),
        ({"message": {"role": "assistant"}, "finish_reason": "stop"}, "empty"),
        ({"finish_reason": "content_filter"}, "cut off .content_filter"),
        ({"message": {"content": "", "reasoning": "y = x0"}}, "empty, apart from any thinking"),
        ({"message": {"content": None, "refusal": "I must decline."}}, "I must decline"),
    ],
)
def test_a_message_without_content_is_asked_for_once(choice, message):
    with chat_server(Answer(200, json.dumps({"choices": [choice]})), RIGHT) as server:
        model = fit(server)
    with pytest.raises(InvalidAnswer, match=message):
        model.expression()
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"base_url": None}, "no default host"),
        ({"model": None}, "needs base_url and model"),
        ({"base_url": "127.0.0.1:8000"}, "http or https"),
        ({"base_url": "file:///v1"}, "http or https"),
        ({"base_url": "http://127.0.0.1:port"}, "http or https"),
        ({"base_url": f"http://me:{quote(KEY, safe='')}@127.0.0.1"}, "must not hold a password"),
        ({"api_key_env": KEY}, "not the key"),
        ({"api_key_env": "ERBENCH_UNSET"}, "ERBENCH_UNSET, which is not set"),
        ({"refit": "false"}, "True or False"),
        ({"retries": -1}, "whole number from 0"),
        ({"temperature": "hot"}, "from 0 to 2"),
        ({"request": "seed=1"}, "Python dict"),
        ({"request": {"stop": {1}}}, "plain JSON"),
        ({"cache": "false"}, "cache=False"),
        ({"cache": __file__}, "cannot keep replies"),
    ],
)
def test_bad_settings_are_refused_before_any_request(settings, message):
    with pytest.raises(UsageError, match=message) as caught:
        Llm(**{"base_url": "http://127.0.0.1/v1", "model": "m", **settings})
    assert "0123456789" not in str(caught.value)


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_temporary_fault_is_retried(status):
    fault = Answer(status, "oops", AT_ONCE)
    with chat_server(fault, fault, fault, RIGHT) as server:
        model = fit(server)
    assert (model.expression(), model.details()["requests"]) == ("x0*x1", 4)


@pytest.mark.parametrize(
    "answer",
    [
        Answer(429, headers={"Retry-After": "20"}),
        refusal("You exceeded your current quota", 429, details=[{"retryDelay": "20s"}]),
    ],
)
def test_a_429_waits_as_told(answer, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    with chat_server(answer, RIGHT) as server:
        assert fit(server, time_limit=48).expression() == "x0*x1"
    assert sum(pauses) == pytest.approx(20, abs=1)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Answer(500, "oops"), r"HTTP 500 \(oops"),
        (refusal("No credit", 429, code="insufficient_quota"), "HTTP 429.*No credit"),
        (Answer(402, "Insufficient Balance"), "Insufficient Balance"),
        (Answer(200, ""), "no chat completion"),
        (Answer(200, "<html>"), "no chat completion .<html>"),
        (Answer(200, '{"choices": []}'), "no chat completion"),
        (says(3), "no chat completion"),
        (says("y = x0", "error"), "no chat completion"),
        (says("y = x0 + x1", sent=40), "no reply"),
    ],
)
def test_an_outage_or_a_spent_quota_is_no_miss(fault, message):
    with chat_server(fault) as server, pytest.raises(Unavailable, match=message):
        fit(server, retries=0)


@pytest.mark.parametrize(
    ("status", "advice"), [(400, "model"), (401, KEY_VARIABLE), (404, "model")]
)
def test_a_refusal_is_a_usage_error(status, advice):
    with (
        chat_server(Answer(status, "no such thing")) as server,
        pytest.raises(UsageError, match=f"HTTP {status} .no such thing.*{advice}"),
    ):
        fit(server, temperature=None)
    assert len(server.seen) == 1


def test_no_pause_outlasts_the_time_limit_and_nothing_is_sent_after_it():
    with chat_server(Answer(429, headers={"Retry-After": "1"}), RIGHT) as server:
        with pytest.raises(Unavailable, match="--erbench-timeout"):
            fit(server, time_limit=0.6, retries=1)
        time.sleep(0.8)
    assert len(server.seen) <= 1


@pytest.mark.parametrize("slow", [says(RIGHT, delay=60), says(RIGHT, drip=0.1)])
def test_a_slow_reply_is_given_up_at_the_time_limit(slow):
    with chat_server(slow) as server, pytest.raises(Unavailable, match="within the time limit"):
        fit(server, time_limit=0.3, retries=0)


def test_a_slow_request_is_retried():
    with chat_server(says("y = x0", delay=60), RIGHT) as server:
        assert fit(server, request_timeout=0.5).expression() == "x0*x1"


def test_a_server_that_is_not_listening():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        closed = SimpleNamespace(url=f"http://127.0.0.1:{held.getsockname()[1]}")
        with pytest.raises(Unavailable, match="refused"):
            fit(closed, retries=0)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (says("y = x0*x1", "length"), r"cut off \(length\).*max_tokens"),
        (says("y = x0\ny = x0*x1", "content_filter"), "cut off .content_filter"),
        (says("y = x0*x1", usage={"completion_tokens": 1024}), "cut off .length"),
        (says(" \n"), "empty"),
        (says("I cannot tell."), "no readable formula.*I cannot tell"),
    ],
)
def test_a_reply_without_a_whole_formula_gives_none(answer, message):
    with chat_server(answer) as server:
        model = fit(server, max_tokens=1024)
    with pytest.raises(InvalidAnswer, match=message):
        model.expression()
    assert model.candidates() == []


def test_content_in_parts():
    parts = [{"type": "thinking", "thinking": "y = x0"}, {"type": "text", "text": RIGHT}]
    with chat_server(says(parts)) as server:
        assert fit(server).candidates() == ["x0*x1"]


def test_only_the_named_variable_reaches_the_server(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Api-Key: {KEY}\nAuthorization: {KEY}")
    with chat_server(RIGHT) as server, chat_server(RIGHT) as elsewhere:
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
        fit(server)
        fit(server, api_key_env="OPENAI_API_KEY")
    assert KEY not in str(server.seen[0]["headers"])
    assert server.seen[1]["headers"]["Authorization"] == f"Bearer {KEY}"
    assert not elsewhere.seen


def test_a_key_that_http_cannot_carry_is_not_shown(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\nmore")
    with pytest.raises(UsageError, match="cannot carry") as caught:
        Llm("http://127.0.0.1:1/v1", "m")
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    "echo",
    [
        Answer(200, "." * 280 + KEY),
        Answer(401, json.dumps({"error": KEY}).replace("/", r"\/")),
        Answer(500, quote(KEY, safe="")),
    ],
)
def test_an_echoed_key_reaches_no_error(echo, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with chat_server(echo) as server, pytest.raises((Unavailable, UsageError)) as caught:
        fit(server, retries=0)
    assert "***" in str(caught.value)
    assert "sk-test" not in str(caught.value)


def test_an_echoed_key_reaches_neither_details_nor_the_cache(monkeypatch, tmp_path):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with chat_server(f"Your key is {KEY}.\n{RIGHT}") as server:
        model = fit(server, cache=tmp_path)
    (stored,) = tmp_path.iterdir()
    assert model.expression() == "x0*x1"
    assert KEY not in json.dumps(model.details()) + stored.read_text()


def test_a_placeholder_key_leaves_formulas_whole(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "x")
    with chat_server("y = exp(x0)") as server:
        assert fit(server).expression() == "exp(x0)"


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(status, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with (
        chat_server(RIGHT) as elsewhere,
        chat_server(Answer(status, headers={"Location": elsewhere.url})) as server,
        pytest.raises(UsageError, match=f"redirects to {elsewhere.url}"),
    ):
        fit(server)
    assert not elsewhere.seen


def test_nothing_is_cached_unless_asked_for(tmp_path):
    with chat_server(RIGHT, "y = x0") as server:
        assert [fit(server).expression() for _ in "12"] == ["x0*x1", "x0"]
    assert not list(tmp_path.iterdir())


def test_the_cache_answers_the_same_question_only(tmp_path):
    with chat_server(RIGHT, "y = x0") as server:
        fit(server, cache=True)
        again = fit(server, cache=True)
        assert (again.expression(), again.details()["requests"]) == ("x0*x1", 0)
        for change in ({"y": 2 * Y}, {"model": "other"}, {"random_state": 1}, {"temperature": 1}):
            assert fit(server, cache=True, **change).expression() == "x0"
    assert len(list((tmp_path / "home/pytest-erbench/llm").iterdir())) == 5


@pytest.mark.parametrize("first", [says(""), says("y = x0", "length")])
def test_unfinished_replies_are_not_cached(first):
    with chat_server(first, RIGHT) as server:
        fit(server, cache=True, retries=0)
        assert fit(server, cache=True).expression() == "x0*x1"


@pytest.mark.parametrize("damage", ['{"format": 1, "re', "[]", '{"reply": 3}'])
def test_a_damaged_cache_file_is_replaced(damage, tmp_path):
    with chat_server(RIGHT) as server:
        fit(server, cache=tmp_path)
        next(tmp_path.iterdir()).write_text(damage)
        assert [fit(server, cache=tmp_path).details()["requests"] for _ in "12"] == [1, 0]


def test_a_cache_that_cannot_be_written_does_not_cost_the_reply(tmp_path):
    with chat_server(RIGHT) as server:
        model = Llm(**settings_for(server, cache=tmp_path / "gone"))
        (tmp_path / "gone").rmdir()
        with pytest.warns(UserWarning, match="not cached"):
            assert model.fit(X, Y).expression() == "x0*x1"


def test_many_writers_share_one_cache(tmp_path):
    with chat_server(RIGHT) as server, ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda _: fit(server, cache=tmp_path).expression(), range(8)))
    assert found == {"x0*x1"}
    assert [file.suffix for file in tmp_path.iterdir()] == [".json"]
