"""What is observed of a system, and the derivatives that are estimated from it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .conditions import GAPS, TRAJECTORIES, Condition, label
from .domain import Array
from .equation import stable_hash
from .system import System

BASE_TIMES = 500
FEWEST_TIMES = 10
_SPLINE_DEGREES = (1, 3, 5, 7, 9)
_PENALTIES = 10


class Trajectory(NamedTuple):
    times: Array
    states: Array
    """A row for each time."""


@dataclass(frozen=True)
class Experiment:
    """One set of observations. All states of a system share it, as they would in a laboratory."""

    system: System
    starts: int
    times: int
    kept_times: int
    noise: float
    seed: int

    @classmethod
    def of(cls, system: System, condition: Condition, repeat: int, master_seed: int) -> Experiment:
        times = int(condition.get("samples", BASE_TIMES))
        return cls(
            system,
            starts=int(condition.get(TRAJECTORIES, len(system.starts))),
            times=times,
            kept_times=times - round(float(condition.get(GAPS, 0)) * times),
            noise=float(condition.get("noise", 0)),
            seed=int(stable_hash(system.id, label(condition), repeat, master_seed), 16),
        )


def observe(experiment: Experiment) -> tuple[Trajectory, ...]:
    """Raises NoTrajectory."""
    rng, observed = np.random.default_rng(experiment.seed), []
    even = experiment.system.times(experiment.times)
    for number in range(experiment.starts):
        times = np.sort(rng.choice(even, experiment.kept_times, replace=False))
        states = experiment.system.solution(number).at(times)
        factors = 1 + experiment.noise * rng.standard_normal(states.shape)
        observed.append(Trajectory(times, states * factors))
    return tuple(observed)


def derivative(times: Array, values: Array, is_noisy: bool) -> Array:
    """Of a spline through the values, which are smoothed first if they have noise.

    A high degree follows a fast change, but swings between sparse times. So the degree is the
    one that changes the derivative least from the degree before it.
    """
    from scipy.interpolate import make_interp_spline

    values = _smoothed(times, values) if is_noisy else values
    slopes = np.array([make_interp_spline(times, values, k)(times, nu=1) for k in _SPLINE_DEGREES])
    changes = np.linalg.norm(np.diff(slopes, axis=0), axis=1)
    chosen: Array = slopes[1 + changes.argmin()]
    return chosen


def _smoothed(times: Array, values: Array) -> Array:
    """By the smoothing spline that best predicts every second value from the others.

    SciPy's own choice of the penalty is five times as slow, and depends on the unit of time.
    """
    from scipy.interpolate import make_smoothing_spline

    steps = (times - times[0]) / np.diff(times).mean()

    def error(penalty: float) -> float:
        spline = make_smoothing_spline(steps[::2], values[::2], lam=penalty / 2)
        return float(np.linalg.norm(spline(steps[1:-1:2]) - values[1:-1:2]))

    penalty = min(np.geomspace(0.01, (len(times) / 10) ** 4, _PENALTIES), key=error)
    smoothed: Array = make_smoothing_spline(steps, values, lam=penalty)(steps)
    return smoothed
