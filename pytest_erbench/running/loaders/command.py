"""`cmd:COMMAND`: the data go to a program as a CSV file, and formulas come back as lines."""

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
from typing import IO, Any, Callable, Iterator, Sequence

from ...errors import UsageError, unknown_name
from .answers import MAX_FORMULA_LENGTH, CaseFailure, InvalidAnswer, ProgramCrash
from .project import PROJECT, project_path
from .shapes import Allowance, Factory, check_names

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_PLACEHOLDERS = ("csv", "seed", "time_limit", "max_evaluations", "description")
# Only a whole argument can be a misspelt placeholder: an inline script has braces of its own.
_WHOLE_ARGUMENT = re.compile(r"(?:-*[\w-]+=)?\{([A-Za-z_][\w-]*)\}")
_FIRST_WINDOWS_FAULT = 0xC0000000
_CANDIDATE_LINE = re.compile(r"candidate(?:\s+(?P<count>\d{1,18}))?:\s*(?P<formula>.+)")
_EVALUATIONS_LINE = re.compile(r"evaluations:\s*(?P<count>\d{1,18})")


def split_command(command: str) -> list[str]:
    try:  # on Windows, a backslash is part of a path
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise UsageError(f"cannot split the command into words: {str(error).lower()}.") from None
    if not words:
        raise UsageError("the command is empty.")
    return [os.path.expanduser(word) for word in words]


def command_factory(command: str, params: dict[str, Any]) -> Factory:
    program, *arguments = split_command(command)
    words = [_find_program(program), *map(_anchored, arguments)]
    for script in arguments[:1]:
        PROJECT.check_in_copy(script)
    placeholders = _PLACEHOLDER.findall(command)
    check_names(params, ["dialect", *placeholders])
    for word in arguments:
        whole = _WHOLE_ARGUMENT.fullmatch(word)
        if whole and whole[1] not in (*_PLACEHOLDERS, *params):
            otherwise = f"add --regressor-param={whole[1]}=VALUE"
            raise unknown_name("placeholder", whole[1], _PLACEHOLDERS, otherwise)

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


def _find_program(name: str) -> str:
    has_folder = bool(os.path.dirname(name))
    if has_folder:
        PROJECT.check_in_copy(name)
    local = PROJECT.path(name)
    found = (None if has_folder else shutil.which(name)) or shutil.which(local)
    if found is None and os.path.isfile(local):
        raise UsageError(f"{local} is not executable. Use `chmod +x`, or name its interpreter.")
    if found is None:
        raise UsageError(f"no program {name!r} is on the PATH or in {PROJECT.directory}.")
    return project_path(os.path.abspath(found))


def _anchored(word: str) -> str:
    """A word that names one of the project's files, as a path that works from any directory."""
    option = "".join(re.findall(r"^-[^=]*=", word))
    value = word[len(option) :]
    may_be_folder = os.path.dirname(value) or value in (os.curdir, os.pardir)
    for path in (PROJECT.path(value), PROJECT.path_in_work_tree(value)):
        if os.path.isfile(path) or (may_be_folder and os.path.isdir(path)):
            return option + project_path(value)
    return word


def ending(code: int) -> str:
    """How a process ended, from its exit code or minus its signal."""
    if code >= _FIRST_WINDOWS_FAULT:
        return f"crashed with status {code:#x}"
    if code >= 0:
        return f"exited with code {code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by signal {-code} ({names.get(-code, 'unnamed')})"


class ExternalProgram:
    def __init__(self, words: list[str], values: dict[str, Any]) -> None:
        self._words, self._values = words, values
        self._formula = ""
        self.dialect = values.get("dialect")

    def fit(
        self,
        X: Any,
        y: Any,
        on_candidate: Callable[..., None],
        variable_names: Sequence[str] | None = None,
        description: str = "",
    ) -> None:
        with tempfile.TemporaryDirectory(dir=os.getcwd()) as folder:
            path = os.path.join(folder, "data.csv")
            _write_csv(path, X, y, variable_names or [f"x{i}" for i in range(X.shape[1])])
            values = {"csv": path, "description": description, **self._values}
            words = [
                _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), word)
                for word in self._words
            ]
            self._run(words, folder, on_candidate)

    def expression(self) -> str:
        if not self._formula:
            raise InvalidAnswer("the program printed nothing. Its last line must be the formula")
        return self._formula

    def _run(self, words: list[str], folder: str, on_candidate: Callable[..., None]) -> None:
        with subprocess.Popen(
            words, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        ) as process:
            assert process.stdout is not None
            try:
                for line in _lines(process.stdout):
                    self._read(line, on_candidate)
                process.wait()
            finally:
                process.kill()
        message = f"{os.path.basename(words[0])} {ending(process.returncode)}"
        if not 0 <= process.returncode < _FIRST_WINDOWS_FAULT:
            raise ProgramCrash(message, process.returncode)
        if process.returncode > 0:
            raise CaseFailure(message)

    def _read(self, line: str, on_candidate: Callable[..., None]) -> None:
        if candidate := _CANDIDATE_LINE.fullmatch(line):
            self._formula = candidate["formula"]
            on_candidate(self._formula, candidate["count"] and int(candidate["count"]))
        elif total := _EVALUATIONS_LINE.fullmatch(line):
            self.evaluations_ = int(total["count"])
        elif line:
            self._formula = line


def _write_csv(path: str, X: Any, y: Any, names: Sequence[str]) -> None:
    target = "y"
    while target in names:
        target += "_"
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*names, target])
        writer.writerows([*row, value] for row, value in zip(X.tolist(), y.tolist()))


def _lines(stream: IO[bytes]) -> Iterator[str]:
    """Each line as soon as it is whole. Everything is echoed, and little of it is kept."""
    rest = b""
    while chunk := os.read(stream.fileno(), 1 << 16):
        sys.stdout.write(chunk.decode("utf-8", "replace"))
        *lines, rest = re.split(rb"[\r\n]", rest + chunk)
        rest = rest[-4 * MAX_FORMULA_LENGTH :]
        for line in lines:
            yield line.decode("utf-8", "replace").strip()
    yield rest.decode("utf-8", "replace").strip()
