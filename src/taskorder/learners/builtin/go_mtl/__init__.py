"""A reference line: the batch method that ELLA approximates, fitted on the whole pool (Kumar and Daumé, 2012)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from taskorder.core import limits
from taskorder.core.params import Params, check_counts, check_positive
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.data.catalog import Shape
from taskorder.learners.base import learner


class Learner(learner.Learner):
    """Scaling the basis trades one penalty for the other: only mu^2 lam counts, so lam is not tuned."""

    model_class = "GOMTL"
    defaults: Mapping[str, Any] = {"k": 3, "mu": math.exp(-5), "lam": math.exp(-5)}
    axes: Mapping[str, Sequence[Any]] = {
        "k": (1, 2, 3, 4, 6),
        "mu": [math.exp(power) for power in range(-9, 6, 2)],
    }
    has_kernels = takes_raw_data = is_line = True
    takes_many_classes = False

    def engine(self, params: Params, problem: Problem, key: Key) -> "learner.Engine":
        from taskorder.learners.builtin.go_mtl.engine import BatchEngine

        return BatchEngine(problem, **params)

    def preferred(self, param_grid: Sequence[Params], tasks: int | None, features: int) -> list[Params]:
        return learner.sharing(sorted(param_grid, key=lambda params: (params["k"], params["mu"])), tasks, features)

    def check(self, params: Params, tasks: int = 1, features: int = 0) -> None:
        check_counts(params, "k")
        check_positive(params, "lam")
        check_positive(params, "mu", or_zero=True)
        limits.check_limit(
            "(features + 1) x k", (features + 1) * params["k"], limits.BASIS, "Give k, as in go_mtl[k=2]"
        )
        limits.check_matrices(tasks, features)

    def costs(self, params: Params, shape: Shape) -> learner.Costs:
        """The fit is paid for when the tasks are scored."""
        side, d = params["k"] * (shape.features + 1), shape.features + 1
        turn = 1e-3 + (side**3 / 3 + shape.tasks * side**2 + shape.rows * d * d) / learner.RATE
        return learner.Costs(1e-5, 300 * turn / shape.tasks, 0, 0, 0, numbers=6 * shape.tasks * d * d + 4 * side**2)
