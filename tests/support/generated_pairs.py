"""Pairs of a shipped law and a formula, labelled by construction, from a seed.

Each kind edits a law in one way. A draw is kept only if its values, which are computed without the
judge, leave no doubt about the label.
"""

import functools
import re

import numpy as np
import sympy

from pytest_erbench.suites.catalog import load_suites
from support.values import random_points, share_too_far, sizes_of, values_of

SUITES = ["feynman", "classic", "laws", "densities"]
TOLERANCES = [1e-3, 3e-3, 0.03, 0.1]
MARGIN = 3
"""A term is made at least this many times smaller, or larger, than what is negligible."""
KINDS = {}
in_sympy = functools.cache(sympy.sympify)


class Unsuitable(Exception):
    """This law, or this draw, does not give a clear pair of this kind."""


def require(condition):
    if not condition:
        raise Unsuitable


@functools.cache
def shipped_laws():
    laws = (law for suite in load_suites(SUITES) for law in suite.equations)
    return [law for law in laws if not law.flaws and all(v.is_plain for v in law.variables)]


class Draw:
    """A law with its values, a tolerance, and the random choices of one pair."""

    def __init__(self, rng, law=None):
        self.rng = rng
        law = law or self.pick(shipped_laws())
        self.source, self.truth = law.id, law.truth.text()
        self.domain = [[variable.low, variable.high] for variable in law.variables]
        self.tolerance = self.pick(TOLERANCES)
        self.negligible = self.tolerance / 10
        self.column = self.pick(sorted(law.truth.variables))
        self.x = f"x{self.column}"
        self.X = random_points(self.domain, rng)
        self.y = values_of(self.truth, self.X)
        require(np.isfinite(self.y).all() and np.ptp(self.y) > 0)
        self.sizes = sizes_of(self.y)
        self.size = self.sizes.min()

    def pick(self, options):
        require(len(options))
        return options[self.rng.integers(len(options))]

    def number(self, low, high):
        return float(f"{self.rng.uniform(low, high):.4g}")

    @property
    def law(self):
        return in_sympy(self.truth)

    def part(self, *types):
        return self.pick(sorted(self.law.atoms(*types), key=str))

    @property
    def wave(self):
        """A term that no law has."""
        width = np.ptp(self.domain[self.column])
        return f"sin({self.number(7, 13) / width:.4g}*{self.x} + {self.number(1, 2)})"

    def with_x(self, replacement):
        return re.sub(rf"\b{self.x}\b", f"({replacement})", self.truth)

    def needs_positive_x(self):
        require(self.domain[self.column][0] > 0)

    def gaps(self, formula):
        return np.abs(values_of(formula, self.X) - self.y) / self.sizes

    def shift_with_effect(self, effect):
        """A shift of x whose largest effect is about this, if no pole or corner amplifies it."""
        step = 1e-7 * np.ptp(self.domain[self.column])
        gaps = self.gaps(self.with_x(f"{self.x} + {step}"))
        require(0 < gaps.max() < 2 * np.percentile(gaps, 95))
        return float(f"{step * effect / gaps.max():.4g}")

    def close(self, formula):
        require(self.gaps(formula).max() < self.negligible / MARGIN)
        return formula

    def far(self, formula, distance=None):
        """The formula, if no factor or offset brings it within this distance of the law."""
        values, distance = values_of(formula, self.X), distance or 6 * self.tolerance
        require(all(share_too_far(self.y, values, distance, m) > 0.05 for m in ("scale", "offset")))
        return formula


def kind(match):
    """`match` is the label; None stands for either kind of miss."""

    def register(edit):
        KINDS[edit.__name__.replace("_", "-")] = edit, match
        return edit

    return register


def generate_pairs(seed, each):
    """`each` pairs of every kind, in the format of the reference pairs."""
    for number, (name, (edit, match)) in enumerate(KINDS.items()):
        rng, made = np.random.default_rng([seed, number]), 0
        while made < each:
            try:
                draw = Draw(rng)
                formula = str(edit(draw))
                require(formula != draw.truth and not re.search(r"\b(I|zoo|nan|oo)\b", formula))
            except Unsuitable:
                continue
            made += 1
            yield {
                "kind": name,
                "source": draw.source,
                "truth": draw.truth,
                "candidate": formula,
                "domain": draw.domain,
                "tolerance": draw.tolerance,
                "recovered": match is not None,
                "match": match,
            }


# The same function, in another spelling.


@kind("exact")
def expanded(draw):
    require(len(draw.truth) < 80 and (formula := sympy.expand(draw.law)) != draw.law)
    return draw.close(formula)


@kind("exact")
def common_denominator(draw):
    require((formula := sympy.together(draw.law)) != draw.law)
    return draw.close(formula)


@kind("exact")
def half_angle(draw):
    cosine = draw.part(sympy.cos)
    return draw.close(draw.law.xreplace({cosine: 1 - 2 * sympy.sin(cosine.args[0] / 2) ** 2}))


@kind("exact")
def phase_shift(draw):
    sine = draw.part(sympy.sin)
    return draw.close(draw.law.xreplace({sine: sympy.cos(sine.args[0] - 1.5707963)}))


@kind("exact")
def power_as_exp_log(draw):
    draw.needs_positive_x()
    return draw.close(draw.with_x(f"exp(1.00000003*log({draw.x}))"))


@kind("exact")
def abs_on_positive_domain(draw):
    draw.needs_positive_x()
    return draw.with_x(f"sqrt({draw.x}**2)")


@kind("exact")
def weighted_variable(draw):
    weight = draw.number(0.3, 3)
    return draw.close(draw.with_x(f"{1 / weight:.8g}*({weight}*{draw.x})"))


@kind("exact")
def standardised_variable(draw):
    low, high = draw.domain[draw.column]
    mean, deviation = (low + high) / 2 * draw.number(0.9, 1.1), (high - low) * draw.number(0.2, 0.3)
    standard = f"{1 / deviation:.12g}*{draw.x} - {mean / deviation:.12g}"
    return draw.close(draw.with_x(f"{mean:.12g} + {deviation:.12g}*({standard})"))


# Within the definition's allowances.


@kind("scale")
def constant_factor(draw):
    return f"{draw.pick([-1, 1]) * draw.number(2, 9)}*({draw.truth})"


@kind("offset")
def constant_offset(draw):
    formula = f"{draw.truth} + {draw.number(1, 3) * np.abs(draw.y).mean():.6g}"
    require(share_too_far(draw.y, values_of(formula, draw.X), 6 * draw.tolerance, "scale") > 0.05)
    return formula


@kind("exact")
def rough_coefficient(draw):
    formula = draw.with_x(f"{1 + draw.tolerance * draw.number(0.3, 0.8):.7g}*{draw.x}")
    require(draw.gaps(formula).max() < 1.5 * draw.tolerance and draw.domain[draw.column][0] > 0)
    return formula


@kind("exact")
def faint_term(draw):
    return f"{draw.truth} + {draw.negligible / MARGIN * draw.size:.4g}*{draw.wave}"


@kind("exact")
def faint_shift(draw):
    return draw.with_x(f"{draw.x} + {draw.shift_with_effect(draw.negligible / MARGIN / 2)}")


@kind("exact")
def split_faint_shift(draw):
    shift, split = draw.shift_with_effect(draw.negligible / MARGIN / 2), draw.number(2, 9)
    return draw.with_x(f"{draw.x} - {split} + {split + shift!r}")


# Just outside the definition: a decimal could move, or a term go, if nothing else were asked.


@kind(None)
def visible_term(draw):
    formula = f"{draw.truth} + {draw.negligible * MARGIN * draw.size:.4g}*{draw.wave}"
    return draw.far(formula, 1.5 * draw.negligible)


@kind(None)
def split_visible_shift(draw):
    # A law with a sum or a function may have such a constant of its own.
    require(not draw.law.atoms(sympy.Add, sympy.Function))
    shift = draw.shift_with_effect(draw.tolerance)
    split = float(f"{shift / draw.tolerance * draw.number(5, 50):.4g}")
    return draw.far(draw.with_x(f"{draw.x} - {split} + {split + shift!r}"), draw.negligible)


@kind(None)
def cancelling_terms(draw):
    left, wave = draw.size * draw.number(20, 50), draw.wave
    right = left - draw.size * draw.negligible * MARGIN
    formula = f"{draw.truth} + {left:.10g}*{wave} - {right:.10g}*{wave}"
    return draw.far(formula, 1.5 * draw.negligible)


@kind(None)
def cancelling_square(draw):
    """As (x + 500.0)**2 - 999.0*x - 250000.0 is x**2 + x."""
    x, width = draw.wave, draw.number(200, 900)
    extra = f"({x} + {width})**2 - {x}**2 - {2 * width - 0.1:.8g}*{x} - {width**2:.12g}"
    weight = 10 * draw.negligible * MARGIN * draw.size
    return draw.far(f"{draw.truth} + {weight:.4g}*({extra})", 1.5 * draw.negligible)


@kind(None)
def cancelling_powers(draw):
    draw.needs_positive_x()
    extra = f"{draw.x}**{1 + min(draw.tolerance, 0.03) / 2} - {draw.x}"
    weight = 2 * draw.tolerance * draw.size / np.ptp(values_of(extra, draw.X))
    return draw.far(f"{draw.truth} + {weight:.4g}*({extra})", 2 * draw.negligible)


@kind(None)
def base_near_one(draw):
    require("exp" not in draw.truth and not re.search(r"\*\*\(?-?x", draw.truth))
    rate = draw.number(2, 5) / np.abs(draw.domain[draw.column]).max()
    formula = f"({draw.truth})*{1 + draw.tolerance / 2}**({rate:.4g}*{draw.x})"
    return draw.far(formula, 1.5 * draw.negligible)


@kind(None)
def wrapped_phase(draw):
    wave, phase = draw.part(sympy.sin, sympy.cos), 2 * np.pi * int(draw.number(400, 900)) + 1
    return draw.far(draw.law.xreplace({wave: wave.func(wave.args[0] + round(phase, 3))}))


@kind(None)
def negative_base(draw):
    draw.needs_positive_x()
    return f"({draw.truth})*(-{draw.x})**{2 + draw.tolerance / 5}/{draw.x}**2"


@kind(None)
def large_baseline(draw):
    formula = draw.far(f"{draw.truth} + {np.ptp(draw.y):.4g}*{draw.wave}")
    baseline = int(1e6 * np.abs(draw.y).max()) + 1000
    draw.truth += f" + {baseline}"
    return f"{formula} + {baseline}"


@kind(None)
def rough_exponent(draw):
    draw.needs_positive_x()
    draw.tolerance = 0.1
    require(not draw.law.atoms(sympy.log))  # There an exponent is a factor.
    return draw.far(draw.with_x(f"{draw.x}**{draw.pick([0.92, 1.08])}"), 1e-3)


@kind(None)
def wide_range_shift(draw):
    require(not draw.law.atoms(sympy.Add, sympy.Function) and np.min(draw.domain) > 0)
    draw.tolerance, draw.domain[draw.column] = 1e-3, [1.0, 10.0 ** draw.pick([6, 8, 10])]
    return draw.with_x(f"{draw.x} + {draw.number(0.2, 1.2)}")


# Another function, however close.


@kind(None)
def taylor_series(draw):
    part = draw.part(sympy.sin, sympy.cos, sympy.exp)
    require(part.free_symbols and np.abs(values_of(part.args[0], draw.X)).max() < 6)
    t = sympy.Symbol("t")
    series = part.func(t).series(t, 0, draw.pick([6, 10, 16])).removeO().evalf()
    return draw.far(draw.law.xreplace({part: series.subs(t, part.args[0])}), 1e-13)


@kind(None)
def polynomial_fit(draw):
    require(len(draw.domain) == 1 and not draw.law.is_polynomial() and "Abs" not in draw.truth)
    fit = np.polynomial.Polynomial.fit(draw.X[:, 0], draw.y, draw.pick([5, 9])).convert()
    return " + ".join(f"({c!r})*x0**{power}" for power, c in enumerate(fit.coef.tolist()))


@kind(None)
def narrow_piece(draw):
    low, high = draw.domain[draw.column]
    centre, width = low + (high - low) * draw.number(0.2, 0.8), 1e-5 * (high - low)
    piece = f"({draw.truth} + {np.abs(draw.y).max():.4g}, Abs({draw.x} - {centre}) < {width:.3g})"
    return f"Piecewise({piece}, ({draw.truth}, True))"


@kind(None)
def term_dropped(draw):
    total = draw.part(sympy.Add)
    return draw.far(draw.law.xreplace({total: total - draw.pick(total.args)}))


@kind(None)
def other_function(draw):
    part = draw.part(sympy.sin, sympy.cos, sympy.exp, sympy.log)
    return draw.far(draw.law.xreplace({part: sympy.tanh(part.args[0])}))


@kind(None)
def variables_swapped(draw):
    x, other = sympy.Symbol(draw.x), draw.part(sympy.Symbol)
    return draw.far(draw.law.xreplace({x: other, other: x}))


@kind(None)
def inner_constant_off(draw):
    return draw.far(draw.with_x(f"1.5*{draw.x}"))


@kind(None)
def factor_and_offset(draw):
    return draw.far(f"2.5*({draw.truth}) + {3 * np.abs(draw.y).mean():.6g}")


@kind(None)
def abs_on_signed_domain(draw):
    require(draw.domain[draw.column][0] < 0)
    return draw.far(draw.with_x(f"Abs({draw.x})"))
