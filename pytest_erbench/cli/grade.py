"""`erbench grade`: turn a table of formulas that were made elsewhere into a results file."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..engine.regrade import graded_by
from ..engine.saving import write_results
from ..errors import UsageError, unknown_name
from ..formula.dialects import DIALECTS
from ..reports.report import summary_lines
from ..results.environment import GradedFrom
from ..results.writing import check_writable
from ..tables.answer_tables import AnswerTable, TableOptions, read_exported
from ..tables.published_tables import read_published
from ..tables.table_grading import grade_table
from .arguments import add_options, print_warnings
from .judge import read_dialect

_DIALECT = re.compile(r"(?:([^{]*?)=)?(\w+|\s*\{.*)", re.DOTALL)


def add_grade(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, help="CSV or JSON Lines, with the columns dataset and symbolic_model")
    add("-o", "--output", type=Path, metavar="FILE", help="write the results file")
    add(
        "--export",
        type=Path,
        metavar="DIR",
        help="the folder of `erbench export` whose cases the table answers (columns case, formula)",
    )
    add("--formula-column", metavar="NAME", help="the column with the answers")
    add("--params-column", metavar="NAME", help="the column with the params of each program")
    add(
        "--dialect",
        action="append",
        default=[],
        metavar="[ALGORITHM=]NAME",
        help=f"how formulas are read: {', '.join(DIALECTS)}, or a description in JSON; repeatable",
    )
    add("--label", help="the method's name, if there is no column algorithm (default: the file's)")
    add_options(
        parser,
        "judge",
        suite="where the equations are; repeatable (default: feynman and the classic suites)",
        skip_bad_rows="leave out unknown equations, with a warning",
        require="what passes (default: recovered, or the protocol's)",
    )


def run_grade(args: argparse.Namespace) -> int:
    if args.output:
        if args.output.exists() and args.table.exists() and args.output.samefile(args.table):
            raise UsageError(f"--output would overwrite the table {args.table}. Name another file.")
        check_writable(args.output)
    table = _read(args)
    labels = list(dict.fromkeys(answer.regressor for answer in table.answers))
    dialects = _dialects(args.dialect, labels)
    print_warnings(table.warnings)
    origin = GradedFrom(table=args.table.name, export=args.export is not None)
    results = grade_table(table, origin, dialects)
    notes = write_results(results, args.output) if args.output else []
    print(*summary_lines(results), *notes, sep="\n")
    return 0 if results.complete else 1


def _read(args: argparse.Namespace) -> AnswerTable:
    label = args.label or Path(args.table.name.removesuffix(".gz")).stem
    options = TableOptions(args.table, label, args.formula_column, args.params_column)
    if args.export is None:
        table = read_published(options, args.suite or [], bool(args.skip_bad_rows))
    elif args.suite:
        raise UsageError("an export holds its own equations. Leave out --suite.")
    else:
        table = read_exported(options, args.export)
    if args.label and table.answers[0].regressor != args.label:
        raise UsageError("the column algorithm names the methods already. Leave out --label.")
    settings = graded_by(table.selection.settings, args.judge, args.require)
    return table._replace(selection=table.selection._replace(settings=settings))


def _dialects(options: Sequence[str], labels: Sequence[str]) -> dict[str, Any]:
    """The dialect of each regressor. One that is given without a label is for all the others."""
    given: dict[str | None, Any] = {}
    for option in options:
        parts = _DIALECT.fullmatch(option)
        label, text = parts.groups() if parts else (None, option)
        if label is not None and label not in labels:
            raise unknown_name("algorithm", label, labels)
        given[label] = read_dialect(text)
    return {label: given.get(label, given.get(None)) for label in labels}
