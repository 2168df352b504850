"""One fit by a `cmd:` program: the data go in as a CSV file, and formulas come out as lines."""

from __future__ import annotations

import csv
import os
import re
import signal
import subprocess
import sys
import tempfile
from typing import IO, Any, Callable, Iterator, Sequence

from .answers import MAX_FORMULA_LENGTH
from .failures import CaseFailure, InvalidAnswer, ProgramCrash

PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_CANDIDATE_LINE = re.compile(r"candidate(?:\s+(?P<count>\d{1,18}))?:\s*(?P<formula>.+)")
_EVALUATIONS_LINE = re.compile(r"evaluations:\s*(?P<count>\d{1,18})")


def ending(code: int) -> str:
    """How a process ended, from its exit code or minus its signal."""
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
                PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), word)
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
        if process.returncode < 0:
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
