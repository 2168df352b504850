"""Published set-ups, as the conditions that they put an equation under."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass

from .conditions import Condition
from .equation import Equation, stable_hash


@dataclass(frozen=True)
class Layout:
    """The sizes of a case's data sets, and where the training set lies."""

    train: int | None = None
    """None stands for the base: 100 rows for each column."""
    test: int = 200
    extrapolation: int = 200
    lower_share: float | None = None
    """Train on this lower part of the split variable, and extrapolate on the rest."""


HYPATIAX_LAYOUTS = {
    "core15": Layout(train=200, test=50, extrapolation=50),
    "feynman30": Layout(train=200),
    "defi": Layout(train=80, extrapolation=120, lower_share=0.4),
}
_HYPATIAX_RULES = {"core15": "r2:0.9", "feynman30": "r2:0.9999", "defi": "extrapolation:0.99"}
_HYPATIAX_NOISY_RULE = "r2:0.995"
_HYPATIAX_NOISE = 0.05

_DUMMY_CHANCE = 0.5
_NOISE_CHANCE = 0.2
_ERBENCH_NOISE = 0.01  # the paper gives no size


def _erbench(equation: Equation, master_seed: int, repeat: int) -> list[Condition]:
    coins = random.Random(stable_hash("erbench", equation.digest, master_seed, repeat))
    return [
        {
            "dimension": int(coins.random() < _DUMMY_CHANCE),
            "distribution": "mixture",
            "domain": window,
            "noise": _ERBENCH_NOISE if coins.random() < _NOISE_CHANCE else 0,
        }
        for window in ("low", "middle", "high")
    ]


def _srbench(equation: Equation, master_seed: int, repeat: int) -> list[Condition]:
    return [{"noise": level} for level in (0, 0.001, 0.01, 0.1)]


def _hypatiax(equation: Equation, master_seed: int, repeat: int) -> list[Condition]:
    benchmark = equation.hypatiax or "core15"
    levels = (0, _HYPATIAX_NOISE) if benchmark == "feynman30" else (0,)
    return [{"hypatiax": benchmark, "std-noise": level} for level in levels]


PROTOCOLS: dict[str, Callable[[Equation, int, int], list[Condition]]] = {
    "erbench": _erbench,
    "srbench": _srbench,
    "hypatiax": _hypatiax,
}


def reference_condition(suite: str, equation: Equation) -> Condition:
    """The shipped reference poses a Feynman law as it is, and any other as ERBench would, once."""
    if suite == "feynman":
        return {}
    return random.Random(stable_hash("reference", equation.digest)).choice(_erbench(equation, 0, 0))


def layout_of(condition: Condition) -> Layout:
    return HYPATIAX_LAYOUTS.get(str(condition.get("hypatiax")), Layout())


def own_rule(condition: Condition) -> str:
    """What passes under this condition, unless the user says otherwise."""
    if "std-noise" in condition:
        return _HYPATIAX_NOISY_RULE
    return _HYPATIAX_RULES.get(str(condition.get("hypatiax")), "recovered")
