"""Reading `cmd:COMMAND`: its placeholders, its program and the files that it names."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from typing import Any

from ...errors import UsageError, unknown_name
from .checkout import is_installed
from .external_program import PLACEHOLDER, ExternalProgram
from .parameters import check_names
from .project import PROJECT
from .shapes import Allowance, Factory

_PLACEHOLDERS = ("csv", "seed", "time_limit", "max_evaluations", "description")
# Only a whole argument can be a misspelt placeholder: an inline script has braces of its own.
_WHOLE_ARGUMENT = re.compile(r"(?:-*[\w-]+=)?\{([A-Za-z_][\w-]*)\}")
_SYSTEM_FOLDERS = (
    *("/bin/", "/sbin/", "/usr/bin/", "/usr/local/bin/", "/usr/lib/", "/usr/local/Cellar/"),
    *("/opt/homebrew/", "/nix/", "/snap/", "/dev/", "/proc/"),
)
_INTERPRETER = re.compile(r"(?:python|julia|Rscript|node|java|ruby|perl|octave|matlab|uv)[\d.]*")
# A program may write to files of these kinds, so they are not counted as its code.
_DATA_SUFFIXES = ("", ".log", ".out", ".txt", ".csv", ".tsv", ".jsonl", ".db", ".sqlite")


def split_command(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"cannot split the command into words: {str(error).lower()}.") from None
    if not words:
        raise UsageError("the command is empty.")
    return [os.path.expanduser(word) for word in words]


def command_factory(command: str, params: dict[str, Any]) -> Factory:
    program, *arguments = split_command(command)
    words = [_find_program(program), *map(_anchored, arguments)]
    placeholders = PLACEHOLDER.findall(command)
    check_names(params, ["dialect", *placeholders])
    for word in arguments:
        whole = _WHOLE_ARGUMENT.fullmatch(word)
        if whole and whole[1] not in (*_PLACEHOLDERS, *params):
            otherwise = f"add --regressor-param={whole[1]}=VALUE"
            raise unknown_name("placeholder", whole[1], _PLACEHOLDERS, otherwise)
    _note_sources(words)

    def build(allowance: Allowance) -> ExternalProgram:
        values = {
            "seed": allowance.random_state,
            "time_limit": f"{allowance.time_limit:g}",
            "max_evaluations": allowance.max_evaluations,
            **params,
        }
        if "max_evaluations" in placeholders and values["max_evaluations"] is None:
            raise UsageError(
                "the command has {max_evaluations}, and there is no such budget. "
                "Add --erbench-evaluations=N, or --regressor-param=max_evaluations=N."
            )
        return ExternalProgram(words, values)

    return Factory(build, placeholders)


def _note_sources(words: list[str]) -> None:
    """The program, unless it is the system's, and the scripts and modules that it is given."""
    program, *arguments = words
    if not os.path.realpath(program).startswith(_SYSTEM_FOLDERS) and not _is_interpreter(program):
        PROJECT.sources.add_file(program)
    for before, word in zip(words, arguments):
        path = _split_option(word)[1]
        if before == "-m" and re.fullmatch(r"[\w.]+", word):
            PROJECT.sources.add_module(f"{word}.__main__")
        elif os.path.isabs(path) and os.path.isfile(path) and not path.startswith(_SYSTEM_FOLDERS):
            is_data = os.path.splitext(path)[1] in _DATA_SUFFIXES
            if not is_data or _is_script(path):
                PROJECT.sources.add_file(path)


def _is_interpreter(program: str) -> bool:
    """An interpreter's build differs from machine to machine, and is no part of the method."""
    if _INTERPRETER.fullmatch(os.path.basename(program)):
        return True
    return is_installed(program) and not _is_script(program)


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(2) == b"#!"


def _find_program(name: str) -> str:
    if os.sep in name:
        PROJECT.check_in_copy(name)
    local = PROJECT.path(name)
    found = (None if os.sep in name else shutil.which(name)) or shutil.which(local)
    if found is None and os.path.isfile(local):
        raise UsageError(f"{local} is not executable. Use `chmod +x`, or name its interpreter.")
    if found is None:
        raise UsageError(f"no program {name!r} is on the PATH or in {PROJECT.directory}.")
    return PROJECT.path(os.path.abspath(found))


def _anchored(word: str) -> str:
    """A word that names one of the project's files, as a path that works from any directory."""
    option, value = _split_option(word)
    original = PROJECT.path_in_work_tree(value)
    may_be_folder = os.sep in value or value in (os.curdir, os.pardir)
    for path in (PROJECT.path(value), original):
        if os.path.isfile(path) or (may_be_folder and os.path.isdir(path)):
            if os.path.splitext(path)[1] not in _DATA_SUFFIXES:
                PROJECT.check_in_copy(value)
            return word if os.path.isabs(value) and path == original else option + path
    return word


def _split_option(word: str) -> tuple[str, str]:
    """`--name=` or nothing, and the value."""
    option = re.match(r"-[^=]*=", word)
    return (option[0], word[option.end() :]) if option else ("", word)
