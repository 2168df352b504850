"""The files that a method really used, each with a digest of its contents.

This one record decides whether a run may be resumed, and whether the two sides of a git ref are
apart. It leaves out libraries, the system's files, and all that the method writes itself.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from .loaders.checkout import INSTALL_FOLDERS, is_installed, is_under
from .loaders.watching import CODE, LOG_FILE, NAMED, READ, WRITTEN

OUTPUT = "output"
"""In place of a digest, for a file that the method writes, such as a log or a cache."""
OBJECT = "<object>"
"""In place of a name, for a regressor that was given as an object."""

_HARNESS = os.path.realpath(Path(__file__).parents[1])
_SYSTEM = re.compile(
    r"/(?:proc|sys|dev|etc|usr|bin|sbin|lib|lib64|nix|snap|opt/homebrew|System|Library)/"
    r"|\w:\\(?i:Windows|Program Files)|.*[/\\]\."  # and the hidden folders of tools
)
_FILE_NAME = r"(?:\w:)?[\w./\\-]+\.[A-Za-z]\w*"
_LONGEST_SCRIPT = 1_000_000  # bytes; a larger file is a program or data, and names no others


class UsedFiles:
    """Reads the logs of one regressor's children. Files are named from the project's folder."""

    def __init__(self, folder: Path, root: Path) -> None:
        """The project's `folder` is `root`, or lies in it."""
        self.digests: dict[str, str] = {}
        self._folder, self._root = os.path.realpath(folder), os.path.realpath(root)
        self._unreported: dict[str, str] = {}
        self._named: dict[str, float] = {}

    def follow(self, home: Path) -> None:
        """Call it with the folder of each new child."""
        self._home, self._started = home, time.time()

    def take_new(self) -> dict[str, str]:
        new, self._unreported = self._unreported, {}
        return new

    def read_log(self, after_fit: bool, mapped: Iterable[str] = ()) -> None:
        """`mapped` are files in the child's memory, which native code may have opened."""
        lines = []
        with contextlib.suppress(OSError), (self._home / LOG_FILE).open("r+b") as log:
            if lines := log.readlines():
                log.truncate(0)
        for line in lines:
            with contextlib.suppress(ValueError, OSError):  # a torn line, or a file that is gone
                self._add(*json.loads(line))
        for path in mapped:
            if is_under(path, self._root):
                self._add(NAMED, path)
        if after_fit:  # A later change may be the user's.
            for path, modified in self._named.items():
                with contextlib.suppress(OSError):
                    if os.path.getmtime(path) != modified:
                        self._set(self._name(path), OUTPUT)
            self._named.clear()

    def _add(self, use: str, path: str) -> None:
        if not self._is_own(use, path):
            return
        name = self._name(path)
        if use != NAMED:
            self._named.pop(path, None)
        if use == WRITTEN:
            self._set(name, OUTPUT)
        elif name not in self.digests and (contents := digest(path)):
            modified = os.path.getmtime(path)
            is_output = use != CODE and self._started <= modified <= time.time()
            self._set(name, OUTPUT if is_output else contents)
            if use == NAMED and not is_output:
                self._named[path] = modified
            if use != READ and not is_output:
                for other in _named_in(path):
                    self._add(NAMED, other)

    def _set(self, name: str, value: str) -> None:
        self.digests[name] = self._unreported[name] = value

    def _is_own(self, use: str, path: str) -> bool:
        folder = _place(os.path.dirname(path))[0]
        if is_under(folder, _HARNESS) or is_under(folder, _place(str(self._home))[0]):
            return False
        if is_library(path):
            return installed_from(os.path.join(folder, os.path.basename(path))) is not None
        if "__pycache__" in folder:
            return False
        return use == CODE or is_under(folder, self._root) or not _SYSTEM.match(path)

    def _name(self, path: str) -> str:
        for each in (path, os.path.realpath(path)):
            if is_under(each, self._root):
                return Path(os.path.relpath(each, self._folder)).as_posix()
        return path


def digest(path: str | Path) -> str | None:
    """The same for either kind of line ending. None if there is no such file."""
    found = hashlib.sha256()
    with contextlib.suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                while chunk := file.read(2**20) + file.readline(2**20):  # so no \r\n is split
                    found.update(chunk.replace(b"\r\n", b"\n"))
            return found.hexdigest()[:16]
    return None


def read_again(stored: Iterable[str], loaded: Mapping[str, str], folder: Path) -> dict[str, str]:
    """The present digests of an earlier run's files, of which only the `loaded` are in use yet."""
    if not all((folder / name).exists() for name in loaded.keys() - {OBJECT}):
        return dict(loaded)  # the method is on another machine
    # Outside the project, a file that is gone has most likely moved with its environment.
    now = {name: digest(folder / name) for name in stored if name not in loaded}
    gone = {name: "gone" for name in now if not os.path.isabs(name)}
    return gone | {name: each for name, each in now.items() if each} | dict(loaded)


def inputs(files: Mapping[str, str]) -> dict[str, str]:
    return {name: each for name, each in sorted(files.items()) if each != OUTPUT}


def is_library(path: str) -> bool:
    return _place(os.path.dirname(path))[1]


def installed_from(path: str) -> Path | None:
    """The folder or wheel on this machine from which the file was installed, if it was."""
    folder, name = os.path.split(path)
    while name and name not in INSTALL_FOLDERS:
        folder, name = os.path.split(folder)
    return _local_installs(os.path.join(folder, name)).get(path) if name else None


@functools.cache
def _local_installs(site: str) -> dict[str, Path]:
    found = {}
    for note in Path(site).glob("*.dist-info/direct_url.json"):
        url = urlsplit(json.loads(note.read_bytes()).get("url", ""))
        if url.scheme == "file" and (origin := Path(url2pathname(url.path))).exists():
            for file in metadata.Distribution.at(note.parent).files or ():
                if not file.name.startswith("__editable__"):
                    found[os.path.normpath(Path(site, file))] = origin.resolve()
    return found


@functools.lru_cache(maxsize=4096)
def _place(folder: str) -> tuple[str, bool]:
    """A folder's real path, and whether it is part of an environment."""
    real = os.path.realpath(folder)
    return real, is_installed(os.path.join(real, "file"))


def _named_in(path: str) -> Iterator[str]:
    """The files that a script or a settings file names, beside it or by their full paths.

    What Python opens is seen. So there, only binary files count, which it may hand to native code.
    """
    if os.path.getsize(path) > _LONGEST_SCRIPT or _is_binary(path):
        return
    is_python = path.endswith(".py")
    pattern = rf"[\"']({_FILE_NAME})[\"']" if is_python else rf"(?<![\w./\\-]){_FILE_NAME}"
    for word in set(re.findall(pattern, Path(path).read_text("utf-8", "replace"))):
        beside = os.path.abspath(os.path.join(os.path.dirname(path), word.lstrip("/\\")))
        for file in (beside, word) if os.path.isabs(word) else (beside,):
            if os.path.isfile(file) and (not is_python or _is_binary(file)):
                yield file


def _is_binary(path: str) -> bool:
    with open(path, "rb") as file:
        return b"\0" in file.read(1024)
