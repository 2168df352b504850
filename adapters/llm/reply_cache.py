"""Replies on disk, one file each, so that any number of processes can share them."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
import warnings
from typing import Any

from pytest_erbench.adapting import UsageError, project_path

_FORMAT = 1  # part of a file's name, so that two versions never read each other's files


class ReplyCache:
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
                json.dump({"format": _FORMAT, "reply": reply}, file)
            os.replace(draft, self._path(question))
        except OSError as error:  # a full disk must not cost the reply
            warnings.warn(f"the reply was not cached: {error}", stacklevel=2)

    def _path(self, question: Any) -> str:
        digest = hashlib.sha256(json.dumps([_FORMAT, question], sort_keys=True).encode())
        return os.path.join(self._directory, f"{digest.hexdigest()}.json")
