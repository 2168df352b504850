"""Notes which files a method uses, in a log that the parent reads.

It wraps a few functions, since any audit hook makes `copy.deepcopy` 70% slower. Each Python process
that the method starts is watched too, so this imports only the standard library.
"""

from __future__ import annotations

import _io
import atexit
import builtins
import contextlib
import functools
import importlib.machinery
import importlib.util
import io
import json
import os
import subprocess
import sys
from typing import Any, Callable, Iterator

from . import checkout

LOG_FILE = "files"

# How a file was used. A name may be handed to native code, which reads or writes it unseen.
CODE, READ, WRITTEN, NAMED = "code", "read", "written", "named"


class FileLog:
    """Appends a line for each new use at once, so that a crash loses none."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, LOG_FILE)
        self._noted: set[tuple[str, str]] = set()
        self._modules: set[str] = set()

    def add(self, use: str, *files: Any) -> None:
        with contextlib.suppress(OSError, ValueError):  # a fault here must never reach the method
            named = (file for file in files if isinstance(file, (str, bytes, os.PathLike)))
            if new := {(use, os.path.abspath(os.fsdecode(file))) for file in named} - self._noted:
                self._noted |= new
                log = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
                os.write(log, "".join(json.dumps(entry) + "\n" for entry in new).encode())
                os.close(log)

    def add_modules(self) -> None:
        """Extension modules are never opened, and a caller may have imported the others."""
        new = set(sys.modules) - self._modules - {"__main__", "__mp_main__"}
        self._modules |= new
        # Asking a lazy module for an attribute that it lacks would load it.
        contents = (getattr(sys.modules.get(name), "__dict__", {}) for name in new)
        self.add(CODE, *(each.get("__file__") for each in contents))


_active: list[FileLog] = []


def note(use: str, *files: Any) -> None:
    for log in _active:
        log.add(use, *files)


@contextlib.contextmanager
def watching(log: FileLog) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        opener = _Noting(io.open, _opened)
        wrappers = [(module, "open", opener) for module in (builtins, io, _io)]
        wrappers += [
            (os, name, _Noting(getattr(os, name), _moved)) for name in ("rename", "replace")
        ]
        start = functools.partialmethod(_start, subprocess.Popen.__init__)
        for owner, name, wrapper in (*wrappers, (subprocess.Popen, "__init__", start)):
            undo.callback(setattr, owner, name, vars(owner)[name])
            setattr(owner, name, wrapper)
        _active.append(log)
        undo.callback(_active.remove, log)
        yield


def watch_subprocess(home: str) -> None:
    """What our `sitecustomize` does, after it has run the one that it hides."""
    others = [entry for entry in sys.path if entry != home]
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if hidden is not None and hidden.loader is not None:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
    checkout.install()
    until_exit, log = contextlib.ExitStack(), FileLog(home)
    until_exit.enter_context(watching(log))
    until_exit.callback(log.add_modules)
    atexit.register(until_exit.close)


class _Noting:
    """Stands in for a built-in function. A plain function would be bound if a class held it."""

    def __init__(self, function: Callable[..., Any], before: Callable[..., None]) -> None:
        functools.update_wrapper(self, function)
        self._function, self._before, self._name = function, before, function.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._before(*args, **kwargs)
        return self._function(*args, **kwargs)

    def __reduce__(self) -> str:
        return self._name


def _opened(file: Any = None, mode: Any = "r", *_: Any, **__: Any) -> None:
    if set(str(mode)) & set("wax+"):
        note(WRITTEN, file)
    elif isinstance(file, str) and file.endswith((".py", ".pyc")):
        with contextlib.suppress(ValueError):
            file = importlib.util.source_from_cache(file)
        note(CODE, file)
    else:
        note(READ, file)


def _moved(src: Any = None, dst: Any = None, **_: Any) -> None:
    note(WRITTEN, dst)


def _start(process: Any, start: Callable[..., None], args: Any, *more: Any, **options: Any) -> None:
    if isinstance(args, (str, list, tuple)):
        words = args.split() if isinstance(args, str) else map(str, args)
        folder = os.fsdecode(options.get("cwd") or "")
        note(NAMED, *(os.path.join(folder, word.strip("\"'").split("=")[-1]) for word in words))
    start(process, args, *more, **options)
