"""A client for OpenAI-style chat servers: retries, refused fields, and the text of a reply."""

from __future__ import annotations

import json
import random
import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

from ..deadline import Deadline
from .endpoint import Endpoint, PassingFault, Response

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0
_FINISHED = (None, "", "stop", "stop_sequence", "end_turn", "eos", "eos_token")
_OTHER_OUTPUT = ("reasoning", "reasoning_content", "tool_calls")
_REFUSING = (
    "unsupported|not support|deprecated|unknown|unrecognized|extra_forbidden|not permitted|only"
)
# OpenAI's code for no credit, and Google's name for a daily limit. Waiting cures neither.
_QUOTA_SPENT = re.compile(r"insufficient_quota|PerDay")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')  # Google sends no header

# By URL and model, so that later cases do not send what the server has already refused.
_REFUSED: dict[tuple[str, str], list[str]] = {}


class Reply(NamedTuple):
    text: str
    cut_off: str | None = None
    """Why the model did not finish, if it did not."""


class _EmptyReply(PassingFault):
    pass


class Chat:
    """`optional` names the fields that may be left out or renamed if the server refuses them."""

    def __init__(
        self, endpoint: Endpoint, retries: int, timeout: float, optional: list[str]
    ) -> None:
        self.endpoint = endpoint
        self._retries, self._timeout, self._optional = retries, timeout, optional
        self.requests = 0
        self.refused: list[str] = []

    def complete(self, body: dict[str, Any], deadline: Deadline) -> Reply:
        """Ask, and ask again after a passing fault or an empty reply while the time lasts."""
        server = (self.endpoint.url, str(body.get("model")))
        self.refused = [field for field in _REFUSED.get(server, ()) if field in self._optional]
        back_off = _FIRST_WAIT
        for tries in range(1, self._retries + 2):
            try:
                reply = self._ask(body, deadline)
            except PassingFault as passing:
                fault = passing
            else:
                _REFUSED[server] = self.refused
                return reply
            # Workers must not retry in step, and the global generator is seeded.
            wait = max(back_off * random.SystemRandom().uniform(1, 1.5), fault.wait)
            if tries > self._retries or wait >= deadline.left:
                break
            time.sleep(wait)
            back_off = min(2 * back_off, _LONGEST_WAIT)
        if isinstance(fault, _EmptyReply):
            return Reply("")
        advice = "Raise retries" if tries > self._retries else "Raise --erbench-timeout"
        raise self.endpoint.error(f"{fault}, on try {tries}. {advice}, or check the server.")

    def _ask(self, body: dict[str, Any], deadline: Deadline) -> Reply:
        while True:
            sent = {name: value for name, value in body.items() if name not in self.refused}
            if "max_tokens" in self.refused:
                sent["max_completion_tokens"] = body["max_tokens"]
            self.requests += 1
            seconds = min(self._timeout, deadline.left)
            response = self.endpoint.post(json.dumps(sent).encode(), seconds)
            if response.status == 200:
                return self._read(response, sent)
            refused = [f for f in self._optional if f in sent and _refuses(response, f)]
            if not refused:
                raise self._fault(response)
            self.refused += refused

    def _read(self, response: Response, sent: dict[str, Any]) -> Reply:
        try:
            data = json.loads(response.text)
            choice = data["choices"][0]
            reason = choice.get("finish_reason")
            message = choice["message"] if reason in _FINISHED else choice.get("message") or {}
            text = _text_of(message.get("content") or message.get("refusal"))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            excerpt = self.endpoint.excerpt(response.text)
            raise PassingFault(f"sent no chat completion ({excerpt})") from None
        if reason in _FINISHED:
            reason = "length" if _used_every_token(data, sent) else None
        # A model that only thought, or left its answer out, would do so again at the same price.
        deliberate = "content" not in message or any(map(message.get, _OTHER_OUTPUT))
        if not (text.strip() or reason or deliberate):
            raise _EmptyReply("sent an empty reply")
        return Reply(self.endpoint.hide_key(text), reason and self.endpoint.hide_key(str(reason)))

    def _fault(self, response: Response) -> Exception:
        endpoint, status = self.endpoint, response.status
        what = f"answered with HTTP {status} ({endpoint.excerpt(response.text)})"
        if status == 402 or (status == 429 and _QUOTA_SPENT.search(response.text)):
            return endpoint.error(f"{what}. The key's quota is used up: add credit, or wait.")
        if status in (408, 409, 429) or status >= 500:
            wait = _requested_wait(response)
            return PassingFault(f"{what} and asked for {wait:.0f} s" if wait else what, wait)
        if 300 <= status < 400:
            target = response.headers.get("Location", "").partition("?")[0]
            return endpoint.error(
                f"redirects to {target}, which is not followed. Correct base_url."
            )
        if status in (401, 403):
            return endpoint.error(f"{what}. Put a valid key in {endpoint.key_variable}.")
        if _refuses(response, "temperature"):
            return endpoint.error(f"{what}. Give temperature=None to use the model's own.")
        return endpoint.error(
            f"{what}. Check base_url, which often ends in /v1, model and request."
        )


def _refuses(response: Response, field: str) -> bool:
    """Servers share no code for this, so look for the field's name beside a word of refusal."""
    beside = rf"(?:{_REFUSING}).{{0,40}}\b{field}\b|\b{field}\b.{{0,40}}(?:{_REFUSING})"
    return response.status in (400, 422) and bool(re.search(beside, response.text, re.IGNORECASE))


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


def _requested_wait(response: Response) -> float:
    """The pause that the server asks for, which a header may give as seconds or as a date."""
    in_body = _RETRY_DELAY.search(response.text)
    asked = response.headers.get("Retry-After") or (in_body[1] if in_body else "")
    try:
        return max(0.0, float(asked))
    except ValueError:
        date = parsedate_tz(asked)
        return max(0.0, mktime_tz(date) - time.time()) if date and date[0] < 10_000 else 0.0
