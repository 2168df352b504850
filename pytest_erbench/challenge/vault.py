"""The organiser's folder: the key, and the hidden equations with their data.

The data are stored, not drawn again, so that a challenge outlives any change to the sampler.
"""

from __future__ import annotations

import hmac
import random
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..engine.export import require_empty
from ..engine.grading import grade
from ..errors import UsageError
from ..options import Settings
from ..problems.case import Case
from ..problems.conditions import BUILT_IN_AXES, normalized
from ..problems.domain import Array
from ..problems.equation import Equation
from ..problems.problem import Problem
from ..problems.protocols import PROTOCOLS
from ..problems.sampling import ROWS_PER_COLUMN, CaseData, Infeasible, Sample, draw
from ..results.file import sound_record
from ..results.record import Record
from ..results.writing import cannot_write, write_whole
from ..running.runner import FitResult
from ..suites.formats.toml_writer import suite_text
from .files import document, reading, write_document

_INDEX = "challenge.json"
_DATA = "data.npz"
_EQUATIONS = "equations.toml"


@dataclass(frozen=True)
class Vault:
    folder: Path
    key: str
    problems: list[Problem]

    @property
    def gives_columns_away(self) -> bool:
        """Whether it is from a release in which irrelevant columns showed in the data."""
        sets = (problem.data.train for problem in self.problems)
        return any(len(y) != ROWS_PER_COLUMN * X.shape[1] for X, y in sets)

    @cached_property
    def halves(self) -> dict[str, list[int]]:
        """The numbers of the problems that score before the deadline, and after it."""
        order = sorted(range(len(self.problems)), key=lambda n: secret_seed(self.key, f"half {n}"))
        return {"public": order[: len(order) // 2], "final": order[len(order) // 2 :]}


def new_key() -> str:
    return secrets.token_hex(32)


def secret_seed(key: str, purpose: str) -> int:
    """A seed that reveals neither the key nor the seed for any other purpose."""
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
        for name, sample in (("train", problem.data.train), ("test", problem.data.test))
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
    records = [
        grade(problem, FitResult("error"), Settings()).to_json() for problem in vault.problems
    ]
    write_document(folder / _INDEX, {"key": key, "problems": records})
    return vault, [equation.id for equation, problem in drawn if problem is None]


def _problems(equation: Equation, key: str) -> Iterator[Problem]:
    """Those of the erbench protocol's three problems that are feasible, in a secret order."""
    if equation.system:
        raise UsageError(f"{equation.id} is a system's, and a challenge has none. Leave it out.")
    if equation.measurements:
        raise UsageError(
            f"{equation.id} has measured rows, and a challenge draws its own data. Leave it out."
        )
    seed = secret_seed(key, "data")
    conditions = PROTOCOLS["erbench"](equation, seed, 0)
    random.Random(secret_seed(key, equation.digest)).shuffle(conditions)
    for condition in conditions:
        case = Case("challenge", equation, normalized(condition), master_seed=seed)
        try:
            data = draw(case)
        except Infeasible:
            continue
        yield Problem(case, BUILT_IN_AXES, replace(data, extrapolation=None))


def open_vault(folder: Path) -> Vault:
    with reading(folder / _INDEX, "a challenge from `erbench challenge new`"):
        index = document((folder / _INDEX).read_bytes(), folder / _INDEX)
        records, key = [sound_record(data) for data in index["problems"]], index["key"]
    with reading(folder / _DATA, "a challenge's data"), np.load(folder / _DATA) as tables:
        problems = [
            _stored_problem(record, tables[f"train{n}"], tables[f"test{n}"])
            for n, record in enumerate(records)
        ]
    return Vault(folder, key, problems)


def _stored_problem(record: Record, train: Array, test: Array) -> Problem:
    """A record has the law over x0, x1, ..., so the variables take those names."""
    names = {v.name: f"x{number}" for number, v in enumerate(record.truth_variables)}
    variables = tuple(
        replace(v, name=names[v.name], tie=v.tie and names[v.tie]) for v in record.truth_variables
    )
    equation = Equation(
        record.equation, record.truth, variables, stated_complexity=record.complexity
    )
    samples = (Sample(table[:, :-1], table[:, -1]) for table in (train, test))
    data = CaseData(
        next(samples), next(samples), None, variables, record.columns, record.decoys or []
    )
    return Problem(Case(record.suite, equation, record.condition), BUILT_IN_AXES, data)
