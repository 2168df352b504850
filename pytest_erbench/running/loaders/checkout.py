"""Loading a regressor from a copy of the user's work tree, such as an earlier commit.

It applies to each Python process that the method starts, so it imports only the standard library.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import sys
from typing import Any, Sequence

VARIABLE = "ERBENCH_CHECKOUT"
"""Holds the real paths of the work tree and of its copy, as JSON."""

_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta", "python.exe")
_ENVIRONMENT_PARTS = (
    "bin",
    "lib",
    "lib64",
    "libexec",
    "share",
    "Lib",
    "Library",
    "Scripts",
    "DLLs",
)
INSTALL_FOLDERS = ("site-packages", "dist-packages")


class NotInCopy(ModuleNotFoundError):
    """Using the work tree's file instead would mix the two versions."""


def is_installed(path: str) -> bool:
    """Whether this real path is part of an environment, and so not the user's own code."""
    folder = path
    while (parent := os.path.dirname(folder)) != folder:
        if os.path.basename(folder) in INSTALL_FOLDERS or _is_environment(folder, path):
            return True
        if os.path.isdir(os.path.join(folder, "lib-dynload")):  # the standard library
            return True
        folder = parent
    return False


def _is_environment(folder: str, path: str) -> bool:
    """A project may be its own environment's folder, so only the usual subfolders count."""
    first = path[len(folder) + 1 :].partition(os.sep)[0]
    return first in _ENVIRONMENT_PARTS and any(
        os.path.exists(os.path.join(folder, mark)) for mark in _ENVIRONMENT_MARKS
    )


def in_copy(path: str) -> str:
    """Where the copy would have this file or folder, or the path itself if it is not affected."""
    if VARIABLE not in os.environ:
        return path
    work_tree, copy = json.loads(os.environ[VARIABLE])
    real = os.path.realpath(path)
    if not is_under(real, work_tree) or is_under(real, copy) or is_installed(real):
        return path
    return os.path.normpath(os.path.join(copy, os.path.relpath(real, work_tree)))


def on_path(entry: str) -> str:
    """An entry of `sys.path`. One that only the work tree has may hold links into the tree."""
    moved = in_copy(entry)
    return moved if os.path.exists(moved) else entry


def install() -> None:
    if VARIABLE in os.environ and not any(hasattr(f, "redirects_to_copy") for f in sys.meta_path):
        sys.path[:] = map(on_path, sys.path)
        sys.meta_path.insert(0, _Finder())


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class _Finder:
    """Asks the other finders and moves what they find, so any kind of editable install works."""

    redirects_to_copy = True

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> Any:
        if name.partition(".")[0] == "pytest_erbench":
            return None
        for finder in sys.meta_path:
            if finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
                if spec is not None:
                    return _moved(spec)
        return None


def _moved(spec: importlib.machinery.ModuleSpec) -> Any:
    if spec.origin is None or not os.path.isabs(spec.origin):
        folders = list(spec.submodule_search_locations or ())  # of a namespace package
        if folders != [on_path(folder) for folder in folders]:
            spec.submodule_search_locations = [on_path(folder) for folder in folders]
        return spec
    origin = in_copy(spec.origin)
    if origin == spec.origin:
        return spec
    stem = os.path.dirname(origin) if origin.endswith("__init__.py") else origin[: -len(".py")]
    # A module may have become a package since the copy's version, or the other way round.
    for file in (origin, stem + ".py", os.path.join(stem, "__init__.py")):
        if os.path.isfile(file):
            return importlib.util.spec_from_file_location(spec.name, file)
    raise NotInCopy(missing_from_copy(spec.origin), name=spec.name)


def missing_from_copy(path: str) -> str:
    return (
        f"{path} is in the work tree, but not in the version that it is compared with. "
        "Compare with a commit that has it, or with a baseline file."
    )
