"""The challenge over HTTP, with the organiser's rules: tokens, a quota and a deadline."""

from __future__ import annotations

import asyncio
import ipaddress
import secrets
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response
from starlette.requests import ClientDisconnect

from ..errors import UsageError
from ..results.writing import write_whole
from ..suites.formats.text_file import read_text
from ..text import counted, printable
from .entries import Challenge, Refusal, checked_name, log
from .files import Answers, answers_from_json, document, reading, tasks_as_json
from .grader import grading
from .leaderboard import render_page
from .register import RegisterError, Rules, entrant_of

_TOKENS = "tokens.txt"
_FEWEST_PROBLEMS = 4
_SMALL_BODY = 100_000
_BYTES_PER_ANSWER = 20_000
"""On average."""
_MOST_UNUSED = 20
"""Ids of one entrant. Past this the latest is given again, so asking cannot fill the disk."""
_POLL_SECONDS = 0.5
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "Cache-Control": "no-store",
}
_Result = TypeVar("_Result")


def serve(
    challenge: Challenge,
    host: str,
    port: int,
    quota: int | None,
    deadline: datetime | None,
    entrants: Path | None,
) -> None:
    """A rule that is not given stays as it was, so that a restart opens nothing by mistake."""
    register, folder = challenge.register, challenge.vault.folder
    names = _read_names(entrants) if entrants else list(register.tokens().values())
    if not (names or _is_loopback(host)):
        raise UsageError(
            f"on {host}, anyone could enter under any name. Give --entrants=FILE, with a name on "
            "each line, so that each entrant needs a token."
        )
    if len(challenge.vault.problems) < _FEWEST_PROBLEMS:
        raise UsageError(
            f"with under {_FEWEST_PROBLEMS} problems, a half's score is one problem's result. "
            "Make a larger challenge."
        )
    with _listener(host, port) as listener:
        before = register.rules() or Rules()
        rules = Rules(quota or before.quota, deadline or before.deadline)
        register.set_rules(rules)
        if names:
            register.set_entrants(names)
            lines = (f"{token}\t{name}\n" for token, name in register.tokens().items())
            write_whole(folder / _TOKENS, lines)
            log.info("The tokens of %s are in %s", counted(len(names), "entrant"), folder / _TOKENS)
        state = " (closed)" if rules.is_closed else ""
        log.info("Quota: %d. Deadline: %s%s.", rules.quota, rules.deadline_text or "none", state)
        shown = f"[{host}]" if ":" in host else host
        log.info("Serving http://%s:%d", shown, listener.getsockname()[1])
        _run(challenge, rules, listener)


def _read_names(path: Path) -> list[str]:
    names: dict[str, str] = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if not line.strip():
            continue
        try:
            name = checked_name(line)
        except Refusal as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
        if entrant_of(name) in names:
            raise UsageError(f"{path}, line {number}: {name} is there twice. Tell the two apart.")
        names[entrant_of(name)] = name
    if not names:
        raise UsageError(f"{path} has no names. Write one on each line.")
    return list(names.values())


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot listen: {error}. Give another --host or --port.") from None


def _run(challenge: Challenge, rules: Rules, listener: socket.socket) -> None:
    # No pages about the API: they would load scripts from another host.
    app = FastAPI(openapi_url=None)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5))
    site = _Site(challenge, rules, server)
    app.get("/")(site.page)
    app.post("/api/requests")(site.requests)
    app.post("/api/checks")(site.checks)
    app.post("/api/submissions")(site.submissions)
    for kind in (UsageError, RegisterError, ClientDisconnect):
        app.add_exception_handler(kind, _refusal)
    with grading(challenge):
        server.run([listener])


class _Site:
    def __init__(self, challenge: Challenge, rules: Rules, server: uvicorn.Server) -> None:
        self._challenge, self._register = challenge, challenge.register
        self._rules, self._server = rules, server
        self._tokens = self._register.tokens()
        self._worker = ThreadPoolExecutor(1)

    def page(self, request: Request) -> Response:
        address = str(request.base_url).rstrip("/")
        return HTMLResponse(
            render_page(self._challenge, self._rules, address), headers=_PAGE_HEADERS
        )

    async def requests(self, request: Request) -> Response:
        raw = await _body(request, _SMALL_BODY)
        with reading("the body", 'a JSON object such as {"name": "Ada"}'):
            typed = document(raw, "the body").get("name")
        name = self._holder(request, typed) if self._tokens else checked_name(typed)
        return Response(await self._in_turn(self._issue, name), media_type="application/json")

    async def checks(self, request: Request) -> Response:
        answers = await self._answers(request)
        return JSONResponse(
            {"unreadable": await self._in_turn(self._challenge.unreadable, answers)}
        )

    async def submissions(self, request: Request) -> Response:
        answers = await self._answers(request)
        admit = partial(self._admit, is_late=self._rules.is_closed)  # it may wait long for its turn
        entry = await self._in_turn(self._challenge.submit, answers, admit)
        while not (scores := await asyncio.to_thread(self._register.scores, entry.id)):
            if self._server.should_exit or await request.is_disconnected():
                raise Refusal(
                    HTTPStatus.SERVICE_UNAVAILABLE,
                    "the server is stopping. It keeps the answers: send them again for the scores.",
                )
            await asyncio.sleep(_POLL_SECONDS)
        reply = await asyncio.to_thread(self._challenge.reply, scores)
        return JSONResponse({"submission_id": entry.id, **reply})

    async def _in_turn(self, work: Callable[..., _Result], *arguments: Any) -> _Result:
        """One piece of work at a time, so that the page stays quick and a quota holds."""
        return await asyncio.wrap_future(self._worker.submit(work, *arguments))

    async def _answers(self, request: Request) -> Answers:
        most = _SMALL_BODY + _BYTES_PER_ANSWER * len(self._challenge.vault.problems)
        raw = await _body(request, most)
        with reading("the body", "an id with its answers"):
            return answers_from_json(raw, "the body")

    def _holder(self, request: Request, typed: object) -> str:
        given = request.headers.get("Authorization", "").removeprefix("Bearer ").strip().encode()
        for token, name in self._tokens.items():
            if secrets.compare_digest(token.encode(), given):
                if typed is not None and entrant_of(checked_name(typed)) != entrant_of(name):
                    raise Refusal(HTTPStatus.FORBIDDEN, "the token is for another name.")
                return name
        raise Refusal(
            HTTPStatus.UNAUTHORIZED,
            "this challenge needs a valid token. Ask the organiser for yours, and give --token.",
        )

    def _issue(self, name: str) -> bytes:
        self._admit(name, self._rules.is_closed)
        unused = self._register.unused(name)
        if len(unused) >= _MOST_UNUSED:
            return tasks_as_json(self._challenge.tasks(unused[-1]))
        return tasks_as_json(self._challenge.issue(name))

    def _admit(self, name: str | None, is_late: bool) -> None:
        """The quota counts entries and not requests, so a reply that gets lost costs nothing."""
        rules = self._rules
        if is_late:
            raise Refusal(HTTPStatus.FORBIDDEN, f"the challenge closed at {rules.deadline_text}.")
        if name is not None and self._register.entries_of(name) >= rules.quota:
            quota = counted(rules.quota, "entry", "entries")
            raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, f"{name} has used the quota of {quota}.")


async def _body(request: Request, most: int) -> bytes:
    """A body that is too long is read to its end all the same, or its sender would miss why."""
    body = bytearray()
    async for chunk in request.stream():
        if len(body) <= most:
            body += chunk
    if len(body) > most:
        raise Refusal(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"the body is over {most:,} bytes. Leave out the longest answers.",
        )
    return bytes(body)


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, RegisterError):
        log.error("%s", error)
        error = Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the server cannot keep entries just now.")
    status = error.status if isinstance(error, Refusal) else HTTPStatus.UNPROCESSABLE_ENTITY
    return JSONResponse({"detail": printable(str(error))}, status)
