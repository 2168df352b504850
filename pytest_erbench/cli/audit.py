"""`erbench audit`: the equations of a suite that are unfair to every method."""

from __future__ import annotations

import argparse
from collections import Counter

from ..errors import UsageError
from ..problems.equation import Suite
from ..progress import tracked
from ..suites.audit import HEAVY_TAIL, AuditFinding, audit
from ..text import counted
from .arguments import add_selection_arguments, named_suites, selected_suites


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument(
        "--heavy-tails",
        action="store_true",
        help="also name the laws in whose data one point outweighs the rest; they do not fail",
    )


def run(args: argparse.Namespace) -> int:
    if not named_suites(args):
        raise UsageError("name the suite to audit, as in `erbench audit my-laws.toml`.")
    failed = False
    for suite in selected_suites(args):
        findings = audit(tracked(suite.equations, "equation"))
        for finding in findings:
            if args.heavy_tails or finding.kind != HEAVY_TAIL:
                known = " (known)" if finding.known else ""
                print(
                    f"{suite.name}::{finding.equation.id}: {finding.kind}{known}: {finding.detail}"
                )
        print(_summary(suite, findings))
        failed |= any(finding.fails for finding in findings)
    if failed:
        print('Fix or remove these equations, or mark each as known with flaws = ["KIND"].')
    return int(failed)


def _summary(suite: Suite, findings: list[AuditFinding]) -> str:
    failing = {finding.equation.id for finding in findings if finding.fails}
    equations = counted(len(suite.equations), "equation")
    verdict = f"{len(failing)} of {equations} flawed" if failing else f"no new flaw in {equations}"
    counts = Counter(finding.kind for finding in findings)
    known = Counter(finding.kind for finding in findings if finding.known)
    lines = [f"{suite.name}: {verdict}"]
    for kind, count in sorted(counts.items()):
        note = "not a flaw" if kind == HEAVY_TAIL else f"{known[kind]} known"
        lines.append(f"  {kind:<13}{count:>6}  ({note})")
    return "\n".join(lines)
