"""What defeats a regressor, and what a gate's lost cases share, in sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ..analysis.diagnosis import TraitEffect, trait_effects
from ..analysis.misses import MissPatterns
from ..analysis.pairing import Pair
from ..analysis.rows import condition_name
from ..analysis.statistics import equation_of
from ..analysis.traits import law_traits
from ..results.record import Record
from .columns import counted, percent

_MOST_OPERATORS = 5
_MOST_SHARED = 3


def cause_sentence(effect: TraitEffect, measure: str) -> str:
    having = effect.having
    return (
        f"Laws with {effect.trait}: {measure} {having.successes}/{having.total} = "
        f"{percent(having.value)}, against {effect.expected:.0%} for laws as complex without it."
    )


def miss_sentences(patterns: MissPatterns) -> Iterator[str]:
    if never := list(patterns.never_produced.items()):
        named = [f"{trait} ({counted(laws, 'law')})" for trait, laws in never[:_MOST_OPERATORS]]
        if len(never) > len(named):
            named.append(f"{len(never) - len(named)} more")
        yield f"In laws that it missed, but in none of its formulas: {'; '.join(named)}."
    if patterns.flaws:
        read = counted(patterns.read, "formula") + " that missed"
        if patterns.read < patterns.misses:
            read = f"a sample of {read}"
        flaws = (f"{n:,} {'has' if n == 1 else 'have'} {it}" for it, n in patterns.flaws.items())
        yield f"Of {read}, {' and '.join(flaws)}."


def lost_in_common(pairs: Sequence[Pair]) -> list[str]:
    """What sets the lost cases apart from those that still pass, given all paired cases."""
    lost = [after for before, after in pairs if before.passed and not after.passed]
    kept = [after for before, after in pairs if before.passed and after.passed]
    effects = trait_effects((record, record.passed) for record in (*lost, *kept))
    sentences = [_loss_sentence(effect) for effect in effects if effect.is_cause]
    # A few losses are never significant, but what all of them have is still the first lead.
    sentences = sentences or _shared_by_all(lost, kept, _traits, by_equation=True)
    return [*sentences, *_shared_by_all(lost, kept, _circumstances, by_equation=False)]


def _loss_sentence(effect: TraitEffect) -> str:
    having, lacking = effect.having, effect.lacking
    return (
        f"Laws with {effect.trait} lost {having.total - having.successes} of the "
        f"{counted(having.total, 'case')} that passed before; other laws lost "
        f"{lacking.total - lacking.successes} of {lacking.total}."
    )


def _traits(record: Record) -> set[str]:
    return {f"have {trait}" for trait in law_traits(record)}


def _circumstances(record: Record) -> set[str]:
    found = {f"are under the condition {condition_name(record)}"}
    return found if record.status == "ok" else {*found, f"have the status {record.status}"}


def _shared_by_all(
    lost: Sequence[Record],
    kept: Sequence[Record],
    describe: Callable[[Record], set[str]],
    by_equation: bool,
) -> list[str]:
    """What holds for every loss, and for at most half of what was kept; the rarest first."""
    noun = "equations" if by_equation else "cases"
    if by_equation:
        losers = {equation_of(record): record for record in lost}
        kept = list({equation_of(r): r for r in kept if equation_of(r) not in losers}.values())
        lost = list(losers.values())
    if len(lost) < 2 or not kept:
        return []
    elsewhere = Counter(fact for record in kept for fact in describe(record))
    shared = sorted(set.intersection(*map(describe, lost)), key=lambda it: (elsewhere[it], it))
    return [
        f"All {len(lost):,} lost {noun} {fact}, against {elsewhere[fact]:,} of the "
        f"{len(kept):,} that still pass."
        for fact in shared[:_MOST_SHARED]
        if 2 * elsewhere[fact] <= len(kept)
    ]
