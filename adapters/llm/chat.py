"""Ask an OpenAI-style chat server through the `openai` package, and keep its replies if asked to.

A request that gets no reply says nothing about the model. It raises `UsageError` if the user must
change something, and `Unavailable` if a later try may work.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import re
import tempfile
import threading
import warnings
from concurrent.futures import Future, wait
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qsl, quote, urlsplit

from pytest_erbench.adapting import Unavailable, UsageError, project_path

from ..deadline import Deadline
from ..library import require

KEY_VARIABLE = "ERBENCH_LLM_API_KEY"

_PATH = "/chat/completions"
_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_FINISHED = (None, "", "stop", "stop_sequence", "end_turn", "eos", "eos_token")
_BAD_FIELD = (400, 422)
_TEMPORARY = (402, 408, 409, 429)  # and every status from 500
_RETRY_DELAY = re.compile(rb'"retryDelay":\s*"([\d.]+)s"')
_EXCERPT_LENGTH = 300
_SHORTEST_REAL_KEY = 8  # a placeholder such as `x` must not be hidden inside `exp(x0)`
_CACHE_FORMAT = 1

# By URL and model, so that later cases do not send what the server has already refused.
_REFUSED: dict[tuple[str, str], tuple[str, ...]] = {}


class Reply(NamedTuple):
    text: str
    cut_off: str | None = None
    """Why the model did not finish, if it did not."""


class Chat:
    """`optional` names the fields that may be left out or renamed if the server refuses them."""

    def __init__(
        self, base_url: str, key_variable: str, retries: int, timeout: float, optional: list[str]
    ) -> None:
        self._base = _checked_url(base_url)
        self.url = self._base._replace(path=self._base.path + _PATH).geturl()
        self._key_variable, self._key = key_variable, _read_key(key_variable)
        self._retries, self._timeout, self._optional = retries, timeout, optional
        self._openai = require("openai", "openai", "llm")
        self.requests = 0
        self.refused: tuple[str, ...] = ()

    def complete(self, body: dict[str, Any], deadline: Deadline) -> Reply:
        """The package's timeouts and pauses know no deadline, so it runs in a thread."""
        self._last_answer = ""
        reply: Future[Reply] = Future()

        def ask(client: Any) -> None:
            try:
                reply.set_result(self._ask(client, body))
            except Exception as error:
                reply.set_exception(error)

        with self._client() as client:  # once it is closed, the thread can send no more
            threading.Thread(target=ask, args=(client,), daemon=True).start()
            if not wait([reply], min(deadline.left, threading.TIMEOUT_MAX)).done:
                what = f"gave no reply within the time limit{self._last_answer}"
                raise Unavailable(self._about(f"{what}. Raise --erbench-timeout."))
        return reply.result()

    def _client(self) -> Any:
        hooks = {"request": [self._before_request], "response": [self._after_response]}
        return self._openai.OpenAI(
            base_url=self._base._replace(query="").geturl(),
            default_query=dict(parse_qsl(self._base.query)),
            api_key="set for each request",
            max_retries=self._retries,
            timeout=self._timeout,
            http_client=self._openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks),
        )

    def _before_request(self, request: Any) -> None:
        """The package adds headers from OPENAI_* variables, which are not meant for this host."""
        self.requests += 1
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _after_response(self, response: Any) -> None:
        if response.is_error:
            self._last_answer = f", after HTTP {response.status_code}"
            # Google asks for a pause in the body, where the package does not look.
            if delay := _RETRY_DELAY.search(response.read()):
                response.headers.setdefault("Retry-After", delay[1].decode())

    def _ask(self, client: Any, body: dict[str, Any]) -> Reply:
        """Servers share no way to say which field they refuse, so try without each in turn."""
        server, fields = (self.url, body["model"]), self._optional
        choices = [c for n in range(len(fields) + 1) for c in itertools.combinations(fields, n)]
        for refused in sorted(choices, key=lambda choice: choice != _REFUSED.get(server)):
            sent = {name: value for name, value in body.items() if name not in refused}
            if "max_tokens" in refused:
                sent["max_completion_tokens"] = body["max_tokens"]
            try:
                answer = client.post(_PATH, body=sent, cast_to=str)
            except self._openai.APIConnectionError as error:
                raise Unavailable(self._about(f"gave no reply: {error.__cause__!r}.")) from None
            except self._openai.APIStatusError as error:
                fault = self._fault(error)
                if error.status_code not in _BAD_FIELD:
                    break
            else:
                self.refused = _REFUSED[server] = refused
                return self._read(answer, sent)
        raise fault

    def _read(self, answer: str, sent: dict[str, Any]) -> Reply:
        try:
            data = json.loads(answer)
            choice = data["choices"][0]
            reason = choice.get("finish_reason")
            message = choice["message"] if reason in _FINISHED else choice.get("message") or {}
            text = _text_of(message.get("content") or message.get("refusal") or "")
            used = (data.get("usage") or {}).get("completion_tokens")
        except (ValueError, LookupError, TypeError, AttributeError):
            reason = "error"
        if reason == "error":  # as gateways also say when the model's own server fails
            raise Unavailable(self._about(f"sent no chat completion ({self._excerpt(answer)})."))
        if reason in _FINISHED:  # some servers say `stop` whatever ended the reply
            allowed = sent.get("max_completion_tokens", sent.get("max_tokens"))
            reason = "length" if allowed and isinstance(used, int) and used >= allowed else None
        return Reply(self._without_key(text), reason)

    def _fault(self, error: Any) -> Exception:
        status = error.status_code
        what = f"answered with HTTP {status} ({self._excerpt(str(error.body or ''))})."
        if status in _TEMPORARY or status >= 500:
            return Unavailable(self._about(what))
        if status in (401, 403):
            advice = f"Put a valid key in {self._key_variable}."
        elif error.response.is_redirect:
            target = error.response.headers.get("Location", "").partition("?")[0]
            advice = f"It redirects to {target}, which is not followed. Correct base_url."
        else:
            advice = "Check model, base_url (which often ends in /v1) and the other parameters."
        return UsageError(self._about(f"{what} {advice}"))

    def _about(self, what: str) -> str:
        return f"{self.url.partition('?')[0]} {what}"

    def _excerpt(self, text: str) -> str:
        return " ".join(self._without_key(text).split())[:_EXCERPT_LENGTH] or "no text"

    def _without_key(self, text: str) -> str:
        """The harness hides keys too, but not in the cache, nor once text is cut through one."""
        if len(self._key) < _SHORTEST_REAL_KEY:
            return text
        return text.replace(self._key, "***").replace(quote(self._key, safe=""), "***")


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _checked_url(base_url: Any) -> SplitResult:
    """The URL without `/chat/completions`. No message repeats it, since it may hold a password."""
    try:
        parts = urlsplit(str(base_url).strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[^!-~]", parts.geturl()):
        raise UsageError("base_url must be an http or https URL, such as http://HOST:8000/v1.")
    if "@" in parts.netloc:
        raise UsageError(f"base_url must not hold a password. Put the key in {KEY_VARIABLE}.")
    return parts._replace(path=re.sub(f"{_PATH}$", "", parts.path.rstrip("/")), fragment="")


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


class ReplyCache:
    """Replies on disk, one file each, so that any number of processes can share them."""

    def __init__(self, place: Any) -> None:
        """`place` is a directory, or True for the user's cache directory."""
        if place is True:
            root = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
            place = os.path.join(root, "pytest-erbench", "llm")
        advice = "Give cache=DIRECTORY, or cache=False."
        if not isinstance(place, (str, os.PathLike)) or str(place).lower() in ("", "true", "false"):
            raise UsageError(f"cannot read cache={place!r}. {advice}")
        self._directory = project_path(place)  # a regressor's own directory is only scratch
        try:
            os.makedirs(self._directory, exist_ok=True)
        except OSError as error:
            raise UsageError(
                f"cannot keep replies in {self._directory}: {error}. {advice}"
            ) from None

    def get(self, question: Any) -> str | None:
        try:
            with open(self._path(question), encoding="utf-8") as file:
                reply = json.load(file)["reply"]
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return reply if isinstance(reply, str) else None

    def put(self, question: Any, reply: str) -> None:
        try:
            handle, draft = tempfile.mkstemp(dir=self._directory, suffix=".tmp")
            with open(handle, "w", encoding="utf-8") as file:
                json.dump({"format": _CACHE_FORMAT, "reply": reply}, file)
            os.replace(draft, self._path(question))
        except OSError as error:  # a full disk must not cost the reply
            warnings.warn(f"the reply was not cached: {error}", stacklevel=2)

    def _path(self, question: Any) -> str:
        digest = hashlib.sha256(json.dumps([_CACHE_FORMAT, question], sort_keys=True).encode())
        return os.path.join(self._directory, f"{digest.hexdigest()}.json")
