"""Keeping keys and passwords out of reports, results files and replay commands."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

HIDDEN = "***"

_WORD_BREAK = r"(?:[_-]|(?-i:(?<=[a-z0-9])(?=[A-Z])))"  # as in api_key, api-key and apiKey
_CERTAIN = (
    r"(?:api|access|auth|secret)[_-]?(?:key|token)s?|secrets?|passwords?|passwd|passphrase|pwd"
    r"|credentials?|auth|authorization"
)
_SECRET_NAME = rf"(?P<name>(?:[\w-]*{_WORD_BREAK})?(?:{_CERTAIN}|key|token))"
# "Key" and "token" also have everyday meanings. Some names are plainly of one kind or the other.
_DOUBTFUL_NAME = re.compile(rf"(?:.*{_WORD_BREAK})?key|.+{_WORD_BREAK}token", re.IGNORECASE)
_ORDINARY_NAME = re.compile(
    r"(?:\w*_)?(?:(?:sort|order|rank|group|score|fitness|metric|loss|target|column|cache)_?key"
    r"|(?:bos|eos|pad|sep|unk|mask|start|stop|end|const|constant)_?token)",
    re.IGNORECASE,
)
_CREDENTIAL_NAME = re.compile(
    rf"(?:^|{_WORD_BREAK})(?:api|access|secret|private|auth|bearer|session|licen[cs]e|hf|github)"
    + _WORD_BREAK,
    re.IGNORECASE,
)
_DIGEST_LENGTH = 6
_SHORTEST_SECRET = 6  # hiding a shorter value would garble ordinary output
_SHORTEST_PART = 12  # of a secret that was cut short
_VALUE = r"""(?P<secret>"[^"]+"|'[^']+'|[^\s"'&]+)"""
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![\w-]){_SECRET_NAME}={_VALUE}",
        rf"(?<![\w-])--{_SECRET_NAME}\s+(?!-){_VALUE}",
        rf"""["']{_SECRET_NAME}["']\s*:\s*{_VALUE}""",
        rf"(?<![\w-])(?:[\w-]*{_WORD_BREAK})?(?:{_CERTAIN}|(?<=-)(?:key|token)):[ \t]+"
        rf"(?:(?:Basic|Bearer|Token) +)?{_VALUE}",
        r"\bBearer\s+(?P<secret>[\w.~+/=-]+)",
        r"://(?P<secret>[^/\s@]+)@",
    )
]
_MAY_MATCH = re.compile(r"[=:]|--|bearer", re.IGNORECASE)  # formulas seldom do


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
    for pattern in _PATTERNS if _MAY_MATCH.search(text) else ():
        text = pattern.sub(_hide, text)
    return text


class Secrets:
    """Hides keys in whatever comes from a regressor: those that we know, and those that look it."""

    def __init__(self, values: Iterable[str], variables: Iterable[object]) -> None:
        """`variables` may name environment variables that hold keys, whatever they are called."""
        self._patterns: set[str] = set()
        self._variables = list(variables)
        self._add(values)
        self.add_variables(os.environ)

    def add_variables(self, variables: Mapping[str, str]) -> None:
        self._add(
            value
            for name, value in variables.items()
            if (hides_value(name, value) or name in self._variables) and not os.path.exists(value)
        )

    def hide(self, value: Any) -> Any:
        """A copy of text, or of plain data and dataclasses that hold text."""
        if isinstance(value, str):
            return redact(self._known.sub(HIDDEN, value))
        if isinstance(value, dict):
            return {
                self.hide(name): HIDDEN if _is_credential(name, item) else self.hide(item)
                for name, item in value.items()
            }
        if isinstance(value, list | tuple):
            return type(value)(map(self.hide, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(
                value, **{f.name: self.hide(getattr(value, f.name)) for f in fields(value)}
            )
        return value

    def _add(self, values: Iterable[str]) -> None:
        for value in values:
            if len(value) >= _SHORTEST_SECRET:  # digits inside a formula's constant are no secret
                whole, start = re.escape(value), re.escape(value[:_SHORTEST_PART])
                self._patterns.add(
                    rf"(?<![\d.]){whole}(?![\d.])"
                    if value.isdecimal()
                    else rf"{whole}|{start}[\w-]*"
                )
        longest_first = sorted(self._patterns, key=len, reverse=True)
        self._known = re.compile("|".join(longest_first) or "(?!)")


def _is_credential(name: str, value: object) -> bool:
    is_certain = _CREDENTIAL_NAME.search(name) or not name.lower().endswith(("key", "token"))
    return isinstance(value, str | list) and bool(is_certain) and hides_value(name, value)


def _hide(match: re.Match[str]) -> str:
    secret = match["secret"]
    if secret.startswith("{"):  # a placeholder of `cmd:`
        return match[0]
    quote = secret[0] if secret[0] in "\"'" else ""
    before = match.string[match.start() : match.start("secret")]
    return f"{before}{quote}{HIDDEN}{quote}{match.string[match.end('secret') : match.end()]}"
