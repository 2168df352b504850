"""The options as pytest's flags, and as their twins in the ini file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pytest

from ..options import OPTIONS, Option

SWITCH = "erbench"
WORKER_INPUT = "erbench"
"""The key under which an xdist worker is sent the run, in place of reading the options."""
_ALL = {
    SWITCH: Option(bool, "", "Run the equation-recovery cases; with paths, those tests too."),
    **OPTIONS,
}
_INI_TYPES: dict[type, Any] = {bool: "bool", tuple: "linelist"}
if pytest.version_tuple >= (8, 4):  # a native TOML table refuses a number where a string is due
    _INI_TYPES |= {int: "int", float: "float"}


def flag_of(name: str) -> str:
    return "--erbench" if name == SWITCH else _ALL[name].flag


def ini_names(name: str) -> list[str]:
    """The `--regressor` flags have a twin both with the prefix and without."""
    plain = flag_of(name)[2:].replace("-", "_")
    return [plain] if plain.startswith("erbench") else [f"erbench_{name}", plain]


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("erbench", "equation recovery (write options as --flag=value)")
    for name, option in _ALL.items():
        how = option.argparse_keywords
        group.addoption(flag_of(name), dest=f"erbench_{name}", help=option.help, **how)
        for twin in ini_names(name):
            ini_type = _INI_TYPES.get(option.kind, "string")
            parser.addini(twin, f"Default for {flag_of(name)}.", type=ini_type, default=None)


def on_command_line(config: pytest.Config, name: str) -> Any:
    """The value of an option, named without its prefix; None if it is not given there."""
    return config.getoption(f"erbench_{name}")


def value_of(config: pytest.Config, name: str) -> Any:
    """The value from the command line, else from the ini file, else None."""
    given = on_command_line(config, name)
    return in_ini(config, name) if given is None else given


def in_ini(config: pytest.Config, name: str) -> Any:
    option = _ALL[name]
    for twin in ini_names(name):
        try:
            value = config.getini(twin)
            if value not in (None, "", []):
                read = option.argparse_keywords.get("type", bool)
                return list(map(str, value)) if option.kind is tuple else read(value)
        except (TypeError, ValueError, pytest.UsageError) as error:
            cause = str(error).removeprefix(f"{config.inipath}: ")
            raise pytest.UsageError(
                f"cannot read {twin} in {config.inipath}: {cause}. "
                f"It takes {_ini_form(name, config)}."
            ) from None
    return None


def _ini_form(name: str, config: pytest.Config) -> str:
    option = _ALL[name]
    is_toml = config.inipath is not None and config.inipath.suffix == ".toml"
    if is_toml and option.kind in (tuple, str, Path):
        return f'a list, ["{option.metavar}"]' if option.kind is tuple else f'"{option.metavar}"'
    return f"{option.metavar or 'true or false'}, as {flag_of(name)} does"


def overridden(config: pytest.Config) -> list[str]:
    """The options that the command line and the ini file both give."""
    return [
        name
        for name in _ALL
        if on_command_line(config, name) is not None and in_ini(config, name) is not None
    ]
