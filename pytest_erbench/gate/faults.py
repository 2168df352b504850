"""Fits that end without an answer, where the other side's had one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from ..analysis.pairing import Pair
from ..grouping import grouped
from ..results.record import Record
from ..text import counted, one_line
from .evidence import Evidence, hypergeometric, upper_tail

_BUGS = (
    *("AttributeError", "ImportError", "IndexError", "KeyError", "ModuleNotFoundError"),
    *("NameError", "SyntaxError", "TypeError", "UnboundLocalError"),
)
"""Exceptions that mean a mistake in the code, however rarely they are raised."""
_REPEATS_TO_TELL = 5
"""A method that gave this many answers again, and no other answer, is taken to be deterministic."""
_BUSY_MACHINE = 4
"""A fit may take this many times as long as before through no fault of the method."""


def is_fault(record: Record) -> bool:
    return record.is_graded and record.status != "ok"


def is_new_fault(pair: Pair) -> bool:
    return is_fault(pair.after) and not is_fault(pair.before)


def by_message(faults: Iterable[Record]) -> dict[str, list[Record]]:
    """The largest group is first. Messages that differ only in their numbers are one message."""
    groups = grouped(faults, lambda record: record.status + re.sub(r"\d+", "0", record.headline))
    largest_first = sorted(groups.values(), key=len, reverse=True)
    return {f"{group[0].status}: {group[0].headline}": group for group in largest_first}


def commonest(faults: Iterable[Record]) -> str:
    return one_line(next(iter(by_message(faults))), 120)


def mostly_faults(records: Collection[Record]) -> str | None:
    """A clause such as "9 of its 10 fits are faults", if over half are."""
    faults = list(filter(is_fault, records))
    if 2 * len(faults) <= len(records):
        return None
    return f"{len(faults):,} of its {len(records):,} fits are faults ({commonest(faults)})"


def new_faults(
    pairs: Sequence[Pair], earlier: Iterable[Record], threshold: float, least_proof: int = 1
) -> Evidence:
    """`earlier` has all of the other side's records, also those that are in no pair.

    `least_proof` new faults need no statistics if they are bugs, or if the method repeats itself.
    """
    new = [pair.after for pair in pairs if is_new_fault(pair)]
    harm = f"had {counted(len(new), 'new fault')} ({commonest(new)})" if new else ""
    if len(new) >= least_proof and (_has_new_bug(new, earlier) or _repeats_otherwise(pairs)):
        return Evidence("new faults", harm, p=0)
    # All faults together and each kind alone, so that curing one kind hides no other.
    kinds = {_kind(record) for pair in pairs for record in pair if is_fault(record)}
    scopes = [kinds, *({kind} for kind in sorted(kinds))] if len(kinds) > 1 else [kinds]
    able = [scope for scope in scopes if scope and _rise(pairs, scope, threshold)[1]]
    if not able:
        return Evidence("new faults", harm)
    ps, spent = zip(*(_rise(pairs, scope, threshold / len(able)) for scope in able), strict=True)
    return Evidence("new faults", harm, min(ps) if new else 1, threshold / len(able), sum(spent))


def _kind(record: Record) -> str:
    """The type of the exception, or else the status."""
    raised = record.status == "error" and re.match(r"[\w.]+(?=:|$)", record.headline)
    return raised[0] if raised else record.status


def _has_new_bug(new: Iterable[Record], earlier: Iterable[Record]) -> bool:
    bugs = set(map(_kind, new)).intersection(_BUGS)
    return bool(bugs and bugs.difference(map(_kind, earlier)))


def _repeats_otherwise(pairs: Sequence[Pair]) -> bool:
    if all(_was_near_the_limit(pair) for pair in pairs if is_new_fault(pair)):
        return False
    others = [pair for pair in pairs if not is_new_fault(pair)]
    repeats = all((old.status, old.formula) == (now.status, now.formula) for old, now in others)
    return repeats and sum(now.formula is not None for _, now in others) >= _REPEATS_TO_TELL


def _was_near_the_limit(pair: Pair) -> bool:
    before, after = (record.fit_seconds or 0 for record in pair)
    return pair.after.status == "timeout" and after < _BUSY_MACHINE * before


def _rise(pairs: Sequence[Pair], kinds: Collection[str], threshold: float) -> tuple[float, float]:
    """Fisher's exact test within each number of columns, since bugs follow the data's shape."""
    cases = Counter(len(pair.after.columns) for pair in pairs)
    faults = Counter(len(p.after.columns) for p in pairs for each in p if _kind(each) in kinds)
    parts = (hypergeometric(count, cases[width], cases[width]) for width, count in faults.items())
    return upper_tail(parts, sum(_kind(pair.after) in kinds for pair in pairs), threshold)
