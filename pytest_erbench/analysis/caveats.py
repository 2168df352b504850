"""What a reader must know about a run before reading its rates. Every format shows this list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..results.results import Results
from .statistics import has_other_rule
from .subset import selection_flags, subsets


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
        yield Caveat("hints", "Hints were on: variable names and descriptions were given.")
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
            f"A fault in pytest-erbench, not in the regressor, left {_cases(ungraded)} ungraded "
            "and out of the rates. The results file has the reasons.",
        )
    if settings.budget is not None:
        yield Caveat(
            "chosen by a gate",
            "A gate within a budget chose these cases, so the rate is not the regressor's rate.",
        )
    elif not results.complete:
        covered = _cases(cases - ungraded)
        yield Caveat("incomplete", f"This run is incomplete: it covers only {covered}.")
    if settings.shard:
        text = f"This is shard {settings.shard}; erbench merge joins the shards."
        yield Caveat(f"shard {settings.shard}", text)
    elif results.complete and cases < (results.planned or 0):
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
        text = f"This run was resumed, with {_cases(resumed.cases)} kept from earlier."
        if changed := resumed.changed:
            text += f" The source of {', '.join(changed)} changed in between."
        elif resumed.unchecked:
            text += " Whether the code changed in between could not be checked."
        yield Caveat("resumed", text)
    if (regraded := results.environment.regraded) and regraded.cases:
        yield Caveat(
            "judged again",
            f"The stored formulas of {_cases(regraded.cases)} were judged again, "
            f"and {regraded.changed:,} of the verdicts changed.",
        )


def _cases(number: int) -> str:
    return "1 case" if number == 1 else f"{number:,} cases"
