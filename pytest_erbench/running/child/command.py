"""`cmd:COMMAND`: any program that reads a CSV file and prints a formula."""

from __future__ import annotations

import csv
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from typing import IO, Any, Callable, Sequence

from ...errors import UsageError, unknown_name
from .answers import MAX_FORMULA_LENGTH
from .failures import CaseFailure, InvalidAnswer, ProgramCrash
from .parameters import check_names
from .project import PROJECT

_PLACEHOLDERS = ("csv", "seed", "time_limit", "description")
_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
# Only a whole argument can be a misspelt placeholder: an inline script has braces of its own.
_WHOLE_ARGUMENT = re.compile(r"(?:-*[\w-]+=)?\{([A-Za-z_][\w-]*)\}")


def split_command(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"cannot split the command into words: {str(error).lower()}.") from None
    if not words:
        raise UsageError("the command is empty.")
    return [os.path.expanduser(word) for word in words]


def ending(code: int) -> str:
    """How a process ended, from its exit code or minus its signal."""
    if code >= 0:
        return f"exited with code {code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by signal {-code} ({names.get(-code, 'unnamed')})"


def command_factory(command: str, params: dict[str, Any]) -> Callable[[int, float], Program]:
    program, *arguments = split_command(command)
    words = [_find_program(program), *map(_anchored, arguments)]
    check_names(params, ["dialect", *_PLACEHOLDER.findall(command)])
    for word in arguments:
        whole = _WHOLE_ARGUMENT.fullmatch(word)
        if whole and whole[1] not in (*_PLACEHOLDERS, *params):
            otherwise = f"add --regressor-param={whole[1]}=VALUE"
            raise unknown_name("placeholder", whole[1], _PLACEHOLDERS, otherwise)
    return lambda seed, limit: Program(words, {"seed": seed, "time_limit": f"{limit:g}", **params})


def _find_program(name: str) -> str:
    local = PROJECT.path(name)
    found = (None if os.sep in name else shutil.which(name)) or shutil.which(local)
    if found is None and os.path.isfile(local):
        raise UsageError(f"{local} is not executable. Use `chmod +x`, or name its interpreter.")
    if found is None:
        raise UsageError(f"no program {name!r} is on the PATH or in {PROJECT.directory}.")
    return os.path.abspath(found)


def _anchored(word: str) -> str:
    """A word that names one of the project's files, as a path that works from any directory."""
    option, value = re.split(r"(?<==)", word, maxsplit=1) if re.match(r"-.*=", word) else ("", word)
    path = PROJECT.path(value)
    is_path = os.path.isfile(path) or (
        os.path.isdir(path) and (os.sep in value or value in (os.curdir, os.pardir))
    )
    return option + path if is_path and not os.path.isabs(value) else word


class Program:
    def __init__(self, words: list[str], values: dict[str, Any]) -> None:
        self._words, self._values = words, values
        self.dialect = values.get("dialect")

    def fit(
        self, X: Any, y: Any, variable_names: Sequence[str] | None = None, description: str = ""
    ) -> None:
        with tempfile.TemporaryDirectory(dir=os.getcwd()) as folder:
            path = os.path.join(folder, "data.csv")
            _write_csv(path, X, y, variable_names or [f"x{i}" for i in range(X.shape[1])])
            values = {"csv": path, "description": description, **self._values}
            words = [
                _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), word)
                for word in self._words
            ]
            self._formula = _run(words, folder)

    def expression(self) -> str:
        return self._formula


def _write_csv(path: str, X: Any, y: Any, names: Sequence[str]) -> None:
    target = "y"
    while target in names:
        target += "_"
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*names, target])
        writer.writerows([*row, value] for row, value in zip(X.tolist(), y.tolist()))


def _run(words: list[str], folder: str) -> str:
    with subprocess.Popen(
        words, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout is not None
        formula = _last_line(process.stdout)
    if process.returncode != 0:
        failure = ProgramCrash if process.returncode < 0 else CaseFailure
        raise failure(f"{os.path.basename(words[0])} {ending(process.returncode)}")
    if not formula:
        raise InvalidAnswer("the program printed nothing. Its last line must be the formula")
    return formula


def _last_line(stream: IO[bytes]) -> str:
    """The last line that is not blank. Everything is echoed, and little of it is kept."""
    tail = b""
    while chunk := os.read(stream.fileno(), 1 << 16):
        sys.stdout.write(chunk.decode("utf-8", "replace"))
        tail = (tail + chunk)[-4 * MAX_FORMULA_LENGTH :]
    lines = tail.decode("utf-8", "replace").strip().splitlines()
    return lines[-1].strip() if lines else ""
