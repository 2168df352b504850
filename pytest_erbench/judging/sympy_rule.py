"""The literature's rule: round, simplify, and see if the difference or the ratio is constant.

`sympy_judge` runs this module as a process of its own, with one JSON line each way for a pair.
"""

from __future__ import annotations

import json
import os
import signal
import sys
from typing import Any

import sympy

from ..formula.parser import parse
from ..formula.sympy_export import Builder
from ..formula.tokens import shorten
from .verdict import Match

_SMALLEST = 1e-4
_DECIMALS = 3


def apply_rule(truth_text: str, formula_text: str) -> tuple[Match, str]:
    builder = Builder(keep_guards=False)
    truth = _rounded(builder.convert(parse(truth_text).nodes))
    formula = _rounded(sympy.simplify(_rounded(builder.convert(parse(formula_text).nodes))))
    difference = _rounded(sympy.simplify(truth - formula))
    if difference.is_zero:
        return "exact", "after rounding, truth - formula simplifies to 0"
    if _is_constant(difference):
        return "offset", f"after rounding, truth - formula simplifies to {difference}"
    ratio = _rounded(sympy.simplify(truth / formula))
    if _is_constant(ratio) and not ratio.is_zero:
        match: Match = "exact" if (ratio - 1).is_zero else "scale"
        return match, f"after rounding, truth / formula simplifies to {ratio}"
    shown = shorten(sympy.sstr(difference, full_prec=False), 200)
    return "none", f"after rounding, truth - formula simplifies only to {shown}"


def _rounded(formula: Any) -> Any:
    return formula.xreplace(
        {
            number: sympy.S.Zero if abs(number) < _SMALLEST else _to_decimals(number)
            for number in formula.atoms(sympy.Float)
        }
    )


def _to_decimals(number: Any) -> Any:
    return sympy.Float(round(float(number), _DECIMALS)) if abs(number) < 1e15 else number


def _is_constant(formula: Any) -> bool:
    return bool(formula.is_number and formula.is_finite)


def _exit_when_orphaned(parent: int) -> None:
    """By a timer, since a long multiplication attends to signals but not to other threads."""
    signal.signal(signal.SIGALRM, lambda *_: os.getppid() == parent or os._exit(0))
    signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)


def _serve(parent: int) -> None:
    _exit_when_orphaned(parent)
    apply_rule("sin(x0)/x1", "1.5*cos(x0) + x1")  # SymPy imports much of itself on first use
    print(flush=True)
    for line in sys.stdin:
        try:
            answer = apply_rule(*json.loads(line))
        except Exception as error:  # SymPy raises many kinds
            answer = "undecided", shorten(f"SymPy raised {type(error).__name__}: {error}", 200)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
