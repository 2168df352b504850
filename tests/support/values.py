"""The rule on values, by SymPy's parser, NumPy and random points: nothing of the judge's."""

import functools

import numpy as np
import sympy

POINTS = 2000


@functools.lru_cache(maxsize=1024)
def _compiled(text, columns):
    with sympy.evaluate(False):  # Or SymPy would cancel terms that the formula has as written.
        formula = sympy.sympify(text)
    return sympy.lambdify(sympy.symbols(f"x:{columns}"), formula, "scipy", docstring_limit=0)


def values_of(formula, X):
    """NaN where the formula is not a real number."""
    with np.errstate(all="ignore"):
        values = _compiled(str(formula), X.shape[1])(*X.T) + np.zeros(len(X))
    return np.where(np.isfinite(values) & np.isreal(values), np.real(values), np.nan)


def random_points(domain, rng, log=False):
    low, high = np.transpose(np.log(domain) if log else domain)
    X = low + (high - low) * rng.random((POINTS, len(domain)))
    return np.exp(X) if log else X


def sizes_of(y):
    """The law's size at each point: its magnitude, or its variation where that is smaller."""
    low, centre, high = np.percentile(y, [1, 50, 99])
    magnitude = np.maximum(np.abs(y), np.median(np.abs(y)))
    return np.minimum(magnitude, np.maximum(np.abs(y - centre), high - low))


def share_too_far(y, values, distance, match):
    """The share of points further from the law than `distance` times its size, after the best
    factor or offset if the match forgives one."""
    room = distance * sizes_of(y)
    if match == "exact":
        return np.mean(~(np.abs(values - y) <= room))
    with np.errstate(all="ignore"):
        ends = [y - room, y + room]
        ends = np.sort(ends / values if match == "scale" else ends - values, axis=0)
    lows, highs = np.sort(ends[:, ~np.isnan(ends).any(axis=0)], axis=1)
    inside = np.searchsorted(lows, lows, "right") - np.searchsorted(highs, lows, "left")
    return 1 - inside.max(initial=0) / len(y)
