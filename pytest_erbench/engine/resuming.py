"""Take over what an earlier run finished, if it is the same run."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from dataclasses import replace
from pathlib import Path

from ..analysis.comparable import changed_sources, differing, differing_versions
from ..errors import UsageError
from ..results.environment import Resumed
from ..results.file import read_results
from ..results.results import Results
from .plan import Job
from .regrade import regrade

_START_AGAIN = "Run with those, name another file, or leave out --erbench-resume to start again."


def resume(source: Path, run: Results, jobs: Mapping[str, Job], force: bool) -> Results:
    """`run`, which has no records yet, with those of `source` and a note of where they are from."""
    stored = read_results(source)
    is_upgrade = stored.judge_version != run.judge_version
    earlier = regrade(stored) if is_upgrade else stored
    versions = differing_versions(earlier, run)
    if found := differing(earlier.settings, run.settings) | ({} if force else versions):
        listed = "; ".join(f"{name} was {was}, not {now}" for name, (was, now) in found.items())
        raise UsageError(
            f"cannot resume {source}, as it has other settings: {listed}. {_START_AGAIN}"
        )
    changed = changed_sources(earlier, run)
    if changed and not force:
        raise UsageError(
            f"cannot resume {source}, as the code of {', '.join(changed)} has changed since. Leave "
            "out --erbench-resume to start again, or add --erbench-force-resume to mix the two."
        )
    kept = []
    for record in earlier.records:
        is_same = record.id in jobs and jobs[record.id].case.fingerprint == record.fingerprint
        # An upgrade may have corrected a problem, and then its case is simply fitted again.
        if not is_same and not (is_upgrade and record.id in jobs):
            raise UsageError(
                f"cannot resume {source}, as it has other cases: {record.id} has changed or "
                f"is not in this run. {_START_AGAIN}"
            )
        # A search cannot be judged again without its fits.
        if is_same and record.status != "ungraded" and not (record.is_search and is_upgrade):
            kept.append(record)
    if not kept:
        return run
    then, now = earlier.environment, run.environment
    resumed = Resumed(
        cases=len(kept),
        at=now.started,
        changed=sorted({*changed, *(then.resumed.changed if then.resumed else ())}),
        unchecked=not all(each.sources and all(each.sources.values()) for each in (then, now)),
    )
    now = replace(now, started=then.started, regraded=then.regraded, resumed=resumed)
    if is_mostly_done(kept, jobs):
        now = replace(now, cpu=then.cpu, cores=then.cores, speed=then.speed, workers=then.workers)
    return replace(run, records=kept, environment=now)


def is_mostly_done(kept: Sized, jobs: Sized) -> bool:
    """Results describe the machine that made most of their fits."""
    return 2 * len(kept) > len(jobs)
