"""Ways to spoil training data. Each is the `apply` of an axis."""

from __future__ import annotations

import numpy as np

from .domain import Array


def rms(values: Array) -> float:
    # Squares overflow from 1e154 and vanish below 1e-162, so scale first.
    largest = float(np.abs(values).max())
    return largest * float(np.sqrt(np.mean((values / largest) ** 2))) if largest else 0.0


def standard_deviation(values: Array) -> float:
    """At any magnitude, like `rms`."""
    largest = float(np.abs(values).max())
    return largest * float(np.std(values / largest)) if largest else 0.0


def rms_noise(X: Array, y: Array, level: float, rng: np.random.Generator) -> tuple[Array, Array]:
    return X, y + level * rms(y) * rng.standard_normal(len(y))


def std_noise(X: Array, y: Array, level: float, rng: np.random.Generator) -> tuple[Array, Array]:
    return X, y + level * standard_deviation(y) * rng.standard_normal(len(y))


def relative_noise(
    X: Array, y: Array, level: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    return X, y * (1 + level * rng.standard_normal(len(y)))


def input_noise(X: Array, y: Array, level: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The targets stay those of the true inputs, as when the inputs are measured badly."""
    deviations = np.array([standard_deviation(column) for column in X.T])
    return X + level * deviations * rng.standard_normal(X.shape), y


def outliers(X: Array, y: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Move this share of the targets, one at least, up or down by 3 to 10 standard deviations."""
    rows = rng.choice(len(y), size=max(1, round(share * len(y))), replace=False)
    spoiled = y.copy()
    signs = rng.choice([-1.0, 1.0], size=len(rows))
    spoiled[rows] += signs * rng.uniform(3, 10, size=len(rows)) * standard_deviation(y)
    return X, spoiled
