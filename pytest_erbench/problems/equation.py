"""A ground-truth equation, and a named set of them."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..formula.expression import Expression
from ..formula.parser import parse
from .domain import Range, Variable


def stable_hash(*parts: object) -> str:
    """A hash of plain data that is the same on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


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

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @cached_property
    def truth(self) -> Expression:
        return parse(self.formula, n_features=len(self.variables), names=self.names)

    @cached_property
    def complexity(self) -> int | None:
        """`sympy.count_ops` of the law; None if it is too large to count."""
        if self.stated_complexity is not None:
            return self.stated_complexity
        return self.truth.complexity()

    @cached_property
    def digest(self) -> str:
        """A hash of everything that decides the equation's data; descriptions do not."""
        variables = [variable.to_json() for variable in self.variables]
        box = self.extrapolation and [[float(end) for end in ends] for ends in self.extrapolation]
        return stable_hash(self.id, "".join(self.formula.split()), variables, box, self.split)

    def to_json(self) -> dict[str, Any]:
        """Plain data, for a worker on another machine."""
        data = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return data | {"variables": [variable.to_json() for variable in self.variables]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Equation:
        box = data["extrapolation"]
        nested: dict[str, Any] = {
            "variables": tuple(Variable.from_json(spec) for spec in data["variables"]),
            "extrapolation": box and tuple((low, high) for low, high in box),
            "flaws": tuple(data["flaws"]),
        }
        return cls(**data | nested)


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
