"""The functions and constants of the default dialect, in terms of the primitive operators.

Function names are matched in lower case. In a signature, `|` separates names that mean the same.
"""

from __future__ import annotations

from .operators import ARITY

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
            "mod": "remainder",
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
    "sinc(a)": "where(a == 0, 1, sin(a)/a)",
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

MODULES = frozenset(
    "np numpy jnp jax math Math sp sym sympy scipy special stats torch operator".split()  # noqa: SIM905
)
"""Prefixes that mean nothing, as in `np.exp`."""
