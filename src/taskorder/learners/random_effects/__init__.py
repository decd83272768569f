"""Each task's weights are drawn from one normal distribution, which is learned: a linear mixed model."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from taskorder import limits
from taskorder.cells import Cell, check_positive
from taskorder.learners import contract

if TYPE_CHECKING:
    from taskorder.data.catalog import Shape
    from taskorder.learners.engine import Engine
    from taskorder.problem import Problem
    from taskorder.seeds import Key


class Learner(contract.Learner):
    """The weights' covariance starts at tau I, and is held there with the weight of nu tasks."""

    defaults: Mapping[str, Any] = {"nu": 10.0, "tau": 0.1}
    axes: Mapping[str, Sequence[Any]] = {"nu": (1.0, 10.0), "tau": (0.01, 0.1, 1.0)}
    has_kernels = True
    takes_many_classes = False

    def engine(self, cell: Cell, problem: "Problem", key: "Key") -> "Engine":
        from taskorder.learners.random_effects.engine import RandomEffectsEngine

        return RandomEffectsEngine(problem, **cell)

    def model(self, cell: Cell, problem: "Problem", random_state: int | None) -> Any:
        from taskorder.learners.random_effects.model import RandomEffects

        return RandomEffects(**cell, loss=problem.loss, random_state=random_state)

    def check(self, cell: Cell, tasks: int = 1, features: int = 0) -> None:
        check_positive(cell, "nu", "tau")
        limits.check_matrices(tasks, features)

    def costs(self, cell: Cell, shape: "Shape") -> contract.Costs:
        d = shape.features + 1
        solve = 2e-7 + (d**3 + shape.rows / shape.tasks * d * d / 4) / contract.RATE  # more for two classes
        step = 1e-4 + min(shape.tasks / 4, 64) * 3 * solve
        return contract.Costs(step, solve, 5e-5 + 6 * solve, solve, 2e-6 + solve, numbers=8 * shape.tasks * d * d)
