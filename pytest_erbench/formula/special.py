"""Special functions over arrays. SciPy is slow to import, and a regressor may not have it."""

from __future__ import annotations

import math
from typing import Any, Callable

import numpy as np

_LARGEST_EXACT_BINOMIAL = 1100  # If both k and n - k are larger, the result overflows anyway.
_SERIES_START = 20  # From here on, the asymptotic series is good to the last digit.


def _elementwise(function: Callable[..., float], arity: int = 1) -> Callable[..., Any]:
    def never_raising(*numbers: float) -> float:
        try:
            return function(*numbers)
        except OverflowError:
            return math.inf
        except (ValueError, ZeroDivisionError):
            return math.nan

    over_arrays = np.frompyfunc(never_raising, arity, 1)
    return lambda *operands: np.asarray(over_arrays(*operands), dtype=np.float64)


def _harmonic(x: float) -> float:
    if x <= -1:
        if x == math.floor(x):
            return math.nan
        return _harmonic(-x - 1) - math.pi / math.tan(math.pi * (x % 1))
    if x == 0:
        return 0.0
    below = 0.0
    while x < _SERIES_START:
        x += 1
        below += 1 / x
    r = 1 / (x * x)
    tail = r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))
    return math.log(x) + np.euler_gamma + 1 / (2 * x) - tail - below


def _binomial(n: float, k: float) -> float:
    if k == math.floor(k):
        if n >= 0 and n == math.floor(n):
            k = min(k, n - k)
        if k < 0:
            return 0.0
        if k <= _LARGEST_EXACT_BINOMIAL:
            product = 1.0
            for i in range(int(k)):
                product = product * (n - i) / (i + 1)
            return product
    if n - k < 0 and n - k == math.floor(n - k):
        return 0.0
    top, left, right = n + 1, k + 1, n - k + 1
    flips = sum(math.floor(x) for x in (top, left, right) if x < 0)
    size = math.exp(math.lgamma(top) - math.lgamma(left) - math.lgamma(right))
    return -size if flips % 2 else size


erf = _elementwise(math.erf)
erfc = _elementwise(math.erfc)
gamma = _elementwise(math.gamma)
loggamma = _elementwise(lambda x: math.lgamma(x) if x > 0 else math.nan)
factorial = _elementwise(lambda x: math.gamma(x + 1))
harmonic = _elementwise(_harmonic)
binomial = _elementwise(_binomial, 2)
