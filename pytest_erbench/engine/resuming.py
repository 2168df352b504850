"""Take over the records of an earlier run, if its settings and its methods' files allow it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sized
from dataclasses import replace
from pathlib import Path

import msgspec

from ..analysis.comparable import changed_code, changed_terms, differing
from ..errors import UsageError
from ..options import Settings
from ..problems.case import Case
from ..problems.conditions import Axis
from ..problems.sampling import Infeasible, draw
from ..results.environment import Resumed
from ..results.file import read_results
from ..results.record import Record
from ..results.results import Results
from ..running.used_files import OUTPUT, inputs, read_again
from .plan import Job
from .regrade import regrade

_START_AGAIN = "Run as before, name another file, or leave out --erbench-resume to start again."


def resume(
    source: Path,
    run: Results,
    jobs: Mapping[str, Job],
    axes: Mapping[str, Axis],
    directory: Path,
    force: bool,
    notify: Callable[[str], None],
) -> Results:
    """`run`, which has no records yet, with those of `source` and a note of where they are from."""
    stored, run = _on_same_files(with_files_gathered(read_results(source)), run, directory)
    is_upgrade = stored.judge_version != run.judge_version
    earlier = regrade(stored) if is_upgrade else stored
    if found := changed_terms(earlier, run):
        raise UsageError(
            f"cannot resume {source}, as it has other settings: {_listed(found)}. {_START_AGAIN}"
        )
    labels = earlier.by_regressor().keys() & {spec.label for spec in run.settings.regressors}
    files = earlier.environment.changed_files(run.environment)
    new_code = {
        label: f"the code of {label} has changed"
        + (f" ({how})" if (how := _listed(versions) or ", ".join(files[label][:3])) else "")
        for label, versions in changed_code(earlier, run).items()
    }
    changed = ({} if force else new_code) | _new_set_ups(earlier, run)
    refused = {label: why for label, why in changed.items() if label in labels}
    # The two sides of a git ref are one comparison, so they are kept or refused together.
    if refused and (refused.keys() == labels or run.settings.against):
        mix = " --erbench-force-resume mixes old and new code." if new_code and not force else ""
        raise UsageError(
            f"cannot resume {source}, as {'; '.join(refused.values())}. {_START_AGAIN}{mix}"
        )

    kept = []
    for record in earlier.records:
        if record.id not in jobs:
            found = differing(earlier.settings, run.settings)
            raise UsageError(
                f"cannot resume {source}, as this run would drop cases such as {record.id} "
                f"({_listed(found) or 'the equations or node ids differ'}). {_START_AGAIN}"
            )
        is_same = _is_of(record, jobs[record.id].case, axes)
        # An upgrade may have corrected a problem, and then its case is simply fitted again.
        if not is_same and not is_upgrade:
            raise UsageError(
                f"cannot resume {source}, as {record.case} has changed. {_START_AGAIN}"
            )
        # A search cannot be judged again without its fits.
        is_graded = record.status != "ungraded" and not (record.is_search and is_upgrade)
        if is_same and is_graded and record.regressor not in refused:
            kept.append(record)
    for label, why in refused.items():
        notify(f"{label} is not resumed but fitted again, as {why}")
    if not kept:
        return run

    then, now = earlier.environment, run.environment
    labels -= refused.keys()
    before = then.resumed or Resumed(cases=0)
    is_checked = labels <= then.files.keys() & now.files.keys()
    resumed = Resumed(
        cases=len(kept),
        at=now.started,
        changed=sorted(labels & {*new_code, *before.changed}),
        unchecked=before.unchecked or not is_checked,
    )
    now = replace(now, started=then.started, regraded=then.regraded, resumed=resumed)
    if is_mostly_done(kept, jobs):
        now = replace(now, cpu=then.cpu, cores=then.cores, speed=then.speed, workers=then.workers)
    return replace(run, records=kept, environment=now)


def with_files_gathered(results: Results) -> Results:
    """Each record brings the files that its fit was the first to use. They join the environment."""
    files = {label: dict(each) for label, each in results.environment.files.items()}
    for record in results.records:
        for name, digest in (record.used_files or {}).items():
            known = files.setdefault(record.regressor, {})
            # A file counts as it was when it was first used, unless any process wrote it.
            if name not in known or digest == OUTPUT:
                known[name] = digest
    files = {label: inputs(each) for label, each in files.items()}
    sources = results.environment.sources | {label: _digest(each) for label, each in files.items()}
    records = [
        msgspec.structs.replace(record, used_files=None) if record.used_files else record
        for record in results.records
    ]
    return replace(results, records=records).with_environment(files=files, sources=sources)


def _digest(files: dict[str, str]) -> str:
    """Of the contents alone, so it does not depend on where the method is kept."""
    return hashlib.sha256(" ".join(sorted(files.values())).encode()).hexdigest()[:16]


def _on_same_files(earlier: Results, run: Results, directory: Path) -> tuple[Results, Results]:
    """Both, made comparable, although `run` has so far only loaded its methods."""
    then, now = dict(earlier.environment.files), dict(run.environment.files)
    for spec in run.settings.regressors:
        if (label := spec.label) in then and label in now:
            # In this process, the caller's modules cannot be told from the method's.
            added = () if run.settings.in_process else filter(_is_project_module, now[label])
            now[label] = read_again(then[label], now[label], spec.project_folder(directory))
            then[label] = dict.fromkeys(added, "unused") | then[label]
    return earlier.with_environment(files=then), run.with_environment(files=now)


def _is_project_module(name: str) -> bool:
    """Other files that are new to a run may be what the earlier one wrote."""
    return not Path(name).is_absolute() and name.endswith((".py", ".so", ".pyd"))


def _is_of(record: Record, case: Case, axes: Mapping[str, Axis]) -> bool:
    """Only the data show whether a user's axis still does the same."""
    if record.fingerprint != case.fingerprint:
        return False
    try:
        return record.data_digest is None or record.data_digest == draw(case, axes).digest
    except Infeasible:
        return False


def is_mostly_done(kept: Sized, jobs: Sized) -> bool:
    """Whether over half of the jobs were resumed. The results then describe the earlier machine."""
    return 2 * len(kept) > len(jobs)


def _new_set_ups(earlier: Results, run: Results) -> dict[str, str]:
    """By label, how a regressor's spec or parameters differ."""
    found = {
        spec.label: differing(Settings(regressors=(before,)), Settings(regressors=(spec,)))
        for spec in run.settings.regressors
        if (before := earlier.spec_of(spec.label))
    }
    return {label: _listed(changes) for label, changes in found.items() if changes}


def _listed(differences: Mapping[str, tuple[str, str]]) -> str:
    return "; ".join(f"{name} was {was}, not {now}" for name, (was, now) in differences.items())
