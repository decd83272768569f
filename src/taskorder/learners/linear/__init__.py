"""One set of weights for all tasks, moved toward each new task's least squares (Evron et al., 2022)."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from taskorder.cells import Cell, check_positive
from taskorder.learners import contract

if TYPE_CHECKING:
    from taskorder.data.catalog import Shape
    from taskorder.learners.engine import Engine
    from taskorder.problem import Problem
    from taskorder.seeds import Key


class Learner(contract.Learner):
    """`pull` holds the weights where they were before the task."""

    defaults: Mapping[str, Any] = {"pull": 0.1, "bias": True}
    axes: Mapping[str, Sequence[Any]] = {"pull": (0.0, 0.01, 0.1, 1.0, 10.0, 100.0)}

    def engine(self, cell: Cell, problem: "Problem", key: "Key") -> "Engine":
        from taskorder.learners.linear.engine import LinearEngine

        return LinearEngine(problem, **cell)

    def model(self, cell: Cell, problem: "Problem", random_state: int | None) -> Any:
        from taskorder.learners.linear.model import Linear

        return Linear(**cell, loss=problem.loss, heads=problem.heads, classes=problem.labels, random_state=random_state)

    def check(self, cell: Cell, tasks: int = 1, features: int = 0) -> None:
        check_positive(cell, "pull", or_zero=True)

    def costs(self, cell: Cell, shape: "Shape") -> contract.Costs:
        d, rows = shape.features + 1, shape.rows / shape.tasks / 2
        step, read = 3e-5 + 20 * d * d / contract.RATE, 2e-5 + 10 * rows * d / contract.RATE
        return contract.Costs(step, read, step, read, read, numbers=shape.rows * d)
