"""How a regressor's wrong formulas differ from their laws."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from ..errors import ErbenchError
from ..formula.expression import Expression
from ..results import reading
from ..results.record import Record
from .statistics import equation_of
from .traits import STRUCTURES, SUM, WHOLE_POWER, law_traits, traits_of

MISSING_VARIABLE = "a missing variable"
IRRELEVANT_VARIABLE = "an irrelevant variable"
_FLAWS = (MISSING_VARIABLE, IRRELEVANT_VARIABLE)

MOST_READ = 2000
"""Reading formulas is slow, so the variables of a larger run's misses are sampled evenly."""
_NO_OPERATORS = {*STRUCTURES, WHOLE_POWER} - {SUM}
"""A whole power is left out since it can be written as a product."""


@dataclass(frozen=True, kw_only=True)
class MissPatterns:
    misses: int
    """The misses that have a formula."""
    read: int
    """How many of them `flaws` covers."""
    flaws: dict[str, int]
    never_produced: dict[str, int]
    """Operators that are in no formula, each with the number of missed equations that have it."""


def miss_patterns(records: Iterable[Record]) -> MissPatterns:
    answered = [r for r in records if r.counts and r.status == "ok" and r.formula]
    answered.sort(key=lambda record: (record.recovered, record.fingerprint))
    misses = [record for record in answered if not record.recovered]
    needed = {equation_of(record): law_traits(record) - _NO_OPERATORS for record in misses}
    unseen = Counter(trait for traits in needed.values() for trait in traits)
    flaws: Counter[str] = Counter()
    read = 0
    for number, record in enumerate(answered):
        is_sampled = number < min(len(misses), MOST_READ)
        if not (is_sampled or unseen):  # only "never" needs every formula
            break
        text = record.formula or ""
        with suppress(ErbenchError):
            for trait in traits_of(reading.with_open_params(record, text)) if unseen else ():
                del unseen[trait]
            if is_sampled:
                formula = reading.mapped_back(record, reading.as_written(record, text))
                flaws.update(flaws_of(reading.truth_of(record), formula))
                read += 1
    never = dict(sorted(unseen.items(), key=lambda each: (-each[1], each[0])))
    return MissPatterns(
        misses=len(misses),
        read=read,
        flaws={flaw: flaws[flaw] for flaw in _FLAWS if flaws[flaw]},
        never_produced=never,
    )


def flaws_of(law: Expression, formula: Expression) -> list[str]:
    """The formula is over the law's variables, with any irrelevant columns after them."""
    checks = {
        MISSING_VARIABLE: law.variables - formula.variables,
        IRRELEVANT_VARIABLE: formula.variables - law.variables,
    }
    return [flaw for flaw, variables in checks.items() if variables]
