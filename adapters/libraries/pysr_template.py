"""The formula of a PySR `TemplateExpressionSpec`, which PySR itself cannot export."""

from __future__ import annotations

import functools
import re
from importlib import import_module
from typing import Any, Callable

# Before 1.4, `combine` was a whole function: ((; f, g), (x1, x2)) -> f(x1) + g(x2)
_WHOLE_FUNCTION = re.compile(r"\s*\(\s*\(;[^)]*\)\s*,\s*\(([^)]*)\)\s*\)\s*->(.*)", re.DOTALL)
_KEYWORDS = re.compile(r"#.*|\b(?:let|begin|end|return)\b")


class Template:
    """`inputs` are the template's names for the columns, or None if they cannot be read."""

    def __init__(self, spec: Any) -> None:
        self._body = spec.combine
        self.inputs: list[str] | None = getattr(spec, "variable_names", None)
        if whole := _WHOLE_FUNCTION.match(spec.combine):
            self.inputs, self._body = re.findall(r"\w+", whole[1]), whole[2]

    def formula(self, equation: str, to_sympy: Callable[[str, dict[str, Any]], Any]) -> Any:
        """Put parts such as `f = #1 * #2; p = [2.5]` into the template."""
        sympy = import_module("sympy")
        names: dict[str, Any] = {"D": _derivative}
        names.update((name, sympy.Symbol(f"x{i}")) for i, name in enumerate(self.inputs or ()))
        for name, text in _statements(equation):
            if text.startswith("["):  # Julia counts from 1
                names[name] = [None, *(to_sympy(value, {}) for value in text[1:-1].split(","))]
            else:
                names[name] = functools.partial(_apply, to_sympy(text.replace("#", "slot"), {}))
        for name, text in _statements(_KEYWORDS.sub("", self._body)):
            names[name] = result = to_sympy(text, names)
        unknown = result.atoms(sympy.core.function.AppliedUndef) | {
            symbol for symbol in result.free_symbols if not re.fullmatch(r"x\d+", symbol.name)
        }
        if unknown or self.inputs is None:
            raise ValueError(f"it has unknown parts: {', '.join(sorted(map(str, unknown)))}")
        return result


def _statements(code: str) -> list[tuple[str, str]]:
    """Each statement's target, which may be empty, and its value."""
    parts = [line.rpartition("=") for line in re.split(r"[;\n]", code) if line.strip()]
    return [(name.strip(), value.strip()) for name, _, value in parts]


def _apply(body: Any, *arguments: Any) -> Any:
    symbol = import_module("sympy").Symbol
    return body.xreplace({symbol(f"slot{i}"): value for i, value in enumerate(arguments, 1)})


def _derivative(function: Callable[..., Any], position: int) -> Callable[..., Any]:
    """PySR's `D(f, 1)`: the derivative of f by its first argument."""

    def derivative(*arguments: Any) -> Any:
        slots = [import_module("sympy").Dummy(real=True) for _ in arguments]
        return function(*slots).diff(slots[position - 1]).xreplace(dict(zip(slots, arguments)))

    return derivative
