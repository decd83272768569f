"""Each task's weights are drawn from one normal distribution, which is learned: a linear mixed model."""

from collections.abc import Mapping, Sequence
from typing import Any

from taskorder.core import limits
from taskorder.core.params import Params, check_positive
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.data.catalog import Shape
from taskorder.learners.base import learner


class Learner(learner.Learner):
    """The weights' covariance starts at tau I, and is held there with the weight of nu tasks."""

    model_class = "RandomEffects"
    defaults: Mapping[str, Any] = {"nu": 10.0, "tau": 0.1}
    axes: Mapping[str, Sequence[Any]] = {"nu": (1.0, 10.0), "tau": (0.01, 0.1, 1.0)}
    has_kernels = True
    solves_equations = True
    takes_many_classes = False

    def engine(self, params: Params, problem: Problem, key: Key) -> "learner.Engine":
        if problem.features > limits.NARROW:
            from taskorder.learners.builtin.random_effects.wide import WideEngine

            return WideEngine(problem, **params)
        from taskorder.learners.builtin.random_effects.engine import RandomEffectsEngine

        return RandomEffectsEngine(problem, **params)

    def check(self, params: Params, tasks: int = 1, features: int = 0) -> None:
        check_positive(params, "nu", "tau")
        limits.check_matrices(tasks, features)

    def costs(self, params: Params, shape: Shape) -> learner.Costs:
        d = shape.features + 1
        solve = 2e-7 + (d**3 + shape.rows / shape.tasks * d * d / 4) / learner.RATE  # more for two classes
        step = 1e-4 + min(shape.tasks / 4, 64) * 3 * solve
        return learner.Costs(step, solve, 5e-5 + 6 * solve, solve, 2e-6 + solve, numbers=8 * shape.tasks * d * d)
