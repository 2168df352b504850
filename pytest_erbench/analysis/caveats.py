"""What a reader must know about runs before reading its rates. Every format shows this list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..results.results import Results
from ..text import counted
from .breakdown import by_regressor
from .comparable import LIMIT_SETTINGS, NamedResults, contrast, differing
from .pairing import shared_cases
from .statistics import has_other_rule
from .subset import selection_flags, subsets
from .time_to_recovery import was_stopped_by_clock

_LIKE_SPEEDS = 1.25
"""Machines count as alike up to this ratio, since the measure of speed is itself noisy."""


class Caveat(NamedTuple):
    tag: str
    """A word or two, for where there is no room for the sentence."""
    text: str


def caveats(results: Results) -> list[Caveat]:
    return [*_measure(results), *_subsets(results), *_extent(results), *_history(results)]


def _measure(results: Results) -> Iterator[Caveat]:
    """What a success means in this run."""
    settings = results.settings
    if settings.stop == "found":
        yield Caveat(
            "found",
            "With --erbench-stop=found, each fit ended once a candidate was the law. That uses the "
            "truth, so the rates are of laws found, and do not compare with final answers.",
        )
    if settings.hints:
        text = "Hints were on: variable names, units and descriptions were offered."
        if labels := sorted(results.by_regressor().keys() & results.environment.takes_no_hints):
            text += f" {', '.join(labels)} took none of them."
        yield Caveat("hints", text)
    if settings.judge != "default":
        yield Caveat(f"judge {settings.judge}", f"The judge was {settings.judge}, not the default.")
    if has_other_rule(results.records):
        rules = ", ".join(sorted({record.rule for record in results.records if record.counts}))
        text = f"A case passes by the rule {rules}, so passed is not recovered."
        yield Caveat(f"rule {rules}", text)


def _subsets(results: Results) -> Iterator[Caveat]:
    if parts := [f"{suite} ({size})" for suite, size in subsets(results).items()]:
        flags = " ".join(selection_flags(results.settings))
        yield Caveat(
            f"subset {flags}".strip(),
            f"Not all equations were run, so the rates are not those of whole suites: "
            f"{', '.join(parts)}{f', chosen by {flags}' if flags else ''}.",
        )


def _extent(results: Results) -> Iterator[Caveat]:
    """Which cases the rates cover."""
    settings, cases = results.settings, len(results.records)
    statuses = Counter(record.status for record in results.records)
    if ungraded := statuses["ungraded"]:
        yield Caveat(
            "ungraded",
            f"An outage or a fault in pytest-erbench left {counted(ungraded, 'case')} "
            "ungraded and out of the rates. The results file has the reasons.",
        )
    if settings.budget is not None:
        yield Caveat(
            "chosen by a gate",
            "A gate within a budget chose these cases, so the rate is not the regressor's rate.",
        )
    elif not results.complete:
        covered = counted(cases - ungraded, "case")
        yield Caveat("incomplete", f"This run is incomplete: it covers only {covered}.")
    if settings.shard:
        text = f"This is shard {settings.shard}; erbench merge joins the shards."
        yield Caveat(f"shard {settings.shard}", text)
    elif results.complete and results.is_part:
        text = f"Only {cases:,} of the {results.planned:,} cases were selected."
        yield Caveat(f"{cases} of {results.planned} cases", text)
    if left_out := results.environment.left_out:
        text = f"Warnings about the suites: {len(left_out):,}, such as: {left_out[0]}"
        yield Caveat("suite warnings", text)
    if unsupported := statuses["unsupported"]:
        text = f"An unsupported case counts as a miss, and this run has {unsupported:,}."
        yield Caveat("unsupported", text)


def _history(results: Results) -> Iterator[Caveat]:
    """Where the records come from, if not from one run."""
    if (source := results.environment.graded_from) and not source.export:
        yield Caveat(
            "graded from a table",
            f"The formulas were made elsewhere, on other data, and graded from {source.table}. "
            "Each R² is measured on fresh points of the law.",
        )
    if resumed := results.environment.resumed:
        text = f"This run was resumed, with {counted(resumed.cases, 'case')} kept from earlier."
        if changed := resumed.changed:
            text += f" The source of {', '.join(changed)} changed in between."
        elif resumed.unchecked:
            text += " Whether the code changed in between could not be checked."
        yield Caveat("resumed", text)
    if (regraded := results.environment.regraded) and regraded.cases:
        yield Caveat(
            "judged again",
            f"The stored formulas of {counted(regraded.cases, 'case')} were judged again, "
            f"and {regraded.changed:,} of the verdicts changed.",
        )


def joint_caveats(files: Sequence[NamedResults]) -> list[Caveat]:
    """Each file's caveats, with its name unless they hold for all; then how the files differ."""
    holders: dict[Caveat, list[str]] = {}
    for name, results in files:
        for caveat in caveats(results):
            holders.setdefault(caveat, []).append(name)
    own = [
        Caveat(tag, text if len(names) == len(files) else f"{', '.join(names)}: {text}")
        for (tag, text), names in holders.items()
    ]
    return [*own, *_unequal_terms(files), *_unequal_speeds(files), *_unequal_cases(files)]


def reference_caveats(files: Sequence[NamedResults], reference: Results) -> list[Caveat]:
    """How the machines differ. Each method's budget is stated beside its rate."""
    theirs = reference.environment
    speeds = []
    for name, results in files:
        machine = "This run's machine" if len(files) == 1 else f"The machine of {name}"
        ours = results.environment
        ratio = "an unknown share of the"
        if ours.speed and theirs.speed:
            ratio = f"{ours.speed / theirs.speed:.2f} times the"
        text = f"{machine} had {ratio} speed of the reference's ({theirs.cpu})."
        workers, cores = ours.workers, ours.cores
        if workers and cores and workers > cores:
            text += f" Its {workers} workers had only {cores} cores, so each fit got less than one."
        speeds.append(Caveat("machine speed", text))
    return speeds


def _unequal_terms(files: Sequence[NamedResults]) -> Iterator[Caveat]:
    (first_name, first), *others = files
    for name, results in others:
        if found := differing(first.settings, results.settings, LIMIT_SETTINGS):
            text = f"The settings differ ({contrast(found, first_name, name)})."
            yield Caveat("unequal settings", text)


def _unequal_speeds(files: Sequence[NamedResults]) -> Iterator[Caveat]:
    known = [(results.environment.speed, name) for name, results in files]
    speeds = sorted((speed, name) for speed, name in known if speed)
    if not speeds or speeds[-1][0] <= _LIKE_SPEEDS * speeds[0][0]:
        return
    (least, slowest), (most, fastest) = speeds[0], speeds[-1]
    if any(was_stopped_by_clock(record) for _, results in files for record in results.records):
        yield Caveat(
            "unequal machines",
            f"The clock stopped fits, and the machine of {fastest} was {most / least:.1f} times as "
            f"fast as that of {slowest}. Use one machine, or --erbench-evaluations.",
        )


def _unequal_cases(files: Sequence[NamedResults]) -> Iterator[Caveat]:
    sides = [own for _, results in files for own in by_regressor(results.records).values()]
    if sides[1:] and len(shared_cases(*sides)) < max(map(len, sides)):
        yield Caveat(
            "unequal cases",
            "The regressors do not all have the same cases. Each rate covers a regressor's own, "
            "and each test only those that its two share.",
        )
