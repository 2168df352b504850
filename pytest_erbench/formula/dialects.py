"""The functions and constants of the default dialect, and how each tool's text differs from it.

Function names are matched in lower case. In a signature, `|` separates names that mean the same.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..errors import FormulaError, UsageError, did_you_mean, unknown_name
from .operators import ARITY

NAME = r"[^\W\d]\w*"

PRIMITIVES = {
    **{op: op for op, arity in ARITY.items() if arity},
    **{f"arc{op[1:]}": op for op in "asin acos atan atan2 asinh acosh atanh".split()},  # noqa: SIM905
    **{
        alias: op
        for op, aliases in {
            "add": "plus",
            "sub": "subtract minus",
            "mul": "multiply mult times",
            "div": "divide true_divide truediv",
            "pow": "power float_power",
            "neg": "negative",
            "sqrt": "√",
            "cbrt": "∛",
            "log": "ln",
            "abs": "fabs absolute",
            "sign": "sgn",
            "ceil": "ceiling",
            "min": "minimum fmin",
            "max": "maximum fmax",
            "loggamma": "lgamma gammaln",
            "binomial": "comb binom",
            "lt": "less strictlessthan",
            "le": "less_equal lessthan",
            "gt": "greater strictgreaterthan",
            "ge": "greater_equal greaterthan",
            "eq": "equal equality",
            "ne": "not_equal unequality",
            "and": "logical_and",
            "or": "logical_or",
            "not": "logical_not",
            "where": "ite ifelse",
        }.items()
        for alias in aliases.split()
    },
}
"""Names that stand for one primitive operator."""

VARIADIC = frozenset(["add", "mul", "min", "max", "and", "or"])

DEFINITIONS = {
    "square(a)": "a**2",
    "cube(a)": "a**3",
    "fma|muladd(a, b, c)": "a*b + c",
    "inv|reciprocal(a)": "1/a",
    "root(a, n)": "a**(1/n)",
    "hypot(a, b)": "sqrt(a**2 + b**2)",
    "rational|fraction(a, b)": "a/b",
    "rational|integer|float|float32|float64|re|real|conjugate|identity(a)": "a",
    "im(a)": "0*a",
    "arg(a)": "atan2(0, a)",
    "log|ln(a, base)": "log(a)/log(base)",
    "log2(a)": "log(a)/log(2)",
    "log10(a)": "log(a)/log(10)",
    "exp2(a)": "2**a",
    "exp10(a)": "10**a",
    "logaddexp(a, b)": "log(exp(a) + exp(b))",
    "sqrt_abs|sqrtabs(a)": "sqrt(abs(a))",
    "log_abs|logabs(a)": "log(abs(a))",
    "pow_abs|powabs(a, b)": "abs(a)**b",
    "aq(a, b)": "a/sqrt(1 + b**2)",
    "sec(a)": "1/cos(a)",
    "csc(a)": "1/sin(a)",
    "cot(a)": "1/tan(a)",
    "sech(a)": "1/cosh(a)",
    "csch(a)": "1/sinh(a)",
    "coth(a)": "1/tanh(a)",
    "asec|arcsec(a)": "acos(1/a)",
    "acsc|arccsc(a)": "asin(1/a)",
    "acot|arccot(a)": "atan(1/a)",
    "asech|arcsech(a)": "acosh(1/a)",
    "acsch|arccsch(a)": "asinh(1/a)",
    "acoth|arccoth(a)": "atanh(1/a)",
    "sinc|sympy.sinc(a)": "where(a == 0, 1, sin(a)/a)",
    "np.sinc(a)": "sinc(pi*a)",
    "radians|deg2rad(a)": "a*pi/180",
    "degrees|rad2deg(a)": "a*180/pi",
    "sigmoid|logistic|expit(a)": "1/(1 + exp(-a))",
    "logit(a)": "log(a/(1 - a))",
    "softplus(a)": "log1p(exp(a))",
    "relu(a)": "max(a, 0)",
    "clip|clamp(a, low, high)": "min(max(a, low), high)",
    "heaviside(a)": "(sign(a) + 1)/2",
    "heaviside(a, at_zero)": "where(a == 0, at_zero, a > 0)",
    "kroneckerdelta(a, b)": "a == b",
    "xor|logical_xor(a, b)": "(a != 0) != (b != 0)",
    "round|rint(a)": "floor(a + 1/2) - (a % 2 == 1/2)",
    "trunc|int|int32|int64(a)": "sign(a)*floor(abs(a))",
    "frac(a)": "a % 1",
    "fmod(a, b)": "sign(a)*(abs(a) % abs(b))",
    "remainder|np.remainder(a, b)": "a % b",
    "math.remainder(a, b)": "a - b*round(a/b)",
    "copysign(a, b)": "where(b < 0, -abs(a), abs(a))",
    "isnan(a)": "a != a",
    "isfinite(a)": "0*a == 0",
    "isinf(a)": "(0*a != 0) & (a == a)",
    "floor_divide(a, b)": "a//b",
    "beta(a, b)": "gamma(a)*gamma(b)/gamma(a + b)",
    "digamma(a)": "harmonic(a - 1) - EulerGamma",
    "norm.cdf|norm_cdf|normcdf|normal_cdf|ndtr(a)": "erfc(-a/sqrt(2))/2",
    "norm.pdf|norm_pdf|normpdf|normal_pdf(a)": "exp(-a**2/2)/sqrt(2*pi)",
    "norm.cdf|norm_cdf|normcdf|normal_cdf(a, mean, sd)": "norm_cdf((a - mean)/sd)",
    "norm.pdf|norm_pdf|normpdf|normal_pdf(a, mean, sd)": "norm_pdf((a - mean)/sd)/sd",
}

CONSTANTS = {
    "True": "1",
    "False": "0",
    "true": "1",
    "false": "0",
    "GoldenRatio": "(1 + sqrt(5))/2",
    "EulerGamma": "0.57721566490153286060651209008240243104",
    "euler_gamma": "EulerGamma",
    "Catalan": "0.91596559417721901505460351493238411077",
}
PRIMITIVE_CONSTANTS = {"pi": "pi", "Pi": "pi", "PI": "pi", "π": "pi", "e": "e", "E": "e"}

NOT_REAL = {
    **dict.fromkeys(["nan", "NaN", "NaN32"], "is not a number"),
    **dict.fromkeys(["inf", "Inf", "Inf32", "Infinity", "oo", "zoo"], "is infinite"),
    **dict.fromkeys(["I", "j", "im"], "is imaginary"),
}

MODULES = {
    **dict.fromkeys(["np", "numpy", "jnp", "jax", "torch", "scipy", "special", "stats"], "np"),
    **dict.fromkeys(["math", "Math", "operator"], "math"),
    **dict.fromkeys(["sp", "sym", "sympy"], "sympy"),
}
"""Prefixes such as that of `np.exp`, and the library that each follows where they disagree."""


class SetupError(FormulaError, UsageError):
    """A bad dialect or bad names: misuse to a caller of `parse`, an invalid formula in a run."""


class Dialect(NamedTuple):
    name: str
    index_base: int = 0
    prefix: str = ""
    """What the tool itself puts before a column's number."""
    operators: tuple[tuple[str, str], ...] = ()
    """Signatures and their definitions in the default dialect, as in `DEFINITIONS`."""
    chains_carets: bool = False
    """Whether a^b^c is known to be a^(b^c). MATLAB reads it from the left."""


def _dialect(name: str, index_base: int, prefix: str, operators: dict[str, str]) -> Dialect:
    return Dialect(name, index_base, prefix, tuple(operators.items()))


_PYSR = {
    "log(base, a)": "log(a)/log(base)",
    "sinc(a)": "np.sinc(a)",
    "rem(a, b)": "fmod(a, b)",
    "atan(a, b)": "atan2(a, b)",
    "abs2(a)": "a**2",
    "cond(a, b)": "where(a > 0, b, 0)",
    "logical_or(a, b)": "(a > 0) | (b > 0)",
    "logical_and(a, b)": "(a > 0) & (b > 0)",
    "log2_abs(a)": "log2(abs(a))",
    "log10_abs(a)": "log10(abs(a))",
    "log1p_abs(a)": "log1p(abs(a))",
    "acosh_abs(a)": "acosh(abs(a) + 1)",
    "atanh_clip(a)": "atanh((a + 1) % 2 - 1)",
    "safe_pow(a, b)": "a**b",
    **{
        f"safe_{name}(a)": f"{name}(a)"
        for name in ["log", "log2", "log10", "log1p", "sqrt", "asin", "acos", "acosh", "atanh"]
    },
}
_GPLEARN = {
    "div(a, b)": "guarded_div(a, b, 0.001, 1)",
    "inv(a)": "guarded_div(1, a, 0.001, 0)",
    "log(a)": "guarded_log(guarded_abs(a), 0.001, 0)",
    "sqrt(a)": "sqrt(guarded_abs(a))",
    "sig(a)": "sigmoid(a)",
}
_DSO = {"n2(a)": "a**2", "n3(a)": "a**3", "n4(a)": "a**4", "expneg(a)": "exp(-a)"}
_BINGO = {"log(a)": "log(guarded_abs(a))", "sqrt(a)": "sqrt(guarded_abs(a))"}
_DEAP = {
    "protectedDiv|protected_div|safeDiv(a, b)": "guarded_div(a, b, 0, 1)",
    "if_then_else(c, a, b)": "where(c, a, b)",
    "and_(a, b)": "And(a, b)",
    "or_(a, b)": "Or(a, b)",
    "not_(a)": "Not(a)",
}
_E2E = {"pow2(a)": "a**2", "pow3(a)": "a**3", "id(a)": "a"}

DEFAULT = Dialect("default")
OF_SUITES = DEFAULT._replace(chains_carets=True)  # The format of suites defines ^ as **.
DIALECTS = {
    dialect.name: dialect
    for dialect in [
        DEFAULT,
        _dialect("pysr", 0, "x", _PYSR)._replace(chains_carets=True),
        _dialect("operon", 1, "X", {}),
        _dialect("gplearn", 0, "X", _GPLEARN),
        _dialect("dso", 1, "x", _DSO),
        _dialect("bingo", 0, "X_", _BINGO),
        _dialect("deap", 0, "ARG", _DEAP),
        _dialect("e2e", 0, "x_", _E2E),
        _dialect("pysindy", 0, "x", {}),
    ]
}

_KEYS = ("base", "operators", "index_base")
_SIGNATURE = re.compile(rf"{NAME}(?:\({NAME}(?:,{NAME})*\))?")


def resolve(dialect: object) -> Dialect:
    """The dialect for None, a name, or {"base": ..., "operators": {...}, "index_base": ...}."""
    if isinstance(dialect, Dialect):
        return dialect
    if not isinstance(dialect, Mapping):
        return _by_name(dialect)
    for key in dialect:
        if key not in _KEYS:
            raise SetupError(
                f"a dialect has no key {key!r}.{did_you_mean(str(key), _KEYS)}"
                f" Its keys are: {', '.join(_KEYS)}."
            )
    if not isinstance(dialect.get("base") or "", str):
        raise SetupError(f"a dialect's base is the name of another: {', '.join(DIALECTS)}")
    base = _by_name(dialect.get("base"))
    index_base = dialect.get("index_base", base.index_base)
    if index_base not in (0, 1):
        raise SetupError(f"a dialect's index_base is 0 or 1, not {index_base!r}")
    operators = base.operators + _own_operators(dialect.get("operators", {}))
    return base._replace(index_base=int(index_base), operators=operators)


def _by_name(name: object) -> Dialect:
    if name is None:
        return DEFAULT
    if not isinstance(name, str):
        raise SetupError(f"a dialect is a name or a dict, not of type {type(name).__name__}")
    if name.lower() not in DIALECTS:
        raise SetupError(str(unknown_name("dialect", name, DIALECTS)))
    return DIALECTS[name.lower()]


def _own_operators(operators: Any) -> tuple[tuple[str, str], ...]:
    example = '{"lf(x)": "1/(1 + exp(-x))"}'
    if not isinstance(operators, Mapping):
        raise SetupError(f"a dialect's operators are a dict such as {example}")
    for signature, body in operators.items():
        texts = isinstance(signature, str) and isinstance(body, str)
        if not (texts and _SIGNATURE.fullmatch(signature.replace(" ", ""))):
            raise SetupError(f"cannot read the operator {signature!r}; write it like {example}")
    return tuple(operators.items())
