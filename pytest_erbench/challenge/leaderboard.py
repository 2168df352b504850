"""The page: the rules, how to enter, and the entrants in order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np
from scipy.special import bdtr

from ..analysis.compare import SIGNIFICANT
from ..analysis.statistics import Rate
from ..analysis.wording import interval, percent
from ..grouping import grouped
from ..text import counted
from .entries import Challenge
from .register import Rules, Scores, entrant_of

_TEMPLATE = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
).get_template("page.html")


@dataclass(frozen=True)
class Standing:
    name: str
    entries: int
    recovered: Rate
    jaccard: float
    tree_distance: float
    places: tuple[int, int]
    """The best and the worst place that the evidence allows."""


def render_page(challenge: Challenge, rules: Rules, address: str) -> str:
    return _TEMPLATE.render(
        rules=rules,
        address=address,
        halves=challenge.vault.halves,
        has_tokens=bool(challenge.register.tokens()),
        waiting=len(challenge.register.waiting()),
        standings=_standings(challenge, "final" if rules.is_closed else "public"),
        counted=counted,
        percent=percent,
        interval=interval,
    )


def _standings(challenge: Challenge, half: str) -> list[Standing]:
    """An entrant's best entry in the public half is the one that counts, in the final half too."""
    entrants = grouped(challenge.register.graded(), lambda entry: entrant_of(entry[0]))
    chosen = [min(own, key=lambda entry: _order(entry[1], "public")) for own in entrants.values()]
    chosen.sort(key=lambda entry: _order(entry[1], half))
    if not chosen:
        return []
    hits = np.array([list(scores.recovered) for _, scores in chosen]) == "1"
    beats = _beats(hits[:, challenge.vault.halves[half]])
    return [
        Standing(
            name,
            len(entrants[entrant_of(name)]),
            Rate(**scores.parts[half]["recovered"]),
            scores.parts[half]["jaccard"],
            scores.parts[half]["tree_distance"],
            (1 + int(beats[:, row].sum()), len(chosen) - int(beats[row].sum())),
        )
        for row, (name, scores) in enumerate(chosen)
    ]


def _order(scores: Scores, half: str) -> tuple[float, ...]:
    score = scores.parts[half]
    return -score["recovered"]["successes"], -score["jaccard"], score["tree_distance"]


def _beats(hits: Any) -> Any:
    """Whether the row's entrant is shown to recover more than the column's.

    This is the two-sided sign test on the problems that only one of them recovered, with
    Bonferroni's correction for an entrant's rivals. So each range of places holds at 95%.
    """
    alone = (1.0 * hits @ ~hits.T).astype(int)
    return 2 * bdtr(alone.T, alone + alone.T, 0.5) * max(len(hits) - 1, 1) < SIGNIFICANT
