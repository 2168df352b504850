"""Whether two runs can be compared, or mixed into one, and if not, why."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeAlias

from ..errors import UsageError
from ..judging.rules import read_rule
from ..options import PROTOCOL_RULE, Role, Settings, settings_with
from ..results.results import Results
from ..running.specs import RegressorSpec
from .pairing import shared_cases

NamedResults: TypeAlias = tuple[str, Results]
"""Results, after the name of their file."""

Differences: TypeAlias = dict[str, tuple[str, str]]
"""For each thing that differs, its name and its two values, in words."""

_TASK_SETTINGS, LIMIT_SETTINGS, SELECTION_SETTINGS, _SEARCH_SETTINGS = (
    tuple(option.field for option in settings_with(role))
    for role in (Role.TASK, Role.LIMIT, Role.SELECTS, Role.SEARCH)
)
_TERMS = (
    *_TASK_SETTINGS,
    *LIMIT_SETTINGS,
    "seed",
    "budget",
    "against",
    "reference",
    "perturb_replay",
)
"""The settings that shape a record. The others only choose cases."""
_NAMES = {"require": "pass rule", "seed": "master seed"}


def changed_terms(earlier: Results, later: Results) -> Differences:
    """What keeps a later run from taking over the records of an earlier one."""
    has_searches = any(record.is_search for record in earlier.records)
    names = [name for name in _TERMS if has_searches or name not in _SEARCH_SETTINGS]
    return differing(earlier.settings, later.settings, names)


def check_comparable(first: NamedResults, second: NamedResults, advice: str) -> None:
    """To be compared, by the gate or in a report, a pass must mean the same on both sides."""
    (first_name, one), (second_name, other) = first, second
    if found := differing(one.settings, other.settings, _TASK_SETTINGS):
        raise UsageError(
            f"{first_name} and {second_name} were graded in different ways, so they cannot be "
            f"compared ({contrast(found, first_name, second_name)}). {advice}"
        )


def check_same_measure(files: Sequence[NamedResults]) -> None:
    advice = "Report each by itself, or run both in the same way."
    for other in files[1:]:
        check_comparable(files[0], other, advice)


def check_overlap(files: Sequence[NamedResults]) -> None:
    for name, results in files:
        if not any(record.counts for record in results.records):
            raise UsageError(
                f"{name} has no graded case to compare. Leave it out, or choose another suite."
            )
    couples = itertools.combinations((results.records for _, results in files), 2)
    if files[1:] and not any(shared_cases(*couple) for couple in couples):
        name, other = files[1]
        why = why_apart(files[0], name, other.settings, shared_cases(other.records))
        raise UsageError(
            f"no case of these files can be paired ({why}). "
            "Run the regressors with the same suites, axes and seed."
        )


def differing(first: Settings, second: Settings, names: Iterable[str] | None = None) -> Differences:
    """Among these settings, or else among all."""
    found: Differences = {}
    for name in vars(first) if names is None else names:
        ours, theirs = getattr(first, name), getattr(second, name)
        if name == "regressors":
            found |= _differing_regressors(ours, theirs)
        elif _rule(first) != _rule(second) if name == "require" else ours != theirs:
            found[_NAMES.get(name, name.replace("_", "-"))] = _shown(ours), _shown(theirs)
    return found


def _differing_regressors(
    first: Sequence[RegressorSpec], second: Sequence[RegressorSpec]
) -> Differences:
    ours, theirs = ([spec.label for spec in specs] for specs in (first, second))
    if ours != theirs:
        return {"regressors": (_shown(ours), _shown(theirs))}
    return {
        f"{what} of {one.label}": (_shown(values[0]), _shown(values[1]))
        for one, other in zip(first, second, strict=True)
        for what, values in one.changes(other).items()
    }


def changed_code(first: Results, second: Results) -> dict[str, Differences]:
    """The regressors whose code is known to differ, each with its versions if those differ too."""
    labels = sorted(first.environment.changed_files(second.environment))
    found: dict[str, Differences] = {label: {} for label in labels}
    for label, now in second.environment.regressors.items():
        if now and (was := first.environment.regressors.get(label)) and was != now:
            found[label] = {f"version of {label}": (was, now)}
    return found


def _rule(settings: Settings) -> str:
    return PROTOCOL_RULE if settings.require == PROTOCOL_RULE else str(read_rule(settings.require))


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list | tuple):
        return ",".join(map(_shown, value)) or "none"
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def contrast(differences: Differences, first: str, second: str) -> str:
    """The differences as a clause; `first` and `second` say where each value is found."""
    return "; ".join(
        f"{name}: {one} in {first}, {other} in {second}"
        for name, (one, other) in differences.items()
    )


def why_apart(first: NamedResults, name: str, settings: Settings, cases: Collection[str]) -> str:
    """Why the `cases` of the run called `name` pair with none of the first run's."""
    first_name, results = first
    shares_names = any(record.is_graded and record.case in cases for record in results.records)
    suspects = ["seed"] if shares_names else SELECTION_SETTINGS
    if found := differing(results.settings, settings, suspects):
        return contrast(found, first_name, name)
    if shares_names:
        return "the fingerprints differ: an equation, its ranges, an axis or the sampler changed"
    if not any(record.is_graded for record in results.records):
        return f"{first_name} has no graded case"
    return f"{first_name} has cases such as {results.records[0].case}, {name} such as {min(cases)}"
