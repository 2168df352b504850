"""The user's directory and the registered names, and from there to the object that a spec names."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import pkgutil
import sys
from types import ModuleType
from typing import Any, Iterator

from ...errors import UsageError, did_you_mean
from .checkout import NotInCopy, in_copy, missing_from_copy
from .watching import NAMED, note

ENTRY_POINTS = "erbench.regressors"


class Project:
    def __init__(self) -> None:
        self.directory = os.curdir
        self.registry: dict[str, str] | None = None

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
    note(NAMED, path := PROJECT.path(name))
    return path


def with_project_files(value: Any) -> Any:
    """A parameter's value. Its files are noted, and full paths lead into the project's copy."""
    if type(value) in (list, tuple):
        return type(value)(map(with_project_files, value))
    if type(value) is dict:
        return {key: with_project_files(item) for key, item in value.items()}
    if isinstance(value, (str, os.PathLike)) and os.path.exists(PROJECT.path_in_work_tree(value)):
        path = project_path(value)
        if os.path.isabs(os.path.expanduser(value)) and path != PROJECT.path_in_work_tree(value):
            return path
    return value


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


def import_object(spec: str) -> Any:
    source, _, name = spec.rpartition(":")
    with working_in(PROJECT.path(os.curdir)):  # a module may read its own files as it is imported
        found: Any = _import_path(source) if source.endswith(".py") else _import_module(source)
    for part in name.split("."):
        if not hasattr(found, part):
            public = [known for known in dir(found) if not known.startswith("_")]
            raise UsageError(f"{source} has no {name!r}.{did_you_mean(part, public)}")
        found = getattr(found, part)
    return found


def import_file(path: str, name: str) -> ModuleType:
    """Run the file as the module `name`. It can import the files beside it."""
    add_to_path([os.path.dirname(path)])
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise UsageError(f"{path} is not a Python file.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def add_to_path(directories: list[str]) -> None:
    sys.path[:0] = [entry for entry in dict.fromkeys(directories) if entry not in sys.path]
    importlib.invalidate_caches()


def _import_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if isinstance(error, NotInCopy) or not f"{name}.".startswith(f"{error.name}."):
            raise
    PROJECT.check_in_copy(name.replace(".", os.sep) + ".py")
    nearby = [module.name for module in pkgutil.iter_modules([PROJECT.directory])]
    raise UsageError(
        f"no module {name!r} is in {PROJECT.directory} or installed for {sys.executable}."
        f"{did_you_mean(name, nearby)} Install your package with `pip install -e .`, or write "
        "path/to/file.py:Object."
    )


def _import_path(source: str) -> ModuleType:
    PROJECT.check_in_copy(source)
    path = PROJECT.path(source)
    folder, file = os.path.split(path)
    if not os.path.isfile(path):
        nearby = os.listdir(folder) if os.path.isdir(folder) else []
        raise UsageError(f"there is no file {path}.{did_you_mean(file, nearby)}")
    name = file[: -len(".py")]
    if os.path.exists(os.path.join(folder, "__init__.py")):  # it may use relative imports
        name = f"{_package_for(folder)}.{name}"
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == path:
            return sys.modules[name]
        name += "_"
    return import_file(path, name)


def _package_for(folder: str) -> str:
    """The name of a package that holds this folder's modules, for their relative imports."""
    parent, name = os.path.split(folder)
    if os.path.exists(os.path.join(parent, "__init__.py")) and parent != folder:
        name = f"{_package_for(parent)}.{name}"
    else:
        add_to_path([parent])
    return name
