"""A system's case as a picture: what was observed, and both systems from a new start."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from ....analysis.systems import experiment_of, rate_of
from ....analysis.wording import r2_text
from ....grouping import grouped
from ....judging.metrics.accuracy import r_squared
from ....problems.conditions import MOST_TRAJECTORIES
from ....problems.domain import Array
from ....problems.observation import Experiment, observe
from ....problems.system import NoTrajectory, System, integrate
from ....results.record import Record
from ...overview import Overview
from .typeset import packed

_TIMES = 400
_DOTS = 500
_MARGIN = 0.15
_TOLERANCE = 1e-8
# Work is counted in operators evaluated, of which a million take about a second.
_SIMULATION_WORK = 1_000_000
_PAGE_WORK = 20_000_000
_STEP_WORK = 15
_OBSERVATION_WORK = 5


class Motions:
    """Draws the cases that it is asked for, until the page's work is spent."""

    def __init__(self, overview: Overview) -> None:
        self._overview, self._work = overview, _PAGE_WORK
        self._simulated: dict[Hashable, tuple[Array | None, str]] = {}
        cases = (record for record in overview.records if record.system and not record.is_search)
        self._together = grouped(cases, lambda record: (record.regressor, experiment_of(record)))

    @property
    def is_spent(self) -> bool:
        return self._work < 0

    def drawn(self, record: Record) -> tuple[tuple[str, Hashable], ...] | None:
        """What `motionPlot` takes, in pairs. Raises NoTrajectory if the true system has none."""
        system, state = record.dynamics, record.state
        if system is None or state is None or rate_of(record) is None:
            return None
        seed = self._overview.by_label[record.regressor].run.results.settings.seed
        observed = observe(Experiment.of(system, record.condition, record.seed, seed))
        times = np.hstack([each.times for each in observed])
        values = np.hstack([each.states[:, state] for each in observed])
        self._work -= _OBSERVATION_WORK * len(times)
        dots = slice(None, None, -(-len(times) // _DOTS))

        # No case observes the start of this number.
        unseen = system.solution(len(system.starts) + MOST_TRAJECTORIES)
        truth = unseen.at(system.times(_TIMES))
        key = record.regressor, experiment_of(record)
        if key not in self._simulated:
            self._simulated[key] = self._simulate(system, self._together[key], truth[0])
        path, words = self._simulated[key]
        if path is not None and (r2 := r_squared(truth[:, state], path[:, state])) is not None:
            words += f" gives {system.states[state]} with R² {r2_text(r2)} from a new start"

        shown = np.hstack([values, truth[:, state]])
        reach = _MARGIN * np.ptp(shown)
        frame = float(shown.min() - reach), float(shown.max() + reach)
        return (
            ("x", tuple(f"{t:.3g}" for t in system.times(3))),
            ("y", tuple(f"{end:.4g}" for end in frame)),
            ("name", system.states[state]),
            ("times", packed(times[dots], *system.time)),
            ("observed", packed(values[dots], *frame)),
            ("truth", packed(truth[:, state], *frame)),
            ("curve", "" if path is None else packed(path[:, state], *frame)),
            ("words", f"{words}."),
        )

    def _simulate(
        self, system: System, records: list[Record], start: Array
    ) -> tuple[Array | None, str]:
        """The states of the method's system, if it has a trajectory, and what to call it."""
        found = {record.state: rate_of(record) for record in records}
        rates = [found.get(state) or law for state, law in enumerate(system.laws)]
        words = "The method's system"
        if true := [name for state, name in enumerate(system.states) if not found.get(state)]:
            words += f", with the true rate for {', '.join(true)},"
        size = _STEP_WORK + sum(rate.size for rate in rates)
        try:
            solution = integrate(rates, start, system.time, _TOLERANCE, _SIMULATION_WORK // size)
        except NoTrajectory as why:
            self._work -= why.evaluations * size
            return None, f"{words} {why}"
        self._work -= solution.evaluations * size
        return solution.at(system.times(_TIMES)), words
