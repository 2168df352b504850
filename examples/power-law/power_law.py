"""A small symbolic-regression method: y = c * x0**a0 * x1**a1 * ..., with half-integer powers."""

import numpy as np


class PowerLaw:
    def fit(self, X, y):
        usable = (y != 0) & (X > 0).all(axis=1)
        logs = np.column_stack([np.log(X[usable]), np.ones(usable.sum())])
        # Noise swamps the logarithm of a small target, so small targets weigh less.
        weights = np.abs(y[usable])
        slopes = np.linalg.lstsq(logs * weights[:, None], np.log(weights) * weights, rcond=None)[0]
        self.powers = np.round(2 * slopes[:-1]) / 2
        term = np.prod(X[usable] ** self.powers, axis=1)
        self.factor = float(term @ y[usable] / (term @ term))

    def expression(self):
        terms = [f"x{column}**({power:g})" for column, power in enumerate(self.powers) if power]
        return "*".join([repr(self.factor), *terms])
