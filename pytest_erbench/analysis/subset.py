"""How much of each suite a run covers, and what a sample says about the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..options import Role, Settings, settings_with
from ..results.record import Record
from ..results.results import Results
from . import breakdown
from .statistics import Outcome, Rate, wilson

FILTERS = ("complexity", "variables", "columns", "fields", "operators", "sample")
"""The settings that leave equations out."""


@dataclass(frozen=True)
class Estimate(Rate):
    """A rate for more equations than were run. `successes` and `total` are the sample's."""


def selection_flags(settings: Settings) -> list[str]:
    return [
        f"{option.flag}={','.join(value) if isinstance(value, tuple) else value}"
        for option in settings_with(Role.SELECTS)
        if option.field in FILTERS and (value := getattr(settings, option.field))
    ]


def subsets(results: Results) -> dict[str, str]:
    """For each suite of which some equations have no record, a size such as `40 of 120`."""
    run = Counter(suite for suite, _ in {(r.suite, r.equation) for r in results.records})
    coverage = results.environment.coverage
    if not coverage:  # older files do not know the sizes of their suites
        is_filtered = bool(selection_flags(results.settings))
        return {suite: f"{run[suite]:,} selected" for suite in sorted(run) if is_filtered}
    return {
        suite: f"{run[suite]:,} of {whole['equations']:,}"
        for suite, whole in sorted(coverage.items())
        if run[suite] < whole["equations"]
    }


def estimates(
    results: Results, records: Iterable[Record], outcome: Outcome = "recovered"
) -> dict[str, Estimate]:
    """From one regressor's records, the rate on all that each suite's sample was drawn from.

    The keys are names such as `feynman (all 120, est.)`.
    """
    if not results.complete:
        return {}
    found = {}
    for suite, own in breakdown.by_suite(records).items():
        sample = results.environment.coverage.get(suite)
        run = {record.equation for record in results.records if record.suite == suite}
        # What `-k` or a shard leaves of a sample is no longer spread in a known way.
        if sample and run == sample.get("sampled", {}).keys():
            pool = "all" if sample["eligible"] == sample["equations"] else "filtered"
            name = f"{suite} ({pool} {sample['eligible']:,}, est.)"
            found[name] = _estimate(own, sample, outcome)
    return found


def _estimate(records: list[Record], sample: Mapping[str, Any], outcome: Outcome) -> Estimate:
    """Each equation stands for its share of the equations at its level of complexity."""
    equations = breakdown.counted_by(records, lambda record: record.equation)
    levels = np.array([sample["sampled"][equation] for equation in equations])
    weights = np.zeros(len(levels))
    for level, count in sample["levels"].items():
        distance = np.abs(levels - int(level))
        nearest = distance == distance.min()  # the sample may have missed this level
        weights[nearest] += count / nearest.sum()
    wins = np.array([sum(getattr(r, outcome) for r in own) for own in equations.values()])
    shares = wins / [len(own) for own in equations.values()]
    value = float(np.average(shares, weights=weights))
    effective_size = float(weights.sum() ** 2 / (weights**2).sum())  # Kish's
    return Estimate(int(wins.sum()), len(records), value, *wilson(value, effective_size))
