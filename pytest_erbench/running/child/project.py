"""Where specs are resolved: the user's directory, and the registered names."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Iterator

from ...errors import UsageError
from .checkout import in_copy, missing_from_copy
from .sources import Sources

ENTRY_POINTS = "erbench.regressors"


class Project:
    def __init__(self, directory: str = os.curdir, registry: dict[str, str] | None = None) -> None:
        self.directory = directory
        self.registry = registry
        self.sources = Sources()

    def path(self, name: str | os.PathLike[str]) -> str:
        """The full path, which leads into the copy if the project is loaded from one."""
        return in_copy(self.path_in_work_tree(name))

    def path_in_work_tree(self, name: str | os.PathLike[str]) -> str:
        return os.path.abspath(os.path.join(self.directory, os.path.expanduser(name)))

    def check_in_copy(self, name: str) -> None:
        original = self.path_in_work_tree(name)
        if os.path.exists(original) and not os.path.exists(self.path(name)):
            raise UsageError(missing_from_copy(original))

    def names(self) -> dict[str, str]:
        return installed_regressors() if self.registry is None else self.registry


# Shared, because a regressor that builds another one from a spec is handed nothing but its
# parameters.
PROJECT = Project()


def project_path(name: str | os.PathLike[str]) -> str:
    """The full path of a file that the user named, since a fit runs in a scratch directory."""
    return PROJECT.path(name)


def installed_regressors() -> dict[str, str]:
    if sys.version_info < (3, 10):  # such an interpreter is sent the names by its parent
        return {}
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINTS)
    return {point.name: f"{point.module}:{point.attr or ''}" for point in points}


@contextlib.contextmanager
def working_in(directory: str) -> Iterator[None]:
    previous = os.getcwd()
    os.chdir(directory)
    try:
        yield
    finally:
        os.chdir(previous)
