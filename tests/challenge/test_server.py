"""`erbench challenge serve` as a real process on loopback, and `solve` against it."""

import json
import re
import shutil
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest
from httpx import TransportError

from pytest_erbench.challenge import client
from pytest_erbench.challenge.entries import Challenge
from support.challenge import Server, new_challenge, true_answers
from support.chat_server import Answer, chat_server

pytestmark = pytest.mark.slow

HOSTILE = '<img src=x onerror="alert(1)">{{7*7}}'


@pytest.fixture(scope="module")
def secret(tmp_path_factory):
    return new_challenge(tmp_path_factory.mktemp("organiser"), 20)


@pytest.fixture(scope="module")
def server(secret):
    with Server(secret, "--quota=2") as running:
        yield running


def rows(page):
    body = page.partition("<tbody>")[2].partition("</tbody>")[0]
    return [" ".join(re.sub("<[^>]*>", " ", row).split()) for row in body.split("<tr>")[1:]]


def enter(server, secret, name, numbers):
    """Right on these problems, and wrong on the others."""
    request = server.new_id(name)
    wrong = dict.fromkeys(secret.request(request).places, "x_0")
    answers = wrong | true_answers(secret, request, numbers)
    return request, answers, server.send(request, answers)


def test_a_request_is_erbenchs_task_file(server):
    tasks = server.ask("Ada").json()
    assert set(tasks) == {"submission_id", "problems"}
    assert list(tasks["problems"]) == [str(n) for n in range(20)]
    for problem in tasks["problems"].values():
        assert set(problem) == {"X", "y"}
        assert len(problem["X"]) == len(problem["y"]) == 100 * len(problem["X"][0])


def test_scores_come_from_the_public_half_once_and_give_nothing_away(server, secret, challenge):
    halves = secret.vault.halves
    request, answers, reply = enter(server, secret, HOSTILE, halves["public"][:3] + halves["final"])
    score = reply.json()
    assert (score["recovered"]["successes"], score["recovered"]["total"]) == (3, 10)
    assert "final" not in score
    assert server.send(request, dict(reversed(answers.items()))).json() == score
    other = server.send(request, answers | {"0": "x_1 + 1"})
    assert other.status_code == 409
    Path("sent.json").write_text(json.dumps({"submission_id": request, "answers": answers}))
    assert "3/10" in challenge("grade", str(secret.vault.folder), "sent.json")

    page = server.page
    assert "&lt;img src=x" in page
    assert "{{7*7}}" in page
    assert "100.0%" not in next(row for row in rows(page) if "img" in row)
    seen = page + server.log + reply.text + other.text
    assert not re.search(rf"x_?\d\*x_?\d\b(?!&|\")|law\d|10[012]\d\*|{secret.vault.key}", seen)


def test_accidents_are_refused_with_reasons_and_cost_nothing(server, secret):
    request = server.new_id("Bea")
    right = true_answers(secret, request)
    for answers, reason in [
        (dict.fromkeys(right, "cub(x_0)") | {"0": "x_0"}, "cub"),
        ({"0": right["0"]}, "only 1 of the 20"),
        (right | {"20": "x_0"}, "unknown problem '20'"),
        (right | {"0": 3}, "neither text nor null"),
        (list(right.values()), "must be an object"),
        ({"\ud800": "x_0"}, "unknown problem"),
    ]:
        body = json.dumps({"submission_id": request, "answers": answers})
        reply = server.http.post("/api/submissions", content=body)
        assert (reply.status_code, reason in reply.json()["detail"]) == (422, True)
    for body in ("", "{", "[" * 50_000, '{"answers": {}}'):
        assert server.http.post("/api/submissions", content=body).status_code == 422
    assert server.send(request, right | {"0": "1+" * 3_000_000}).status_code == 413
    assert server.send("0" * 32, right).status_code == 404
    checked = server.send(request, right | {"3": "x_7"}, "checks").json()
    assert list(checked["unreadable"]) == ["3"]
    assert server.send(request, right).json()["recovered"]["value"] == 1


@pytest.mark.parametrize("name", [None, "", " ", 3, "a" * 61, "a\x1b[2J", "a\u202eb"])
def test_a_name_is_short_printable_text(server, name):
    assert server.ask(name).status_code == 422


def test_the_quota_counts_entries_and_not_requests(server):
    requests = [server.new_id(name) for name in ("Cy", "cy", " CY ")]
    answers = {"0": "x_0", "1": "x_0"}
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda request: server.send(request, answers), requests))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 429]
    assert server.ask("Cy").status_code == 429


def test_an_entrant_needs_one_command_and_may_resume(server, challenge, monkeypatch):
    solve = ("solve", server.url, "--regressor=methods:product", "-n", "1")
    assert "--name" in challenge(*solve, status=4)

    def losing_the_scores(request, timeout):
        reply = urlopen(request, timeout=timeout)
        if request.full_url.endswith("submissions"):
            reply.close()
            raise ConnectionResetError
        return reply

    with monkeypatch.context() as lossy:
        lossy.setattr(client, "urlopen", losing_the_scores)
        lossy.setattr(client, "_TRIES", 2)
        lossy.setattr(client, "_PAUSE_SECONDS", 0)
        assert "--resume" in challenge(*solve, "--name=Di", status=4)
    sent = json.loads(Path("answers.json").read_text())["answers"]
    assert sent == {str(n): "x_0*x_1" for n in range(20)}
    assert "in the public half" in challenge(*solve, "--name=Di", "--resume")
    assert [row for row in rows(server.page) if "Di 1 entry" in row]


def test_a_token_does_not_follow_a_redirect(challenge):
    with chat_server(Answer(404)) as elsewhere:
        with chat_server(Answer(302, headers={"Location": elsewhere.url})) as named:
            solve = ("solve", named.url, "--regressor=linear", "--token=abc")
            assert "Check the address" in challenge(*solve, status=4)
        assert named.seen[0]["headers"]["Authorization"] == "Bearer abc"
        assert elsewhere.seen[0]["headers"]["Authorization"] is None


@pytest.mark.parametrize(
    ("option", "message"),
    [
        *((f"--host={host}", "--entrants") for host in ("0.0.0.0", "::", "", "example.org")),
        ("--deadline=2030-05-31", "no date and time"),
        ("--entrants=twice.txt", "line 3: ada is there twice"),
        ("--entrants=empty.txt", "no names"),
    ],
)
def test_misuse_is_refused_before_anything_listens(secret, challenge, monkeypatch, option, message):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    Path("twice.txt").write_text("Ada\n\nada\n")
    Path("empty.txt").write_text("\n")
    assert message in challenge("serve", str(secret.vault.folder), option, status=4)


def test_a_port_that_is_taken(server, secret, challenge):
    taken = f"--port={server.port}"
    assert "another --host or --port" in challenge(
        "serve", str(secret.vault.folder), taken, status=4
    )


def test_tokens_and_rules_outlast_a_restart(tmp_path, challenge):
    secret = new_challenge(tmp_path, 4)
    Path("class.txt").write_text("Ada\r\nZoë\r\n", encoding="utf-16")
    with Server(
        secret, "--entrants=class.txt", "--quota=1", "--deadline=2999-01-01T12:00"
    ) as first:
        tokens = Path("secret/tokens.txt").read_text()
    ada, zoe = (line.split("\t")[0] for line in tokens.splitlines())
    with Server(secret) as server:
        assert Path("secret/tokens.txt").read_text() == tokens
        assert server.ask("Ada").status_code == 401
        assert server.ask("Ada", Authorization="Bearer wrong").status_code == 401
        assert server.ask("Ada", Authorization=f"Bearer {zoe}").status_code == 403
        solve = ("solve", server.url, "--regressor=methods:product", "-n", "1", f"--token={zoe}")
        challenge(*solve)
        assert "quota of 1 entry" in challenge(*solve, "--output=more.json", status=4)
        page = server.page
    assert "Zoë" in page
    assert "2999-01-01 12:00" in page
    for token in (ada, zoe):
        assert token not in page + first.log + server.log


def test_the_final_ranking_comes_from_the_other_half(tmp_path):
    secret = new_challenge(tmp_path, 20)
    public, final = secret.vault.halves.values()
    with Server(secret) as server:
        request, answers, before = enter(server, secret, "Fitted", public)
        enter(server, secret, "Fitted", final)  # not this entrant's best in the public half
        enter(server, secret, "Sound", public[:9] + final)
        enter(server, secret, "Close", public[:8] + final[:9])
        late = server.new_id("Late")
        unused = [server.new_id("Eager") for _ in range(22)]
        assert len(set(unused)) == 20
        assert [row.split(" entr")[0] for row in rows(server.page)] == [
            "1 ≈ 1–3 Fitted 2",
            "2 ≈ 1–3 Sound 1",
            "3 ≈ 1–3 Close 1",
        ]
    with Server(secret, "--deadline=now") as server:
        assert [row.split(" entr")[0] for row in rows(server.page)] == [
            "1 ≈ 1–2 Sound 1",
            "2 ≈ 1–2 Close 1",
            "3 Fitted 2",
        ]
        after = server.send(request, answers).json()
        assert after.pop("final")["recovered"]["successes"] == 0
        assert after == before.json()
        assert server.send(late, true_answers(secret, late)).status_code == 403
        assert server.ask("Late").status_code == 403


def test_an_entry_that_came_in_time_counts_though_the_server_is_busy_past_the_deadline(tmp_path):
    secret = new_challenge(tmp_path, 4)
    request = secret.issue("Ada").request
    answers, deadline = true_answers(secret, request), datetime.now(UTC) + timedelta(seconds=15)
    with (
        Server(secret, f"--deadline={deadline.isoformat()}") as server,
        ThreadPoolExecutor(1) as pool,
    ):
        with closing(sqlite3.connect(secret.vault.folder / "register.sqlite")) as busy:
            busy.execute("BEGIN EXCLUSIVE")
            reply = pool.submit(server.send, request, answers)
            time.sleep((deadline - datetime.now(UTC)).total_seconds())
        assert reply.result().json()["recovered"]["value"] == 1


def test_a_challenge_of_the_last_release_can_be_served(tmp_path):
    stored = Path(__file__).with_name("format-1-graded")
    shutil.copytree(stored / "secret", tmp_path / "secret")
    with Server(Challenge(tmp_path / "secret")) as server:
        for name, status in (("used.json", 409), ("open.json", 200)):
            reply = server.http.post("/api/submissions", content=(stored / name).read_bytes())
            assert reply.status_code == status


def test_thirty_entrants_are_each_graded_once_though_the_server_is_killed(tmp_path):
    secret = new_challenge(tmp_path, 200)
    public, final = secret.vault.halves.values()
    servers, waits = [Server(secret)], []

    def persistently(call):
        while True:
            try:
                return call(servers[-1])
            except TransportError:
                time.sleep(0.5)

    def entrant(number):
        request = persistently(lambda server: server.new_id(f"entrant {number}"))
        answers = true_answers(secret, request, public[:number] + final[:20])  # few, to save CPU
        return persistently(lambda server: server.send(request, answers)).json()

    def watch_page(until):
        while not until():
            waits.append(servers[-1].http.get("/").raise_for_status().elapsed.total_seconds())
            time.sleep(0.1)

    with ThreadPoolExecutor(30) as pool:
        entries = [pool.submit(entrant, number) for number in range(30)]
        with servers[0] as killed:
            watch_page(until=lambda: killed.log.count("graded") >= 8)
            judges = psutil.Process(killed.process.pid).children()
        assert secret.register.waiting()
        servers.append(Server(secret, port=killed.port))
        with servers[1] as server:
            watch_page(until=lambda: all(entry.done() for entry in entries))
            page = server.page
    assert [entry.result()["recovered"]["successes"] for entry in entries] == list(range(30))
    graded = re.findall(r"graded an entry of (.*)", killed.log + server.log)
    assert len(graded) == len(set(graded)) >= 29  # the kill may fall between a score and its line
    assert [" 1 entry " in row for row in rows(page)] == [True] * 30
    assert max(waits) < 1
    assert all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in judges)


def test_the_judge_may_be_killed_and_the_server_stopped(tmp_path):
    secret = new_challenge(tmp_path, 4)
    with Server(secret) as server:
        enter(server, secret, "Ada", range(4))
        for child in psutil.Process(server.process.pid).children():
            child.kill()
        assert enter(server, secret, "Bea", range(4))[2].json()["recovered"]["value"] == 1
        server.process.terminate()
        server.process.wait(30)
    assert "Traceback" not in server.log


def test_the_page_on_a_narrow_screen(tmp_path):
    api = pytest.importorskip("playwright.sync_api")
    executable = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    secret, names = new_challenge(tmp_path, 20), [HOSTILE, "W" * 60, "مريم", "Ada"]
    quiet = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    with Server(secret) as server, api.sync_playwright() as playwright:
        for place, name in enumerate(names):
            enter(server, secret, name, secret.vault.halves["public"][3 * place :])
        browser = playwright.chromium.launch(executable_path=executable, args=quiet)
        page, events = browser.new_page(viewport={"width": 360, "height": 740}), []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: events.append(happened))
        page.goto(server.url)
        page.screenshot(path=tmp_path / "narrow.png", full_page=True)
        assert page.locator("tbody bdi").all_text_contents() == names
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert f"erbench challenge solve {server.url} " in page.locator("pre").first.text_content()
        assert events == []
