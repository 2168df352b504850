"""Keeping keys and passwords out of reports, results files and replay commands."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from typing import Any

HIDDEN = "***"

_SECRET_NAME = (
    r"(?P<name>(?:[\w-]*[_-])?"
    r"(?:api_?key|key|token|secret|password|passwd|credentials?|auth|authorization))"
)
# "Key" and "token" also have everyday meanings. Some names are plainly of one kind or the other.
_DOUBTFUL_NAME = re.compile(r"(?:.*[_-])?key|.+[_-]token", re.IGNORECASE)
_ORDINARY_NAME = re.compile(
    r"(?:\w*_)?(?:(?:sort|order|rank|group|score|fitness|metric|loss|target|column|cache)_key"
    r"|(?:bos|eos|pad|sep|unk|mask|start|stop|end|const|constant)_token)",
    re.IGNORECASE,
)
_CREDENTIAL_NAME = re.compile(
    r"(?:^|[_-])(?:api|access|secret|private|auth|bearer|session|licen[cs]e|hf|github)[_-]",
    re.IGNORECASE,
)
_DIGEST_LENGTH = 6
_SHORTEST_SECRET = 6  # hiding a shorter value would garble ordinary output
_VALUE = r"""(?P<secret>"[^"]+"|'[^']+'|[^\s"'&]+)"""
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![\w-]){_SECRET_NAME}={_VALUE}",
        rf"(?<![\w-])--{_SECRET_NAME}\s+(?!-){_VALUE}",
        rf"""["']{_SECRET_NAME}["']\s*:\s*{_VALUE}""",
        r"\bBearer\s+(?P<secret>[\w.~+/=-]+)",
        r"://(?P<secret>[^/\s@]+)@",
    )
]


def looks_secret(name: str) -> bool:
    return re.fullmatch(_SECRET_NAME, name, re.IGNORECASE) is not None


def hides_value(name: str, value: object) -> bool:
    """Whether the value of this parameter must not be shown."""
    is_blank = value is None or isinstance(value, bool) or (isinstance(value, str) and not value)
    return looks_secret(name) and not _ORDINARY_NAME.fullmatch(name) and not is_blank


def secrets_in(text: str) -> list[str]:
    """The secret-looking values in a command, a URL or the text of a dict."""
    found = [match["secret"] for pattern in _PATTERNS for match in pattern.finditer(text)]
    return [secret.strip("\"'") for secret in found]


def hidden_digest(text: str) -> str | None:
    """A few digits that tell apart the hidden values that may be settings and not credentials.

    A certain credential has no part in it, so it can be renewed, and cannot be guessed from it.
    """
    values = [
        match["secret"].strip("\"'")
        for pattern in _PATTERNS
        for match in pattern.finditer(text)
        if _DOUBTFUL_NAME.fullmatch(match.groupdict().get("name", ""))
        and not _CREDENTIAL_NAME.search(match["name"])
        and match["secret"].strip("\"'") != HIDDEN
        and not match["secret"].startswith("{")
    ]
    return hashlib.sha256(repr(values).encode()).hexdigest()[:_DIGEST_LENGTH] if values else None


def redact(text: str) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub(_hide, text)
    return text


def without_secrets(value: Any, secrets: Sequence[str]) -> Any:
    """Plain data from a regressor, with these values hidden wherever it repeats them."""
    if secrets and isinstance(value, dict):
        return {key: without_secrets(item, secrets) for key, item in value.items()}
    if secrets and isinstance(value, list):
        return [without_secrets(item, secrets) for item in value]
    for secret in secrets:
        if isinstance(value, str) and len(secret) >= _SHORTEST_SECRET:
            value = value.replace(secret, HIDDEN)
    return value


def _hide(match: re.Match[str]) -> str:
    secret = match["secret"]
    if secret.startswith("{"):  # a placeholder of `cmd:`
        return match[0]
    quote = secret[0] if secret[0] in "\"'" else ""
    before = match.string[match.start() : match.start("secret")]
    return f"{before}{quote}{HIDDEN}{quote}{match.string[match.end('secret') : match.end()]}"
