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

# Each pattern starts with a plain word, which makes the search of a large package quick.
_IMPORT = re.compile(r"import\b[ \t]*(\([^)]*\)|(?:\\\n|[^\n;#])+)")
_BEFORE_IMPORT = re.compile(r"(?:.*[:;])?[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?")
_IMPORT_CALL = re.compile(r"""import(?:_module|__)\(\s*(?:["']([\w.]+)["'])?""")
_LIBRARIES = ("sklearn",)  # its containers hold a method, and are no part of it
_STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__)) + os.sep
_LONGEST_PATH = 200
_LONGEST_SCRIPT = 5_000_000  # bytes; a larger file is a program or data, and names no others


class Sources:
    def __init__(self) -> None:
        self._starts: list[str] = []
        self._packages = {"erbench_adapters"}  # these are the method's own even where installed
        self._object_digest = ""
        self._found: dict[tuple[str, bool], list[str]] = {}

    def add_file(self, path: str) -> None:
        self._starts.append(path)

    def add_module(self, name: str) -> None:
        if name.partition(".")[0] not in _LIBRARIES:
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
        waiting, seen = set(self._starts), set()
        while waiting:
            seen.add(named := waiting.pop())
            path = os.path.realpath(named)
            if path in digests or os.path.basename(path) in GENERATED or not os.path.isfile(path):
                continue
            with open(path, "rb") as file:
                content = file.read().replace(b"\r\n", b"\n")
            if len(content) <= _LONGEST_SCRIPT:
                waiting |= set(self._named_in(path, content.decode("utf-8", "replace"))) - seen
            if content.startswith(b"#!"):  # pip writes the interpreter's own path there
                content = content.partition(b"\n")[2]
            digests[path] = hashlib.sha256(content).hexdigest()
        parts = sorted((os.path.basename(path), digest) for path, digest in digests.items())
        whole = hashlib.sha256(ascii([parts, self._object_digest]).encode())
        return whole.hexdigest()[:16], sorted(digests)

    def _named_in(self, path: str, text: str) -> Iterator[str]:
        """The files that this one imports or, in any language, names."""
        folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
        for name in _file_names(text, suffix):
            yield os.path.join(folder, name.lstrip("/"))
        if suffix != ".py" and not re.match(r"#!.*python", text):
            return
        for name in set(_imported_names(text)):
            yield from self._resolve(name, folder)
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
        key = name, parts[0] in self._packages
        if key not in self._found:
            self._found[key] = _module_files(parts, even_installed=key[1])
        return self._found[key]


def _imported_names(text: str) -> Iterator[str]:
    """For `from a import b` that is `a.b`, since b may be a module."""
    for found in _IMPORT.finditer(text):
        line_start = text.rfind("\n", 0, found.start()) + 1
        before = _BEFORE_IMPORT.fullmatch(text, line_start, found.start())
        if before is not None:
            module = before[1] or ""
            for part in re.sub(r"#.*", "", found[1]).split(","):
                name = "".join(re.findall(r"[\w.]+", part)[:1])
                yield f"{module}.{name}" if module.strip(".") and name else module + name


def _file_names(text: str, suffix: str) -> Iterator[str]:
    """The words that end in the suffix. In Python, only a string can name a file."""
    end = """(?=["'])""" if suffix == ".py" else r"\b"
    for found in re.finditer(re.escape(suffix) + end, text) if suffix else ():
        before = text[max(found.start() - _LONGEST_PATH, 0) : found.start()]
        yield re.split(r"[^\w./-]", before)[-1] + suffix


def _module_files(parts: list[str], even_installed: bool) -> list[str]:
    try:
        spec = importlib.util.find_spec(parts[0])
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    files = [spec.origin] if spec.has_location and spec.origin else []
    if files and not even_installed and not _is_own(files[0]):
        return []
    for location in spec.submodule_search_locations or ():
        if even_installed or _is_own(location):
            files += _files_along(location, parts[1:])
    return files


def _files_along(folder: str, parts: list[str]) -> list[str]:
    """The files of a dotted name's packages and of its module. The last part may be no module."""
    files: list[str] = []
    for part in filter(None, parts):
        folder = os.path.join(folder, part)
        files += filter(os.path.isfile, [os.path.join(folder, "__init__.py"), folder + ".py"])
        builds = filter(os.path.isfile, [folder + suffix for suffix in EXTENSION_SUFFIXES])
        # An installed build differs from machine to machine.
        files += [build for build in builds if not is_installed(build)]
        if not os.path.isdir(folder):
            break
    return files


def _is_package(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, "__init__.py"))


def _is_own(path: str) -> bool:
    real = os.path.realpath(path)
    return not real.startswith(_STANDARD_LIBRARY) and not is_installed(real)
