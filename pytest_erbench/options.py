"""Every option, declared once.

The pytest flags, the ini keys, the keywords of `run`, the replay commands and what makes two runs
comparable all follow from these fields. Every pytest run loads this module, so it imports little.
"""

# ruff: noqa: RUF009
from __future__ import annotations

import dataclasses
import enum
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .running.specs import RegressorSpec

DEFAULT_SUITES = ("smoke",)
PROTOCOL_RULE = "protocol"
"""In place of one pass rule: each case has its protocol's own."""


class Role(enum.Flag):
    """What an option has a say in."""

    NONE = 0
    SELECTS = enum.auto()
    """Which cases there are."""
    TASK = enum.auto()
    """What it means to pass. Runs that differ in this are never paired."""
    LIMIT = enum.auto()
    """It may cost or win a case, but a user may want to measure just that."""
    REPLAY = enum.auto()
    """A command that runs one case again must repeat it."""
    SEARCH = enum.auto()
    """A command that runs one search again must repeat it."""


@dataclass(frozen=True)
class Option:
    kind: type
    """`tuple` for an option that can be repeated."""
    metavar: str
    help: str
    role: Role = Role.NONE
    positive: bool = False
    commas: bool = False
    """Whether one value may hold several, between commas."""
    choices: tuple[str, ...] = ()
    name: str = ""
    """The keyword of `run`; by default, the field's name."""
    field: str = ""

    @property
    def flag(self) -> str:
        prefix = "--" if self.name.startswith("regressor") else "--erbench-"
        return prefix + self.name.replace("_", "-")

    @property
    def argparse_keywords(self) -> dict[str, Any]:
        """An absent flag gives None. A path stays text, since xdist can send only plain values."""
        if self.kind is bool:
            return {"action": "store_true", "default": None}
        if self.kind is tuple:
            return {"action": "append", "metavar": self.metavar}
        return {"type": str if self.kind is Path else self.kind, "metavar": self.metavar}


def _option(
    default: Any, kind: type, metavar: str, help: str, role: Role = Role.NONE, **more: Any
) -> Any:
    option = Option(kind, metavar, help, role, **more)
    return dataclasses.field(default=default, metadata={"option": option})


_DECIDES = Role.TASK | Role.REPLAY
_LIMITS = Role.LIMIT | Role.REPLAY


# fmt: off
@dataclass(frozen=True, kw_only=True)
class RegressorOptions:
    """The regressors as they were typed. `Settings.regressors` has what they come to."""

    regressor: tuple[str, ...] = _option(
        (), tuple, "[LABEL=]SPEC",
        "The method to grade: a registered name, module:Object, file.py:Object, srbench:DIR "
        "or cmd:COMMAND. Repeatable.")
    regressor_param: tuple[str, ...] = _option(
        (), tuple, "[LABEL.]KEY=VALUE",
        "A constructor argument; VALUE is a Python literal, else a string. Repeatable.")
    regressor_sweep: tuple[str, ...] = _option(
        (), tuple, "[LABEL.]KEY=V1,V2,...",
        "Run a regressor at several values of a parameter, and compare each with the first.")
    regressor_python: tuple[str, ...] = _option(
        (), tuple, "[LABEL=]COMMAND",
        "Run the regressor under another interpreter, such as 'micromamba run -p env python'.")
    regressor_dialect: tuple[str, ...] = _option(
        (), tuple, "[LABEL=]NAME",
        "Read the regressor's formulas in this dialect, such as pysr or e2e.")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What decides a run's cases and verdicts. Its results file stores them."""

    regressors: tuple[RegressorSpec, ...] = ()
    suites: tuple[str, ...] = _option(
        DEFAULT_SUITES, tuple, "NAME_OR_FILE",
        "Equations: a name from `erbench list`, fresh:N[:NAME], or a TOML or CSV file. Repeatable "
        "or comma-separated. Default: smoke.", Role.SELECTS, name="suite")
    skip_bad_rows: bool = _option(
        False, bool, "",
        "Leave out the equations of a suite file that cannot be read, with a warning.", Role.REPLAY)
    complexity: str | None = _option(
        None, str, "RANGE",
        "Only equations with this many operators, such as 3, 1-5 or 8-.", Role.SELECTS)
    variables: str | None = _option(
        None, str, "RANGE",
        "Only equations with this many variables, such as 2 or 1-3.", Role.SELECTS)
    columns: int | None = _option(
        None, int, "N",
        "For a method that takes at most N columns: no larger equation, and no irrelevant column "
        "beyond that.", Role.SELECTS, positive=True)
    fields: tuple[str, ...] = _option(
        (), tuple, "FIELD",
        "Only equations of this field, such as chemistry. Repeatable or comma-separated.",
        Role.SELECTS, commas=True, name="field")
    operators: tuple[str, ...] = _option(
        (), tuple, "NAME,...",
        "Only equations that need no operators but these, such as add,sub,mul,div,sin.",
        Role.SELECTS, commas=True)
    sample: int | None = _option(
        None, int, "N",
        "N equations in all, spread over suites and complexity; the same N for a seed.",
        Role.SELECTS, positive=True)
    axes: tuple[str, ...] = _option(
        ("quick",), tuple, "AXIS[=LEVEL,...]",
        "Conditions beside the base: quick (default), none, all, or one of dimension, samples, "
        "distribution, domain, noise, relative-noise, input-noise, outliers, twin, trajectories, "
        "gaps. Repeatable.",
        Role.SELECTS, name="axis")
    grid: bool = _option(
        False, bool, "", "Cross the chosen axes instead of moving one at a time.", Role.SELECTS)
    protocol: str | None = _option(
        None, str, "NAME",
        "A published set-up in place of the default axes: erbench, srbench or hypatiax.",
        Role.SELECTS)
    seeds: int = _option(1, int, "N", "Repeats of each condition. Default: 1.", positive=True)
    seed: int = _option(0, int, "S", "The master seed. Default: 0.", Role.SELECTS | Role.REPLAY)
    shard: str | None = _option(
        None, str, "I/N", "Run part I (from 1) of N; `erbench merge` joins them.", Role.SELECTS)
    timeout: float = _option(
        60.0, float, "SECONDS",
        "Hard limit on one fit; a method's own time_limit is 0.8 of it. Default: 60.",
        _LIMITS, positive=True)
    seconds: float | None = _option(
        None, float, "N",
        "A budget in time for each fit, passed as time_limit and max_seconds. It lifts the "
        "libraries' own caps, and the timeout defaults to a quarter more.", _LIMITS, positive=True)
    evaluations: int | None = _option(
        None, int, "N",
        "A budget for each fit that does not depend on the machine, passed as max_evaluations.",
        _LIMITS, positive=True)
    memory: float | None = _option(
        None, float, "GB", "Hard limit on the memory of a regressor's processes. Default: none.",
        _LIMITS, positive=True)
    stop: str | None = _option(
        None, str, "found",
        "End a fit once a candidate is the law. This measures what is found, not final answers.",
        _DECIDES, choices=("found",))
    in_process: bool = _option(
        False, bool, "",
        "Fit inside pytest's own process, with no limits, for a debugger. --pdb implies it.",
        Role.LIMIT)
    judge: str = _option(
        "default", str, "NAME", "default, or sympy for the literature's round-and-simplify rule.",
        _DECIDES, choices=("default", "sympy"))
    require: str = _option(
        "recovered", str, "RULE",
        "What passes: recovered (default), exact, form, r2:0.9999 or extrapolation:0.99.", _DECIDES)
    hints: bool = _option(
        False, bool, "",
        "Give the regressor real variable names, units and a description. Shown in every report.",
        _DECIDES)
    perturb: int | None = _option(
        None, int, "FITS",
        "Search for the mildest change to the data that breaks the method, with at most this "
        "many fits for each equation; 150 is a good budget.",
        Role.SELECTS | Role.LIMIT | Role.SEARCH, positive=True)
    perturb_kinds: tuple[str, ...] = _option(
        (), tuple, "KIND,...", "The perturbations to try. Default: those that lose no information.",
        Role.LIMIT | Role.SEARCH, commas=True)
    perturb_replay: str | None = _option(
        None, str, "PERTURBATION",
        "Run just this perturbation, as a finding's replay command gives it.")
    budget: str | None = _option(
        None, str, "N|TIME",
        "Gate in at most N fits, or in a time such as 10m: run the cases that tell most, and stop "
        "when the answer is clear.")
    against: str | None = _option(
        None, str, "GIT_REF", "Gate against the code at this commit, fitted in the same run.")
    reference: bool = _option(
        False, bool, "",
        "Rank the method among shipped results of well-known ones, on feynman and 150 generated "
        "laws. It keeps its own limits, and misses do not fail the run.", Role.REPLAY)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What is done with the records: the gate and the files. None of these changes a record."""

    min_recovery: float | None = _option(
        None, float, "RATE", "Gate on the pass rate, from 0 to 1; 0 means report only.")
    baseline: Path | None = _option(None, Path, "FILE", "Gate against an earlier results file.")
    update_baseline: bool = _option(
        False, bool, "", "Write the file of --erbench-baseline anew, and say what changed.")
    force_update: bool = _option(
        False, bool, "", "Update the baseline even though it would then guard much less.")
    gate: str | None = _option(
        None, str, "paired|strict",
        "Against a baseline: fail on a significant drop (paired, default) or on any lost case.",
        choices=("paired", "strict"))
    max_slowdown: float | None = _option(
        None, float, "FACTOR",
        "Against a baseline: also fail if fits take over FACTOR times as long.")
    json: Path | None = _option(None, Path, "FILE", "Write the results file.")
    html: Path | None = _option(None, Path, "FILE", "Write a self-contained HTML report.")
    markdown: Path | None = _option(None, Path, "FILE", "Write a short Markdown report.")
    resume: bool = _option(
        False, bool, "",
        "Keep the cases that the --erbench-json file already has, and run the rest.")
    force_resume: bool = _option(
        False, bool, "", "Resume even though the regressor's code has changed.")

    @property
    def writes_baseline(self) -> bool:
        return self.update_baseline or self.force_update
# fmt: on


def default_timeout(seconds: float | None) -> float:
    """A method needs some time beyond its budget to stop and to answer."""
    return Settings.timeout if seconds is None else 1.25 * seconds


def options_of(group: type) -> list[Option]:
    return [
        dataclasses.replace(option, name=option.name or field.name, field=field.name)
        for field in dataclasses.fields(group)
        if (option := field.metadata.get("option"))
    ]


@functools.cache
def settings_with(role: Role) -> list[Option]:
    """The settings that have any of these roles."""
    return [option for option in options_of(Settings) if option.role & role]


OPTIONS = {
    option.name: option
    for group in (RegressorOptions, Settings, RunOptions)
    for option in options_of(group)
}
