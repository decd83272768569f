"""One set of weights for all tasks, moved toward each new task's least squares (Evron et al., 2022)."""

from collections.abc import Mapping, Sequence
from typing import Any

from taskorder.core.params import Params, check_positive
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.data.catalog import Shape
from taskorder.learners.base import learner


class Learner(learner.Learner):
    """`pull` holds the weights where they were before the task."""

    model_class = "Linear"
    defaults: Mapping[str, Any] = {"pull": 0.1, "bias": True}
    axes: Mapping[str, Sequence[Any]] = {"pull": (0.0, 0.01, 0.1, 1.0, 10.0, 100.0)}

    def engine(self, params: Params, problem: Problem, key: Key) -> "learner.Engine":
        from taskorder.learners.builtin.linear.engine import LeastSquaresEngine

        return LeastSquaresEngine(problem, **params)

    def check(self, params: Params, tasks: int = 1, features: int = 0) -> None:
        check_positive(params, "pull", or_zero=True)

    def costs(self, params: Params, shape: Shape) -> learner.Costs:
        d, rows = shape.features + 1, shape.rows / shape.tasks / 2
        step, read = 3e-5 + 20 * d * d / learner.RATE, 2e-5 + 10 * rows * d / learner.RATE
        return learner.Costs(step, read, step, read, read, numbers=shape.rows * d)
