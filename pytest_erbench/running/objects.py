"""Regressors that are given as objects: their names, their pickles and a digest of their code."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import re
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePath
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..errors import UsageError
from .loaders.shapes import dropped_by_copies
from .used_files import is_library

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_LONGEST_TEXT = 500
_LARGEST_SETTING = 2**20  # bytes; anything larger is data that the import loads
_SCALAR = str | int | float | complex | None
_COPYABLE = PurePath | np.ndarray | np.generic | FunctionType | type
# Python and pickle keep these on a class for themselves, and they vary with the process.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__slotnames__", "__firstlineno__", "_abc_impl"),
    *("__doc__", "__annotations__", "__dataclass_fields__", "__dataclass_params__"),
}
_PICKLING = threading.Lock()  # cloudpickle's list of modules to send whole is global


def name_of(regressor: Any) -> str:
    named = regressor if hasattr(regressor, "__qualname__") else type(regressor)
    return f"{named.__module__}:{named.__qualname__}"


def text_of(value: Any) -> str:
    """A parameter's value as a results file shows it, which is the same in every process."""
    if isinstance(value, set | frozenset) and value:
        return "{" + ", ".join(sorted(map(text_of, value))) + "}"
    text = _ADDRESS.sub("", repr(value))
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} ..."


class HeldObject:
    """A regressor and its parameters. They are pickled only when another process needs them."""

    def __init__(self, regressor: Any, params: Mapping[str, Any]) -> None:
        self.contents = regressor, dict(params)

    def __getstate__(self) -> dict[str, Any]:
        """A worker only passes it on to its child, and so need not be able to import it."""
        return {"pickled": self.pickled, "digest": self.digest}

    @functools.cached_property
    def digest(self) -> str:
        """Of what no file holds: the object's state, and code from a notebook or a script."""
        return _Walk(self.contents).digest

    @functools.cached_property
    def pickled(self) -> bytes:
        (regressor, params), walk = self.contents, _Walk(self.contents)
        with _pickling_whole(walk.unimportable) as dumps:
            settings = list(_settings(walk.imported, dumps))
            try:
                return dumps((regressor, params, dropped_by_copies(regressor), settings))
            except Exception as error:
                raise UsageError(
                    f"cannot send {name_of(regressor)} to another process ({error}). Create what "
                    "cannot be pickled inside `fit` or `warm_up`, or pass in_process=True."
                ) from None


@contextlib.contextmanager
def _pickling_whole(names: set[str]) -> Iterator[Callable[[Any], bytes]]:
    """A way to pickle that sends these modules' code along."""
    import cloudpickle

    with _PICKLING, contextlib.ExitStack() as undo:
        for name in (names & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield functools.partial(cloudpickle.dumps, protocol=4)


def _settings(
    imported: list[Any], dumps: Callable[[Any], bytes]
) -> Iterator[tuple[Any, str, bytes]]:
    """What these classes, and the user's modules behind them, hold in this process.

    A child imports them afresh, and so would miss an assignment such as `mymodule.MySR.depth = 3`.
    """
    waiting, seen = list(imported), set()
    while waiting:
        owner = waiting.pop()
        if id(owner) in seen or not (isinstance(owner, type) or _is_users(owner)):
            continue
        seen.add(id(owner))
        waiting += [inspect.getmodule(owner), *getattr(owner, "__bases__", ())]
        for name, value in list(vars(owner).items()):
            if isinstance(value, ModuleType | type | FunctionType) and _is_users(value):
                waiting.append(value)
            with contextlib.suppress(Exception):
                is_wanted = _is_setting(value) and (_is_users(owner) or not callable(value))
                if is_wanted and name[0] != "_" and len(data := dumps(value)) <= _LARGEST_SETTING:
                    yield owner, name, data


def _is_users(value: Any) -> bool:
    """Whether it is, or was defined in, a module that a child would load from the user's files."""
    module = inspect.getmodule(value)
    file, package = getattr(module, "__file__", None), getattr(module, "__name__", "").split(".")[0]
    is_own = file and package not in ("__main__", "pytest_erbench") and not is_library(file)
    return bool(is_own) and _is_found(package)


def _is_setting(value: Any) -> bool:
    """A copy must serve as well. One of `random.choice`, say, would no longer follow the seed."""
    if type(value) in (list, tuple, set, frozenset, dict):
        return all(map(_is_setting, value.items() if type(value) is dict else value))
    return isinstance(value, _SCALAR | _COPYABLE) or _is_users(type(value))


class _Walk:
    """Visits all that a pickle would hold. A pickle's own bytes hold paths, and vary by process."""

    def __init__(self, root: Any) -> None:
        self.unimportable: set[str] = set()
        self.imported: list[Any] = []
        """The modules, classes and functions that a pickle would only name."""
        self._seen: dict[int, tuple[Any, str]] = {}
        self.digest = self._visit(root)[:16]

    def _visit(self, value: Any) -> str:
        if isinstance(value, _SCALAR):
            return repr(value)
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "a cycle"  # the value is kept, so its id is not reused
            parts = [self._visit(part) for part in self._parts(value)]
            if isinstance(value, set | frozenset):
                parts.sort()
            self._seen[id(value)] = value, self._visit(ascii(parts).encode())
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple, set, frozenset):
            return list(value)
        if type(value) is dict:
            return list(value.items())
        if isinstance(value, ModuleType):
            self._is_imported(value, value.__name__)
            return [value.__name__]
        if isinstance(value, FunctionType | type):
            if self._is_imported(value, value.__module__) and "<" not in value.__qualname__:
                public = (item for item in vars(value).items() if item[0][0] != "_")
                return [name_of(value), *(item for item in public if isinstance(item[1], _SCALAR))]
            return self._function_parts(value) if inspect.isfunction(value) else _class_parts(value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, staticmethod | classmethod) or inspect.ismethod(value):
            return [value.__func__, getattr(value, "__self__", None)]
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # in this process, a regressor need not be picklable
            return [type(value)]
        if isinstance(reduced, str):
            return [reduced, getattr(value, "__wrapped__", None)]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _function_parts(self, function: FunctionType) -> list[Any]:
        names = sorted(set(_names_in(function.__code__)))
        cells = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        used.pop("__file__", None)
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, defaults, vars(function), cells, used]

    def _is_imported(self, value: Any, module: str | None) -> bool:
        if module in (None, "__main__"):
            return False
        if is_found := _is_found(module.partition(".")[0]):
            self.imported.append(value)
        else:
            self.unimportable.add(module)
        return is_found


def _is_found(package: str) -> bool:
    """Whether a new process would find it. pytest, for one, imports modules that none would."""
    return any(finder.find_spec(package, None) for finder in sys.meta_path)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _class_parts(cls: type) -> list[Any]:
    members = sorted(name for name in vars(cls) if name not in _BOOKKEEPING)
    return [cls.__name__, cls.__bases__, *((name, vars(cls)[name]) for name in members)]
