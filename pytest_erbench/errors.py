"""The errors that reach users. A method's miss is a record, never one of these."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class ErbenchError(Exception):
    """The root of this package's errors."""


class UsageError(ErbenchError):
    """Bad options or files. The message names the cause and the fix; front ends exit with 4."""


class FormulaError(ErbenchError, ValueError):
    """Text that cannot be read as a formula."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, after a space; empty if none is near."""
    by_folded = {option.lower(): option for option in known}
    nearest = difflib.get_close_matches(name.lower(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def unknown_name(kind: str, name: str, known: Iterable[str], otherwise: str = "") -> UsageError:
    """The error for a misspelt choice; `otherwise` says what else is accepted."""
    options = list(known)
    listed = ", ".join(options[:40]) + (", ..." if len(options) > 40 else "")
    return UsageError(
        f"unknown {kind} {name!r}.{did_you_mean(name, options)} Choose from: {listed}"
        + (f"; or {otherwise}." if otherwise else ".")
    )


def shorten(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
