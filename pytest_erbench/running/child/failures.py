"""Exceptions as messages that show the regressor's frames and none of ours."""

from __future__ import annotations

import os
import traceback

from ...errors import ErbenchError
from ..loaders.answers import MAX_MESSAGE_LENGTH, printable
from ..loaders.project import PROJECT

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_MAX_FRAMES = 12


def describe(error: BaseException) -> str:
    """One line that says what happened, then the traceback, if the regressor has a part in it."""
    if isinstance(error, ErbenchError):
        return printable(str(error), 4 * MAX_MESSAGE_LENGTH)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_PACKAGE, "<frozen "))
        and not frame.filename.endswith(os.path.join("importlib", "__init__.py"))
    ]
    lines = [printable(_headline(error))]
    if error.__cause__ is not None:
        lines.append(printable(f"Caused by {_headline(error.__cause__)}"))
    if frames:
        lines.append("Traceback (most recent call last):")
        lines += [printable(text.rstrip()) for text in traceback.format_list(frames[-_MAX_FRAMES:])]
    return "\n".join(lines)


def _headline(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"SystemExit: the regressor called sys.exit({error.code!r})"
    *place, summary = traceback.format_exception_only(type(error), error)
    if isinstance(error, SyntaxError):
        return (summary + "".join(place)).rstrip()
    return ("".join(place) + summary).rstrip() + _path_hint(error)


def _path_hint(error: BaseException) -> str:
    name = error.filename if isinstance(error, FileNotFoundError) else None
    if isinstance(name, (str, os.PathLike)) and os.path.exists(PROJECT.path(name)):
        return f". A regressor runs in a scratch directory: use the full path, {PROJECT.path(name)}"
    return ""
