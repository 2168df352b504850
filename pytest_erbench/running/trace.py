"""The parent's side of a fit's candidates."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import Any

from .child.candidates import KEPT_FILE, LATEST_FILE, read_entry
from .fits import Candidate, IsLaw


class Trace:
    """Reads the files that the child's `Reporter` writes, and looks for the law in them."""

    def __init__(self, folder: Path, dialect: str | None, latest_second: float) -> None:
        """`dialect` overrides the method's. Candidates after `latest_second` do not count."""
        self.dialect: Any = dialect
        self.took_names = False
        self.found: Candidate | None = None
        self._folder, self._latest_second = folder, latest_second
        self._kept: list[Candidate] = []
        self._latest: Candidate | None = None
        self._offset = 0
        self._judged = 0
        self._judged_latest: Candidate | None = None
        for name in (KEPT_FILE, LATEST_FILE):
            (folder / name).unlink(missing_ok=True)

    def candidates(self) -> list[Candidate]:
        """All so far. Once the law is found, they end with it."""
        self._read()
        last = self.found or self._latest
        if last is None or (
            not self.found and self._kept and self._kept[-1].seconds > last.seconds
        ):
            return list(self._kept)
        return [*(kept for kept in self._kept if kept.seconds < last.seconds), last]

    def judge_next(self, is_law: IsLaw) -> bool:
        """Judge one more candidate. True if others are waiting, and none has been the law."""
        if self.found is not None:
            return False
        if self._judged == len(self._kept):
            self._read()
        if self._judged < len(self._kept):
            candidate = self._kept[self._judged]
            self._judged += 1
            others_wait = True
        elif self._latest is not None and self._latest not in self._kept[-1:]:
            candidate, others_wait = self._latest, False
        else:
            return False
        if candidate != self._judged_latest:
            if is_law(candidate.formula, self.dialect, self.took_names):
                self.found = candidate
            if not others_wait:
                self._judged_latest = candidate
        return others_wait and self.found is None

    def _read(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            with (self._folder / LATEST_FILE).open("rb") as file:
                latest = read_entry(file)  # first, so that all before it have been kept
            with (self._folder / KEPT_FILE).open("rb") as file:
                file.seek(self._offset)
                while (entry := read_entry(file)) is not None:
                    if self._offset == 0:
                        self._note_reading(**json.loads(entry[0]))
                    elif entry[1] <= self._latest_second:
                        self._kept.append(Candidate(*entry))
                    self._offset = file.tell()
            if latest is not None and latest[1] <= self._latest_second:
                self._latest = Candidate(*latest)

    def _note_reading(self, dialect: Any, took_names: bool) -> None:
        self.dialect, self.took_names = self.dialect or dialect, took_names
