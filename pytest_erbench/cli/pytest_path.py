"""pytest's `pythonpath` setting, for the commands that load a regressor without pytest."""

from __future__ import annotations

import configparser
import os
import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import UsageError

# pytest's own files come first, and count even without its section.
_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")


def pytest_pythonpath(start: Path) -> list[str]:
    """The folders that a pytest run from `start` would put on `sys.path`."""
    for folder in (start, *start.parents):
        for name in (*_OWN_FILES, *_SHARED_FILES):
            path = folder / name
            try:
                section = _pytest_section(path) if path.is_file() else None
                if section is not None:
                    value = section.get("pythonpath", [])
                    entries = shlex.split(value) if isinstance(value, str) else value
                    return [os.path.normpath(folder / entry) for entry in entries]
            except (ValueError, TypeError, configparser.Error) as error:
                raise UsageError(f"cannot read pytest's pythonpath from {path}: {error}") from None
    return []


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
