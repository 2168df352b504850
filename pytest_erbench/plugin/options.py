"""The command-line options and their twins in the ini file."""

from __future__ import annotations

from typing import Any, NamedTuple

import pytest


class Option(NamedTuple):
    flag: str
    kind: type
    metavar: str
    help: str

    @property
    def name(self) -> str:
        """The option's `dest`, and the name of its ini twin."""
        return "erbench_" + self.flag[2:].removeprefix("erbench-").replace("-", "_")

    @property
    def ini_names(self) -> list[str]:
        """The `--regressor` flags have a twin both with the prefix and without."""
        plain = self.flag[2:].replace("-", "_")
        return [plain] if plain.startswith("erbench") else [self.name, plain]


# fmt: off
OPTIONS = (
    Option("--erbench", bool, "",
           "Run the equation-recovery cases; with paths, those tests too."),
    Option("--regressor", list, "[LABEL=]SPEC",
           "The method to grade: a registered name, module:Object, file.py:Object, srbench:DIR "
           "or cmd:COMMAND. Repeatable."),
    Option("--regressor-param", list, "[LABEL.]KEY=VALUE",
           "A constructor argument; VALUE is a Python literal, else a string. Repeatable."),
    Option("--regressor-python", list, "[LABEL=]COMMAND",
           "Run the regressor under another interpreter, such as 'micromamba run -p env python'."),
    Option("--erbench-suite", list, "NAME_OR_FILE",
           "Equations: a name from `erbench list`, fresh:N, or a TOML or CSV file. Repeatable or "
           "comma-separated. Default: smoke."),
    Option("--erbench-skip-bad-rows", bool, "",
           "Leave out the equations of a suite file that cannot be read, with a warning."),
    Option("--erbench-complexity", str, "RANGE",
           "Only equations with this many operators, such as 3, 1-5 or 8-."),
    Option("--erbench-variables", str, "RANGE",
           "Only equations with this many variables, such as 2 or 1-3."),
    Option("--erbench-field", list, "FIELD",
           "Only equations of this field, such as chemistry. Repeatable or comma-separated."),
    Option("--erbench-sample", int, "N",
           "N equations in all, spread over suites and complexity; the same N for a seed."),
    Option("--erbench-axis", list, "AXIS[=LEVEL,...]",
           "Conditions beside the base: quick (default), none, all, or one of dimension, samples, "
           "distribution, domain, noise, relative-noise, input-noise, outliers. Repeatable."),
    Option("--erbench-grid", bool, "",
           "Cross the chosen axes instead of moving one at a time."),
    Option("--erbench-protocol", str, "NAME",
           "A published set-up in place of the default axes: erbench, srbench or hypatiax."),
    Option("--erbench-seeds", int, "N", "Repeats of each condition. Default: 1."),
    Option("--erbench-seed", int, "S", "The master seed. Default: 0."),
    Option("--erbench-timeout", float, "SECONDS",
           "Hard limit on one fit; a method's own time_limit is 0.8 of it. Default: 60."),
    Option("--erbench-memory", float, "GB",
           "Hard limit on the memory of a regressor's processes. Default: none."),
    Option("--erbench-in-process", bool, "",
           "Fit inside pytest's own process, with no limits, for a debugger. --pdb implies it."),
    Option("--erbench-require", str, "RULE",
           "What passes: recovered (default), exact, form, r2:0.9999 or extrapolation:0.99."),
    Option("--erbench-judge", str, "NAME",
           "default, or sympy for the literature's round-and-simplify rule."),
    Option("--erbench-hints", bool, "",
           "Give the regressor real variable names and a description. Shown in every report."),
    Option("--erbench-min-recovery", float, "RATE",
           "Gate on the pass rate, from 0 to 1; 0 means report only."),
    Option("--erbench-baseline", str, "FILE", "Gate against an earlier results file."),
    Option("--erbench-gate", str, "paired|strict",
           "Against a baseline: fail on a significant drop (paired, default) or on any lost case."),
    Option("--erbench-max-slowdown", float, "FACTOR",
           "Against a baseline: also fail if fits take over FACTOR times as long."),
    Option("--erbench-perturb", int, "FITS",
           "Search for the mildest change to the data that breaks the method, with at most this "
           "many fits for each equation; 150 is a good budget."),
    Option("--erbench-perturb-kinds", list, "KIND,...",
           "The perturbations to try. Default: those that lose no information."),
    Option("--erbench-perturb-replay", str, "PERTURBATION",
           "Run just this perturbation, as a finding's replay command gives it."),
    Option("--erbench-json", str, "FILE", "Write the results file."),
    Option("--erbench-html", str, "FILE", "Write a self-contained HTML report."),
    Option("--erbench-markdown", str, "FILE", "Write a short Markdown report."),
    Option("--erbench-resume", bool, "",
           "Keep the cases that the --erbench-json file already has, and run the rest."),
    Option("--erbench-shard", str, "I/N", "Run part I (from 1) of N; `erbench merge` joins them."),
)
# fmt: on
_BY_NAME = {option.name: option for option in OPTIONS}
_INI_TYPES: dict[type, Any] = {bool: "bool", list: "linelist", str: "string"}
if pytest.version_tuple >= (8, 4):  # a native TOML table refuses a number where a string is due
    _INI_TYPES |= {int: "int", float: "float"}


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("erbench", "equation recovery (write options as --flag=value)")
    for option in OPTIONS:
        how: dict[str, Any] = {"action": "store_true"}
        if option.kind is not bool:
            how = {"action": "append"} if option.kind is list else {"type": option.kind}
            how["metavar"] = option.metavar
        group.addoption(option.flag, dest=option.name, default=None, help=option.help, **how)
        for name in option.ini_names:
            ini_type = _INI_TYPES.get(option.kind, "string")
            parser.addini(name, f"Default for {option.flag}.", type=ini_type, default=None)


def on_command_line(config: pytest.Config, name: str) -> Any:
    """The value of an option, named without its prefix; None if it is not given there."""
    return config.getoption(f"erbench_{name}")


def value_of(config: pytest.Config, name: str) -> Any:
    """The value from the command line, else from the ini file, else None."""
    given = on_command_line(config, name)
    return in_ini(config, name) if given is None else given


def in_ini(config: pytest.Config, name: str) -> Any:
    option = _BY_NAME[f"erbench_{name}"]
    for ini_name in option.ini_names:
        try:
            value = config.getini(ini_name)
            if value not in (None, "", []):
                return list(map(str, value)) if option.kind is list else option.kind(value)
        except (TypeError, ValueError, pytest.UsageError) as error:
            cause = str(error).removeprefix(f"{config.inipath}: ")
            raise pytest.UsageError(
                f"cannot read {ini_name} in {config.inipath}: {cause}. "
                f"It takes {_ini_form(option, config)}."
            ) from None
    return None


def _ini_form(option: Option, config: pytest.Config) -> str:
    is_toml = config.inipath is not None and config.inipath.suffix == ".toml"
    if is_toml and option.kind in (list, str):
        return f'a list, ["{option.metavar}"]' if option.kind is list else f'"{option.metavar}"'
    return f"{option.metavar or 'true or false'}, as {option.flag} does"


def overridden(config: pytest.Config) -> list[str]:
    """The options that the command line and the ini file both give."""
    names = (name.removeprefix("erbench_") for name in _BY_NAME)
    return [
        name
        for name in names
        if on_command_line(config, name) is not None and in_ini(config, name) is not None
    ]
