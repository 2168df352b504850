"""Errors, crashes and unreadable formulas that the baseline did not have."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ..analysis.pairing import Pair
from ..results.record import Record
from .chance import Chance, count_chance

_FAULTY = ("error", "crash", "invalid")
_BUGS = (
    *("AttributeError", "ImportError", "IndexError", "KeyError", "ModuleNotFoundError"),
    *("NameError", "SyntaxError", "TypeError", "UnboundLocalError"),
)
"""Exceptions that mean a mistake in the code, however rarely they are raised."""
_REPEATS_TO_TELL = 5
"""A method that gave this many answers again, and no other answer, is taken to be deterministic."""


@dataclass(frozen=True)
class Faults:
    before: int
    after: int
    new: dict[str, list[Record]]
    """The cases that had no fault before, by message. The largest group is first."""
    chance: Chance
    proof: Literal["bug", "repeatable"] | None
    """Why the new faults need no statistics."""

    @property
    def count(self) -> int:
        return sum(map(len, self.new.values()))

    @property
    def are_real(self) -> bool:
        return self.proof is not None or self.chance.is_significant


def is_new_fault(pair: Pair) -> bool:
    return pair.after.status in _FAULTY and pair.before.status not in _FAULTY


def headline(record: Record) -> str:
    """A fault's message, without the traceback."""
    return record.reason.partition("\n")[0]


def find_faults(pairs: Sequence[Pair], baseline: Iterable[Record], threshold: float) -> Faults:
    """`baseline` has all earlier records, also those that are in no pair."""
    before = Counter(filter(None, (_kind(pair.before) for pair in pairs)))
    after = Counter(filter(None, (_kind(pair.after) for pair in pairs)))
    new = [pair.after for pair in pairs if is_new_fault(pair)]
    chance = _rise(pairs, set(before + after), threshold)
    proof = _proof(pairs, new, baseline) if new else None
    return Faults(before.total(), after.total(), _by_message(new), chance, proof)


def _kind(record: Record) -> str | None:
    """The type of the exception, or else the status. None if the record is no fault."""
    if record.status not in _FAULTY:
        return None
    raised = re.match(r"[\w.]+(?=:|$)", headline(record))
    return raised[0] if raised and record.status == "error" else record.status


def _by_message(records: Iterable[Record]) -> dict[str, list[Record]]:
    """Messages that differ only in their numbers are one message."""
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(record.status + re.sub(r"\d+", "0", headline(record)), []).append(record)
    largest_first = sorted(groups.values(), key=len, reverse=True)
    return {f"{group[0].status}: {headline(group[0])}": group for group in largest_first}


def _proof(
    pairs: Sequence[Pair], new: Sequence[Record], baseline: Iterable[Record]
) -> Literal["bug", "repeatable"] | None:
    if set(map(_kind, new)).intersection(_BUGS).difference(map(_kind, baseline)):
        return "bug"
    others = [pair for pair in pairs if not is_new_fault(pair)]
    repeats = all((old.status, old.formula) == (now.status, now.formula) for old, now in others)
    answers = sum(pair.after.formula is not None for pair in others)
    return "repeatable" if repeats and answers >= _REPEATS_TO_TELL else None


def _rise(pairs: Sequence[Pair], kinds: set[str], threshold: float) -> Chance:
    """Test all faults together and each kind alone, so that curing one kind hides no other."""
    scopes = [kinds, *({kind} for kind in sorted(kinds))] if len(kinds) > 1 else [kinds]
    able = [scope for scope in scopes if scope and _rise_of(pairs, scope, threshold).spent]
    if not able:
        return Chance()
    chances = [_rise_of(pairs, scope, threshold / len(able)) for scope in able]
    least = min(chance.p for chance in chances)
    return Chance(least, threshold / len(able), sum(chance.spent for chance in chances))


def _rise_of(pairs: Sequence[Pair], kinds: Collection[str], threshold: float) -> Chance:
    """Fisher's exact test within each number of columns, since bugs follow the data's shape."""
    from scipy.stats import hypergeom  # It is slow to import, and most runs have no fault.

    cases = Counter(len(pair.after.columns) for pair in pairs)
    faults = Counter(len(p.after.columns) for p in pairs for each in p if _kind(each) in kinds)
    parts = (
        hypergeom.pmf(range(count + 1), 2 * cases[width], count, cases[width])
        for width, count in faults.items()
    )
    return count_chance(parts, sum(_kind(pair.after) in kinds for pair in pairs), threshold)
