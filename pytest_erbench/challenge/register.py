"""A challenge's requests, scores, rules and tokens: one SQLite file in the secret folder.

The file commands and the server share it. Each call is one transaction, on a connection of its own.
"""

from __future__ import annotations

import json
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from ..errors import ErbenchError, UsageError
from .files import Answers, document, reading

DEFAULT_QUOTA = 5

_FILE = "register.sqlite"
_VERSION = 1
_BUSY_SECONDS = 60
_TABLES = (
    # The long columns come last, so that the leaderboard need not read past them.
    """CREATE TABLE requests (id TEXT PRIMARY KEY, name TEXT, entrant TEXT, submitted TEXT,
        scores TEXT, places TEXT NOT NULL, answers TEXT)""",
    "CREATE INDEX by_entrant ON requests (entrant)",
    "CREATE TABLE tokens (token TEXT PRIMARY KEY, name TEXT NOT NULL)",
    "CREATE TABLE rules (quota INTEGER NOT NULL, deadline TEXT)",
)


class RegisterError(ErbenchError):
    """The file cannot be read or written. That is the organiser's to mend."""


class Place(TypedDict):
    """Which of the vault's problems stands under a name in one request, and in what order."""

    problem: int
    columns: list[int]


class Scores(msgspec.Struct):
    parts: dict[str, dict[str, Any]]
    """The aggregate of `all` problems, and those of the `public` and the `final` half."""
    recovered: str = ""
    """A 1 or a 0 for each of the vault's problems, for the test between entrants."""


@dataclass(frozen=True)
class Request:
    id: str
    name: str | None
    places: dict[str, Place]
    answers: Answers | None
    scores: Scores | None


@dataclass(frozen=True)
class Rules:
    quota: int = DEFAULT_QUOTA
    deadline: datetime | None = None

    @property
    def is_closed(self) -> bool:
        return self.deadline is not None and self.deadline <= datetime.now(UTC)

    @property
    def deadline_text(self) -> str:
        return f"{self.deadline.astimezone():%Y-%m-%d %H:%M %Z}" if self.deadline else ""


def entrant_of(name: str) -> str:
    """Names that differ only in case are one entrant's."""
    return name.casefold()


class Register:
    def __init__(self, folder: Path) -> None:
        self._path = folder / _FILE
        with self._transaction(writes=True) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise UsageError(f"{self._path} is from a later release. Upgrade pytest-erbench.")
            if version == 0:
                for statement in (*_TABLES, f"PRAGMA user_version = {_VERSION}"):
                    db.execute(statement)
                rows = _requests_in_files(folder)
                db.executemany("INSERT INTO requests (id, places, scores) VALUES (?, ?, ?)", rows)

    @contextmanager
    def _transaction(self, writes: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, _BUSY_SECONDS)) as db, db:
                db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield db
        except sqlite3.Error as error:
            raise RegisterError(f"cannot use {self._path}: {error}.") from error

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._transaction() as db:
            return db.execute(statement, values).fetchall()

    def add(self, request: str, name: str | None, places: dict[str, Place]) -> None:
        insert = "INSERT INTO requests (id, name, entrant, places) VALUES (?, ?, ?, ?)"
        self._run(insert, request, name, name and entrant_of(name), json.dumps(places))

    def request(self, request: str) -> Request | None:
        select = "SELECT name, places, answers, scores FROM requests WHERE id = ?"
        for name, places, text, scores in self._run(select, request):
            answers = text and Answers(request, **json.loads(text))
            return Request(request, name, json.loads(places), answers, _scores(scores))
        return None

    def scores(self, request: str) -> Scores | None:
        return _scores(self._run("SELECT scores FROM requests WHERE id = ?", request)[0][0])

    def unused(self, name: str) -> list[str]:
        select = "SELECT id FROM requests WHERE entrant = ? AND submitted IS NULL ORDER BY rowid"
        return [request for (request,) in self._run(select, entrant_of(name))]

    def entries_of(self, name: str) -> int:
        count = "SELECT count(submitted) FROM requests WHERE entrant = ?"
        return int(self._run(count, entrant_of(name))[0][0])

    def submit(self, answers: Answers) -> None:
        """Keep the answers, unless their id has been used."""
        self._run(
            """UPDATE requests SET answers = ?, submitted = ?
                WHERE id = ? AND answers IS NULL AND scores IS NULL""",
            json.dumps({"formulas": answers.given, "dialect": answers.dialect}),
            datetime.now(UTC).isoformat(),
            answers.request,
        )

    def waiting(self) -> list[str]:
        """The requests whose answers are not graded yet, oldest first."""
        select = """SELECT id FROM requests WHERE submitted IS NOT NULL AND scores IS NULL
            ORDER BY submitted"""
        return [request for (request,) in self._run(select)]

    def finish(self, request: str, scores: Scores) -> None:
        """Of two gradings at once, the first stands."""
        update = "UPDATE requests SET scores = ? WHERE id = ? AND scores IS NULL"
        self._run(update, msgspec.json.encode(scores).decode(), request)

    def graded(self) -> list[tuple[str, Scores]]:
        """Those that have an entrant's name, oldest first."""
        select = """SELECT name, scores FROM requests WHERE name IS NOT NULL AND scores IS NOT NULL
            ORDER BY submitted"""
        return [(name, msgspec.json.decode(text, type=Scores)) for name, text in self._run(select)]

    def rules(self) -> Rules | None:
        """None until the challenge is first served."""
        for quota, deadline in self._run("SELECT quota, deadline FROM rules"):
            return Rules(quota, deadline and datetime.fromisoformat(deadline))
        return None

    def set_rules(self, rules: Rules) -> None:
        deadline = rules.deadline and rules.deadline.isoformat()
        replace = "REPLACE INTO rules (rowid, quota, deadline) VALUES (1, ?, ?)"
        self._run(replace, rules.quota, deadline)

    def tokens(self) -> dict[str, str]:
        """The name of each token's holder."""
        return dict(self._run("SELECT token, name FROM tokens ORDER BY rowid"))

    def set_entrants(self, names: Sequence[str]) -> None:
        """Those who were listed before keep their tokens. Any others lose theirs."""
        held = {entrant_of(name): token for token, name in self.tokens().items()}
        rows = [(held.get(entrant_of(name)) or secrets.token_hex(16), name) for name in names]
        with self._transaction(writes=True) as db:
            db.execute("DELETE FROM tokens")
            db.executemany("INSERT INTO tokens VALUES (?, ?)", rows)


def _scores(text: str | None) -> Scores | None:
    return None if text is None else msgspec.json.decode(text, type=Scores)


def _requests_in_files(folder: Path) -> Iterator[tuple[str, str, str | None]]:
    """Earlier releases kept a file for each request and each score, and no answers or names."""
    for path in sorted(folder.glob("requests/*.json")):
        with reading(path, "a request"):
            places = document(path.read_bytes(), path)["problems"]
        scores, score_file = None, folder / "scores" / path.name
        if score_file.exists():
            with reading(score_file, "a score"):
                score = document(score_file.read_bytes(), score_file)
            scores = msgspec.json.encode(Scores({"all": score})).decode()
        yield path.stem, json.dumps(places), scores
