"""A quick check that a regressor keeps its contract. It does not ask for any law to be found."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from ..errors import FormulaError
from ..formula.expression import Expression
from ..formula.parser import parse
from ..judging.metrics.agreement import dialect_hint, disagreement
from ..problems.domain import Array
from ..running.runner import FitRequest, FitResult, Runner

_ROWS, _PROBE_ROWS = 100, 50
_SEED = 20_240_601
_MOST_REPEATS = 24  # a regressor that flips a coin gets through once in 2**24 checks
_CLOCK_BOUND = 0.5  # a fit that used this share of its limit may have been stopped by the clock
_BUDGET_SHARE = 0.25  # of what a fit used when it had no budget
_BUDGET_SLACK = 2  # a search may finish the generation in which its budget ends
_FEWEST_EVALUATIONS = 100  # a shorter search cannot be expected to shrink

# The last is noisy, so that a search does not end early and meets its time limit.
_PROBLEMS = (
    ("two columns", 2, "1.5*x0*x1 + 0.25*x1", 0.0),
    ("one column", 1, "2.5*x0**2 + 1", 0.0),
    ("twelve columns", 12, "x1*x11 - 3*x10 + sin(x0*x4)", 0.05),
)


@dataclass(frozen=True, slots=True)
class CheckResult:
    """A failure says what was found, and how to fix it."""

    name: str
    status: Literal["pass", "fail", "skip"]
    found: str = ""
    fix: str = ""


@dataclass(frozen=True, slots=True)
class _Fit:
    name: str
    request: FitRequest
    result: FitResult

    def read(self, text: str) -> Expression:
        return parse(
            text, self.request.X.shape[1], self.request.variable_names, self.result.dialect
        )


def check_regressor(runner: Runner, hints: bool = False) -> Iterator[CheckResult]:
    """The outcome of each check, as soon as it is known. Raises UsageError if it cannot start."""
    info = runner.start()
    fits: list[_Fit] = []
    for name, columns, law, noise in _PROBLEMS:
        if fits and _overran(fits[-1].result, runner):
            yield CheckResult(f"it fits {name}", "skip", "an earlier fit timed out")
            continue
        request = _request(columns, law, noise, hints)
        fits.append(_Fit(name, request, runner.fit(request)))
        yield _answers(fits[-1], any(fit.result.status == "ok" for fit in fits))
    answered = [fit for fit in fits if fit.result.status == "ok"]
    yield _parses(answered)
    yield _agrees(answered)
    yield _optional_methods_work(answered)
    yield _leaves_inputs(answered)
    yield _keeps_time(fits, runner)
    if reporting := [fit for fit in fits if fit.result.trace]:
        yield _candidates_are_sound(reporting)
    if info.takes_evaluations:
        yield _keeps_budget(answered, runner)
    yield _repeats(answered, runner)


def _overran(result: FitResult, runner: Runner) -> bool:
    """Whether the hard limit ended the fit, which may still have left a candidate as its answer."""
    return result.status == "timeout" or result.seconds >= runner.limits.timeout


def _request(columns: int, law: str, noise: float, hints: bool) -> FitRequest:
    rng = np.random.default_rng(columns)
    # Each column has a range of its own, so that a mix-up of columns or of units shows.
    points = rng.uniform(1, 3, (_ROWS + _PROBE_ROWS, columns)) * np.linspace(1, 4, columns)
    X, probe = points[:_ROWS], points[_ROWS:]
    y = parse(law).evaluate(X)
    y += noise * y.std() * rng.standard_normal(_ROWS)
    if not hints:
        return FitRequest(X, y, _SEED, probe)
    names = [f"input_{letter}" for letter in "abcdefghijkl"[:columns]]
    return FitRequest(X, y, _SEED, probe, names, "A made-up quantity, to check the regressor.")


def _answers(fit: _Fit, another_worked: bool) -> CheckResult:
    result, columns = fit.result, fit.request.X.shape[1]
    name = f"it fits {fit.name}"
    if result.status == "ok":
        return CheckResult(name, "pass")
    if result.status == "timeout":
        return CheckResult(name, "skip", "the fit timed out")
    if result.status == "unsupported":
        return CheckResult(name, "skip", f"unsupported: {result.message.splitlines()[0]}")
    if another_worked:
        fix = f"Take the width from X.shape[1]: X has shape ({_ROWS}, {columns}) here."
        fix += " If the method has a limit, raise NotImplementedError beyond it."
    elif result.status == "invalid":
        fix = "Return the formula as text or SymPy, over x0, x1, ..."
    else:
        fix = "Run `pytest --erbench --pdb` with this regressor, to stop where it fails."
    output = f"\nIts output:\n{result.output.rstrip()}" if result.output.strip() else ""
    return CheckResult(name, "fail", f"{result.status}: {result.message}{output}", fix)


def _parses(fits: list[_Fit]) -> CheckResult:
    name = "the formula parses"
    texts = [
        (fit, text)
        for fit in fits
        if fit.result.formula is not None
        for text in (fit.result.formula, *(fit.result.front or ()))
    ]
    for fit, text in texts:
        try:
            fit.read(text)
        except FormulaError as error:
            request, result = fit.request, fit.result
            hint = dialect_hint(
                text, request.probe, result.predicted, request.variable_names, result.dialect
            )
            fix = "Number the variables from x0, or describe your syntax in a `dialect` attribute."
            return CheckResult(name, "fail", f"{text[:200]!r}, on {fit.name}: {error}", fix + hint)
    if fits and not texts:
        why = fits[0].result.message.rstrip(".") or "there is none"
        return CheckResult(name, "skip", f"{why}; it is scored on accuracy and never recovers")
    return CheckResult(name, "pass") if texts else _no_answer(name)


def _agrees(fits: list[_Fit]) -> CheckResult:
    name = "the formula agrees with predict"
    compared = False
    for fit in fits:
        text, predicted, request = fit.result.formula, fit.result.predicted, fit.request
        if text is None or predicted is None:
            continue
        try:
            expression = fit.read(text)
        except FormulaError:
            continue
        compared = True
        if found := disagreement(
            text, expression, request.probe, predicted, request.variable_names, fit.result.dialect
        ):
            fix = (
                "Export the model that predict runs: in the data's raw units, with any scaling "
                "undone, and with constants at full precision."
            )
            return CheckResult(name, "fail", f"on {fit.name}, {found.message}", fix)
    if not compared:
        return CheckResult(name, "skip", "it takes both a readable formula and predictions")
    return CheckResult(name, "pass")


def _optional_methods_work(fits: list[_Fit]) -> CheckResult:
    name = "the optional methods work"
    for fit in fits:
        if fit.result.optional_failed:
            fix = "Mend the method, or remove it: a run would go on without its answer."
            return CheckResult(name, "fail", f"on {fit.name}, {fit.result.message}", fix)
    return CheckResult(name, "pass") if fits else _no_answer(name)


def _leaves_inputs(fits: list[_Fit]) -> CheckResult:
    name = "the inputs are not changed"
    if any(fit.result.changed_inputs for fit in fits):
        fix = "Work on a copy: write X = X - mean, not X -= mean."
        return CheckResult(name, "fail", "fit wrote into X or y", fix)
    return CheckResult(name, "pass") if fits else _no_answer(name)


def _keeps_time(fits: list[_Fit], runner: Runner) -> CheckResult:
    name, limits = "the time limit is kept", runner.limits
    slowest = max(fits, key=lambda fit: fit.result.seconds)
    if _overran(fits[-1].result, runner):
        found = (
            f"on {fits[-1].name}, it was given {limits.time_limit:g} s "
            f"and had not answered after {limits.timeout:g} s"
        )
        fix = (
            "Name `time_limit` in the constructor, and return the best formula so far when it is "
            "up. Move one-off work to `warm_up`. If it simply needs longer, raise --timeout."
        )
        return CheckResult(name, "fail", found, fix)
    if all(fit.result.status != "ok" for fit in fits):
        return _no_answer(name)
    return CheckResult(
        name, "pass", f"{slowest.result.seconds:.2f} s at most, of {limits.time_limit:g} s"
    )


def _candidates_are_sound(fits: list[_Fit]) -> CheckResult:
    name = "on_candidate gets formulas and running counts"
    for fit in fits:
        trace = fit.result.trace or ()
        for candidate in trace:
            try:
                fit.read(candidate.formula)
            except FormulaError as error:
                found = f"{candidate.formula[:200]!r}, on {fit.name}: {error}"
                return CheckResult(
                    name, "fail", found, "Report formulas as `expression` writes them."
                )
        counts = [each.evaluations for each in trace if each.evaluations is not None]
        for earlier, later in pairwise(counts):
            if later < earlier:
                found = f"on {fit.name}, the evaluations fell from {earlier:,} to {later:,}"
                return CheckResult(name, "fail", found, "Report the total since the fit began.")
    return CheckResult(name, "pass")


def _keeps_budget(fits: list[_Fit], runner: Runner) -> CheckResult:
    """Without a budget of the user's, repeat the longest search with a part of what it used."""
    name, limits = "max_evaluations is kept", runner.limits
    if not fits:
        return _no_answer(name)
    fit = max(fits, key=lambda fit: fit.result.evaluations or 0)
    result, budget = fit.result, limits.evaluations
    if result.evaluations is None:
        return CheckResult(name, "skip", "it does not say how many it used: set `evaluations_`")
    first_step = (result.trace and result.trace[0].evaluations) or 0  # no budget can cut it short
    if budget is None:
        if result.evaluations < max(_FEWEST_EVALUATIONS, first_step / _BUDGET_SHARE):
            return CheckResult(name, "skip", "its searches are too short to tell")
        budget = int(_BUDGET_SHARE * result.evaluations)
        runner.limits = replace(limits, evaluations=budget)
        try:
            result = runner.fit(fit.request)
        finally:
            runner.limits = limits
    fix = "Stop the search once it has made `max_evaluations` evaluations, unless that is None."
    if result.status != "ok":
        return CheckResult(name, "fail", f"with a budget of {budget:,}: {_summary(result)}", fix)
    found = f"it used {result.evaluations or 0:,} of {budget:,}"
    if (result.evaluations or 0) > _BUDGET_SLACK * max(budget, first_step):
        return CheckResult(name, "fail", f"on {fit.name}, {found}", fix)
    return CheckResult(name, "pass", found)


def _repeats(fits: list[_Fit], runner: Runner) -> CheckResult:
    """The last try is in a new process, as it would be on another worker or on another day."""
    name, limit = "the same seed repeats", runner.limits.time_limit
    if not fits:
        return _no_answer(name)
    spent, repeats, is_new_process = 0.0, 0, False
    while not is_new_process:
        if is_new_process := repeats == _MOST_REPEATS or spent >= limit:
            runner.close()
        for fit in fits if is_new_process else [fits[repeats % len(fits)]]:
            again = runner.fit(fit.request)
            spent, repeats = spent + again.seconds, repeats + 1
            if not _same_model(fit, again):
                return _differs(name, fit, again, limit, is_new_process)
    return CheckResult(name, "pass")


def _differs(
    name: str, fit: _Fit, again: FitResult, limit: float, is_new_process: bool
) -> CheckResult:
    is_long = min(fit.result.seconds, again.seconds) > _CLOCK_BOUND * limit
    if is_long or fit.result.stopped or again.stopped:
        return CheckResult(name, "skip", "two fits differ, but the clock may have stopped them")
    then = "then, in a new process," if is_new_process else "then"
    found = f"on {fit.name}, it gave {_summary(fit.result)} and {then} {_summary(again)}"
    fix = (
        "Name `random_state` in the constructor, draw every random number from it, and keep no "
        "state between fits. Draw none when your module is imported."
    )
    return CheckResult(name, "fail", found, fix)


def _same_model(fit: _Fit, again: FitResult) -> bool:
    first = fit.result
    if again.status != "ok" or (first.formula is None) != (again.formula is None):
        return False
    if first.formula is None or again.formula is None:
        return _close(first.predicted, again.predicted)
    try:
        return first.formula == again.formula or _close(
            fit.read(first.formula).evaluate(fit.request.probe),
            fit.read(again.formula).evaluate(fit.request.probe),
        )
    except FormulaError:
        return False


def _close(first: Array | None, second: Array | None) -> bool:
    if first is None or second is None:
        return False
    return bool(np.allclose(first, second, rtol=1e-12, atol=0, equal_nan=True))


def _summary(result: FitResult) -> str:
    if result.status != "ok":
        headline = result.message.partition("\n")[0]
        return f"{result.status} ({headline})"
    if result.formula is None and result.predicted is not None:
        return f"the predictions {result.predicted[0]!s}, ..."
    return repr((result.formula or "")[:120])


def _no_answer(name: str) -> CheckResult:
    return CheckResult(name, "skip", "no fit gave an answer")
