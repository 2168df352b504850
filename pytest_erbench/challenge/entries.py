"""An entry's course: problems are issued under a single-use id, and answers are checked and graded.

The file commands and the server both work through `Challenge`.
"""

from __future__ import annotations

import logging
import secrets
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..analysis.statistics import grouped_rate
from ..engine.grading import grade
from ..errors import FormulaError, UsageError, unknown_name
from ..formula.parser import parse
from ..options import Settings
from ..problems.problem import Problem
from ..problems.sampling import Sample
from ..running.runner import FitResult
from ..text import one_line
from .files import Answers, Tasks
from .register import Place, Register, Request, Scores
from .vault import open_vault

_LONGEST_NAME = 60
_FEWEST_READABLE = 0.1
"""Of the problems. Fewer are an accident."""
_MOST_UNREADABLE = 0.8
"""Of the answers that were given."""
_REASONS_SHOWN = 5

log = logging.getLogger(__package__)


class Refusal(UsageError):
    """Entrants read the message, so it says nothing of the laws or the secret folder."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class AnswerScore(NamedTuple):
    """Of one problem. The defaults are the worst scores."""

    kind: str
    """`missing`, `invalid`, `undecided`, `missed` or `recovered`."""
    jaccard: float = 0.0
    tree_distance: float = 1.0


Judge: TypeAlias = Callable[[Problem, str, Any], AnswerScore]


def score_answer(problem: Problem, formula: str, dialect: Any) -> AnswerScore:
    try:
        record = grade(problem, FitResult("ok", formula, dialect), Settings())
    except Exception as error:  # its message or traceback could quote the law
        log.error("the judge failed on an answer (%s). Please report it.", type(error).__name__)
        return AnswerScore("undecided")
    if record.status == "invalid":
        return AnswerScore("invalid")
    miss = "undecided" if record.match == "undecided" else "missed"
    distance = 1.0 if record.tree_distance is None else record.tree_distance
    return AnswerScore("recovered" if record.recovered else miss, record.jaccard or 0.0, distance)


def checked_name(typed: object) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split()) if isinstance(typed, str) else ""
    if not name or name != one_line(name, _LONGEST_NAME):
        raise Refusal(
            HTTPStatus.UNPROCESSABLE_ENTITY,
            f"an entrant needs a name of 1 to {_LONGEST_NAME} printable characters.",
        )
    return name


class Challenge:
    def __init__(self, folder: Path) -> None:
        self.vault = open_vault(folder)
        self.register = Register(folder)

    def issue(self, name: str | None, is_bundle: bool = False) -> Tasks:
        """The problems under a new id, in a new order, each with its columns in a new order."""
        problems, rng = self.vault.problems, np.random.default_rng()
        digits = max(4, len(str(len(problems))))
        places: dict[str, Place] = {}
        for place, number in enumerate(rng.permutation(len(problems)).tolist()):
            columns = rng.permutation(len(problems[number].data.columns)).tolist()
            label = f"{place + 1:0{digits}}" if is_bundle else str(place)
            places[label] = {"problem": number, "columns": columns}
        request = secrets.token_hex(16)
        self.register.add(request, name, places)
        return self.tasks(request)

    def tasks(self, request: str) -> Tasks:
        tasks, rng = Tasks(request, {}), np.random.default_rng()
        for name, place in self.request(request).places.items():
            X, y = self.vault.problems[place["problem"]].data.train
            rows = rng.permutation(len(y))
            tasks.problems[name] = Sample(X[rows][:, place["columns"]], y[rows])
        return tasks

    def request(self, request: str | int) -> Request:
        found = self.register.request(one_line(str(request)))
        if found is None:
            raise Refusal(
                HTTPStatus.NOT_FOUND,
                f"the id {one_line(str(request), 40)} was not issued by this challenge. "
                "Give the answers to the challenge that issued it.",
            )
        return found

    def unreadable(self, answers: Answers) -> dict[str, str]:
        """Why each such answer cannot be read. That depends only on what the entrant was given."""
        places = self.request(answers.request).places
        for name in answers.formulas:
            if name not in places:
                raise unknown_name("problem", one_line(name, 40), places)
        try:
            parse("1", dialect=answers.dialect)
        except FormulaError as error:
            raise UsageError(f"cannot use the answers' dialect: {error}") from None
        reasons = {}
        for name, text in answers.given.items():
            try:
                parse(text, n_features=len(places[name]["columns"]), dialect=answers.dialect)
            except FormulaError as error:
                reasons[name] = one_line(str(error))
        return reasons

    def submit(
        self, answers: Answers, admit: Callable[[str | None], None] | None = None
    ) -> Request:
        """Keep the answers for grading, which uses their id. The same ones may be given again.

        `admit` raises a `Refusal` if the rules allow no new entry under a name.
        """
        request = self.request(answers.request)
        if request.answers is None and request.scores is None:
            if admit:
                admit(request.name)
            self._refuse_accidents(answers)
            self.register.submit(answers)
            request = self.request(answers.request)
        kept = request.answers
        if kept is None or (kept.given, kept.dialect) != (answers.given, answers.dialect):
            rate = self.reply(request.scores)["recovered"] if request.scores else None
            score = f", and recovered {rate['successes']}/{rate['total']}" if rate else ""
            raise Refusal(
                HTTPStatus.CONFLICT,
                f"the id {request.id} has been used{score}. Other answers need a new id.",
            )
        return request

    def _refuse_accidents(self, answers: Answers) -> None:
        reasons = self.unreadable(answers)
        given, total = len(answers.given), len(self.vault.problems)
        readable = given - len(reasons)
        if readable < _FEWEST_READABLE * total or len(reasons) >= _MOST_UNREADABLE * given:
            shown = [f"\nproblem {name}: {why}" for name, why in reasons.items()][:_REASONS_SHOWN]
            raise Refusal(
                HTTPStatus.UNPROCESSABLE_ENTITY,
                f"only {readable} of the {total} problems have a readable answer, so nothing was "
                f"graded and the id is still unused. Mend the answers.{''.join(shown)}",
            )

    def grade(self, request: Request, judge: Judge = score_answer) -> Scores:
        if request.answers and not request.scores:
            outcomes = [AnswerScore("missing")] * len(self.vault.problems)
            for name, text in request.answers.given.items():
                place = request.places[name]
                problem = self.vault.problems[place["problem"]].with_columns(place["columns"])
                outcomes[place["problem"]] = judge(problem, text, request.answers.dialect)
            parts = {"all": range(len(outcomes)), **self.vault.halves}
            scores = Scores(
                {name: _aggregate(outcomes, name, part) for name, part in parts.items() if part},
                "".join(str(int(outcome.kind == "recovered")) for outcome in outcomes),
            )
            self.register.finish(request.id, scores)
        stored = self.register.scores(request.id)
        assert stored is not None
        return stored

    def reply(self, scores: Scores) -> dict[str, Any]:
        """What an entrant may know. Once a challenge is served, its final half is held back."""
        rules = self.register.rules()
        if rules is None or "public" not in scores.parts:
            return scores.parts["all"]
        final = {"final": scores.parts["final"]} if rules.is_closed else {}
        return {"half": "public", **scores.parts["public"], **final}


def _aggregate(outcomes: Sequence[AnswerScore], name: str, part: Sequence[int]) -> dict[str, Any]:
    scored, kinds = [outcomes[number] for number in part], [each.kind for each in outcomes]

    def mean(values: Iterable[float]) -> float:
        """An exact public sum would tell how like its law a single answer is."""
        return round((round(sum(values)) if name == "public" else sum(values)) / len(part), 3)

    return {
        # Entrants know which answers these are, so a count in one half would tell the halves apart.
        "problems": len(outcomes),
        "missing": kinds.count("missing"),
        "invalid": kinds.count("invalid"),
        "undecided": sum(each.kind == "undecided" for each in scored),
        "recovered": grouped_rate([(each.kind == "recovered", 1) for each in scored]).to_json(),
        "jaccard": mean(each.jaccard for each in scored),
        "tree_distance": mean(each.tree_distance for each in scored),
    }
