"""Whether a method's formula is the model that its `predict` runs, and if not, why that may be."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...errors import FormulaError
from ...formula.dialects import DIALECTS, resolve
from ...formula.expression import Expression
from ...formula.operators import TESTS, Node, apply
from ...formula.parser import parse
from ...problems.domain import Array

_TOLERANCE = 1e-3
_STRAY_SHARE = 0.02  # This share of the rows may differ for any reason.
_FLOAT32 = np.finfo(np.float32)
_RUNS = 8
_SAFETY = 30  # Fast vector maths is off by several units in the last place.
_EXACT = TESTS | {"int", "floor", "ceil", "sign"}


class Disagreement(msgspec.Struct, frozen=True):
    """The formula is not what `predict` computes."""

    error: float | None
    """On the rows that differ, the median difference as a share of the larger value."""
    message: str


def disagreement(
    text: str,
    expression: Expression,
    X: Array,
    predicted: Array,
    names: Sequence[str] | None = None,
    dialect: Any = None,
) -> Disagreement | None:
    """None if `expression`, which was read from `text`, gives `predicted` on X."""
    predicted = np.asarray(predicted, dtype=np.float64).ravel()
    if len(predicted) != len(X):
        return Disagreement(1.0, f"predict gave {len(predicted)} values for {len(X)} rows")
    values = expression.evaluate(X)
    rows = _differing_rows(expression, X, values, predicted)
    if not len(rows):
        return None
    with np.errstate(all="ignore"):
        larger = np.maximum(np.abs(values), np.abs(predicted))
        errors = np.nan_to_num(np.abs(values / larger - predicted / larger)[rows], nan=1.0)
    middle = np.argsort(errors)[len(rows) // 2]
    error, row = float(errors[middle]), rows[middle]
    point = ", ".join(f"{value:.4g}" for value in X[row])
    return Disagreement(
        error,
        f"the formula and predict disagree on {len(rows)} of {len(X)} rows, typically by"
        f" {100 * error:.3g}%: at ({point}) the formula gives {values[row]:.6g} and predict gives"
        f" {predicted[row]:.6g}.{dialect_hint(text, X, predicted, names, dialect)}",
    )


def dialect_hint(
    text: str,
    X: Array,
    predicted: Array | None = None,
    names: Sequence[str] | None = None,
    dialect: Any = None,
) -> str:
    """A sentence, after a space, on the dialects in which the text reads and gives `predicted`.

    Empty if there is none. Without `predicted`, only the width of X matters.
    """
    if predicted is not None and np.size(predicted) != len(X):
        predicted = None
    fitting = []
    for other in _other_dialects(text, names, dialect):
        try:
            expression = parse(text, X.shape[1], names, other)
        except FormulaError:
            continue
        if predicted is None or not len(
            _differing_rows(expression, X, expression.evaluate(X), np.ravel(predicted))
        ):
            fitting.append(_describe(other, dialect))
    if not fitting:
        return ""
    outcome = "can be read" if predicted is None else "agrees with predict"
    return f" The formula {outcome} with {' or '.join(fitting)}."


def _other_dialects(text: str, names: Sequence[str] | None, dialect: Any) -> Iterator[Any]:
    try:
        current = resolve(dialect)
    except FormulaError:
        return
    described = isinstance(dialect, Mapping)
    for name, other in DIALECTS.items():
        if name != current.name and (names or other.prefix in text):
            yield {**dialect, "base": name} if described else name
    own = dialect if described else {"base": dialect} if dialect else {}
    yield {**own, "index_base": 1 - current.index_base}


def _describe(other: Any, dialect: Any) -> str:
    shown = json.dumps(other, default=lambda _: "...")
    first = resolve(other).index_base
    counting = f" (variables count from {first})" if first != resolve(dialect).index_base else ""
    return f"`dialect = {shown}`{counting}"


def _differing_rows(
    expression: Expression, X: Array, values: Array, predicted: Array
) -> NDArray[np.intp]:
    """The rows whose difference rounding does not explain. A few stray rows count as none."""
    finite = np.isfinite(predicted)
    sizes = np.sort(np.abs(predicted[finite]))
    typical = sizes[len(sizes) // 2] if len(sizes) else 0.0
    with np.errstate(all="ignore"):
        gaps = np.abs(values - predicted)
        close = gaps <= _TOLERANCE * np.maximum(np.abs(values), typical)
        rows = np.flatnonzero(~np.where(finite, close, np.isnan(values)))
        if len(rows) > _STRAY_SHARE * len(X):
            single = bool((sizes == sizes.astype(np.float32)).all())
            rows = rows[~_rounding_explains(expression, X[rows], values[rows], gaps[rows], single)]
    return rows if len(rows) > _STRAY_SHARE * len(X) else rows[:0]


def _rounding_explains(
    expression: Expression, X: Array, values: Array, gaps: Array, single: bool
) -> NDArray[np.bool_]:
    """Evaluate again with errors of float32's size in every step, and see how far that moves.

    `single` says that the method seems to compute in float32, whose narrow range then counts too.
    """
    jitter = 1 + _FLOAT32.eps * np.float64(_SAFETY) * np.random.default_rng(0).uniform(
        -1, 1, (expression.size, _RUNS, 1)
    )
    steps = iter(jitter)
    out_of_range = np.zeros(len(X), dtype=bool)

    def visit(node: Node, *operands: Any) -> Any:
        value = apply(node, *operands) if operands else Expression([node]).evaluate(X)
        if single:
            size = np.atleast_2d(np.abs(value))[0]
            out_of_range[:] |= (size > _FLOAT32.max) | ((size < _FLOAT32.tiny) & (size > 0))
        whole = node.op == "dec" and node.value == int(node.value)
        exact = whole or node.op in _EXACT or node.op == "neg"  # So (-2)**-3.0 stays real.
        return value if exact else value * next(steps)

    runs = np.broadcast_to(expression.fold(visit), (_RUNS, len(X)))
    defined = np.isfinite(runs)
    on_an_edge = defined.any(axis=0) & ~defined.all(axis=0)
    within_reach = gaps <= 2 * np.abs(runs - values).max(axis=0)
    explained: NDArray[np.bool_] = within_reach | on_an_edge | out_of_range
    return explained
