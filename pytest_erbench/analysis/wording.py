"""Rates and other numbers, as every report and message writes them."""

from __future__ import annotations

import math

from .statistics import Rate
from .subset import Estimate


def percent(share: float) -> str:
    """To one decimal, and never 0% or 100% for a share that is not."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def interval(rate: Rate) -> str:
    """In whole percents, rounded outwards."""
    return f"[{math.floor(100 * rate.low)}, {math.ceil(100 * rate.high)}]"


def fraction_text(rate: Rate) -> str:
    return f"{rate.successes}/{rate.total} = {percent(rate.value)}"


def rate_text(rate: Rate) -> str:
    if isinstance(rate, Estimate):
        return f"about {percent(rate.value)} {interval(rate)}"
    return f"{fraction_text(rate)} {interval(rate)}"


def share_text(rate: Rate) -> str:
    """In percent, without the sign."""
    return ("~" if isinstance(rate, Estimate) else "") + percent(rate.value).removesuffix("%")


def amount(number: float | None) -> str:
    """Seconds or evaluations, to three digits or whole."""
    if number is None:
        return "–"
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def r2_text(r2: float) -> str:
    """To five decimals, cut rather than rounded, so that only an exact fit shows as 1."""
    return f"{r2:.12f}"[:7] if r2 >= 0 else f"{r2:.2g}"


def p_text(p: float) -> str:
    return "<1e-9" if p < 1e-9 else f"{p:.2g}"


def error_text(error: float) -> str:
    return "infinite" if math.isinf(error) else f"{error:.2g}"
