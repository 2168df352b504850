"""Watching and stopping Operon's search, for which its estimator has no hook.

The estimator builds the algorithm inside `fit`, and runs it in C++. Here the algorithm gets a
callback and a thread of its own, so that the main thread can report candidates and be interrupted.
"""

from __future__ import annotations

import contextlib
import functools
import queue
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, Callable, NamedTuple
from unittest import mock

import numpy as np

from ..deadline import Deadline

_ALGORITHMS = ("GeneticProgrammingAlgorithm", "NSGA2Algorithm")
_CRITERIA = {
    "minimum_description_length": "MinimumDescriptionLengthEvaluator",
    "bayesian_information_criterion": "BayesianInformationCriterionEvaluator",
    "akaike_information_criterion": "AkaikeInformationCriterionEvaluator",
}
_SCALED_OBJECTIVES = frozenset({"r2", "nmse", "rmse", "mse", "mae"})
_LONGEST_WAIT = 0.2  # seconds; a signal that another thread takes does not end a wait


class _Model(NamedTuple):
    score: float
    tree: Any


class OperonSearch:
    """One fit. After each generation, `on_best` gets the tree that the estimator would return."""

    def __init__(
        self, estimator: Any, deadline: Deadline, on_best: Callable[[Any, int], None] | None
    ) -> None:
        self._operon = import_module("pyoperon")
        self._estimator, self._deadline, self._on_best = estimator, deadline, on_best
        self._evaluators: list[Any] = []
        self._models: dict[Any, _Model] = {}
        self.evaluations: int | None = None
        self.out_of_time = False

    def fit(self, X: Any, y: Any) -> None:
        operon = self._operon
        self._X, self._y = X, y
        stand_ins: dict[str, Any] = {
            name: functools.partial(self._keep_evaluator, getattr(operon, name))
            for name in dir(operon)
            if name.endswith("Evaluator")
        }
        for name in _ALGORITHMS:
            stand_ins[name] = functools.partial(_Algorithm, getattr(operon, name), self._run)
        with mock.patch.multiple(operon, **stand_ins):
            self._estimator.fit(X, y)

    def _keep_evaluator(self, build: Any, *arguments: Any) -> Any:
        self._evaluators.append(build(*arguments))
        return self._evaluators[-1]

    def _run(self, algorithm: Any, rng: Any, _callback: None, *options: Any) -> None:
        self._spare_rng = type(rng)(0)  # scoring must not draw from the search's generator
        generations: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def after_generation() -> None:
            front = getattr(algorithm, "BestFront", None) or [algorithm.BestModel]
            generations.put((front, self._count()))

        with ThreadPoolExecutor(1) as thread:
            try:
                search = thread.submit(
                    algorithm.Run, rng, self._on_best and after_generation, *options
                )
                search.add_done_callback(lambda _: generations.put(None))
                self._follow(generations)
            finally:
                self._evaluators[-1].Budget = 0  # the only way to end a search from outside
        search.result()
        self.evaluations = self._count()
        self.out_of_time = (
            algorithm.Generation < self._estimator.generations
            and self.evaluations < self._estimator.max_evaluations
        )

    def _count(self) -> int:
        """Add up the objectives' evaluators, and the one built after them to join several."""
        objectives = len(self._estimator.objectives or ["r2"])
        counting = self._evaluators[-1:] if objectives == 1 else self._evaluators[-objectives - 1 :]
        return sum(evaluator.TotalEvaluations for evaluator in counting)

    def _follow(self, generations: queue.SimpleQueue[Any]) -> None:
        """Report each generation's best, until the search ends or the time is up."""
        while self._deadline.left:
            with contextlib.suppress(queue.Empty):
                generation = generations.get(timeout=min(self._deadline.left, _LONGEST_WAIT))
                if generation is None:
                    return
                front, evaluations = generation
                if self._on_best is not None:
                    self._on_best(self._choose(front), evaluations)

    def _choose(self, front: list[Any]) -> Any:
        """The tree that the estimator picks. Most of a front was scored a generation ago."""
        known, self._models = self._models, {}
        for member in front:
            tree = member.Genotype
            key = (member.GetFitness(0), tree.Length, *tree.GetCoefficients())
            self._models[key] = known.get(key) or self._score(member)
        return min(self._models.values(), key=lambda model: model.score).tree

    def _score(self, member: Any) -> _Model:
        """Add the factor and the offset, and apply the criterion, as the estimator does."""
        operon, estimator = self._operon, self._estimator
        data = operon.Dataset(np.asfortranarray(self._X))
        values = operon.Evaluate(
            operon.DispatchTable(), member.Genotype, data, operon.Range(0, data.Rows)
        )
        factor, offset = operon.FitLeastSquares(values, self._y)
        always_scaled = not _SCALED_OBJECTIVES.isdisjoint(estimator.objectives or ["r2"])
        if not (always_scaled or getattr(estimator, "add_model_scale_term", True)):
            factor = 1.0
        if not (always_scaled or getattr(estimator, "add_model_intercept_term", True)):
            offset = 0.0
        nodes = member.Genotype.Nodes
        if factor != 1:
            nodes += [operon.Node.Constant(factor), operon.Node.Mul()]
        if offset != 0:
            nodes += [operon.Node.Constant(offset), operon.Node.Add()]
        member.Genotype = tree = operon.Tree(nodes).UpdateNodes()
        criterion = estimator.model_selection_criterion
        if criterion in _CRITERIA:
            evaluate = next(e for e in self._evaluators if type(e).__name__ == _CRITERIA[criterion])
            return _Model(evaluate(self._spare_rng, member)[0], tree)
        sizes = {"length": len(nodes), "complexity": getattr(tree, "AdjustedLength", len(nodes))}
        with np.errstate(all="ignore"):
            error = float(np.mean(np.square(factor * values + offset - self._y)))
        return _Model(sizes.get(criterion, error), tree)


class _Algorithm:
    """Stands in for Operon's algorithm, and hands its `Run` to `run`."""

    def __init__(self, build: Any, run: Callable[..., None], *arguments: Any) -> None:
        self._algorithm = build(*arguments)
        self.Run = functools.partial(run, self._algorithm)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._algorithm, name)
