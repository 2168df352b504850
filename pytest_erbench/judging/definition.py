"""The numbers in the definition of a recovery. docs/judge.md gives its main rules.

These rules decide the rarer cases:

- A product of decimals has the tolerance of each.
- Terms that cancel in the law's own spelling, as in `(x0 + x1)*(x0 - x1)`, may cancel in the
  formula too.
- The variation is the range of the law's values without 1% at each end. At a point where the law is
  larger than its median magnitude, or further from its median than the variation, that value counts
  instead.
- Up to 16 terms are measured one by one, and more must be negligible together.
- At the far ends of a wide range, a term must also be negligible beside the law's value there. This
  spares added terms under 1e-7 of the size, and ranges such as [1e-10, 5] that stand for (0, 5].
- If the law's median magnitude is over 100 times its lower quartile, an added constant is measured
  against 100 times that quartile.
- Adjusting may move a threshold to where the law has one, but may not remove a piece from the
  formula if the law has none.
"""

from __future__ import annotations

DEFAULT_TOLERANCE = 1e-3
"""How far each of a formula's decimals may move, relative to its value."""
EXPONENT_TOLERANCE = 0.03
"""The most that an exponent may move, whatever the tolerance: 1.84 is not a rough 2."""
TRUTH_TOLERANCE = 1e-6
"""How far the law's own decimals may move, since they are rounded too."""
EXCUSED_SHARE = 0.01
"""The share of the domain, beside a pole, a jump or an edge, on which values may be far off."""
WIDE_RANGE = 999
"""A range whose ends differ by more than this factor counts at every scale."""

LOWEST_R2 = 0.5
"""A formula that is off by a factor or an offset must still fit this well, as in SRBench."""

_TOLERANCE_PER_NOISE = 3
_WIDEST_TOLERANCE = 0.1
_NEGLIGIBLE_PER_TOLERANCE = 0.1
_ALWAYS_NEGLIGIBLE = 1e-4
_DISTANCE_PER_TOLERANCE = 3


def tolerance_for(noise: float) -> float:
    """The relative tolerance on constants that were fitted to targets with this level of noise."""
    return min(max(DEFAULT_TOLERANCE, _TOLERANCE_PER_NOISE * noise), _WIDEST_TOLERANCE)


def noise_behind(tolerance: float) -> float:
    """A level of noise that has this tolerance."""
    return tolerance / _TOLERANCE_PER_NOISE


def negligible_share(tolerance: float) -> float:
    """A term is negligible below this share of the law's size."""
    return max(_NEGLIGIBLE_PER_TOLERANCE * tolerance, _ALWAYS_NEGLIGIBLE)


def allowed_distance(tolerance: float) -> float:
    """How far the formula as written may be from the law, as a share of the law's size."""
    return _DISTANCE_PER_TOLERANCE * max(tolerance, _ALWAYS_NEGLIGIBLE)
