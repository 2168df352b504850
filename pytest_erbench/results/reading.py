"""Read a record's formulas back as expressions over the truth's variables."""

from __future__ import annotations

from dataclasses import replace

from ..formula.expression import Expression
from ..formula.parser import parse
from ..problems.domain import Variable, bounds
from .record import Record


def truth_of(record: Record) -> Expression:
    return parse(record.truth, n_features=len(record.domain))


def as_written(record: Record, text: str) -> Expression:
    """The method's text, over the data's columns. Raises FormulaError."""
    return parse(text, n_features=len(record.columns), names=record.names, dialect=record.dialect)


def mapped_back(record: Record, expression: Expression) -> Expression:
    """Undo the column shuffle. Irrelevant columns become the variables after the truth's."""
    if not is_shuffled(record):
        return expression
    spare = iter(range(len(record.domain), len(record.columns)))
    targets = [next(spare) if variable is None else variable for variable in record.columns]
    return expression.substitute({column: parse(f"x{to}") for column, to in enumerate(targets)})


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
