"""Choose the cases that tell most, and their order, before any of them is run.

A case is never chosen by the outcome that it will be compared with. Lucky passes would then be
picked, and an unchanged method would seem to lose them.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..analysis.breakdown import counted_by
from ..grouping import grouped
from ..problems.case import Case
from ..problems.conditions import label
from ..problems.equation import stable_hash
from ..results.record import Record

_EASY_SHARE = 0.01
"""A law is easy if it always took at most this share of the evaluations that the hardest took."""
_FIRST = 8
"""So many sure laws open the run, which is enough to catch a method that has lost everything. Easy
laws say nothing about the search, so only as many of each condition are in the first round."""
_EASY_DELAY = 2
"""The rounds that the other easy laws wait."""
_MOST_ROUNDS = 16
_MOST_FRESH_CASES = 1000
"""Every case that may be needed is planned in advance, which takes time and memory."""


class Cell(NamedTuple):
    """The cases that differ only in their seed."""

    suite: str
    equation: str
    condition: str


@dataclass(frozen=True)
class Schedule:
    is_guided: bool
    """False if no baseline says what the method solves, so that the simplest cases go first."""
    cases: list[Case]
    """In rounds, each on another seed, and within a round the most telling first."""
    first_round: set[str]
    """The ids of its cases."""
    cells: set[Cell]
    """All that there were to choose from."""
    unused_seed: int
    """No case of the baseline or of this schedule has this seed, or a higher one."""


def cell_of(case: Case) -> Cell:
    return Cell(case.suite, case.equation.id, label(case.condition))


def cell_of_record(record: Record) -> Cell:
    return Cell(record.suite, record.equation, label(record.condition))


def passes_by_cell(records: Iterable[Record]) -> dict[Cell, list[bool]]:
    """Whether each of a cell's seeds passed."""
    cells = counted_by(records, cell_of_record)
    return {cell: [record.passed for record in own] for cell, own in cells.items()}


def against_stored(cases: Sequence[Case], baseline: Mapping[str, Record]) -> Schedule:
    """Half of the baseline guides the choice, and the other half is compared with.

    `baseline` has records by case id. The cases that it lacks are left out.
    """
    known = [case for case in cases if case.id in baseline]
    cells = grouped(known, cell_of)
    if any(len(seeds) > 1 for seeds in cells.values()):
        groups = [sorted(seeds, key=lambda case: case.repeat) for seeds in cells.values()]
    else:
        by_equation = grouped(known, _equation_of).values()
        groups = [sorted(group, key=lambda case: case.fingerprint) for group in by_equation]
    guides: dict[Cell, list[Record]] = {}
    held_out: list[Case] = []
    for group in groups:
        half = len(group) // 2
        held_out += group[half:]
        for case in group[half:]:
            guides[cell_of(case)] = [baseline[each.id] for each in group[:half]]
    return _schedule(grouped(held_out, cell_of), guides, cases)


def against_fresh(cases: Sequence[Case], guide: Mapping[str, Record], most_cases: int) -> Schedule:
    """Both sides are fitted anew, on seeds that the guide does not have, so all of it can guide."""
    first = max((record.seed + 1 for record in guide.values()), default=0)
    cells = grouped(cases, cell_of)
    guides = {
        cell: [guide[case.id] for case in known if case.id in guide]
        for cell, known in cells.items()
    }
    delays = dict(itertools.islice(_chosen(cells, guides).items(), most_cases))
    seeds = range(first, first + min(_MOST_ROUNDS, _MOST_FRESH_CASES // len(delays) + 1))
    fresh = {cell: [replace(cells[cell][0], repeat=seed) for seed in seeds] for cell in delays}
    return _schedule(fresh, guides, cases)


def passed_before(cases: Sequence[Case], baseline: Mapping[str, Record]) -> Schedule:
    """For the strict gate. A deterministic method has no luck, so its passes may choose."""
    passed = grouped((c for c in cases if c.id in baseline and baseline[c.id].passed), cell_of)
    guides = {cell: [baseline[case.id] for case in own] for cell, own in passed.items()}
    return _schedule(passed, guides, cases)


def _schedule(
    usable: Mapping[Cell, list[Case]],
    guides: Mapping[Cell, list[Record]],
    cases: Sequence[Case],
) -> Schedule:
    delays = _chosen(usable, guides)
    turns = [(delays[cell] + n, case) for cell in delays for n, case in enumerate(usable[cell])]
    seeds = (case.repeat for case in itertools.chain(cases, *usable.values()))
    return Schedule(
        is_guided=any(record.passed for cell in delays for record in guides[cell]),
        cases=[case for _, case in sorted(turns, key=lambda turn: turn[0])],
        first_round={case.id for turn, case in turns if not turn},
        cells=set(map(cell_of, cases)),
        unused_seed=max(seeds, default=0) + 1,
    )


def _chosen(
    usable: Mapping[Cell, list[Case]], guides: Mapping[Cell, list[Record]]
) -> dict[Cell, int]:
    """The cells that are worth a fit, in order, each with the number of rounds that it waits."""
    delays = _solved({cell: guides[cell] for cell in usable})
    unknown = [cell for cell in usable if not guides[cell]]
    if not delays and not unknown:  # The guide shows nothing, but the rest of the baseline may.
        unknown = list(usable)
    delays |= dict.fromkeys(sorted(unknown, key=lambda cell: _ease(usable[cell][0])), 0)
    return {
        cell: delays[cell] for cell in sorted(_equations_in_turn(delays), key=delays.__getitem__)
    }


def _solved(guides: Mapping[Cell, list[Record]]) -> dict[Cell, int]:
    """What is found late, or often but not always, is lost first. Rare passes are noisy."""
    passes = {cell: [record for record in own if record.passed] for cell, own in guides.items()}
    rates = {cell: len(own) / len(guides[cell]) for cell, own in passes.items() if own}
    needed = {cell: max(each.found_evaluations or 0 for each in passes[cell]) for cell in rates}
    ranked = sorted(rates, key=lambda cell: (-rates[cell], -needed[cell], stable_hash(*cell)))
    little = _EASY_SHARE * max(needed.values(), default=0)
    easy = [cell for cell in ranked if rates[cell] == 1 and 0 < needed[cell] <= little]
    sure = [cell for cell in ranked if rates[cell] == 1 and not 0 < needed[cell] <= little]
    often = [cell for cell in ranked if 0.5 <= rates[cell] < 1]
    delays = dict.fromkeys([*sure[:_FIRST], *often, *sure[_FIRST:]], 0)
    for own in grouped(easy, lambda cell: cell.condition).values():
        delays |= {cell: 0 if n < _FIRST else _EASY_DELAY for n, cell in enumerate(own)}
    return delays | {cell: 0 for cell in ranked if rates[cell] < 0.5}


def _ease(case: Case) -> tuple[float, str]:
    """With nothing else to go by, simple equations are the likeliest to be solved."""
    equation = case.equation
    complexity = math.inf if equation.complexity is None else equation.complexity
    return complexity, case.fingerprint


def _equations_in_turn(cells: Iterable[Cell]) -> list[Cell]:
    """Every equation has its first condition before any has its second."""
    taken: Counter[tuple[str, str]] = Counter()
    turns = {}
    for cell in cells:
        taken[cell[:2]] += 1
        turns[cell] = taken[cell[:2]]
    return sorted(turns, key=turns.__getitem__)


def _equation_of(case: Case) -> tuple[str, str]:
    return case.suite, case.equation.id
