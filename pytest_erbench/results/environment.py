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
    shared_files: dict[str, list[str]] = field(default_factory=dict)
    """By label, the files that both sides of `against` used although the change touches them."""
    regressors: dict[str, str | None] = field(default_factory=dict)
    """Each one's version, by label."""
    sources: dict[str, str | None] = field(default_factory=dict)
    """A digest of each one's code, by label."""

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

    def to_json(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self).items() if v is not None or k in _WRITTEN_AS_NULL}
