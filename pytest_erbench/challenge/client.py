"""An entrant's two requests to a challenge's server."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from ..errors import UsageError
from ..results.writing import write_whole
from .files import Answers, Tasks, document, reading, write_answers

_SILENCE_SECONDS = 600.0
_TRIES, _PAUSE_SECONDS = 60, 2.0
"""For sending answers: long enough for the organiser to restart the server."""


class _Unreachable(UsageError):
    """The server may or may not have got the message."""


def fetch_tasks(address: str, name: str | None, token: str | None, path: Path) -> None:
    raw = _post(address, "requests", {"name": name}, token)
    with reading(f"the reply of {address}", "a task file"):
        document(raw, address)
        write_whole(path, [raw.decode()])


def send_answers(
    address: str, answers: Answers, tasks: Tasks, saved: Path, warn: Callable[[list[str]], None]
) -> dict[str, Any]:
    """The scores. Sending again is safe as long as the answers stay the same, so mark them."""
    write_answers(replace(answers, sent=True), tasks, saved)
    body = {"submission_id": answers.request, "answers": answers.given}
    for tries in range(_TRIES):
        try:
            raw = _post(address, "submissions", body)
        except _Unreachable as error:
            fault = error
            if not tries:
                warn([f"{error} Trying again."])
            time.sleep(_PAUSE_SECONDS)
        except UsageError:
            write_answers(answers, tasks, saved)  # refused, so they may be mended
            raise
        else:
            with reading(f"the reply of {address}", "a score"):
                return document(raw, address)
    raise UsageError(f"{fault} The answers are saved: run the same command with --resume.")


def _post(address: str, route: str, body: dict[str, Any], token: str | None = None) -> bytes:
    url, data = f"{address.rstrip('/')}/api/{route}", json.dumps(body).encode()
    if token is not None and not (token.isascii() and token.isprintable()):
        raise UsageError("the token has a character that no token has. Copy it again.")
    try:
        request = Request(url, data, {"Content-Type": "application/json"})
        if token:  # it must not follow a redirect to another host
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        with urlopen(request, timeout=_SILENCE_SECONDS) as reply:
            return bytes(reply.read())
    except HTTPError as error:
        kind = _Unreachable if error.code >= 500 else UsageError
        raise kind(f"{url} answered {error.code}: {_detail(error)}") from None
    except (OSError, HTTPException, ValueError) as error:
        raise _Unreachable(f"cannot reach {address}: {getattr(error, 'reason', error)}.") from None


def _detail(error: HTTPError) -> str:
    try:
        return str(json.load(error)["detail"])
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return f"{error.reason}. Check the address."
