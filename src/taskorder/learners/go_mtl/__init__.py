"""A reference line: the batch method that ELLA approximates, fitted on the whole pool (Kumar and Daumé, 2012)."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from taskorder import limits
from taskorder.cells import Cell, check_counts, check_positive
from taskorder.learners import contract

if TYPE_CHECKING:
    from taskorder.data.catalog import Shape
    from taskorder.learners.engine import Engine
    from taskorder.problem import Problem
    from taskorder.seeds import Key


class Learner(contract.Learner):
    """Scaling the basis trades one penalty for the other: only mu^2 lam counts, so lam is not tuned."""

    defaults: Mapping[str, Any] = {"k": 3, "mu": math.exp(-5), "lam": math.exp(-5)}
    axes: Mapping[str, Sequence[Any]] = {
        "k": (1, 2, 3, 4, 6),
        "mu": [math.exp(power) for power in range(-9, 6, 2)],
    }
    has_kernels = takes_raw_data = is_line = True
    takes_many_classes = False

    def engine(self, cell: Cell, problem: "Problem", key: "Key") -> "Engine":
        from taskorder.learners.go_mtl.engine import BatchEngine

        return BatchEngine(problem, **cell)

    def model(self, cell: Cell, problem: "Problem", random_state: int | None) -> Any:
        from taskorder.learners.go_mtl.model import GOMTL

        return GOMTL(**cell, loss=problem.loss, random_state=random_state)

    def preferred(self, cells: Sequence[Cell], tasks: int | None, features: int) -> list[Cell]:
        return contract.sharing(sorted(cells, key=lambda cell: (cell["k"], cell["mu"])), tasks, features)

    def check(self, cell: Cell, tasks: int = 1, features: int = 0) -> None:
        check_counts(cell, "k")
        check_positive(cell, "lam")
        check_positive(cell, "mu", or_zero=True)
        limits.check_limit("(features + 1) x k", (features + 1) * cell["k"], limits.BASIS, "Give k, as in go_mtl[k=2]")
        limits.check_matrices(tasks, features)

    def costs(self, cell: Cell, shape: "Shape") -> contract.Costs:
        """The fit is paid for when the tasks are scored."""
        side, d = cell["k"] * (shape.features + 1), shape.features + 1
        turn = 1e-3 + (side**3 / 3 + shape.tasks * side**2 + shape.rows * d * d) / contract.RATE
        return contract.Costs(1e-5, 300 * turn / shape.tasks, 0, 0, 0, numbers=6 * shape.tasks * d * d + 4 * side**2)
