"""A ground-truth equation, and a named set of them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from ..formula.dialects import OF_SUITES
from ..formula.expression import Expression
from ..formula.parser import parse
from .constants import open_names, with_values
from .domain import Array, Range, Variable
from .system import System

_ROWS_PER_CHUNK = 250


def stable_hash(*parts: object) -> str:
    """A hash of plain data that is the same on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Measurements:
    file: str
    """As the suite names it. Only the rows are used, so a worker needs no copy of it."""
    width: int
    values: bytes = field(repr=False)
    """The table as `pack` gives it. Unlike an array, bytes can be hashed, compared and sent."""
    constants: tuple[tuple[str, float], ...] = ()
    """The law's unknown constants, each with the value that fits the rows best."""
    scatter: float = 0.0
    """The RMS of the rows' residuals from the law, over the RMS of the target."""
    outliers: str = ""
    """A sentence that names the rows, if any, that count for neither of those two."""

    @staticmethod
    def pack(table: ArrayLike) -> bytes:
        return np.asarray(table, "<f8").tobytes()

    @property
    def rows(self) -> Array:
        """The values of the variables, then the target."""
        return np.frombuffer(self.values, "<f8").reshape(-1, self.width)


@dataclass(frozen=True)
class Equation:
    """A law over a domain. Readers of suite files validate the fields; this class trusts them."""

    id: str
    formula: str
    """The law as the suite writes it, over the variables' names."""
    variables: tuple[Variable, ...]
    description: str = ""
    field: str = ""
    source: str = ""
    extrapolation: tuple[Range, ...] | None = None
    """The box to extrapolate on: a range for each variable, read with its scale, sign and tie."""
    stated_complexity: int | None = None
    """Large suites state it, because SymPy would take seconds to count it."""
    flaws: tuple[str, ...] = ()
    """Known faults of a published equation, by the audit's names for them."""
    hypatiax: str | None = None
    """The HypatiaX benchmark whose sizes, split and pass rule apply under that protocol."""
    split: str | None = None
    """The variable along which a protocol splits the domain; the first one by default."""
    target: str = "y"
    """The name of what the law gives."""
    units: tuple[tuple[str, str], ...] = ()
    """A unit for some of the variables, the target, the constants and the law's numbers."""
    measurements: Measurements | None = None
    """Measured rows, which take the place of drawn training data."""
    twin_of: str | None = None
    """For a twin, the formula of the law that it was made from."""
    system: System | None = None
    """If set, the law is the rate of one of its states, and the variables are the box around it."""
    state: int = 0

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def target_unit(self) -> str | None:
        """None if it is not stated; a variable called y has the better claim to that name."""
        return None if self.target in self.names else dict(self.units).get(self.target)

    @property
    def constants(self) -> dict[str, float]:
        """The unknown constants, with their fitted values."""
        return dict(self.measurements.constants) if self.measurements else {}

    @property
    def scatter(self) -> float:
        """The level of the noise that the training data have before any is added."""
        return self.measurements.scatter if self.measurements else 0.0

    @cached_property
    def law(self) -> Expression:
        """The formula over the variables, and then over the unknown constants."""
        return parse(self.formula, names=[*self.names, *self.constants], dialect=OF_SUITES)

    @cached_property
    def truth(self) -> Expression:
        """The law over the variables alone, with the fitted values for unknown constants."""
        if not self.constants:
            return self.law
        return with_values(self.law, len(self.variables), list(self.constants.values()))

    @property
    def open_law(self) -> str | None:
        """The law over x0, x1, ... and its unknown constants, if it has any."""
        names = open_names(len(self.variables), self.constants)
        return self.law.text(names) if self.constants else None

    @property
    def original_law(self) -> str | None:
        """For a twin, `twin_of` over x0, x1, ..."""
        return self.twin_of and parse(self.twin_of, names=self.names, dialect=OF_SUITES).text()

    @cached_property
    def complexity(self) -> int | None:
        """`sympy.count_ops` of the law; None if it is too large to count."""
        if self.stated_complexity is not None:
            return self.stated_complexity
        return self.truth.complexity()

    @cached_property
    def digest(self) -> str:
        """A hash of everything that decides the equation's data; descriptions and units do not."""
        if system := self.system:  # not the box, since chaos differs between machines
            rates = ["".join(rate.split()) for rate in system.rates]
            return stable_hash(self.id, system.states, rates, system.starts, system.time)
        variables = [variable.to_json() for variable in self.variables]
        box = self.extrapolation and [[float(end) for end in ends] for ends in self.extrapolation]
        parts: list[object] = [self.id, "".join(self.formula.split()), variables, box, self.split]
        if self.measurements:  # not the fitted values, whose last digits depend on the machine
            return _hash_with_rows(parts, self.measurements.rows, sorted(self.constants))
        return stable_hash(*parts)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.to_builtins(self)
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Equation:
        if "rows" in (measured := data.get("measurements") or {}):  # in an export of 0.1.0
            rows = measured["rows"]
            packed = {"width": len(rows[0]), "values": Measurements.pack(rows)}
            data = data | {"measurements": measured | packed}
        return msgspec.convert(data, cls)


def _hash_with_rows(before: list[object], rows: Array, after: object) -> str:
    """`stable_hash(*before, rows, after)`, without all the rows in memory as text."""
    digest = hashlib.sha256(f"{json.dumps(before, sort_keys=True)[:-1]}, [".encode())
    for start in range(0, len(rows), _ROWS_PER_CHUNK):
        text = _as_json(rows[start : start + _ROWS_PER_CHUNK])[1:-1]
        digest.update(f"{', ' if start else ''}{text}".encode())
    digest.update(f"], {json.dumps(after)}]".encode())
    return digest.hexdigest()[:16]


def _as_json(rows: Array) -> str:
    """msgspec is far faster, and spells a number as `json` does unless it has an exponent."""
    sizes = np.abs(rows[rows != 0])
    if ((sizes < 1e-4) | (sizes >= 1e16)).any():
        return json.dumps(rows.tolist())
    return msgspec.json.encode(rows.tolist()).decode().replace(",", ", ")


@dataclass(frozen=True)
class Suite:
    name: str
    """What case ids and records call the suite."""
    spec: str
    """What `--erbench-suite` takes to load it again: a name or a path."""
    equations: tuple[Equation, ...]
    description: str = ""
    warnings: tuple[str, ...] = ()
    """One line for each bad equation that was left out, and each with outlying measurements."""
    whole: tuple[Equation, ...] = ()
    """Its equations before any selection, which a twin should not be one of."""
    draw: Callable[[Equation], Equation] | None = None
    """If set, the equations hold only what selects them so far, and this gives the rest."""
