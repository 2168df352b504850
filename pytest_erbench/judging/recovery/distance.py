"""How large a difference is all over the domain, as a share of the law's size.

Float64 finds the worst of many points, and balls confirm that they are not rounding errors.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from flint import arb

from ...problems.domain import Array, bounds
from ..definition import EXCUSED_SHARE
from ..numeric import points
from ..numeric.context import Context
from ..numeric.graph import Constants, Graph, Point
from ..numeric.limits import rounding_level

_CONFIRMED = 8
"""At most this many of a sample's failing rows are evaluated again in balls."""
_EXCUSED_PROBES = 2
_NEARBY = 0.01
"""A point is beside a pole, a jump or an edge if that is within this share of a range."""
_SMOOTH_BEND = 16
"""The second difference of a smooth function grows by this factor over four times the step."""


def largest_share(
    context: Context,
    gap: Graph,
    constants: Constants,
    limit: float,
    extra: Sequence[Array] = (),
    excusing: bool = True,
) -> float:
    """The gap's largest share that is not excused, or else the first one found above `limit`.

    The gap is looked at in the law's samples, and in the `extra` ones, of which any part may be
    excused since they are no samples of the domain. Where it is undefined, its share is infinite.
    """
    law = context.law
    largest, failing = 0.0, []
    probes = law.probes if extra else law.inside
    if law.float64_suffices:  # Then the balls need only catch what float64 misses in the formula.
        probes = law.few_probes if extra else law.few_inside
    for probe, share in _shares(context, gap, constants, probes):
        if share > limit:
            failing.append((probe, share))
        else:
            largest = max(largest, share)
    if worst := _unexcused(context, gap, failing, excusing and len(failing) <= _EXCUSED_PROBES):
        return worst
    for index, sample in enumerate([*law.samples, *extra]):
        if not len(sample):
            continue
        context.work.spend_on_floats(len(gap.steps), len(sample))
        with np.errstate(all="ignore"):
            shares = np.abs(gap.evaluate(sample, constants)) / law.size.at_each(sample[:, -1])
        passing = shares <= limit
        largest = max(largest, float(shares.max(initial=0.0, where=passing)))
        if passing.all():
            continue
        rows = np.flatnonzero(~passing)
        rows = rows[np.argsort(-shares[rows], kind="stable")]
        chosen = rows[np.linspace(0, len(rows) - 1, min(len(rows), _CONFIRMED)).astype(int)]
        probes = law.probes_at(sample[chosen, :-1])
        failing = [pair for pair in _shares(context, gap, constants, probes) if pair[1] > limit]
        part = len(failing) / max(len(probes), 1) * len(rows) / len(sample)
        may_excuse = index >= len(law.samples) or part <= EXCUSED_SHARE
        if worst := _unexcused(context, gap, failing, excusing and may_excuse):
            return worst
    return largest


def share_at_end_scales(context: Context, gap: Graph, constants: Constants) -> float:
    """The gap's typical share of the law's own value at the ends of wide ranges, where the law may
    be far smaller than its size."""
    largest = 0.0
    for sample in context.law.end_samples:
        sample = sample[sample[:, -1] != 0]
        with np.errstate(all="ignore"):
            shares = np.abs(gap.evaluate(sample, constants) / sample[:, -1])
        middle = np.argsort(shares, kind="stable")[len(shares) // 2 :][:1]
        if not (shares[middle] > context.negligible).any():
            continue
        for probe in context.law.probes_at(sample[middle, :-1]):
            share = abs(gap.values([probe], constants, context.work)[0] / probe[-1])
            if share > context.negligible:
                context.counterexamples.append(probe)
                largest = max(largest, float(share))
    return largest


def _shares(
    context: Context, gap: Graph, constants: Constants, probes: list[Point]
) -> list[tuple[Point, float]]:
    sizes = list(map(context.law.size_at, probes))
    gaps = gap.resolve(probes, constants, context.work, sizes)[gap.root]
    shares = []
    for probe, value, size in zip(probes, gaps, sizes, strict=True):
        if not value.is_finite():  # It may be undefined at this very point only.
            beside = context.law.probes_from([points.nudged(probe[:-1])])
            value = gap.values(beside, constants, context.work)[0] if beside else value
        shares.append((probe, float((value / size).abs_upper()) if value.is_finite() else math.inf))
    return shares


def _unexcused(
    context: Context, gap: Graph, failing: list[tuple[Point, float]], may_excuse: bool
) -> float:
    """The largest share that is not excused, or zero. Its probe is kept as a counterexample."""
    for probe, share in sorted(failing, key=lambda pair: -pair[1]):
        if not (may_excuse and _is_beside_a_singularity(context, gap, probe, share)):
            context.counterexamples.append(probe)
            return share
    return 0.0


def _is_beside_a_singularity(context: Context, gap: Graph, probe: Point, share: float) -> bool:
    """Whether the formula has a pole close by, or the law an edge, a pole or a large enough jump.

    There even the 1e-9 in 1/(x + 1e-9) has a large effect.
    """
    law = context.law
    least_bend = rounding_level() * law.magnitude
    if share < math.inf:
        least_bend += min(share, 1.0) * law.size_at(probe) / 2
    for column, (low, high) in enumerate(bounds(law.variables)):
        variable = law.variables[column]
        if variable.integer:
            continue
        step = _NEARBY * (abs(probe[column]) if variable.scale == "log" else arb(high) - low)
        places = [
            [*probe[:column], probe[column] + step * move, *probe[column + 1 : -1]]
            for move in (-1, 1, -0.25, 0.25)
        ]
        neighbours = law.probes_from(places)
        if len(neighbours) < len(places):
            return True
        far, near = (neighbours[i][-1] + neighbours[i + 1][-1] - 2 * probe[-1] for i in (0, 2))
        is_smooth = abs(far - _SMOOTH_BEND * near) < abs(far) / 2
        if not is_smooth and abs(far).max(abs(near)) > least_bend:
            return True
        if share < math.inf and _has_a_pole_between(context, gap, neighbours[:2]):
            return True
    return False


def _has_a_pole_between(context: Context, graph: Graph, ends: list[Point]) -> bool:
    table = graph.run(ends, {}, context.work)
    divisors = (table[step.operands[1]] for step in graph.steps.values() if step.node.op == "div")
    return any(first * last < 0 for first, last in divisors)
