"""Every shipped density against scipy.stats."""

import numpy as np
import pytest
from scipy import stats

from support.published import equations_of, points_of

SCIPY = {
    "normal": stats.norm.pdf,
    "log-normal": stats.lognorm.pdf,
    "half-normal": lambda x, sigma: stats.halfnorm.pdf(x, scale=sigma),
    "folded-normal": stats.foldnorm.pdf,
    "exponential": lambda x, rate: stats.expon.pdf(x, scale=1 / rate),
    "truncated-exponential": stats.truncexpon.pdf,
    "laplace": stats.laplace.pdf,
    "logistic": lambda x, s: stats.logistic.pdf(x, scale=s),
    "generalised-logistic": stats.genlogistic.pdf,
    "log-logistic": stats.fisk.pdf,
    "cauchy": stats.cauchy.pdf,
    "wrapped-cauchy": stats.wrapcauchy.pdf,
    "student-t-2": lambda x: stats.t.pdf(x, 2),
    "student-t-3": lambda x: stats.t.pdf(x, 3),
    "chi-squared-1": lambda x: stats.chi2.pdf(x, 1),
    "chi-squared-4": lambda x: stats.chi2.pdf(x, 4),
    "erlang-3": lambda x, rate: stats.erlang.pdf(x, 3, scale=1 / rate),
    "inverse-gamma-2": lambda x, b: stats.invgamma.pdf(x, 2, scale=b),
    "f-4-6": lambda x: stats.f.pdf(x, 4, 6),
    "beta-2-5": lambda x: stats.beta.pdf(x, 2, 5),
    "arcsine": stats.arcsine.pdf,
    "power-function": stats.powerlaw.pdf,
    "rayleigh": lambda x, sigma: stats.rayleigh.pdf(x, scale=sigma),
    "maxwell": lambda x, a: stats.maxwell.pdf(x, scale=a),
    "weibull": lambda x, k, s: stats.weibull_min.pdf(x, k, scale=s),
    "frechet": stats.invweibull.pdf,
    "gumbel": stats.gumbel_r.pdf,
    "gompertz": stats.gompertz.pdf,
    "pareto": stats.pareto.pdf,
    "lomax": lambda x, a, s: stats.lomax.pdf(x, a, scale=s),
    "generalised-pareto": stats.genpareto.pdf,
    "burr": stats.burr12.pdf,
    "levy": lambda x, c: stats.levy.pdf(x, scale=c),
    "inverse-gaussian": stats.invgauss.pdf,
    "birnbaum-saunders": stats.fatiguelife.pdf,
    "hyperbolic-secant": stats.hypsecant.pdf,
    "semicircle": lambda x, radius: stats.semicircular.pdf(x, scale=radius),
    "raised-cosine": stats.cosine.pdf,
    "log-uniform": stats.loguniform.pdf,
    "bradford": stats.bradford.pdf,
    "moyal": stats.moyal.pdf,
    "johnson-su": stats.johnsonsu.pdf,
}


def test_every_density_is_checked():
    assert equations_of("densities").keys() == SCIPY.keys()


@pytest.mark.parametrize("name", SCIPY)
def test_a_density_is_scipys(name):
    equation = equations_of("densities")[name]
    points = points_of(equation, 50)
    np.testing.assert_allclose(equation.truth.evaluate(points), SCIPY[name](*points.T), rtol=1e-9)
