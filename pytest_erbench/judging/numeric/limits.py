"""The judge's limits: precision, and work counted in steps so that no clock decides a verdict."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from flint import arb, ctx

BASE_BITS = 384
STEPS_PER_OPERATION = 6
"""What an operation costs in Python, however few numbers it works on."""
_FLOATS_PER_STEP = 50
_STEPS_TO_BUILD = 30
_COST_OF_BITS = 1.4
"""The cost of an operation grows with this power of the precision."""
_ACCURATE_SHARE = 0.76
"""The share of the bits that rounding is expected to leave right."""
_precision_lock = threading.RLock()  # python-flint has one precision for the whole process


class Undecided(Exception):
    """A limit was reached; the message says which."""


class FitUndecided(Undecided):
    """One fit gave no answer, though another may."""


class WorkLimit:
    """Steps left. A step is about one operation on one number at the base precision."""

    def __init__(self, steps: float) -> None:
        self._left = steps

    def spend(self, steps: float) -> None:
        self._take(steps * max(1.0, ctx.prec / BASE_BITS) ** _COST_OF_BITS)

    def spend_on_floats(self, operations: float, points: int) -> None:
        self._take(operations * (STEPS_PER_OPERATION + points / _FLOATS_PER_STEP))

    def spend_on_rewriting(self, nodes: int) -> None:
        """For building or rewriting a formula of this size."""
        self._take(_STEPS_TO_BUILD * nodes)

    def _take(self, steps: float) -> None:
        self._left -= steps
        if self._left < 0:
            raise Undecided("the work limit was reached")


@contextmanager
def precision(bits: int) -> Iterator[None]:
    with _precision_lock:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


def epsilon(share: float) -> arb:
    """A relative error that leaves this share of the working precision intact."""
    return _power_of_half(int(share * ctx.prec))


@cache
def _power_of_half(bits: int) -> arb:
    return arb((1, -bits))


def rounding_level() -> arb:
    """Relative differences below this may be rounding: 1e-88 at the base precision."""
    return epsilon(_ACCURATE_SHARE)


def are_accurate(values: Sequence[arb]) -> bool:
    """A quick test that each is finite, and known to well within the rounding level."""
    bits = min(map(arb.rel_accuracy_bits, values), default=0)
    return bool(bits > _ACCURATE_SHARE * ctx.prec + 4) and all(map(arb.is_finite, values))
