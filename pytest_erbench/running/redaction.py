"""Keeping keys and passwords out of reports, results files and replay commands."""

from __future__ import annotations

import re

HIDDEN = "***"

_SECRET_NAME = (
    r"(?:[\w-]*[_-])?(?:api_?key|key|token|secret|password|passwd|credentials?|auth|authorization)"
)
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


def is_secret(name: str) -> bool:
    return re.fullmatch(_SECRET_NAME, name, re.IGNORECASE) is not None


def secrets_in(text: str) -> list[str]:
    """The secret-looking values in a command, a URL or the text of a dict."""
    found = [match["secret"] for pattern in _PATTERNS for match in pattern.finditer(text)]
    return [secret.strip("\"'") for secret in found]


def redact(text: str) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub(_hide, text)
    return text


def _hide(match: re.Match[str]) -> str:
    secret = match["secret"]
    if secret.startswith("{"):  # a placeholder of `cmd:`
        return match[0]
    quote = secret[0] if secret[0] in "\"'" else ""
    before = match.string[match.start() : match.start("secret")]
    return f"{before}{quote}{HIDDEN}{quote}{match.string[match.end('secret') : match.end()]}"
