"""From `module:Object` or `file.py:Object` to the object."""

from __future__ import annotations

import importlib
import importlib.util
import os
import pkgutil
import sys
from types import ModuleType
from typing import Any

from ...errors import UsageError, did_you_mean
from .checkout import NotInCopy
from .project import PROJECT, working_in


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
    PROJECT.sources.add_file(path)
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
        module = importlib.import_module(name)
        PROJECT.sources.add_module(name)
        return module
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
        name = f"{package_for(folder)}.{name}"
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == path:
            PROJECT.sources.add_file(path)
            return sys.modules[name]
        name += "_"
    return import_file(path, name)


def package_for(folder: str) -> str:
    """The name of a package that holds this folder's modules, for their relative imports."""
    parent, name = os.path.split(folder)
    if os.path.exists(os.path.join(parent, "__init__.py")) and parent != folder:
        name = f"{package_for(parent)}.{name}"
    else:
        add_to_path([parent])
    return name
