"""Whether a baseline can gate a run and, if it cannot, why."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ..errors import UsageError
from ..judging.rules import read_rule
from ..options import PROTOCOL_RULE, Role, Settings, settings_with
from ..results.results import Results
from ..running.specs import RegressorSpec

NamedResults: TypeAlias = tuple[str, Results]
"""Results, after the name of their file."""

TASK_SETTINGS = tuple(option.field for option in settings_with(Role.TASK))
LIMIT_SETTINGS = tuple(option.field for option in settings_with(Role.LIMIT))
_SELECTION_SETTINGS = tuple(option.field for option in settings_with(Role.SELECTS))
_NAMES = {"require": "pass rule", "seed": "master seed"}
_REWRITE = "write a new baseline with --erbench-update-baseline"


def differing(
    first: Settings, second: Settings, names: Iterable[str] | None = None
) -> dict[str, tuple[str, str]]:
    """For each of these settings that differs, its name and its two values, in words."""
    found: dict[str, tuple[str, str]] = {}
    for name in vars(first) if names is None else names:
        ours, theirs = getattr(first, name), getattr(second, name)
        if name == "regressors":
            found |= _differing_regressors(ours, theirs)
        elif _rule(first) != _rule(second) if name == "require" else ours != theirs:
            found[_NAMES.get(name, name.replace("_", "-"))] = _shown(ours), _shown(theirs)
    return found


def _differing_regressors(
    first: Sequence[RegressorSpec], second: Sequence[RegressorSpec]
) -> dict[str, tuple[str, str]]:
    ours, theirs = ([spec.label for spec in specs] for specs in (first, second))
    if ours != theirs:
        return {"regressors": (_shown(ours), _shown(theirs))}
    return {
        f"{what} of {one.label}": (_shown(values[0]), _shown(values[1]))
        for one, other in zip(first, second, strict=True)
        for what, values in one.changes(other).items()
    }


def changed_sources(first: Results, second: Results) -> list[str]:
    """The regressors whose own code differs, where both runs know it."""
    ours, theirs = first.environment.sources, second.environment.sources
    return [name for name, code in ours.items() if code and theirs.get(name) not in (None, code)]


def differing_versions(first: Results, second: Results) -> dict[str, tuple[str, str]]:
    """Likewise for the regressors' versions, where both runs know them."""
    ours, theirs = first.environment.regressors, second.environment.regressors
    return {
        f"version of {label}": (str(version), str(theirs[label]))
        for label, version in ours.items()
        if version and theirs.get(label) not in (None, "", version)
    }


def _rule(settings: Settings) -> str:
    return PROTOCOL_RULE if settings.require == PROTOCOL_RULE else str(read_rule(settings.require))


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list | tuple):
        return ",".join(map(_shown, value)) or "none"
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def contrast(differences: Mapping[str, tuple[str, str]], first: str, second: str) -> str:
    """The differences as a clause; `first` and `second` say where each value is found."""
    return "; ".join(
        f"{name}: {one} in {first}, {other} in {second}"
        for name, (one, other) in differences.items()
    )


def check_same_task(baseline: Results, settings: Settings) -> None:
    if baseline.settings.budget is not None:
        raise UsageError(
            "the baseline has only the cases that a gate chose within its budget, so it would "
            f"leave the others unguarded: {_REWRITE}."
        )
    if not baseline.complete:
        raise UsageError(
            "the baseline is of a run that did not finish, so it would leave cases unguarded. "
            f"Finish that run with --erbench-resume, or {_REWRITE}."
        )
    if not any(record.is_graded for record in baseline.records):
        raise UsageError(f"the baseline holds no graded case, so none can be paired: {_REWRITE}.")
    if found := differing(baseline.settings, settings, TASK_SETTINGS):
        raise UsageError(
            "the baseline was graded in another way "
            f"({contrast(found, 'the baseline', 'this run')}). "
            f"Run with the baseline's settings, or {_REWRITE}."
        )


def match_labels(before: Collection[str], now: Sequence[str]) -> dict[str, str]:
    """For each of a run's regressors that has one, its label in the baseline."""
    if len(before) == len(now) == 1:
        return dict(zip(now, before, strict=True))
    if set(now) - set(before) and set(before) - set(now):  # a renamed one would go unguarded
        raise UsageError(
            f"the baseline has the regressors {', '.join(before)}, and this run has "
            f"{', '.join(now)}. Several regressors are paired by their labels: give the "
            f"baseline's with --regressor=LABEL=SPEC, or {_REWRITE}."
        )
    return {label: label for label in now if label in before}


def nothing_pairs(baseline: Results, settings: Settings, cases: Collection[str]) -> UsageError:
    why = why_apart(("the baseline", baseline), "this run", settings, cases)
    return UsageError(
        f"no case of this run can be paired with the baseline ({why}). "
        f"Run the baseline's cases, or {_REWRITE}."
    )


def why_apart(first: NamedResults, name: str, settings: Settings, cases: Collection[str]) -> str:
    """Why the `cases` of the run called `name` pair with none of the first run's."""
    first_name, results = first
    shares_names = any(record.is_graded and record.case in cases for record in results.records)
    suspects = ["seed"] if shares_names else _SELECTION_SETTINGS
    if found := differing(results.settings, settings, suspects):
        return contrast(found, first_name, name)
    if shares_names:
        return "the fingerprints differ: the equations, their ranges or the sampler have changed"
    return f"{first_name} has cases such as {results.records[0].case}, {name} such as {min(cases)}"
