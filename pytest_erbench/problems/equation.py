"""A ground-truth equation, and a named set of them."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from ..formula.expression import Expression
from ..formula.parser import parse
from .constants import with_values
from .domain import Array, Range, Variable


def stable_hash(*parts: object) -> str:
    """A hash of plain data that is the same on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Measurements:
    file: str
    """As the suite names it. Only the rows are used, so a worker needs no copy of it."""
    rows: tuple[tuple[float, ...], ...]
    """The values of the variables, then the target."""
    constants: tuple[tuple[str, float], ...] = ()
    """The law's unknown constants, each with the value that fits the rows best."""
    scatter: float = 0.0
    """The RMS of the rows' residuals from the law, over the RMS of the target."""

    @cached_property
    def table(self) -> Array:
        return np.array(self.rows)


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
        return parse(self.formula, names=[*self.names, *self.constants])

    @cached_property
    def truth(self) -> Expression:
        """The law over the variables alone, with the fitted values for unknown constants."""
        if not self.constants:
            return self.law
        return with_values(self.law, len(self.variables), list(self.constants.values()))

    @property
    def open_law(self) -> str | None:
        """The law over x0, x1, ... and its unknown constants, if it has any."""
        columns = [f"x{column}" for column in range(len(self.variables))]
        return self.law.text([*columns, *self.constants]) if self.constants else None

    @cached_property
    def complexity(self) -> int | None:
        """`sympy.count_ops` of the law; None if it is too large to count."""
        if self.stated_complexity is not None:
            return self.stated_complexity
        return self.truth.complexity()

    @cached_property
    def digest(self) -> str:
        """A hash of everything that decides the equation's data; descriptions and units do not."""
        variables = [variable.to_json() for variable in self.variables]
        box = self.extrapolation and [[float(end) for end in ends] for ends in self.extrapolation]
        parts: list[object] = [self.id, "".join(self.formula.split()), variables, box, self.split]
        if self.measurements:  # not the fitted values, whose last digits depend on the machine
            parts += [self.measurements.rows, sorted(self.constants)]
        return stable_hash(*parts)

    def to_json(self) -> dict[str, Any]:
        """Plain data, for a worker on another machine."""
        data: dict[str, Any] = msgspec.to_builtins(self)
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Equation:
        return msgspec.convert(data, cls)


@dataclass(frozen=True)
class Suite:
    name: str
    """What case ids and records call the suite."""
    spec: str
    """What `--erbench-suite` takes to load it again: a name or a path."""
    equations: tuple[Equation, ...]
    description: str = ""
    warnings: tuple[str, ...] = ()
    """One line for each row that was left out."""
