"""An ini file that no pytest has read: for the `erbench` command, or at a git ref."""

from __future__ import annotations

import configparser
import itertools
import os
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import UsageError

# pytest's own files come first, and count even without its section.
_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")


def pytest_pythonpath(start: Path) -> list[str]:
    """The folders that a pytest run from `start` would put on `sys.path`."""
    folder, settings = pytest_settings((start, *start.parents))
    try:
        return [os.path.normpath(folder / entry) for entry in words_of(settings, "pythonpath")]
    except TypeError as error:
        raise UsageError(f"cannot read pytest's pythonpath in {folder}: {error}") from None


def pytest_settings(folders: Iterable[Path], *names: str) -> tuple[Path, Mapping[str, Any]]:
    """The first of these folders that has an ini file, and its settings. `names` come first."""
    for folder, name in itertools.product(folders, (*names, *_OWN_FILES, *_SHARED_FILES)):
        try:
            if (folder / name).is_file() and (found := _pytest_section(folder / name)) is not None:
                return folder, found
        except (ValueError, configparser.Error) as error:
            raise UsageError(f"cannot read pytest's settings in {folder / name}: {error}") from None
    return Path(), {}


def words_of(settings: Mapping[str, Any], name: str) -> list[str]:
    value = settings.get(name) or []
    try:
        return shlex.split(value) if isinstance(value, str) else value
    except ValueError as error:
        raise UsageError(f"cannot read pytest's setting {name}: {error}") from None


def _pytest_section(path: Path) -> Mapping[str, Any] | None:
    text = path.read_text("utf-8-sig")
    section: Mapping[str, Any] | None
    if path.name == "pyproject.toml":
        table = tomllib.loads(text).get("tool", {}).get("pytest")
        section = table and table.get("ini_options", table)
    elif path.suffix == ".toml":
        section = tomllib.loads(text).get("pytest")
    else:
        parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
        parser.read_string(text)
        name = "tool:pytest" if path.name == "setup.cfg" else "pytest"
        section = parser[name] if parser.has_section(name) else None
    return {} if section is None and path.name in _OWN_FILES else section
