"""The files of a method's own code, and their digest.

Imports are read from the text, and not from `sys.modules`. That finds a helper which is imported
only inside `fit`, and gives the same answer in every process.
"""

from __future__ import annotations

import glob
import hashlib
import importlib.util
import os
import re
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any, Iterator

from .checkout import GENERATED, is_installed

_IMPORT = re.compile(
    r"(?:^|[:;])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]*(\([^)]*\)|(?:\\\n|[^\n;#])+)",
    re.MULTILINE,
)
_IMPORT_CALL = re.compile(r"""\b(?:import_module|__import__)\(\s*(?:["']([\w.]+)["'])?""")
_STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__)) + os.sep
_LONGEST_SCRIPT = 5_000_000  # bytes; a larger file is a program or data, and names no others


class Sources:
    def __init__(self) -> None:
        self._starts: list[str] = []
        self._packages = {"erbench_adapters"}  # these are the method's own even where installed
        self._object_digest = ""

    def add_file(self, path: str) -> None:
        self._starts.append(path)

    def add_module(self, name: str) -> None:
        self._packages.add(name.partition(".")[0])
        self._starts += self._resolve(name, None)

    def add_object(self, regressor: Any, digest: str, modules: list[str]) -> None:
        self._object_digest = digest
        if getattr(regressor, "__module__", None) in modules:
            self.add_module(regressor.__module__)
        for name in modules:
            self._starts += self._resolve(name, None)

    def summary(self) -> tuple[str, list[str]]:
        """The digest, and the real paths of the files."""
        digests: dict[str, str] = {}
        waiting = list(self._starts)
        while waiting:
            path = os.path.realpath(waiting.pop())
            if path in digests or os.path.basename(path) in GENERATED or not os.path.isfile(path):
                continue
            with open(path, "rb") as file:
                content = file.read().replace(b"\r\n", b"\n")
            if len(content) <= _LONGEST_SCRIPT:
                waiting += self._named_in(path, content.decode("utf-8", "replace"))
            if content.startswith(b"#!"):  # pip writes the interpreter's own path there
                content = content.partition(b"\n")[2]
            digests[path] = hashlib.sha256(content).hexdigest()
        parts = sorted((os.path.basename(path), digest) for path, digest in digests.items())
        whole = hashlib.sha256(ascii([parts, self._object_digest]).encode())
        return whole.hexdigest()[:16], sorted(digests)

    def _named_in(self, path: str, text: str) -> Iterator[str]:
        """The files that this one imports or, in any language, names."""
        folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
        if suffix:
            for name in set(re.findall(rf"(?<![\w./-])[\w./-]+{re.escape(suffix)}\b", text)):
                if suffix != ".py" or f'{name}"' in text or f"{name}'" in text:
                    yield os.path.join(folder, name.lstrip("/"))
        if suffix != ".py" and not re.match(r"#!.*python", text):
            return
        for module, names in _IMPORT.findall(text):
            for part in re.sub(r"#.*", "", names).split(","):
                name = "".join(re.findall(r"[\w.]+", part)[:1])
                joint = "." if module.strip(".") and name else ""
                yield from self._resolve(module + joint + name, folder)
        for name in _IMPORT_CALL.findall(text):
            if name:
                yield from self._resolve(name, folder)
            elif _is_package(folder):  # the name is computed, so it may be any of its neighbours
                yield from glob.glob(
                    os.path.join(glob.escape(folder), "**", "*.py"), recursive=True
                )

    def _resolve(self, name: str, folder: str | None) -> list[str]:
        """The own files that importing this name runs, for a file in `folder`."""
        parts = name.lstrip(".").split(".")
        if name.startswith(".") and folder is not None:
            for _ in range(len(name) - len(name.lstrip(".")) - 1):
                folder = os.path.dirname(folder)
            return [os.path.join(folder, "__init__.py"), *_files_along(folder, parts)]
        if not parts[0] or parts[0] in ("pytest_erbench", "__main__"):
            return []
        if folder and not _is_package(folder) and (beside := _files_along(folder, parts)):
            return beside
        try:
            spec = importlib.util.find_spec(parts[0])
        except (ImportError, ValueError):
            return []
        if spec is None:
            return []
        files = [spec.origin] if spec.has_location and spec.origin else []
        for location in spec.submodule_search_locations or ():
            files += _files_along(location, parts[1:])
        return [file for file in files if parts[0] in self._packages or _is_own(file)]


def _files_along(folder: str, parts: list[str]) -> list[str]:
    """The files of a dotted name's packages and of its module. The last part may be no module."""
    files = []
    for part in filter(None, parts):
        folder = os.path.join(folder, part)
        files += [os.path.join(folder, "__init__.py"), folder + ".py"]
        if not is_installed(folder):  # an installed build differs from machine to machine
            files += [folder + suffix for suffix in EXTENSION_SUFFIXES]
    return [file for file in files if os.path.isfile(file)]


def _is_package(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, "__init__.py"))


def _is_own(path: str) -> bool:
    real = os.path.realpath(path)
    return not real.startswith(_STANDARD_LIBRARY) and not is_installed(real)
