"""Join the shards of one run into the results that a single run would have given."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..errors import UsageError
from ..results.environment import Environment, Regraded, Resumed
from ..results.results import Results, shard_numbers
from .comparable import Differences, NamedResults, changed_code, contrast, differing

_MOST_NAMED = 20


def merge_shards(shards: Sequence[NamedResults]) -> Results:
    """Raises one UsageError that names everything that keeps the shards from being a whole run."""
    faults = list(_foreign(shards)) or [*_gaps_and_overlaps(shards), *_unfinished(shards)]
    if faults := faults or list(_repeated_cases(shards)):
        listed = "".join(f"\n  {fault}" for fault in faults[:_MOST_NAMED])
        rest = f"\n  ... and {len(faults) - _MOST_NAMED} more" if faults[_MOST_NAMED:] else ""
        raise UsageError(f"these files are not the shards of one whole run:{listed}{rest}")
    ordered = sorted((results for _, results in shards), key=_numbers)
    records = sorted((record for shard in ordered for record in shard.records), key=lambda r: r.id)
    first = ordered[0]
    settings = replace(first.settings, shard=None)
    environment = _environment([shard.environment for shard in ordered])
    return replace(first, settings=settings, records=records, environment=environment, gate=None)


def _environment(shards: Sequence[Environment]) -> Environment:
    """The first shard's, with their median speed, and what any had used, resumed or regraded."""
    files: dict[str, dict[str, str]] = {}
    shared: dict[str, list[str]] = {}
    for shard in shards:
        files |= {label: files.get(label, {}) | each for label, each in shard.files.items()}
        shared |= {
            label: sorted({*shared.get(label, ()), *each})
            for label, each in shard.shared_files.items()
        }
    merged = replace(shards[0], files=files, shared_files=shared)
    if speeds := [shard.speed for shard in shards if shard.speed]:
        merged = replace(merged, speed=round(statistics.median(speeds), 2))
    if resumes := [shard.resumed for shard in shards if shard.resumed]:
        resumed = Resumed(
            cases=sum(each.cases for each in resumes),
            changed=sorted({label for each in resumes for label in each.changed}),
            unchecked=any(each.unchecked for each in resumes),
        )
        merged = replace(merged, resumed=resumed)
    if regrades := [shard.regraded for shard in shards if shard.regraded]:
        regraded = Regraded(
            cases=sum(each.cases for each in regrades),
            changed=sum(each.changed for each in regrades),
        )
        merged = replace(merged, regraded=regraded)
    return merged


def _numbers(results: Results) -> tuple[int, int]:
    return shard_numbers(results.settings)


def _foreign(shards: Sequence[NamedResults]) -> Iterator[str]:
    whole = [name for name, results in shards if results.settings.shard is None]
    if whole and len(shards) > 1:
        for name in whole:
            yield f"{name} is no shard: its run had no --erbench-shard. Leave it out."
        return
    (first_name, first), *others = shards
    for name, results in others:
        if found := _differences(first, results):
            yield (
                f"{name} is of another run than {first_name} "
                f"({contrast(found, first_name, name)}). Run all shards with the same options."
            )


def _differences(first: Results, second: Results) -> Differences:
    found = differing(replace(first.settings, shard=None), replace(second.settings, shard=None))
    for label, versions in changed_code(first, second).items():
        found |= versions or {f"code of {label}": ("one", "another")}
    sizes = {
        "number of shards": (_numbers(first)[1], _numbers(second)[1]),
        "cases in all shards": (first.planned, second.planned),
    }
    return found or {name: (str(a), str(b)) for name, (a, b) in sizes.items() if a != b}


def _gaps_and_overlaps(shards: Sequence[NamedResults]) -> Iterator[str]:
    parts = _numbers(shards[0][1])[1]
    holders: dict[int, list[str]] = {}
    for name, results in shards:
        holders.setdefault(_numbers(results)[0], []).append(name)
    for part, names in sorted(holders.items()):
        if len(names) > 1:
            yield f"shard {part}/{parts} overlaps: it is in {' and '.join(names)}. Give it once."
    for part in range(1, parts + 1):
        if part not in holders:
            shard = f"{part}/{parts}"
            yield f"shard {shard} is missing. Give its file, or run it: --erbench-shard={shard}."


def _unfinished(shards: Sequence[NamedResults]) -> Iterator[str]:
    for name, results in shards:
        if not results.complete:
            part, parts = _numbers(results)
            yield f"shard {part}/{parts} ({name}) is incomplete. Finish it with --erbench-resume."


def _repeated_cases(shards: Sequence[NamedResults]) -> Iterator[str]:
    holders: dict[str, str] = {}
    for name, results in shards:
        for record in results.records:
            if holders.setdefault(record.id, name) != name:
                yield (
                    f"{holders[record.id]} and {name} overlap: both hold {record.id}. "
                    "Run all shards with the same options and suite files."
                )
                break
