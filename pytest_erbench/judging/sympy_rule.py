"""The literature's rule, as SRBench applies it: round, then ask SymPy whether the difference or
the ratio is constant.

`sympy_judge` runs this module as a process of its own, with one JSON line each way for a pair.
"""

from __future__ import annotations

import faulthandler
import json
import sys
from decimal import Decimal
from typing import Any

import sympy

from ..errors import shorten
from ..formula.operators import Node
from ..formula.parser import parse
from ..formula.sympy_export import Builder
from .verdict import Match

_PI = Node("dec", Decimal("3.1415926535"))
_SMALLEST = 1e-4
_DECIMALS = 3
_SIGNIFICANT_DIGITS = 3
_LONGEST_SHOWN = 200


def apply_rule(truth_text: str, formula_text: str) -> tuple[Match, str]:
    sympy.core.random.seed(0)  # `is_constant` tries random points.
    truth, formula = _read(truth_text), _read(formula_text)
    if formula != truth:  # Simplifying and rounding again could part two equal formulas.
        formula = sympy.simplify(formula, ratio=1)
    difference, ratio = _rounded(truth - formula), _rounded(formula / truth)
    if not difference.is_number:
        difference = _rounded(sympy.simplify(difference, ratio=1))
    if difference.is_zero:
        return "exact", "after rounding, truth - formula simplifies to 0"
    if _is_constant(difference):
        return "offset", f"after rounding, truth - formula is the constant {_shown(difference)}"
    if not ratio.is_zero and _is_constant(ratio):
        ratio = _rounded(ratio.evalf())
        match: Match = "exact" if (ratio - 1).is_zero else "scale"
        return match, f"after rounding, formula / truth is the constant {_shown(ratio)}"
    return "none", f"after rounding, truth - formula simplifies only to {_shown(difference)}"


def _read(text: str) -> Any:
    nodes = [_PI if node.op == "pi" else node for node in parse(text).nodes]
    return _rounded(Builder(keep_guards=False).convert(nodes))


def _rounded(formula: Any) -> Any:
    return formula.xreplace({number: _coarse(number) for number in formula.atoms(sympy.Float)})


def _coarse(number: Any) -> Any:
    """SymPy goes on computing with the few digits that are kept, which forgives a little more."""
    if abs(number) < _SMALLEST:
        return sympy.S.Zero
    return sympy.Float(round(number, _DECIMALS), _SIGNIFICANT_DIGITS)


def _is_constant(formula: Any) -> bool:
    is_broken = formula.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo)
    return not is_broken and bool(formula.is_constant())


def _shown(formula: Any) -> str:
    return shorten(sympy.sstr(formula, full_prec=False), _LONGEST_SHOWN)


def _serve() -> None:
    apply_rule("sin(x0)/x1", "1.5*cos(x0) + x1")  # SymPy imports much of itself on first use.
    print(flush=True)
    for line in sys.stdin:
        truth, formula, seconds = json.loads(line)
        # This watchdog ends the process on any platform, even inside a long multiplication.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            match, reason = apply_rule(truth, formula)
        except Exception as error:  # SymPy raises many kinds.
            match = "undecided"
            reason = shorten(f"SymPy raised {type(error).__name__}: {error}", _LONGEST_SHOWN)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps([match, reason]), flush=True)


if __name__ == "__main__":
    _serve()
