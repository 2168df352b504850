"""One HTTP request to a language model's server, within a time limit and with the key kept safe."""

from __future__ import annotations

import os
import re
import threading
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib import error, parse, request

from pytest_erbench.adapting import ErbenchError, UsageError

KEY_VARIABLE = "ERBENCH_LLM_API_KEY"

_PATH = "/chat/completions"
_LARGEST_BODY = 4_000_000  # bytes
_EXCERPT_LENGTH = 300
_SHORTEST_REAL_KEY = 8  # a placeholder such as `x` must not be hidden inside `exp(x0)`


class EndpointError(ErbenchError):
    """The endpoint gave no reply. That says nothing about the model."""


class PassingFault(Exception):
    """A fault that another try may not have. `wait` is the pause that the server asked for."""

    def __init__(self, message: str, wait: float = 0.0) -> None:
        super().__init__(message)
        self.wait = wait


class Response(NamedTuple):
    status: int
    headers: Any
    text: str


class _NoRedirects(request.HTTPRedirectHandler):
    """urllib would send the key on to wherever a redirect points."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class Endpoint:
    def __init__(self, base_url: str, key_variable: str) -> None:
        self.url = _chat_url(base_url)
        self.key_variable, self._key = key_variable, _read_key(key_variable)

    def post(self, payload: bytes, seconds: float) -> Response:
        """A socket's timeout starts again with each byte, so the limit is kept from outside."""
        outcome: list[Response | Exception] = []

        def send() -> None:
            try:
                outcome.append(self._send(payload, seconds))
            except (OSError, HTTPException, ValueError) as fault:
                outcome.append(fault)

        thread = threading.Thread(target=send, daemon=True)
        thread.start()
        thread.join(seconds)
        if not outcome:
            raise PassingFault(f"did not reply within {seconds:.3g} s")
        if isinstance(outcome[0], Exception):
            cause = getattr(outcome[0], "reason", outcome[0])
            raise PassingFault(f"gave no whole reply ({type(cause).__name__}: {cause})")
        return outcome[0]

    def _send(self, payload: bytes, seconds: float) -> Response:
        headers = {"Content-Type": "application/json", "User-Agent": "pytest-erbench"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        opener = request.build_opener(_NoRedirects)
        try:  # The socket waits longer than `post`, so that `post` reports the delay.
            answer = opener.open(request.Request(self.url, payload, headers), timeout=seconds + 1)
        except error.HTTPError as refusal:
            answer = refusal
        with answer:
            text = answer.read(_LARGEST_BODY).decode("utf-8-sig", errors="replace")
            return Response(answer.code, answer.headers, text)

    def error(self, message: str) -> EndpointError:
        return EndpointError(self.hide_key(f"{self.url.partition('?')[0]} {message}"))

    def excerpt(self, text: str) -> str:
        # Hide first: a key that is cut in two would no longer be found.
        return " ".join(self.hide_key(text).split())[:_EXCERPT_LENGTH] or "no text"

    def hide_key(self, text: str) -> str:
        """Replace the key, which servers may echo as it is or escaped for JSON or a URL."""
        if not self._key:
            return text
        pattern = "".join(
            rf"(?:\\?{re.escape(sign)}|(?i:%{ord(sign):02x}|\\u{ord(sign):04x}))"
            for sign in self._key
        )
        if len(self._key) < _SHORTEST_REAL_KEY:
            pattern = rf"(?<!\w){pattern}(?!\w)"
        return re.sub(pattern, "[key]", text)


def _chat_url(base_url: Any) -> str:
    """Check and complete the URL. No message repeats it, since it may hold a password."""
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
