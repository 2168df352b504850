"""The gate's verdict, as the run stored it."""

from __future__ import annotations

from ...text import counted
from ..model import Block, Detail, Section, Text, Verbatim, joined
from ..overview import Overview

ORDER = 900


def section(overview: Overview, detail: Detail) -> Section:
    notices: list[Text] = []
    blocks: list[Block] = []
    for run in overview.runs:
        if verdict := run.verdict:
            where = f"{run.name}: " if overview.runs[1:] else ""
            notices.append(Text(where + verdict.lines[0], "good" if verdict.passed else "bad"))
            if detail > Detail.BRIEF:
                notices += [Text(warning, "warning") for warning in verdict.warnings]
            blocks += [Verbatim(verdict.lines[1:])] if verdict.lines[1:] else []
    for entry in overview.entries if detail is Detail.PAGE else ():
        if change := entry.change:
            counts = [
                entry.cases(f"{len(change.lost):,} lost", change="lost"),
                entry.cases(f"{len(change.gained):,} gained", change="gained"),
            ]
            if change.weaknesses:
                findings = counted(len(change.weaknesses), "new finding")
                counts.append(entry.cases(findings, change="new finding"))
            blocks.insert(0, Text([entry.name, ": ", *joined(counts)]))
    return Section("gate", "The gate", blocks, notices)
