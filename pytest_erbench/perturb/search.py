"""One equation's perturbation search, from its job to its record."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from ..engine.bench import Bench, Graded
from ..engine.plan import Job
from ..judging.rules import read_rule
from ..problems.sampling import Infeasible
from ..results.record import Record
from .hunt import Hunt, Suspect
from .kinds import chosen_kinds
from .perturbation import CLEAN, Perturbation
from .space import Space
from .trials import Trials

_FAULTS = {
    "invalid": "gives an invalid formula",
    "error": "raises an error",
    "crash": "crashes",
    "timeout": "runs out of time",
}
_MATCHES = {
    "scale": "only up to a factor",
    "offset": "only up to an offset",
    "form": "only with wrong constants",
}


def run_search(bench: Bench, job: Job) -> Graded:
    """The record is the failing fit's if there is a finding, and else the clean fit's."""
    trials, settings = Trials(bench, job), bench.settings
    try:
        clean = trials.graded(CLEAN, 0).record
    except Infeasible as why:
        return Graded(replace(bench.new_record(job), status="infeasible", reason=str(why)))
    if not clean.passed:
        return _skipped(trials, f"the clean problem is missed on {clean.equation} ({_miss(clean)})")
    if settings.perturb_replay is not None:
        return _replay(trials, Perturbation.read(settings.perturb_replay))
    space = Space(trials.problem(0), chosen_kinds(settings.perturb_kinds))
    if not space.ladders:
        return _skipped(trials, "none of the chosen kinds applies to this equation")
    hunt = Hunt(trials, space, settings.perturb or 0)
    found = hunt.run(job.case.seed_for("search"))
    course: dict[str, Any] = {
        "budget": settings.perturb,
        "out_of_budget": hunt.ran_out,
        "unconfirmed": [
            {"perturbation": each.perturbation.to_json(), **asdict(each.confirmation)}
            for each in hunt.unconfirmed
        ],
    }
    if found is None:
        return _outcome(trials, CLEAN, _no_finding(trials, hunt), course)
    course["confirmation"] = asdict(found.confirmation)
    return _outcome(trials, found.perturbation, _finding(trials, hunt, found), course)


def _replay(trials: Trials, perturbation: Perturbation) -> Graded:
    try:
        trials.graded(perturbation, 0)
    except Infeasible as why:
        return _skipped(trials, f"{perturbation} does not apply: {why}")
    if trials.fails(perturbation, 0):
        reason = f"{_sentence(trials, perturbation)} This is one fit, not confirmed on other seeds."
        return _outcome(trials, perturbation, reason, {})
    words = perturbation.words(trials.problem(0).case.equation.names)
    reason = f"Does as well as on the clean problem when {words}."
    return _outcome(trials, CLEAN, reason, {"replay": str(perturbation)})


def _skipped(trials: Trials, reason: str) -> Graded:
    record = _outcome(trials, CLEAN, reason, {}).record
    return Graded(replace(record, status="skipped", passed=False))


def _outcome(trials: Trials, found: Perturbation, reason: str, course: dict[str, Any]) -> Graded:
    clean = trials.graded(CLEAN, 0).record
    record, output = trials.graded(found, 0)
    search = {
        "fits": trials.used,
        "tried": trials.tried,
        **course,
        "clean_formula": clean.formula,
        "clean_match": clean.match,
    }
    if found == CLEAN:
        return Graded(replace(record, reason=reason, search=search))
    truth = found.apply(trials.problem(0)).truth.text()
    # The judge speaks of the law's own columns and units.
    verdict = "mapped back, " * (record.match is not None and truth != record.truth) + record.reason
    search |= {"truth": truth, "verdict": verdict, "replay": str(found)}
    finding = replace(record, passed=False, perturbation=found.to_json())
    return Graded(replace(finding, reason=reason, search=search), output)


def _miss(record: Record) -> str:
    if record.status == "ok" and read_rule(record.rule).threshold is not None:
        return f"it does not reach {record.rule}"
    last_line = record.reason.strip().rpartition("\n")[2]
    return f"{record.match or record.status}: {last_line}"


def _sentence(trials: Trials, perturbation: Perturbation) -> str:
    equation = trials.problem(0).case.equation
    clean, broken = (trials.graded(each, 0).record for each in (CLEAN, perturbation))
    by_accuracy = read_rule(clean.rule).threshold is not None
    if by_accuracy:
        achieved = f"Reaches {clean.rule} on {equation.id}"
    else:
        achieved = f"{'Recovers' if clean.recovered else 'Finds the form of'} {equation.id}"
    is_lesser = not by_accuracy and broken.match != clean.match
    lesser = _MATCHES.get(broken.match or "") if is_lesser else None
    fault = _FAULTS.get(broken.status) or lesser or "not"
    return f"{achieved}, but {fault} when {perturbation.words(equation.names)}."


def _finding(trials: Trials, hunt: Hunt, found: Suspect) -> str:
    sentence = _sentence(trials, found.perturbation)
    return sentence + " The budget ran out, so a milder change may do the same." * hunt.ran_out


def _no_finding(trials: Trials, hunt: Hunt) -> str:
    reason = f"No weakness found in {trials.used} fits."
    if hunt.unconfirmed:
        reason += f" A failure under {hunt.unconfirmed[-1].perturbation} was not confirmed."
    return reason + " The budget ran out before the search was complete." * hunt.ran_out
