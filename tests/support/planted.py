"""A sound method, the same with one weakness planted, and searches that run in this process."""

import itertools
import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from pytest_erbench.engine.dataset import Dataset
from pytest_erbench.engine.harness import Harness
from pytest_erbench.engine.plan import Job
from pytest_erbench.options import Settings
from pytest_erbench.perturb.finder import Finder
from pytest_erbench.perturb.kinds import chosen_kinds
from pytest_erbench.perturb.space import Space
from pytest_erbench.problems.case import Case
from pytest_erbench.problems.conditions import AXES
from pytest_erbench.problems.domain import Variable
from pytest_erbench.problems.equation import Equation
from pytest_erbench.problems.problem import Problem
from pytest_erbench.problems.sampling import draw
from pytest_erbench.running.runner import FitResult
from pytest_erbench.running.specs import RegressorSpec


def equation(formula, *variables):
    return Equation("law", formula, variables, stated_complexity=1)


PRODUCT = equation("2.5*a*b", Variable("a", 1, 5), Variable("b", 20, 60))


def problem_of(law=PRODUCT, condition=None):
    case = Case("tiny", law, condition or {})
    return Problem(case, AXES, draw(case))


def dataset_of(law=PRODUCT, condition=None):
    return Dataset(problem_of(law, condition))


def sound(X, y, digits=17):
    """Least squares on a centred product of two columns, printed without the centring."""
    means, spreads = X.mean(axis=0), X.std(axis=0)
    Z = (X - means) / spreads
    for i, j in itertools.combinations(range(X.shape[1]), 2):
        terms = np.column_stack([Z[:, i] * Z[:, j], Z[:, i], Z[:, j], np.ones(len(y))])
        fitted = np.linalg.lstsq(terms, y, rcond=None)[0]
        if np.abs(terms @ fitted - y).max() < 1e-9 * np.abs(y).max():
            both, first, second, one = fitted / [spreads[i] * spreads[j], *spreads[[i, j]], 1]
            one += both * means[i] * means[j] - first * means[i] - second * means[j]
            constants = both, first - both * means[j], second - both * means[i], one
            texts = f"*x{i}*x{j}", f"*x{i}", f"*x{j}", ""
            return " + ".join(
                f"{c:.{digits - 1}e}{t}" for c, t in zip(constants, texts, strict=True)
            )
    return f"{np.median(y / X[:, 0] / X[:, 1]):.16e}*x0*x1"  # for data that are not exact


def weak_if(is_hard):
    return lambda X, y: "x0" if is_hard(X, y) else sound(X, y)


def unlucky(method, rate, seed):
    """Fails by a luck that has nothing to do with the data or with `random_state`."""
    luck = random.Random(seed)
    return lambda X, y: "x0" if luck.random() < rate else method(X, y)


class FunctionHarness(Harness):
    """Its one regressor is a function of X and y that gives a formula, or a whole FitResult."""

    def __init__(self, method, settings):
        named = replace(settings, regressors=(RegressorSpec("method", "method"),))
        super().__init__(named, AXES, Path())
        self._method, self.requests = method, []

    def fit(self, regressor, request, is_law=None):
        self.requests.append(request)
        answer = self._method(request.X, request.y)
        if not isinstance(answer, str):
            return answer
        return FitResult("ok", answer, took_names=bool(request.variable_names))


def search(method, law=PRODUCT, fits=150, kinds=(), **settings):
    """The search's record, and every request that the method got."""
    harness = FunctionHarness(method, Settings(perturb=fits, perturb_kinds=kinds, **settings))
    job = Job(Case("tiny", law, {}, is_search=True), "method")
    return harness.run(job).record, harness.requests


class Odds:
    """In place of real fits: each one fails with the chance that `odds` gives its perturbation."""

    def __init__(self, odds, seed):
        self._odds, self._luck, self._known = odds, random.Random(seed), {}

    @property
    def used(self):
        return len(self._known) + 1  # and the clean fit, which passed

    def cost(self, perturbation, seed):
        return int((perturbation, seed) not in self._known)

    def fails(self, perturbation, seed):
        failed = self._luck.random() < self._odds(perturbation)
        return self._known.setdefault((perturbation, seed), failed)


def simulate(odds, searches, budget=150):
    """The finding of each search as text, or None."""
    space = Space(problem_of(), chosen_kinds([]))
    findings = []
    for seed in range(searches):
        fits = Odds(odds, seed)
        found = Finder(fits, space, budget).run(seed % 2)
        assert fits.used <= budget
        findings.append(found and str(found.perturbation))
    return findings
