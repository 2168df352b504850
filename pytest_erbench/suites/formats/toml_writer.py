"""Write a suite of laws without measurements, with each equation's variables on one line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

from ...problems.domain import Variable
from ...problems.equation import Equation
from .toml_reader import FORMAT


def suite_text(equations: Iterable[Equation], description: str = "", comment: str = "") -> str:
    head = "".join(f"# {line}\n" for line in comment.splitlines())
    head += _entries({"format": FORMAT, "description": description})
    return "\n".join([head, *("[[equation]]\n" + _entries(_table(e)) for e in equations)])


def _table(equation: Equation) -> dict[str, Any]:
    return {
        "id": equation.id,
        "formula": equation.formula,
        "description": equation.description,
        "field": equation.field,
        "source": equation.source,
        "variables": {variable.name: _variable(variable) for variable in equation.variables},
        "extrapolation": dict(zip(equation.names, equation.extrapolation or (), strict=False)),
        "complexity": equation.stated_complexity,
        "flaws": equation.flaws,
        "hypatiax": equation.hypatiax,
        "split": equation.split,
        "target": equation.target if equation.target != "y" else None,
        "units": dict(equation.units),
    }


def _variable(variable: Variable) -> object:
    spec = variable.to_json()
    del spec["name"]
    return spec if len(spec) > 1 else spec["range"]


def _entries(table: dict[str, Any]) -> str:
    return "".join(
        f"{key} = {_value(value)}\n" for key, value in table.items() if value or value == 0
    )


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_value(v)}" for key, v in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    # JSON's strings, whole numbers and booleans are TOML's too, apart from this one character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_]+", key) else _value(key)
