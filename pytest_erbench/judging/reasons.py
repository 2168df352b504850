"""Verdicts in words that a person can check."""

from __future__ import annotations

from collections.abc import Sequence

from flint import arb

from .gap import OFFSET, factor_of, truth_key
from .law import Trial
from .program import Constants, Key, Point, Program
from .recovery import Finding

_LISTED = 6
_VISIBLE = 1e-12


def explain_finding(trial: Trial, finding: Finding, names: Sequence[str]) -> str:
    match, dropped, constants = finding
    law, formula = trial.law.program, trial.formula
    moved_in_law = {k: constants[truth_key(k)] for k in law.decimals if truth_key(k) in constants}
    terms = [_shortened(formula.part(key).expression().text(names)) for key in dropped]
    changes = [
        f"{label} {_listed(items)}"
        for label, items in (
            ("adjusting", _moves(formula, constants)),
            ("adjusting the law's", _moves(law, moved_in_law, visible=1e-9)),
            ("dropping the negligible", terms),
        )
        if items
    ]
    claim = "the law"
    if match == "scale" or _differ(factor_of(constants), arb(1), _VISIBLE):
        claim = f"{_number(factor_of(constants))} times the law"
    if OFFSET in constants:
        sign = "plus" if constants[OFFSET] > 0 else "minus"
        claim = f"the law {sign} {_number(abs(constants[OFFSET]))}"
    reason = f"the formula is {claim}" + (" after " + " and ".join(changes) if changes else "")
    if match == "form":
        return f"the form is right, but not the constants (tolerance {trial.tolerance:g}): {reason}"
    return reason


def explain_difference(trial: Trial, names: Sequence[str]) -> str:
    """The probe where the formula is furthest from the law, with both values."""
    law = trial.law
    probes = law.few_probes + trial.witnesses[:32]
    values = trial.formula.values(probes, {}, trial.budget)

    def distance(pair: tuple[Point, arb]) -> tuple[bool, arb]:
        probe, value = pair
        if not value.is_finite():  # it may be a mere hole, or one that adjusting closes
            return probe in trial.witnesses, arb(1e-2)
        gap = abs(value - probe[-1]).abs_lower()
        return False, (gap / (gap + law.size_at(probe))).mid()

    probe, value = max(zip(probes, values, strict=True), key=distance)
    columns = sorted(law.truth.variables | trial.formula.variables)
    place = ", ".join(f"{names[column]} = {float(probe[column]):.15g}" for column in columns)
    start = (f"at {place} " if place else "") + f"the law is {_number(probe[-1])}"
    if not value.is_finite() or value.rad() > abs(value.mid()).max(law.size) * 1e-10:
        return f"{start} and the formula is undefined, complex or too large to evaluate"
    if _differ(value, probe[-1], 1e-7):
        return f"{start} and the formula is {_number(value)}"
    return f"{start} and the formula differs from it by {_number(value - probe[-1], 3)}"


def _moves(program: Program, constants: Constants, visible: float = _VISIBLE) -> list[str]:
    written: dict[Key, arb] = program.constants
    return list(
        dict.fromkeys(
            f"{_number(value, 13)} to {_number(constants[key], 13)}"
            for key, value in written.items()
            if key in constants and _differ(constants[key], value, visible)
        )
    )


def _differ(a: arb, b: arb, share: float) -> bool:
    return bool(abs(a - b) > share * abs(b))


def _number(value: arb, digits: int = 10) -> str:
    size = abs(value.mid())
    if value.contains(0):
        return "0"
    if 1e-300 < size < 1e300:
        return f"{float(value):.{digits}g}"
    return _shortened(value.mid().str(digits, radius=False))


def _listed(items: list[str]) -> str:
    more = f" (and {len(items) - _LISTED} more)" if len(items) > _LISTED else ""
    return ", ".join(items[:_LISTED]) + more


def _shortened(text: str) -> str:
    return text if len(text) <= 80 else text[:77] + "..."
