"""What defeats each of the user's regressors."""

from __future__ import annotations

from ...analysis.diagnosis import diagnose
from ...analysis.misses import miss_patterns
from ..diagnosis_text import cause_sentence, miss_sentences
from ..model import Block, Detail, Group, Section, Text
from ..overview import Overview

ORDER = 400


def section(overview: Overview, detail: Detail) -> Section:
    blocks: list[Block] = []
    for entry in () if overview.is_chosen_by_gate else overview.own:
        causes = [effect for effect in diagnose(entry.records) if effect.is_cause]
        causes.sort(key=lambda it: it.having.successes - it.expected * it.having.total)
        lines = [cause_sentence(effect, overview.word()) for effect in causes]
        if lines := [*lines, *miss_sentences(miss_patterns(entry.records))]:
            blocks.append(Group(["What defeats ", entry.name, ":"], list(map(Text, lines))))
    return Section("causes", "", blocks)
