"""Read a record's formulas back as expressions over the truth's variables."""

from __future__ import annotations

import re
from dataclasses import replace

from ..formula.expression import Expression
from ..formula.parser import parse, parse_open
from ..problems.domain import Variable, bounds
from .record import Record


def truth_of(record: Record) -> Expression:
    return parse(record.truth, n_features=len(record.domain))


def as_written(record: Record, text: str) -> Expression:
    """The method's text, over the data's columns. Raises FormulaError."""
    return parse(text, n_features=len(record.columns), names=record.names, dialect=record.dialect)


def with_open_params(record: Record, text: str) -> Expression:
    """Like `as_written`, but params without values are further columns."""
    return parse_open(text, len(record.columns), record.names, record.dialect)


def mapped_back(record: Record, expression: Expression) -> Expression:
    """Undo the column shuffle. Irrelevant columns become the variables after the truth's."""
    if not is_shuffled(record):
        return expression
    targets = enumerate(_variable_numbers(record))
    return expression.substitute({column: parse(f"x{to}") for column, to in targets})


def over_columns(record: Record, text: str) -> str:
    """The truth or the judge's reason, with each variable numbered as the formula numbers it."""
    names = {f"x{own}": f"x{column}" for column, own in enumerate(_variable_numbers(record))}
    return re.sub(r"\bx\d+\b", lambda found: names.get(found[0], found[0]), text)


def _variable_numbers(record: Record) -> list[int]:
    spare = iter(range(len(record.domain), len(record.columns)))
    return [next(spare) if variable is None else variable for variable in record.columns]


def is_shuffled(record: Record) -> bool:
    return record.columns != list(range(len(record.domain)))


def judged_variables(record: Record) -> tuple[Variable, ...]:
    """The domain of a formula that was mapped back: the truth's, then the irrelevant columns'."""
    real = record.truth_variables
    if not is_shuffled(record):
        return real
    box, extra = bounds(real), []
    for number, source in enumerate(record.decoys or [0] * record.columns.count(None)):
        name, like = f"irrelevant {number}", real[source]
        extra.append(Variable(name, *box[source]) if like.tie else replace(like, name=name))
    return (*real, *extra)
