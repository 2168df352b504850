"""Issue a bundle under a single-use id, and grade the answers that come back under it."""

from __future__ import annotations

import json
import secrets
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ..analysis.statistics import grouped_rate
from ..engine.grading import grade as grade_answer
from ..errors import FormulaError, UsageError, unknown_name
from ..formula.parser import parse
from ..options import Settings
from ..problems.problem import Problem
from ..problems.sampling import Sample
from ..results.record import Record
from ..results.writing import cannot_write
from ..running.runner import FitResult
from .files import FORMAT, Answers, Bundle, document, reading, write_bundle, write_document
from .vault import NO_ANSWER, Vault, secret_seed


def issue(vault: Vault, output: Path) -> str:
    """Write a bundle whose problems, rows and columns are permuted; return its request id."""
    if output.exists():
        raise UsageError(f"{output} exists, and may be another entrant's bundle. Name a new file.")
    request = secrets.token_hex(16)
    rng = np.random.default_rng(secret_seed(vault.key, request))
    digits = max(4, len(str(len(vault.problems))))
    bundle, places = Bundle(request, {}), {}
    for place, number in enumerate(rng.permutation(len(vault.problems)).tolist(), start=1):
        name, problem = f"{place:0{digits}}", vault.problems[number]
        columns = rng.permutation(len(problem.data.columns)).tolist()
        X, y = problem.with_columns(columns).data.train
        rows = rng.permutation(len(y))
        bundle.problems[name] = Sample(X[rows], y[rows])
        places[name] = {"problem": number, "columns": columns}
    write_document(vault.request_file(request), {"problems": places})
    write_bundle(bundle, output)
    return request


def grade(vault: Vault, answers: Answers) -> dict[str, Any]:
    """The aggregate score. Only answers that are graded use up their request id."""
    problems = _requested(vault, answers.request)
    for name in answers.formulas:
        if name not in problems:
            raise unknown_name("problem", name, problems)
    try:
        parse("1", dialect=answers.dialect)
    except FormulaError as error:
        raise UsageError(f"cannot use the answers' dialect: {error}") from None
    records = []
    for name, problem in problems.items():
        formula = answers.formulas.get(name)
        answer = NO_ANSWER if formula is None else FitResult("ok", formula, answers.dialect)
        records.append(grade_answer(problem, answer, Settings()))
    score = {"request": answers.request, **_aggregate(records)}
    _use_up(vault, answers.request, score)
    return score


def _requested(vault: Vault, request: str) -> dict[str, Problem]:
    path = vault.request_file(request)
    if not path.exists():
        raise UsageError(
            f"the request id {request} was not issued by the challenge in {vault.folder}. "
            "Grade it with the challenge that issued it."
        )
    if vault.score_file(request).exists():
        raise _already_used(vault, request)
    with reading(path, "a request"):
        places = document(path.read_bytes(), path)["problems"]
        return {
            name: vault.problems[place["problem"]].with_columns(place["columns"])
            for name, place in places.items()
        }


def _aggregate(records: Sequence[Record]) -> dict[str, Any]:
    """Every mean is over all problems; one without a readable answer scores the worst."""
    statuses = Counter(record.status for record in records)
    distances = (1.0 if r.tree_distance is None else r.tree_distance for r in records)
    return {
        "problems": len(records),
        "missing": statuses["error"],
        "invalid": statuses["invalid"],
        "undecided": sum(record.match == "undecided" for record in records),
        "recovered": grouped_rate([(int(record.recovered), 1) for record in records]).to_json(),
        "jaccard": round(fmean(record.jaccard or 0.0 for record in records), 3),
        "tree_distance": round(fmean(distances), 3),
    }


def _use_up(vault: Vault, request: str, score: dict[str, Any]) -> None:
    path = vault.score_file(request)
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("x", encoding="utf-8") as stream:  # of two gradings at once, one wins
            json.dump({"format": FORMAT, **score}, stream, indent=1)
    except FileExistsError:
        raise _already_used(vault, request) from None
    except OSError as error:
        raise cannot_write(path, error) from error


def _already_used(vault: Vault, request: str) -> UsageError:
    return UsageError(
        f"the request id {request} has been used; its score is in {vault.score_file(request)}. "
        "Another try needs a new bundle from `erbench challenge issue`."
    )
