"""Choose the cases that tell most, and their order, before any of them is run.

A case is never chosen by the outcome that it will be compared with. Lucky passes would then be
picked, and an unchanged method would seem to lose them.
"""

from __future__ import annotations

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, TypeVar

from ..problems.case import Case
from ..problems.conditions import label
from ..problems.equation import stable_hash
from ..results.record import Record

Cell: TypeAlias = tuple[str, str, str]
"""A suite, an equation and a condition: the cases that differ only in their seed."""
Basis: TypeAlias = Literal["other seeds", "other conditions", "baseline", "passes", "simplicity"]
_Key = TypeVar("_Key")

_OPENING = 8
"""So many sure cases come first, which is enough to catch a method that has lost everything."""
_MOST_ROUNDS = 16
_MOST_FRESH_CASES = 1000
"""Every case that may be needed is planned in advance, which takes time and memory."""


@dataclass(frozen=True)
class Schedule:
    basis: Basis
    """What the cases were chosen by."""
    first_round: list[Case]
    """Each chosen equation once under each of its chosen conditions, the most telling first."""
    later: list[Case]
    """The same again, on other seeds."""
    cells: int
    """How many there were to choose from."""
    unused_seed: int
    """No case of the baseline or of this schedule has this seed, or a higher one."""


def cell_of(case: Case) -> Cell:
    return case.suite, case.equation.id, label(case.condition)


def cell_of_record(record: Record) -> Cell:
    return record.suite, record.equation, label(record.condition)


def against_stored(cases: Sequence[Case], baseline: Mapping[str, Record]) -> Schedule:
    """Half of the baseline guides the choice, and the other half is compared with.

    `baseline` has a record for each of the cases, by case id.
    """
    cells = _grouped(cases, cell_of)
    if any(len(seeds) > 1 for seeds in cells.values()):
        basis: Basis = "other seeds"
        groups = [sorted(seeds, key=lambda case: case.repeat) for seeds in cells.values()]
    else:
        basis = "other conditions"
        by_equation = _grouped(cases, _equation_of).values()
        groups = [sorted(group, key=lambda case: case.fingerprint) for group in by_equation]
    guides: dict[Cell, list[Record]] = {}
    held_out: list[Case] = []
    for group in groups:
        half = len(group) // 2
        held_out += group[half:]
        for case in group[half:]:
            guides[cell_of(case)] = [baseline[each.id] for each in group[:half]]
    return _schedule(basis, _grouped(held_out, cell_of), guides, cases)


def against_fresh(cases: Sequence[Case], guide: Mapping[str, Record], most_cases: int) -> Schedule:
    """Both sides are fitted anew, on seeds that the guide does not have, so all of it can guide."""
    seed = max((record.seed + 1 for record in guide.values()), default=0)
    cells = _grouped(cases, cell_of)
    guides = {
        cell: [guide[case.id] for case in known if case.id in guide]
        for cell, known in cells.items()
    }
    fresh = {cell: [replace(known[0], repeat=seed)] for cell, known in cells.items()}
    schedule = _schedule("baseline", fresh, guides, cases)
    chosen = schedule.first_round[:most_cases]
    seeds = range(seed + 1, seed + min(_MOST_ROUNDS, _MOST_FRESH_CASES // len(chosen) + 1))
    later = [replace(case, repeat=each) for each in seeds for case in chosen]
    return replace(schedule, later=later, unused_seed=seeds.stop)


def passed_before(cases: Sequence[Case], baseline: Mapping[str, Record]) -> Schedule:
    """For the strict gate. A deterministic method has no luck, so its passes may choose."""
    passed = _grouped((case for case in cases if baseline[case.id].passed), cell_of)
    guides = {cell: [baseline[case.id] for case in own] for cell, own in passed.items()}
    return _schedule("passes", passed, guides, cases)


def _schedule(
    basis: Basis,
    usable: Mapping[Cell, list[Case]],
    guides: Mapping[Cell, list[Record]],
    cases: Sequence[Case],
) -> Schedule:
    solved = [cell for cell in usable if any(record.passed for record in guides[cell])]
    unknown = sorted(
        (cell for cell in usable if not guides[cell]), key=lambda c: _ease(usable[c][0])
    )
    if not solved and not unknown:  # The guide shows nothing, but the rest of the baseline may.
        unknown = sorted(usable, key=lambda cell: _ease(usable[cell][0]))
    order = _equations_in_turn(_most_telling(solved, guides) + unknown)
    rounds = list(itertools.zip_longest(*(usable[cell] for cell in order))) or [()]
    seeds = (case.repeat for case in itertools.chain(cases, *usable.values()))
    return Schedule(
        basis=basis if solved else "simplicity",
        first_round=list(rounds[0]),
        later=[case for each in rounds[1:] for case in each if case is not None],
        cells=len(set(map(cell_of, cases))),
        unused_seed=max(seeds, default=0) + 1,
    )


def _most_telling(cells: Sequence[Cell], guides: Mapping[Cell, list[Record]]) -> list[Cell]:
    """What is often solved, but not always, is lost first. What is rarely solved is noisy."""
    rates = {cell: statistics.fmean(record.passed for record in guides[cell]) for cell in cells}

    def rank(cell: Cell) -> tuple[float, float, str]:
        # Among equals, a law that was found late is nearer to being lost.
        needed = statistics.fmean(record.found_evaluations or 0 for record in guides[cell])
        return -rates[cell], -needed, stable_hash(*cell)

    ranked = sorted(cells, key=rank)
    sure = [cell for cell in ranked if rates[cell] == 1]
    often = [cell for cell in ranked if 0.5 <= rates[cell] < 1]
    rare = [cell for cell in ranked if rates[cell] < 0.5]
    return sure[:_OPENING] + often + sure[_OPENING:] + rare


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


def _grouped(cases: Iterable[Case], key: Callable[[Case], _Key]) -> dict[_Key, list[Case]]:
    groups: dict[_Key, list[Case]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return groups
