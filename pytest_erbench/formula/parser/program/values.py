"""The values in a program, and what Python's operators and libraries make of them."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from ....errors import FormulaError
from ...expression import Expression
from ...operators import TESTS, Node
from ..scope import Scope, check_size, function_key, without_module
from ..tokens import literal

_MAX_WORK = 5_000_000  # In nodes copied. It ends loops and substitutions that multiply.
STEP = 100  # The work of one node of the syntax tree, or of one item of a list.

_ARGUMENT_COUNTS = {
    name: count
    for count, names in {
        1: "sqrt cbrt square reciprocal negative abs fabs absolute sign floor ceil round rint trunc"
        " exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"
        " asin acos atan asinh acosh atanh arcsin arccos arctan arcsinh arccosh arctanh"
        " radians degrees deg2rad rad2deg np.sinc erf erfc gamma factorial"
        " expit sigmoid logit relu ndtr norm.cdf norm.pdf logical_not isfinite isnan isinf",
        2: "add subtract multiply divide true_divide floor_divide pow power float_power"
        " mod fmod np.remainder math.remainder minimum maximum atan2 arctan2 hypot copysign"
        " logaddexp heaviside logical_and logical_or logical_xor"
        " less less_equal greater greater_equal equal not_equal",
        3: "where",
    }.items()
    for name in names.split()
}
"""The functions that mean in Python's libraries what they mean in the default dialect."""

_KEEP_CONDITIONS = ("mul", "multiply", "min", "max", "minimum", "maximum", "abs", "where")
_KEEP_INTEGERS = frozenset(
    "add sub subtract neg negative identity pow power square mod fmod np.remainder"  # noqa: SIM905
    " floor_divide absolute sign floor ceil trunc round".split()
).union(_KEEP_CONDITIONS)
_REDUCTIONS = {"sum": "add", "fsum": "add", "prod": "mul", "min": "min", "max": "max"}
_OVER_ROWS = frozenset(
    "mean average median std var sum prod min max amin amax ptp any all percentile"  # noqa: SIM905
    " nanmean nanmin nanmax cumsum cumprod diff gradient roll sort argsort trapz convolve".split()
)
_SAME_ARRAY = ("asarray", "atleast_1d", "ravel", "squeeze")
_COPIES = ("array", "copy", "flatten")
_FLOATS = ("float", "float64", "float32", "double")
_FILLS = {"zeros": 0, "ones": 1, "empty": 0}
_FLOAT_LIMITS = {"eps": sys.float_info.epsilon, "tiny": sys.float_info.min}


@dataclass(frozen=True, eq=False)
class Term:
    """A number for each row. Like an array it has an identity, which aliases share."""

    nodes: tuple[Node, ...]
    per_row: bool = False
    dtype: type = float
    """Or `int` or `bool`. An array of those changes what is stored in it."""
    mask: tuple[Node, ...] | None = None
    """The condition that chose its rows, as in `x[x > 0]`."""

    @property
    def is_condition(self) -> bool:
        return self.dtype is bool

    @property
    def is_constant(self) -> bool:
        return not any(op in ("var", "param") for op, _ in self.nodes)


@dataclass(frozen=True)
class Imported:
    """A module or one of its members, or a name that the program does not define."""

    path: str


@dataclass(frozen=True)
class Unreadable:
    """What is an error only if the program goes on to use it."""

    problem: str


ROW_COUNT = Unreadable("the number of rows is no value of one row")
# A tape has `nan` only as the last branch of a choice.
UNDEFINED = Term((Node("int", 0), Node("int", 0), Node("nan"), Node("where")))


def number(value: float) -> Term:
    if not abs(value) <= sys.float_info.max:
        raise FormulaError("a number is not finite, or is beyond the range of float64")
    size = literal(str(abs(value)))
    return Term((size, Node("neg")) if value < 0 else (size,), dtype=type(value))


def member(module: Imported, name: str) -> Any:
    """Infinity is a plain float, since only a bound may be infinite."""
    path = f"{module.path}.{name}" if module.path else name
    bare = without_module(path)
    if bare in ("pi", "e"):
        return Term((Node(bare),))
    if module.path == "np.finfo()" and name in _FLOAT_LIMITS:
        return number(_FLOAT_LIMITS[name])
    return {"inf": math.inf, "nan": UNDEFINED}.get(bare, Imported(path))


class Arithmetic:
    """Combines terms. `functions` is a scope of the default dialect."""

    def __init__(self, functions: Scope, variables: Scope) -> None:
        self._functions, self._variables = functions, variables
        self._work = 0
        self.overwritten: set[Term] = set()
        """Those that were changed in place, under one of their names."""

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK:
            raise FormulaError("the program is too large: it takes too many steps to read")

    def term(self, value: Any) -> Term:
        if isinstance(value, Term):
            if value in self.overwritten:
                raise FormulaError(
                    "this uses a value that was changed in place under another name, which NumPy"
                    " and plain Python treat differently; write a = a + b, or copy the array"
                )
            self.spend(STEP + len(value.nodes) + len(value.mask or ()))
            return value
        if isinstance(value, Unreadable):
            raise FormulaError(value.problem)
        if isinstance(value, Imported):
            raise FormulaError(self._variables.explain(value.path, called=False))
        if isinstance(value, float):
            raise FormulaError("a formula must be finite; only a bound of clip may be infinite")
        raise FormulaError("one number for each row is needed here")

    def constant(self, value: Any) -> float:
        term = self.term(value)
        self.spend(20 * len(term.nodes))
        if not term.is_constant:
            raise FormulaError("a loop or an index depends on the data, or on unknown params")
        return float(Expression(term.nodes).evaluate([[]])[0])

    def whole(self, value: Any) -> int:
        constant = self.constant(value)
        if not constant.is_integer():
            raise FormulaError(f"a whole number is needed here, not {constant}")
        return int(constant)

    def apply(self, function: str, *values: Any) -> Term:
        terms, key = [self.term(value) for value in values], function_key(function)
        masks = {term.mask for term in terms if term.per_row}
        if len(masks) > 1:
            raise FormulaError("this combines different selections of rows")
        dtypes = {term.dtype for term in (terms[1:] if key == "where" else terms)}
        if key == "reciprocal" and float not in dtypes:
            raise FormulaError("NumPy rounds the reciprocal of an integer; write 1/a")
        if key == "add" and dtypes == {bool}:
            raise FormulaError(
                "+ between conditions is `or` in NumPy and a count in plain Python;"
                " write a | b or 1*a + b"
            )
        tape: list[Node] = []
        starts = []
        for term in terms:
            starts.append(len(tape))
            tape += term.nodes
        self._functions.call(function, tape, starts)
        check_size(tape)
        dtype: type = int if float not in dtypes and key in _KEEP_INTEGERS else float
        if tape[-1].op in TESTS or (dtypes == {bool} and key in _KEEP_CONDITIONS):
            dtype = bool
        return Term(tuple(tape), bool(masks), dtype, next(iter(masks), None))

    def logic(self, op: str, *values: Any) -> Term:
        if not all(self.term(value).is_condition for value in values):
            raise FormulaError("logic needs conditions such as (x0 > 0)")
        return self.apply(op, *values)

    def selected(self, value: Any, mask: Term) -> Term:
        """`value[mask]`"""
        self.apply("mul", value, mask)  # The two must have the same rows.
        if mask.mask is not None:
            raise FormulaError("a selection from a selection of rows is not read")
        return replace(value, mask=mask.nodes)  # type: ignore[no-any-return]

    def updated(self, old: Any, mask: Term, new: Any) -> Term:
        """What `old` is after `old[mask] = new`."""
        self.apply("mul", self.selected(old, mask), new)
        return self.apply("where", mask, replace(self._stored(new, old), mask=None), old)

    def _stored(self, value: Any, array: Term) -> Term:
        """The value as an item of the array. It is refused if NumPy might change it."""
        term = self.term(value)
        is_kept = array.dtype is float or term.is_condition
        if not is_kept and term.is_constant:
            constant = self.constant(term)
            is_kept = constant.is_integer() if array.dtype is int else constant in (0, 1)
        if not is_kept:
            raise FormulaError(
                f"an array of {array.dtype.__name__} rounds what is stored in it;"
                " make it with dtype=float"
            )
        return replace(term, dtype=array.dtype)

    def call(self, path: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        """A function of Python or of a library. Whoever reads a keyword removes it."""
        if _is_float_type(keywords.get("dtype")):
            del keywords["dtype"]
            arguments = list(map(self._as_float, arguments))
        result = self._call(path, list(arguments), keywords)
        if keywords:
            raise FormulaError(f"the argument {next(iter(keywords))!r} of {path} is not read")
        return result

    def _as_float(self, value: Any) -> Any:
        is_converted = isinstance(value, Term) and value.dtype is not float
        return self._converted("float", value) if is_converted else value

    def _call(self, path: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        name, count = without_module(path), len(arguments)
        if _ARGUMENT_COUNTS.get(function_key(path)) == count or (path, count) == ("math.log", 2):
            return self._elementwise(path, arguments, keywords)
        if name in _REDUCTIONS and count:
            return self._reduced(path, arguments, keywords)
        if name in ("clip", "clamp") and 1 <= count <= 3:
            return self._clipped(keywords, *arguments)
        if name == "nan_to_num" and count == 1:
            return self._finite(arguments[0], keywords)
        if name.partition("_")[0] in (*_FILLS, "full") and count:
            return self._filled(name, *arguments)
        if name == "astype" and count == 2 and isinstance(arguments[1], Imported):
            return self._call(arguments[1].path, arguments[:1], {})
        if name == "finfo" and count == 1 and _is_float_type(arguments[0], ("float", "float64")):
            return Imported("np.finfo()")
        if path == "float" and arguments in (["inf"], ["-inf"]):
            return float(arguments[0])
        if count == 1 and name in (*_SAME_ARRAY, *_COPIES, *_FLOATS, "int"):
            return self._converted(name, arguments[0])
        if name in _OVER_ROWS:
            raise FormulaError(f"{path} combines rows, so this is no formula of one row")
        raise FormulaError(f"{path} with {count} argument(s) is not among the functions read")

    def _elementwise(self, path: str, arguments: list[Any], keywords: dict[str, Any]) -> Term:
        result = self.apply(path, *arguments)
        if keywords.keys() == {"where", "out"}:
            out = keywords.pop("out")
            result = self.apply("where", keywords.pop("where"), result, out)
            self.overwritten.add(out)
        return result

    def _reduced(self, path: str, arguments: list[Any], keywords: dict[str, Any]) -> Term:
        """`sum([a, b])`, `max(a, b)`, `np.sum([a, b], axis=0)` and the like."""
        op = _REDUCTIONS[without_module(path)]
        if path in ("min", "max") and len(arguments) > 1:
            arguments = [tuple(arguments)]
        items, start = arguments[0] if isinstance(arguments[0], tuple) else (), arguments[1:]
        keeps_rows = path.rpartition(".")[0] in ("", "math")
        if items and not keeps_rows and not start:  # NumPy's go over every axis by default.
            axis = keywords.pop("axis", None)
            has_rows = any(self.term(item).per_row for item in items)
            keeps_rows = not has_rows if axis is None else self.whole(axis) == 0
        if not (items and keeps_rows):
            raise FormulaError(f"{path} combines rows, so this is no formula of one row")
        if op == "add" and not start:
            start = [number(0)]
        first, *others = (*start, *items)
        return reduce(lambda a, b: self.apply(op, a, b), others, self.term(first))

    def _clipped(
        self, keywords: dict[str, Any], value: Any, low: Any = None, high: Any = None
    ) -> Term:
        low = keywords.pop("a_min", keywords.pop("min", low))
        high = keywords.pop("a_max", keywords.pop("max", high))
        result = replace(self.term(value))
        if low not in (None, -math.inf):
            result = self.apply("max", result, low)
        return result if high in (None, math.inf) else self.apply("min", result, high)

    def _finite(self, value: Any, keywords: dict[str, Any]) -> Term:
        """`nan_to_num`"""
        defaults = {"nan": 0.0, "posinf": sys.float_info.max, "neginf": -sys.float_info.max}
        nan, high, low = (keywords.pop(key, None) or number(n) for key, n in defaults.items())
        infinite = self.apply("where", self.apply("gt", value, number(0)), high, low)
        stand_in = self.apply("where", self.apply("isnan", value), nan, infinite)
        return self.apply("where", self.apply("isfinite", value), value, stand_in)

    def _filled(self, name: str, rows: Any, *fill: Any) -> Term:
        """`zeros(len(x))`, `full_like(x, 2.5)` and the like."""
        kind, _, like = name.partition("_")
        values = [replace(number(_FILLS[kind]), dtype=float), *fill] if kind in _FILLS else fill
        if len(values) == 1 and like == "like" and self.term(rows).per_row:
            return replace(self._stored(values[0], rows), per_row=True, mask=rows.mask)
        if len(values) == 1 and not like and rows in (ROW_COUNT, (ROW_COUNT,)):
            return replace(self.term(values[0]), per_row=True)
        raise FormulaError(f"{name} is read only where it makes one number for each row")

    def _converted(self, name: str, value: Any) -> Any:
        if name in _SAME_ARRAY or (name in _COPIES and not isinstance(value, Term)):
            return value
        term = self.term(value)
        if name == "int":
            return replace(term if term.is_condition else self.apply("trunc", term), dtype=int)
        return replace(term, dtype=term.dtype if name in _COPIES else float)


def _is_float_type(value: Any, names: Sequence[str] = _FLOATS) -> bool:
    return (without_module(value.path) if isinstance(value, Imported) else value) in names
