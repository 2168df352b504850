"""What a runner is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ..problems.domain import Array

_TOLD_SHARE = 0.8

FitStatus: TypeAlias = Literal[
    "ok", "invalid", "error", "crash", "timeout", "unsupported", "ungraded", "interrupted", "misuse"
]
IsLaw: TypeAlias = Callable[[str, Any, bool], bool]
"""Whether a formula is the law, given its dialect and whether the method took the hinted names."""


@dataclass(frozen=True, slots=True)
class Limits:
    timeout: float = 60.0
    memory_gb: float | None = None
    threads: int = 1
    startup: float = 1800.0
    """Seconds for the import, and again for `warm_up`."""
    evaluations: int | None = None
    grace: float = 2.0
    """The fewest seconds that an interrupted fit gets to stop, before its process is killed."""
    seconds: float | None = None
    """A budget in time, which a regressor is meant to use up."""

    @property
    def time_limit(self) -> float:
        """What the regressor is told, which leaves it time to stop and to answer."""
        return self.seconds or round(_TOLD_SHARE * self.timeout, 9)


@dataclass(frozen=True, slots=True)
class RegressorInfo:
    version: str | None
    files: Mapping[str, str] | None = None
    """The digest of each of its own files that it used while it was loaded, if it was."""
    warms_up: bool = False
    takes_evaluations: bool = False
    takes_hints: bool | None = None


@dataclass(frozen=True, slots=True)
class FitRequest:
    """All that a regressor is sent. `predict` is called on `probe`."""

    X: Array
    y: Array
    seed: int
    probe: Array
    variable_names: Sequence[str] | None = None
    description: str | None = None
    units: Mapping[str, Any] | None = None
    trajectories: Sequence[tuple[Array, Array]] | None = None
    """For a system, the times and the states behind X."""
    state: int | None = None


@dataclass(frozen=True, slots=True)
class Candidate:
    """A method's best formula so far, and what the fit had used when it was reported."""

    formula: str
    seconds: float
    evaluations: int | None = None


@dataclass(frozen=True, slots=True)
class FitResult:
    """The first line of `message` sums the result up. With `ok`, the message is a warning.

    The status `interrupted` means that something outside ended the fit, so it says nothing about
    the method. `misuse` is raised as a UsageError, and so never returned.
    """

    status: FitStatus
    formula: str | None = None
    dialect: Any = None
    predicted: Array | None = None
    front: list[str] | None = None
    details: dict[str, Any] = field(default_factory=dict)
    message: str = ""
    output: str = ""
    seconds: float = 0.0
    cpu_seconds: float | None = None
    optional_failed: bool = False
    """Whether the message tells of a fault in `on_candidate`, or in a method after the formula."""
    changed_inputs: bool = False
    took_names: bool = False
    trace: tuple[Candidate, ...] | None = None
    """The candidates in order, thinned if there were many. None if none was reported."""
    evaluations: int | None = None
    stopped: Literal["clock", "found"] | None = None
