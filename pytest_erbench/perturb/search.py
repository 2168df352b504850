"""One equation's perturbation search, from its case to its record."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from msgspec.structs import asdict

from ..errors import UsageError
from ..judging.rules import read_rule
from ..judging.verdict import rank
from ..options import Settings
from ..problems.case import Case
from ..problems.problem import NO_EXTRAPOLATION, Problem
from ..problems.sampling import Infeasible
from ..results.record import Course, Record, SearchRecord, Unconfirmed
from ..running.runner import FitResult
from .finder import LEAST_FITS, Finder
from .kinds import chosen_kinds
from .perturbation import CLEAN, Perturbation
from .space import Space

_CLOSE_FIT = 0.999

_FAULTS = {
    "invalid": "gives an invalid formula",
    "error": "raises an error",
    "crash": "crashes",
    "timeout": "runs out of time",
    "unsupported": "refuses the problem",
}
_MATCHES = {
    "scale": "only up to a factor",
    "offset": "only up to an offset",
    "form": "only with wrong constants",
}


class Grader(Protocol):
    """What a search needs of the engine."""

    settings: Settings

    def pose(self, case: Case) -> Problem: ...

    def answer(self, problem: Problem, regressor: str) -> FitResult: ...

    def grade(self, problem: Problem, answer: FitResult, regressor: str, judge: str) -> Record: ...


class GradedFit(NamedTuple):
    record: Record
    output: str


class NotGraded(Exception):
    """A fit was lost through no fault of the regressor, so the search can conclude nothing."""


class FitCache:
    """The fits of one search. Each is made once, and compared with what the clean fit achieved.

    Seed N is the equation's ordinary case `base-seedN`: its data, and its `random_state`.
    """

    def __init__(self, grader: Grader, case: Case, regressor: str) -> None:
        self._grader, self._case, self._regressor = grader, case, regressor
        self._problems: dict[int, Problem] = {}
        self._fits: dict[tuple[Perturbation, int], GradedFit] = {}

    @property
    def used(self) -> int:
        return len(self._fits)

    @property
    def tried(self) -> int:
        return len({perturbation for perturbation, _ in self._fits} - {CLEAN})

    @property
    def clean(self) -> Record:
        return self.fit(CLEAN, 0).record

    def problem(self, seed: int) -> Problem:
        """Raises Infeasible, as `fit` does."""
        if seed not in self._problems:
            case = replace(self._case, is_search=False, repeat=seed)
            self._problems[seed] = self._grader.pose(case)
        return self._problems[seed]

    def cost(self, perturbation: Perturbation, seed: int) -> int:
        return int((perturbation, seed) not in self._fits)

    def fails(self, perturbation: Perturbation, seed: int) -> bool | None:
        try:
            return not self._holds(self.fit(perturbation, seed).record)
        except Infeasible:
            return None

    def fit(self, perturbation: Perturbation, seed: int) -> GradedFit:
        if (perturbation, seed) not in self._fits:
            self._fits[perturbation, seed] = self._new_fit(perturbation, seed)
        return self._fits[perturbation, seed]

    def _new_fit(self, perturbation: Perturbation, seed: int) -> GradedFit:
        problem, judge = perturbation.apply(self.problem(seed)), self._grader.settings.judge
        is_perturbed = perturbation != CLEAN
        needs_extrapolation = is_perturbed and read_rule(self.clean.rule).kind == "extrapolation"
        if needs_extrapolation and problem.data.extrapolation is None:
            raise Infeasible(NO_EXTRAPOLATION)
        answer = self._grader.answer(problem, self._regressor)
        record = self._grader.grade(problem, answer, self._regressor, judge)
        if is_perturbed and judge != "default" and not self._holds(record):
            # The literature's judge rounds constants, so new units alone can make it refuse a law.
            by_default = self._grader.grade(problem, answer, self._regressor, "default")
            record = by_default if self._holds(by_default) else record
        if record.status == "ungraded":
            raise NotGraded(record.reason)
        return GradedFit(record, answer.output)

    def _holds(self, record: Record) -> bool:
        if read_rule(record.rule).threshold is not None:
            return record.passed
        if record.match == "undecided":  # the judge's limit is not the method's weakness
            return (record.r2 or 0) > _CLOSE_FIT
        return record.passed and rank(record.match) >= rank(self.clean.match)


def check_search_options(settings: Settings) -> None:
    if settings.perturb_kinds and not (settings.perturb or settings.perturb_replay):
        raise UsageError("--erbench-perturb-kinds needs a search: add --erbench-perturb=150.")
    chosen_kinds(settings.perturb_kinds)
    if settings.perturb_replay is not None:
        Perturbation.read(settings.perturb_replay)
    elif settings.perturb is not None and settings.perturb < LEAST_FITS:
        raise UsageError(
            f"--erbench-perturb={settings.perturb} is too few fits to find a failure and confirm "
            f"it on fresh seeds. Give {LEAST_FITS} or more; 150 is a good budget."
        )


def run_search(grader: Grader, case: Case, regressor: str, job_id: str) -> GradedFit:
    """Raises Infeasible if the clean problem is, and NotGraded if one of its fits was lost."""
    return _Search(grader, case, regressor, job_id).run()


class _Search:
    def __init__(self, grader: Grader, case: Case, regressor: str, job_id: str) -> None:
        self._settings, self._case, self._id = grader.settings, case, job_id
        self._fits = FitCache(grader, case, regressor)

    def run(self) -> GradedFit:
        clean, settings = self._fits.clean, self._settings
        if not clean.passed:
            return self._skipped(
                f"the clean problem is missed on {clean.equation} ({_miss(clean)})"
            )
        if settings.perturb_replay is not None:
            return self._replay(Perturbation.read(settings.perturb_replay))
        space = Space(self._fits.problem(0), chosen_kinds(settings.perturb_kinds))
        if not space.ladders:
            return self._skipped("none of the chosen kinds applies to this equation")
        return self._find(Finder(self._fits, space, settings.perturb or 0))

    def _find(self, finder: Finder) -> GradedFit:
        found = finder.run(self._case.seed_for("search"))
        course: dict[str, Any] = {
            "budget": self._settings.perturb,
            "out_of_budget": finder.ran_out,
            "unconfirmed": [
                Unconfirmed(**asdict(counts), perturbation=list(perturbation.steps))
                for perturbation, counts in finder.unconfirmed
            ],
        }
        if found is not None:
            reason = self._sentence(found.perturbation)
            if finder.ran_out:
                reason += " The budget ran out, so a milder change may do the same."
            return self._finding(found.perturbation, reason, confirmation=found.counts, **course)
        reason = f"No weakness found in {self._fits.used} fits."
        if finder.unconfirmed:
            reason += f" A failure under {finder.unconfirmed[-1].perturbation} was not confirmed."
        if finder.ran_out:
            reason += " The budget ran out before the search was complete."
        return self._no_finding(reason, **course)

    def _replay(self, perturbation: Perturbation) -> GradedFit:
        try:
            self._fits.fit(perturbation, 0)
        except Infeasible as why:
            return self._skipped(f"{perturbation} does not apply: {why}")
        if self._fits.fails(perturbation, 0):
            caution = "This is one fit, not confirmed on other seeds."
            return self._finding(perturbation, f"{self._sentence(perturbation)} {caution}")
        words = perturbation.words(self._case.equation.names)
        reason = f"Does as well as on the clean problem when {words}."
        return self._no_finding(reason, replay=str(perturbation))

    def _skipped(self, reason: str) -> GradedFit:
        record = self._record(self._fits.clean, {}, reason=reason, status="skipped", passed=False)
        return GradedFit(record, "")

    def _no_finding(self, reason: str, **course: Any) -> GradedFit:
        return GradedFit(self._record(self._fits.clean, course, reason=reason), "")

    def _finding(self, found: Perturbation, reason: str, **course: Any) -> GradedFit:
        fit, output = self._fits.fit(found, 0)
        truth = found.apply(self._fits.problem(0)).truth.text()
        # The judge speaks of the law's own columns and units.
        is_mapped = fit.match is not None and truth != fit.truth
        verdict = f"mapped back, {fit.reason}" if is_mapped else fit.reason
        course |= {"truth": truth, "verdict": verdict, "replay": str(found)}
        steps = list(found.steps)
        return GradedFit(
            self._record(fit, course, reason=reason, passed=False, perturbation=steps), output
        )

    def _record(self, fit: Record, course: dict[str, Any], **fields: Any) -> SearchRecord:
        fits, case = self._fits, self._case
        course = course | {"clean_formula": fits.clean.formula, "clean_match": fits.clean.match}
        fields.update(id=self._id, case=case.id, fingerprint=case.fingerprint)
        search = Course(fits=fits.used, tried=fits.tried, **course)
        return SearchRecord(**asdict(fit) | fields, search=search)

    def _sentence(self, perturbation: Perturbation) -> str:
        equation, clean = self._case.equation, self._fits.clean
        broken = self._fits.fit(perturbation, 0).record
        by_accuracy = read_rule(clean.rule).threshold is not None
        if by_accuracy:
            achieved = f"Reaches {clean.rule} on {equation.id}"
        else:
            achieved = f"{'Recovers' if clean.recovered else 'Finds the form of'} {equation.id}"
        is_lesser = not by_accuracy and broken.match != clean.match
        lesser = _MATCHES.get(broken.match or "") if is_lesser else None
        fault = _FAULTS.get(broken.status) or lesser or "not"
        return f"{achieved}, but {fault} when {perturbation.words(equation.names)}."


def _miss(record: Record) -> str:
    if record.status == "ok" and read_rule(record.rule).threshold is not None:
        return f"it does not reach {record.rule}"
    first_line = record.reason.strip().partition("\n")[0]
    return f"{record.match or record.status}: {first_line}"
