"""What a run makes of the files that its methods used: a check on resuming, and on a git ref."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from ..gate import earlier_label
from ..results.results import Results
from ..running.specs import RegressorSpec
from ..running.used_files import inputs, merged, read_again
from .earlier_code import EarlierCode


def gathered(results: Results) -> Results:
    """Each record brings the files that its fit was the first to use. They join the environment."""
    files = dict(results.environment.files)
    brought: dict[str, list[dict[str, str]]] = {}
    for record in results.records:
        if record.used_files:
            brought.setdefault(record.regressor, []).append(record.used_files)
    for label, parts in brought.items():
        files[label] = merged([files.get(label, {}), *parts])
    files = {label: inputs(each) for label, each in files.items()}
    sources = results.environment.sources | {label: _digest(each) for label, each in files.items()}
    records = [
        msgspec.structs.replace(record, used_files=None) if record.used_files else record
        for record in results.records
    ]
    environment = replace(results.environment, files=files, sources=sources)
    return replace(results, records=records, environment=environment)


def on_same_files(earlier: Results, run: Results, directory: Path) -> tuple[Results, Results]:
    """Both, made comparable, although `run` has so far only loaded its methods."""
    then, now = dict(earlier.environment.files), dict(run.environment.files)
    for spec in run.settings.regressors:
        if (label := spec.label) in then and label in now:
            # In this process, the caller's modules cannot be told from the method's.
            added = () if run.settings.in_process else filter(_is_project_module, now[label])
            now[label] = read_again(then[label], now[label], spec.project_folder(directory))
            then[label] = dict.fromkeys(added, "unused") | then[label]
    return _with_files(earlier, then), _with_files(run, now)


def _is_project_module(name: str) -> bool:
    """Other files that are new to a run may be what the earlier one wrote."""
    return not Path(name).is_absolute() and name.endswith((".py", ".so", ".pyd"))


def _with_files(results: Results, files: dict[str, dict[str, str]]) -> Results:
    return replace(results, environment=replace(results.environment, files=files))


def check_apart(run: Results, code: EarlierCode, directory: Path) -> None:
    """Refuse what loading has shown. A program has used nothing yet but the files that it names."""
    for spec, old, files in _sides(run, code, directory):
        code.check_apart(spec.label, files, not (spec.changes(old) or spec.is_program))


def with_shared_files(results: Results, code: EarlierCode, directory: Path) -> Results:
    found = {
        spec.label: shared
        for spec, old, files in _sides(results, code, directory)
        if (shared := code.shared(files, is_same_set_up=not spec.changes(old)))
    }
    return replace(results, environment=replace(results.environment, shared_files=found))


def _sides(
    results: Results, code: EarlierCode, directory: Path
) -> Iterator[tuple[RegressorSpec, RegressorSpec, list[Path]]]:
    """Each regressor, its old side, and the files that the old side used."""
    specs = {spec.label: spec for spec in results.settings.regressors}
    for spec in specs.values():
        if old := specs.get(earlier_label(spec.label, code.ref)):
            folder, names = old.project_folder(directory), results.environment.files.get(old.label)
            yield spec, old, [folder / name for name in names or ()]


def _digest(files: dict[str, str]) -> str:
    """Of the contents alone, so it does not depend on where the method is kept."""
    return hashlib.sha256(" ".join(sorted(files.values())).encode()).hexdigest()[:16]
