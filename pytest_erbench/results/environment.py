"""Where, when and from what a run's records were made."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, NotRequired, TypedDict

_WRITTEN_AS_NULL = ("cpu", "cores", "speed", "commit")


class Coverage(TypedDict):
    """How many of a suite's equations there are, the filters left, and the sample took."""

    equations: int
    eligible: int
    chosen: int
    levels: NotRequired[dict[str, int]]
    """If it was sampled: the number of eligible equations at each level of complexity."""
    sampled: NotRequired[dict[str, int]]
    """If it was sampled: the level of each chosen equation."""


@dataclass(frozen=True, kw_only=True)
class Resumed:
    cases: int
    """How many were kept."""
    at: str | None = None
    changed: list[str] = field(default_factory=list)
    """The regressors whose code changed in between."""
    unchecked: bool = False
    """Whether a change of code could have gone unseen."""


@dataclass(frozen=True, kw_only=True)
class Regraded:
    cases: int
    changed: int


@dataclass(frozen=True, kw_only=True)
class GradedFrom:
    table: str
    export: bool = False
    """Whether the formulas were fitted to our own exported data."""


@dataclass(frozen=True, kw_only=True)
class Environment:
    """Every field has a default, since files of other releases and kinds lack some."""

    started: str | None = None

    # The machine that made most of the fits.
    python: str | None = None
    platform: str | None = None
    cpu: str | None = None
    cores: int | None = None
    speed: float | None = None
    workers: int | None = None

    # The code.
    packages: dict[str, str] = field(default_factory=dict)
    commit: str | None = None
    against: str | None = None
    """The commit of `--erbench-against`."""
    against_ahead: int = 0
    """How many commits that one has which the checked-out commit lacks."""
    shared_files: dict[str, list[str]] = field(default_factory=dict)
    """By label, the files that both sides of `against` used although the change touches them."""
    regressors: dict[str, str | None] = field(default_factory=dict)
    """Each one's version, by label."""
    takes_no_hints: list[str] = field(default_factory=list)
    """The labels of those whose `fit` names none of the hints."""
    sources: dict[str, str | None] = field(default_factory=dict)
    """One digest of all the `files` of each."""
    files: dict[str, dict[str, str]] = field(default_factory=dict)
    """The digest of each of its own files that it used, by label. Older releases kept none."""

    # The cases.
    suites: dict[str, str] = field(default_factory=dict)
    """Each one's spec, by name."""
    coverage: dict[str, Coverage] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    overridden: list[str] = field(default_factory=list)
    """The options that both the ini file and the command line set."""

    # Where the records come from, if not from one run.
    resumed: Resumed | None = None
    regraded: Regraded | None = None
    graded_from: GradedFrom | None = None

    def changed_files(self, other: Environment) -> dict[str, list[str]]:
        """The regressors whose code or data is known to differ, and the files that show it."""
        found = {}
        for label in self.files.keys() & other.files.keys():
            ours, theirs = self.files[label], other.files[label]
            if names := [name for name in ours if theirs.get(name, ours[name]) != ours[name]]:
                found[label] = names
        for label in self.sources.keys() - self.files.keys() - other.files.keys():
            if self.sources[label] and other.sources.get(label) not in (None, self.sources[label]):
                found[label] = []
        return found

    def to_json(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self).items() if v is not None or k in _WRITTEN_AS_NULL}
