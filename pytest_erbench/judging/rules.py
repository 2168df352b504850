"""What passes: the values of `--erbench-require`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

from ..errors import UsageError, unknown_name

_VERDICT_RULES = ("recovered", "exact", "form")
_ACCURACY_RULES = ("r2", "extrapolation")


@dataclass(frozen=True)
class Rule:
    kind: str
    threshold: float | None = None

    def __str__(self) -> str:
        return self.kind if self.threshold is None else f"{self.kind}:{self.threshold}"

    def passes(
        self, match: str | None, recovered: bool, r2: float | None, r2_extrapolation: float | None
    ) -> bool:
        if self.threshold is not None:
            score = r2 if self.kind == "r2" else r2_extrapolation
            return score is not None and (score > self.threshold or score == 1)
        if self.kind == "form":  # a wrong factor is still the right form; a wrong offset is not
            return recovered or match in ("form", "scale")
        return recovered and (self.kind == "recovered" or match == "exact")


@lru_cache
def read_rule(text: str) -> Rule:
    kind, colon, number = text.strip().partition(":")
    if kind in _VERDICT_RULES and not colon:
        return Rule(kind)
    if kind not in _ACCURACY_RULES:
        raise unknown_name("pass rule", text, [*_VERDICT_RULES, "r2:0.9999", "extrapolation:0.99"])
    try:
        threshold = float(number)
    except ValueError:
        threshold = math.nan
    if not -math.inf < threshold <= 1:
        raise UsageError(f"the pass rule {text!r} needs an R² of at most 1, as in {kind}:0.99.")
    return Rule(kind, threshold)
