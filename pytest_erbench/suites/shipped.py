"""Read our own suites quickly. The tests check them, so a run need not do it again."""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from pathlib import Path

from ..problems.domain import Variable
from ..problems.equation import Equation
from .formats.suite_file import SuiteFile
from .formats.toml_reader import outline, read_toml

# What `erbench generate` writes for a real-valued law. Matching it is ten times as fast as TOML.
_GENERATED = re.compile(
    r'\[\[equation\]\]\nid = "(.*)"\nformula = "(.*)"\n'
    r"variables = \{ ([^{}\n]*)\] \}\ncomplexity = (\d+)\n(?=\n|\Z)"
)


def holds(path: Path) -> bool:
    return path.parent == Path(import_module("erbench_suites").__path__[0])


def read(path: Path) -> SuiteFile:
    """No formula is parsed until it is needed, so a small sample of a large suite is cheap."""
    text = path.read_bytes().decode().replace("\r\n", "\n")
    if path.stem != "synthetic":
        return read_toml(path, text, check=False)
    equations = tuple(
        Equation(id_, formula, tuple(map(_variable, ranges.split("], "))), stated_complexity=int(n))
        for id_, formula, ranges, n in _GENERATED.findall(text)
    )
    return SuiteFile(equations, outline(path, text)[1])


@cache
def _variable(text: str) -> Variable:
    """From `x0 = [-6, 6`."""
    name, low, high = re.split(r" = \[|, ", text)
    return Variable(name, float(low), float(high))
