"""Regressors that are given as objects: their names, their pickles and a digest of their code."""

from __future__ import annotations

import hashlib
import inspect
import pickle
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ..errors import UsageError

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_LONGEST_TEXT = 500
# Python and pickle keep these on a class for themselves, and they vary with the process.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__slotnames__", "__firstlineno__", "_abc_impl"),
    *("__doc__", "__dataclass_fields__", "__dataclass_params__"),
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


class ObjectCode(NamedTuple):
    digest: str
    """Of the object's state, and of the code that is in no importable module."""
    modules: list[str]
    """The modules that hold the rest of its code."""


class HeldObject:
    """A regressor and its parameters. They are pickled only when another process needs them."""

    def __init__(self, regressor: Any, params: Mapping[str, Any]) -> None:
        self._contents: tuple[Any, dict[str, Any]] | None = regressor, dict(params)
        self._bytes: bytes | None = None

    @classmethod
    def from_bytes(cls, data: bytes) -> HeldObject:
        held = cls.__new__(cls)
        held._contents, held._bytes = None, data
        return held

    def __reduce__(self) -> tuple[Any, ...]:
        return HeldObject.from_bytes, (self.to_bytes(),)

    def with_parameter(self, key: str, value: Any) -> HeldObject:
        regressor, params = self.contents()
        return HeldObject(regressor, {**params, key: value})

    def contents(self) -> tuple[Any, dict[str, Any]]:
        if self._contents is None:
            self._contents = pickle.loads(self.pickled())
        return self._contents

    def pickled(self) -> bytes:
        """The contents, for a child."""
        return bytes(pickle.loads(self.to_bytes())[0])

    def code(self) -> ObjectCode:
        if self._bytes is not None:
            return ObjectCode(*pickle.loads(self._bytes)[1])
        return _CodeWalk(self._contents).code()

    def to_bytes(self) -> bytes:
        """The digest travels with the pickle, since the source text does not."""
        if self._bytes is None:
            walk = _CodeWalk(self._contents)
            self._bytes = pickle.dumps(
                (_pickle(self._contents, walk.unimportable), (*walk.code(),))
            )
        return self._bytes


def _pickle(contents: Any, whole_modules: set[str]) -> bytes:
    import cloudpickle

    with _PICKLING:
        names = whole_modules - cloudpickle.list_registry_pickle_by_value()
        modules = [sys.modules[name] for name in names if name in sys.modules]
        try:
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            return bytes(cloudpickle.dumps(contents))
        except Exception as error:
            raise UsageError(
                f"cannot send {name_of(contents[0])} to another process ({error}). Create what "
                "cannot be pickled inside `fit` or `warm_up`, or pass in_process=True."
            ) from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


class _CodeWalk:
    """Visits all that a pickle would hold. A pickle's own bytes hold paths, and vary by process."""

    def __init__(self, root: Any) -> None:
        self.unimportable: set[str] = set()
        self._modules: set[str] = set()
        self._seen: dict[int, tuple[Any, str]] = {}
        self._digest = self._visit(root)

    def code(self) -> ObjectCode:
        return ObjectCode(self._digest, sorted(self._modules))

    def _visit(self, value: Any) -> str:
        if value is None or isinstance(value, str | int | float | complex):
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
            self._is_importable(value.__name__)
            return [value.__name__]
        if isinstance(value, FunctionType | type):
            if self._is_importable(value.__module__) and "<" not in value.__qualname__:
                return [name_of(value)]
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
        for name in names:  # a name may be that of a module which the function imports
            if name not in function.__globals__ and name not in self._modules and _is_found(name):
                self._modules.add(name)
        cells = [cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell)]
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        used.pop("__file__", None)
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, defaults, vars(function), cells, used]

    def _is_importable(self, module: str | None) -> bool:
        if module in (None, "__main__"):
            return False
        if module not in self._modules | self.unimportable:
            found = _is_found(module.partition(".")[0])
            (self._modules if found else self.unimportable).add(module)
        return module in self._modules


def _is_found(package: str) -> bool:
    """Whether a new process would find it. pytest, for one, imports modules that none would."""
    return any(finder.find_spec(package, None) for finder in sys.meta_path)


def _is_filled(cell: CellType) -> bool:
    return bool(cell != CellType())


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _class_parts(cls: type) -> list[Any]:
    members = sorted(name for name in vars(cls) if name not in _BOOKKEEPING)
    return [cls.__name__, cls.__bases__, *((name, vars(cls)[name]) for name in members)]
