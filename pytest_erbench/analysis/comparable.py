"""Whether a baseline can gate a run and, if it cannot, why."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ..errors import UsageError
from ..judging.rules import read_rule
from ..results.run import Results
from ..results.settings import PROTOCOL_RULE, Settings

NamedResults: TypeAlias = tuple[str, Results]
"""Results, after the name of their file."""

TASK_SETTINGS = ("judge", "require", "hints")
"""Under other values of these, passing the same case means something else."""
LIMIT_SETTINGS = ("timeout", "memory", "in_process", "perturb", "perturb_kinds")
"""These may cost or win a case, but a user may well want to measure just that."""
_SELECTION_SETTINGS = (
    *("suites", "complexity", "variables", "fields", "sample"),
    *("axes", "grid", "protocol", "seed", "shard", "perturb"),
)
_NAMES = {"require": "pass rule", "seed": "master seed"}
_REWRITE = "write a new baseline with --erbench-json=FILE"


def differing(
    first: Settings, second: Settings, names: Iterable[str] | None = None
) -> dict[str, tuple[str, str]]:
    """For each of these settings that differs, its name and its two values, in words."""
    found = first.differences(second)
    if "require" in found and _rule(first) == _rule(second):
        del found["require"]
    return {
        _NAMES.get(name, name.replace("_", "-")): (_shown(found[name][0]), _shown(found[name][1]))
        for name in (found if names is None else names)
        if name in found
    }


def differing_versions(first: Results, second: Results) -> dict[str, tuple[str, str]]:
    """Likewise for the regressors' versions, where both runs know them."""
    ours, theirs = (each.environment.get("regressors") or {} for each in (first, second))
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
    if isinstance(value, list):
        return ",".join(map(_shown, value)) or "none"
    if isinstance(value, dict):
        return "(" + " ".join(f"{k}={_shown(v)}" for k, v in value.items() if v) + ")"
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def contrast(differences: Mapping[str, tuple[str, str]], first: str, second: str) -> str:
    """The differences as a clause; `first` and `second` say where each value is found."""
    return "; ".join(
        f"{name}: {one} in {first}, {other} in {second}"
        for name, (one, other) in differences.items()
    )


def check_same_task(baseline: Results, settings: Settings) -> None:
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
