"""Tests on recovery: are there more losses than luck explains, and which loss is ruled out?"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import NormalDist

from ..analysis.breakdown import axis_order
from ..analysis.pairing import Pair, lost_and_gained, net_changes
from ..analysis.statistics import equation_of, sign_flip_p
from ..analysis.wording import p_text
from ..results.record import Record
from ..text import listed
from .evidence import Evidence, hypergeometric, upper_tail
from .schedule import Cell, passes_by_cell

_Z = NormalDist().inv_cdf(0.95)
_MOST_NAMED = 5


def equation_and_seed(record: Record) -> Hashable:
    return *equation_of(record), record.seed


def drops_by_axis(pairs: Sequence[Pair], false_alarms: float) -> list[Evidence]:
    """For a whole run: the sign-flip test on all cases, and on those that move each axis.

    The overall test has half of the false alarms, so that further axes do not weaken it.
    """
    along: dict[str, list[Pair]] = {}
    for pair in pairs:
        for axis in pair.after.condition:
            along.setdefault(axis, []).append(pair)
    # An axis that every case moves would only repeat the overall test.
    axes = sorted((axis for axis in along if len(along[axis]) < len(pairs)), key=axis_order)
    half = false_alarms / 2
    scopes = [("overall", pairs, half if axes else false_alarms)]
    scopes += [(f"on the {axis} axis", along[axis], half / len(axes)) for axis in axes]
    return [_drop(where, own, sign_flip_p(net_changes(own)), most) for where, own, most in scopes]


def drop_within_cells(
    pairs: Sequence[Pair], earlier: Mapping[Cell, Sequence[bool]], threshold: float
) -> Evidence:
    """Within a budget: Fisher's exact test, stratified by cell.

    `earlier` has the other side's outcomes, also on seeds that this side had no fit left for.
    """
    now = passes_by_cell(pair.after for pair in pairs)
    parts = (
        hypergeometric(sum(earlier[cell]) + sum(new), len(earlier[cell]), len(new))
        for cell, new in now.items()
    )
    p, _ = upper_tail(parts, sum(sum(earlier[cell]) for cell in now), threshold)
    lost, gained = lost_and_gained(pairs)
    return _drop("overall", pairs, p if lost > gained else 1, threshold)


def _drop(where: str, pairs: Sequence[Pair], p: float, threshold: float) -> Evidence:
    lost, gained = lost_and_gained(pairs)
    harm = f"regressed {where} (lost {lost}, gained {gained}, p {p_text(p)})"
    return Evidence(f"recovery {where}", harm, p, threshold, threshold)


def collapses(pairs: Iterable[Pair], threshold: float) -> Evidence:
    """Equations that went from always recovered to never, which the sign-flip test counts once.

    A seed recovers an equation if any of its conditions passes, since they may share luck. Only an
    equation that passed on just half of the seeds of both sides could have collapsed. The test
    asks how likely it is that all of those passes fell on the earlier side.
    """
    seeds: dict[tuple[str, str], dict[int, tuple[bool, bool]]] = {}
    for before, after in pairs:
        by_seed = seeds.setdefault(equation_of(after), {})
        was, now = by_seed.get(after.seed, (False, False))
        by_seed[after.seed] = (was or before.passed, now or after.passed)
    found, chances = [], []
    for (_, equation), by_seed in seeds.items():
        count = len(by_seed)
        passed_before, passed_after = map(sum, zip(*by_seed.values(), strict=True))
        if count > 1 and passed_before + passed_after == count:
            chances.append(1 / math.comb(2 * count, count))
            if not passed_after:
                found.append(equation)
    p, spent = upper_tail(([1 - chance, chance] for chance in chances), len(found), threshold)
    return collapse_of(found, p, threshold, spent)


def collapse_of(names: Sequence[str], p: float, threshold: float, spent: float) -> Evidence:
    harm = f"went from always to never recovering {listed(names, _MOST_NAMED)}"
    return Evidence("equations lost outright", harm, p, threshold, spent)


def loss_ruled_out(pairs: Sequence[Pair]) -> float:
    """The least share of what the other side solves whose net loss is ruled out at 95%; else 1.

    It is a score test with a continuity correction. Losses that come a whole equation at a time
    say less than scattered ones, so the counts are divided by their design effect.
    """
    lost, gained = lost_and_gained(pairs)
    nets = net_changes(pairs, unit=equation_and_seed)
    effect = max(sum(net**2 for net in nets) / max(lost + gained, 1), 1)
    solved = sum(pair.before.passed for pair in pairs) / effect
    net_loss, gains = (lost - gained) / effect, gained / effect
    for share in (percent / 100 for percent in range(1, 100)):
        variance = (1 - share) * (share * solved + 2 * gains)
        if share * solved - net_loss - 0.5 >= _Z * math.sqrt(variance):
            return share
    return 1.0
