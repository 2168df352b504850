"""The commands on suites: `list`, `audit`, `generate`, `export` and `fetch`."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..engine.export import INDEX, export
from ..engine.plan import make_plan
from ..errors import UsageError
from ..problems.conditions import AXES, BUILT_IN_AXES, QUICK
from ..problems.domain import Variable
from ..problems.equation import Equation, Suite
from ..problems.protocols import PROTOCOLS
from ..progress import tracked
from ..reports.formats.terminal import block_lines
from ..reports.model import Group, Table
from ..results.writing import check_writable, write_whole
from ..running.arguments import registered_regressors
from ..running.specs import RegressorSpec
from ..suites import official
from ..suites.audit import HEAVY_TAIL, NOT_FLAWS, AuditFinding, audit
from ..suites.catalog import available_suites
from ..suites.formats.toml_writer import suite_text
from ..suites.generate.generation import KINDS, MOST_VARIABLES, generate
from ..text import counted, shell_command
from .arguments import (
    FILTER_OPTIONS,
    add_options,
    add_selection_arguments,
    named_suites,
    print_warnings,
    selected_suites,
    selection_settings,
)

_MOST_COUNTED = 500
"""SymPy needs a minute for the official set, so a long list shows only stated complexities."""
_HEADER = ("id", "complexity", "field", "formula", "variables", "measured", "observed", "flaws")
_UNBROKEN = 10_000
"""A width at which each equation stays on one line, so that the list can be searched."""
_SPANS = "such as 3, 1-5, 8- or 2,4"
_DESCRIPTIONS = {
    "synthetic": "Random expressions over arithmetic, powers, sin, cos, exp, log and sqrt",
    "sequences": "Random closed forms of integer sequences",
}


def add_list(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)


def run_list(args: argparse.Namespace) -> int:
    if named_suites(args):
        _print_equations(selected_suites(args))
    elif any(getattr(args, name) is not None for name in FILTER_OPTIONS):
        raise UsageError("name the suite to choose from, as in `erbench list feynman --sample=5`.")
    else:
        _print_choices()
    return 0


def _print_choices() -> None:
    suites = [(name, str(count or ""), about) for name, count, about in available_suites()]
    axes = [
        (name, ", ".join(f"{v}*" if QUICK.get(name) == v else str(v) for v in axis.levels))
        for name, axis in AXES.items()
    ]
    sections: dict[str, Sequence[Sequence[str]]] = {
        "Suites (--erbench-suite=NAME; `erbench list NAME` shows the equations)": suites,
        "Axes (--erbench-axis=AXIS[=LEVEL,...]; the default, quick, runs those with a *)": axes,
        "Protocols (--erbench-protocol=NAME)": [(name,) for name in PROTOCOLS],
        "Regressors (--regressor=NAME)": sorted(registered_regressors().items()),
    }
    groups = (
        Group(heading, [Table([""] * len(rows[0]), rows, labels=len(rows[0]))])
        for heading, rows in sections.items()
    )
    print(*block_lines(groups), sep="\n")


def _print_equations(suites: list[Suite]) -> None:
    groups = []
    for suite in suites:
        uncounted = sum(equation.stated_complexity is None for equation in suite.equations)
        rows = [_equation_row(equation, uncounted <= _MOST_COUNTED) for equation in suite.equations]
        filled = (column for column in zip(_HEADER, *rows, strict=True) if any(column[1:]))
        head, *rows = zip(*filled, strict=True)
        title = f"{suite.name}: {counted(len(suite.equations), 'equation')}"
        groups.append(Group(title, [Table(head, rows, labels=len(head))]))
    print(*block_lines(groups, _UNBROKEN), sep="\n")


def _equation_row(equation: Equation, count_operators: bool) -> tuple[str, ...]:
    operators = equation.complexity if count_operators else equation.stated_complexity
    complexity = "" if operators is None else str(operators)
    variables = ", ".join(map(_variable_text, equation.variables))
    flaws = ", ".join(equation.flaws)
    data = _measured(equation), _observed(equation)
    return equation.id, complexity, equation.field, equation.formula, variables, *data, flaws


def _measured(equation: Equation) -> str:
    if equation.measurements is None:
        return ""
    constants = (f"{name} = {value:.6g}" for name, value in equation.constants.items())
    rows = f"{len(equation.measurements.rows)} rows"
    return ", ".join([rows, *constants, f"scatter {equation.scatter:g}"])


def _observed(equation: Equation) -> str:
    if (system := equation.system) is None:
        return ""
    return f"{counted(len(system.starts), 'start')}, t in [{system.time[0]:g}, {system.time[1]:g}]"


def _variable_text(variable: Variable) -> str:
    sign = {"positive": "", "negative": "-", "both": "+/-"}[variable.sign]
    tie = f"*{variable.tie}" if variable.tie else ""
    words = [variable.name, f"{sign}[{variable.low:g}, {variable.high:g}]{tie}"]
    if variable.scale == "log":
        words.append("log")
    if variable.integer:
        words.append("integer")
    return " ".join(words)


def add_audit(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument(
        "--heavy-tails",
        action="store_true",
        help="also name the laws in whose data one point outweighs the rest; they do not fail",
    )


def run_audit(args: argparse.Namespace) -> int:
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
        print(_audit_summary(suite, findings))
        failed |= any(finding.fails for finding in findings)
    if failed:
        print('Fix or remove these equations, or mark each as known with flaws = ["KIND"].')
    return int(failed)


def _audit_summary(suite: Suite, findings: list[AuditFinding]) -> str:
    failing = {finding.equation.id for finding in findings if finding.fails}
    equations = counted(len(suite.equations), "equation")
    verdict = f"{len(failing)} of {equations} flawed" if failing else f"no new flaw in {equations}"
    counts = Counter(finding.kind for finding in findings)
    known = Counter(finding.kind for finding in findings if finding.known)
    lines = [f"{suite.name}: {verdict}"]
    for kind, count in sorted(counts.items()):
        note = "not a flaw" if kind in NOT_FLAWS else f"{known[kind]} known"
        lines.append(f"  {kind:<13}{count:>6}  ({note})")
    return "\n".join(lines)


def add_generate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=100, metavar="N", help="how many (100)")
    parser.add_argument(
        "--kind",
        default="synthetic",
        help="synthetic, for real-valued laws (the default), or sequences, for integer ones",
    )
    defaults = "; ".join(f"{kind.complexity} for {name}" for name, kind in KINDS.items())
    parser.add_argument(
        "--complexity", metavar="RANGE", help=f"number of operators, {_SPANS} ({defaults})"
    )
    parser.add_argument(
        "--variables",
        metavar="RANGE",
        help=f"number of variables, up to {MOST_VARIABLES} ({KINDS['synthetic'].variables})",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="the seed (0)")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="the TOML file (standard output)"
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def run_generate(args: argparse.Namespace) -> int:
    laws = generate(args.count, args.seed, args.kind, args.complexity, args.variables)
    if args.output is not None:
        _check_output(args.output, args.force)
    laws = tracked(laws, "equation", args.count)
    text = suite_text(laws, _DESCRIPTIONS[args.kind], f"Made by: {_generate_command(args)}")
    if args.output is None:
        print(text, end="")
    else:
        write_whole(args.output, [text])
        print(f"Wrote {args.count} equations. Run them with --erbench-suite={args.output}")
    return 0


def _check_output(path: Path, force: bool) -> None:
    check_writable(path)
    if path.suffix.lower() in (".csv", ".tsv"):
        raise UsageError(f"cannot write a suite to {path}. Name a TOML file, such as laws.toml.")
    if path.is_file() and not force:
        raise UsageError(f"{path} exists. Choose another name, or add --force to replace it.")


def _generate_command(args: argparse.Namespace) -> str:
    options = {
        name: getattr(args, name) for name in ("kind", "count", "complexity", "variables", "seed")
    }
    given = [f"--{name}={value}" for name, value in options.items() if value is not None]
    return shell_command(["erbench", "generate", *given])


def add_export(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    add_options(parser, "axis", "grid", "protocol", "seeds")


def run_export(args: argparse.Namespace) -> int:
    settings = selection_settings(args, RegressorSpec("export", "export"))
    plan = make_plan(settings, BUILT_IN_AXES, Path())
    print_warnings(warning for suite in plan.suites for warning in suite.warnings)
    statuses = export(plan, settings, args.output)
    written = counted(statuses["ok"], "case")
    if statuses["infeasible"]:
        written += f", and none for {counted(statuses['infeasible'], 'infeasible case')}"
    print(f"Wrote the data of {written}. {args.output / INDEX} lists every case.")
    return 0


def add_fetch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="download again, over a cached copy")


def run_fetch(args: argparse.Namespace) -> int:
    path = official.fetch(again=args.force)
    mismatch = official.checksum_warning(path)
    if mismatch:
        print_warnings([mismatch])
    file = official.read(path)
    print_warnings(file.warnings)
    print(f"{official.CREDIT}\n{official.PAGE}\nStored in {path}")
    print("" if mismatch else "Its SHA-256 is the one that is reported for this revision.\n")
    collections = sorted(official.by_collection(file.equations).items())
    rows = [(official.NAME, str(len(file.equations)), "that of each collection")]
    rows += [(name, str(len(own)), official.licence(name)) for name, own in collections]
    print(*block_lines([Table(["suite", "equations", "licence"], rows, labels=3)]), sep="\n")
    print(f"\n{official.STROGATZ_NOTE}")
    print(f"Select any of these by name, as in --erbench-suite={official.NAME}")
    return 0
