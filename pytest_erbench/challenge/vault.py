"""The organiser's folder: the key, the hidden equations with their data, and the requests.

The data are stored, not drawn again, so that a challenge outlives any change to the sampler.
"""

from __future__ import annotations

import hmac
import random
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..engine.export import require_empty
from ..engine.plan import Job
from ..engine.recording import new_record, note_data
from ..errors import UsageError
from ..problems.case import Case
from ..problems.conditions import BUILT_IN_AXES, normalized
from ..problems.domain import Array
from ..problems.equation import Equation
from ..problems.protocols import PROTOCOLS
from ..problems.sampling import CaseData, Infeasible, Sample, draw
from ..problems.toml_writer import suite_text
from ..results.file import cannot_write, write_whole
from ..results.record import Record
from ..results.settings import Settings
from .files import document, reading, write_document

_INDEX = "challenge.json"
_DATA = "data.npz"
_EQUATIONS = "equations.toml"


@dataclass(frozen=True)
class Problem:
    record: Record
    """As it is before any fit."""
    train: Sample
    test: Sample

    def with_columns(self, order: list[int]) -> Problem:
        """The same problem, whose column i is this one's column `order[i]`."""
        record, sources = self.record, iter(self.record.decoys or ())
        decoys = {c: next(sources) for c, held in enumerate(record.columns) if held is None}
        record = replace(
            record,
            columns=[record.columns[column] for column in order],
            decoys=[decoys[column] for column in order if column in decoys] or None,
        )
        return Problem(record, *(Sample(X[:, order], y) for X, y in (self.train, self.test)))

    @property
    def data(self) -> CaseData:
        record = self.record
        window, decoys = record.truth_variables, record.decoys or []
        return CaseData(self.train, self.test, None, window, record.columns, decoys)


@dataclass(frozen=True)
class Vault:
    folder: Path
    key: str
    problems: list[Problem]

    def request_file(self, request: str) -> Path:
        return self.folder / "requests" / f"{request}.json"

    def score_file(self, request: str) -> Path:
        return self.folder / "scores" / f"{request}.json"


def new_key() -> str:
    return secrets.token_hex(32)


def secret_seed(key: str, purpose: str) -> int:
    """Knowing one such seed tells nothing of the key or of another."""
    return int(hmac.new(key.encode(), purpose.encode(), "sha256").hexdigest(), 16)


def create_vault(folder: Path, key: str, equations: Iterable[Equation]) -> tuple[Vault, list[str]]:
    """Returns the vault, and the ids of the equations that no method could solve."""
    require_empty(folder)
    drawn = [(equation, next(_problems(equation, key), None)) for equation in equations]
    vault = Vault(folder, key, [problem for _, problem in drawn if problem is not None])
    if not vault.problems:
        raise UsageError("no method could solve any of these equations. See `erbench audit`.")
    tables = {
        f"{name}{number}": np.column_stack(sample)
        for number, problem in enumerate(vault.problems)
        for name, sample in (("train", problem.train), ("test", problem.test))
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        np.savez(folder / _DATA, **tables)  # type: ignore[arg-type]
    except OSError as error:
        raise cannot_write(folder, error) from error
    # Suites may share an id, which one file cannot.
    kept = [equation for equation, problem in drawn if problem is not None]
    numbered = (replace(equation, id=f"{n}-{equation.id}") for n, equation in enumerate(kept))
    write_whole(folder / _EQUATIONS, [suite_text(numbered, "The hidden equations")])
    records = [problem.record.to_json() for problem in vault.problems]
    write_document(folder / _INDEX, {"key": key, "problems": records})
    return vault, [equation.id for equation, problem in drawn if problem is None]


def _problems(equation: Equation, key: str) -> Iterator[Problem]:
    """The feasible ones of the three that the erbench protocol sets, in a secret order."""
    seed = secret_seed(key, "data")
    conditions = PROTOCOLS["erbench"](equation, seed, 0)
    random.Random(secret_seed(key, equation.digest)).shuffle(conditions)
    for condition in conditions:
        case = Case("challenge", equation, normalized(condition), master_seed=seed)
        try:
            data = draw(case)
        except Infeasible:
            continue
        record = new_record(Job(case, "entrant"), Settings(), BUILT_IN_AXES)
        note_data(record, data)
        yield Problem(record, data.train, data.test)


def open_vault(folder: Path) -> Vault:
    with reading(folder / _INDEX, "a challenge from `erbench challenge new`"):
        index = document((folder / _INDEX).read_bytes(), folder / _INDEX)
        records, key = [Record.from_json(data) for data in index["problems"]], index["key"]
    with reading(folder / _DATA, "a challenge's data"), np.load(folder / _DATA) as tables:
        problems = [
            Problem(record, _sample(tables[f"train{n}"]), _sample(tables[f"test{n}"]))
            for n, record in enumerate(records)
        ]
    return Vault(folder, key, problems)


def _sample(table: Array) -> Sample:
    return Sample(table[:, :-1], table[:, -1])
