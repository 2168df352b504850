"""A client for OpenAI-style chat endpoints, on the standard library alone."""

from __future__ import annotations

import json
import os
import random
import re
import threading
import time
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib import error, parse, request

from pytest_erbench.errors import ErbenchError, UsageError

from .deadline import Deadline

KEY_VARIABLE = "ERBENCH_LLM_API_KEY"

_PATH = "/chat/completions"
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0
_LARGEST_BODY = 4_000_000
_FINISHED = (None, "", "stop", "stop_sequence", "end_turn", "eos", "eos_token")


class EndpointError(ErbenchError):
    """The endpoint gave no reply. That says nothing about the model."""


class Reply(NamedTuple):
    text: str
    cut_off: str | None = None
    """Why the model did not finish, if it did not."""


class _Transient(Exception):
    def __init__(self, message: str, wait: float = 0.0) -> None:
        super().__init__(message)
        self.wait = wait


class _Response(NamedTuple):
    status: int
    headers: Any
    body: bytes


class _NoRedirects(request.HTTPRedirectHandler):
    """urllib would send the key on to wherever a redirect points."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class Chat:
    def __init__(self, base_url: str, key_variable: str, retries: int, timeout: float) -> None:
        self.url = _endpoint(base_url)
        self._key_variable, self._key = key_variable, _read_key(key_variable)
        self._retries, self._timeout = retries, timeout
        self.requests = 0

    def complete(self, body: dict[str, Any], deadline: Deadline) -> Reply:
        """Ask, and ask again after a passing fault or an empty reply while the time lasts."""
        back_off = _FIRST_WAIT
        for tries in range(1, self._retries + 2):
            fault = None
            try:
                reply = self._ask(body, min(self._timeout, deadline.left))
                if reply.text.strip() or reply.cut_off:
                    return reply
            except _Transient as transient:
                fault = transient
            # Workers must not retry in step, and the global generator is seeded.
            wait = back_off * random.SystemRandom().uniform(1, 1.5)
            wait = max(wait, fault.wait if fault else 0)
            if tries > self._retries or wait >= deadline.left:
                break
            time.sleep(wait)
            back_off = min(2 * back_off, _LONGEST_WAIT)
        if fault is None:
            return Reply("")
        advice = "Raise retries" if tries > self._retries else "Raise --erbench-timeout"
        raise self._error(f"{fault}, on try {tries}. {advice}, or check the server.")

    def _ask(self, body: dict[str, Any], seconds: float) -> Reply:
        self.requests += 1
        response = self._post_within(json.dumps(body).encode(), seconds)
        if response.status != 200:
            raise self._refusal(response)
        try:
            data = json.loads(response.body)
            choice = data["choices"][0]
            text = _text_of(choice["message"]["content"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _Transient(f"sent no chat completion ({self._excerpt(response.body)})") from None
        reason = choice.get("finish_reason")
        if reason in _FINISHED:
            reason = "length" if _used_every_token(data, body) else None
        return Reply(self._hide_key(text), reason and self._hide_key(str(reason)))

    def _post_within(self, payload: bytes, seconds: float) -> _Response:
        """A socket's timeout starts again with each byte, so the limit is kept from outside."""
        outcome: list[_Response | Exception] = []

        def post() -> None:
            try:
                outcome.append(self._post(payload, seconds))
            except (OSError, HTTPException, ValueError) as fault:
                outcome.append(fault)

        thread = threading.Thread(target=post, daemon=True)
        thread.start()
        thread.join(seconds)
        if not outcome:
            raise _Transient(f"did not reply within {seconds:.3g} s")
        if isinstance(outcome[0], Exception):
            cause = getattr(outcome[0], "reason", outcome[0])
            raise _Transient(f"gave no whole reply ({type(cause).__name__}: {cause})")
        return outcome[0]

    def _post(self, payload: bytes, seconds: float) -> _Response:
        headers = {"Content-Type": "application/json", "User-Agent": "pytest-erbench"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        opener = request.build_opener(_NoRedirects)
        try:  # a second longer than the caller waits, which then reports the delay
            answer = opener.open(request.Request(self.url, payload, headers), timeout=seconds + 1)
        except error.HTTPError as refusal:
            answer = refusal
        with answer:
            return _Response(answer.code, answer.headers, answer.read(_LARGEST_BODY))

    def _refusal(self, response: _Response) -> Exception:
        status = response.status
        what = f"answered with HTTP {status} ({self._excerpt(response.body)})"
        if status in (408, 409, 429) or status >= 500:
            wait = _retry_after(response.headers.get("Retry-After", ""))
            return _Transient(f"{what} and asked for {wait:.0f} s" if wait else what, wait)
        if 300 <= status < 400:
            target = response.headers.get("Location", "").partition("?")[0]
            return self._error(f"redirects to {target}, which is not followed. Correct base_url.")
        if status in (401, 403):
            return self._error(f"{what}. Put a valid key in {self._key_variable}.")
        return self._error(f"{what}. Check base_url, which often ends in /v1, model and request.")

    def _error(self, message: str) -> EndpointError:
        return EndpointError(self._hide_key(f"{self.url.partition('?')[0]} {message}"))

    def _excerpt(self, body: bytes) -> str:
        # Hide first: a key that is cut in two would no longer be found.
        return " ".join(self._hide_key(body.decode(errors="replace")).split())[:300] or "no text"

    def _hide_key(self, text: str) -> str:
        """Servers echo keys, also as JSON or a URL escapes them."""
        if not self._key:
            return text
        pattern = "".join(
            rf"(?:\\?{re.escape(sign)}|(?i:%{ord(sign):02x}|\\u{ord(sign):04x}))"
            for sign in self._key
        )
        if len(self._key) < 8:  # a placeholder such as `x` must not break up `exp(x0)`
            pattern = rf"(?<!\w){pattern}(?!\w)"
        return re.sub(pattern, "[key]", text)


def _endpoint(base_url: Any) -> str:
    """Messages do not repeat the URL, since a faulty one may hold a password."""
    try:
        parts = parse.urlsplit(str(base_url).strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[^!-~]", parts.geturl()):
        raise UsageError("base_url must be an http or https URL, such as http://HOST:8000/v1.")
    if "@" in parts.netloc:
        raise UsageError(f"base_url must not hold a password. Put the key in {KEY_VARIABLE}.")
    path = parts.path.rstrip("/")
    return parts._replace(path=path if path.endswith(_PATH) else path + _PATH, fragment="").geturl()


def _read_key(variable: Any) -> str:
    if not isinstance(variable, str) or not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
        raise UsageError(
            "api_key_env must be the name of an environment variable, in capitals, and not the key."
        )
    key = os.environ.get(variable, "").strip()
    if not key and variable != KEY_VARIABLE:
        raise UsageError(f"api_key_env names {variable}, which is not set. Export the key in it.")
    if re.search(r"[^!-~]", key):
        raise UsageError(f"the key in {variable} has a space or a sign that HTTP cannot carry.")
    return key


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if content is None or isinstance(content, str):
        return content or ""
    raise TypeError


def _used_every_token(data: dict[str, Any], body: dict[str, Any]) -> bool:
    """Some servers say `stop` whatever ended the reply."""
    usage = data.get("usage")
    used = usage.get("completion_tokens") if isinstance(usage, dict) else None
    allowed = body.get("max_completion_tokens", body.get("max_tokens"))
    return isinstance(used, int) and isinstance(allowed, int) and used >= allowed


def _retry_after(header: str) -> float:
    """The header gives seconds or a date."""
    try:
        return max(0.0, float(header))
    except ValueError:
        date = parsedate_tz(header)
        return max(0.0, mktime_tz(date) - time.time()) if date and date[0] < 10_000 else 0.0
