"""Each task is a sparse mix of a few shared components (Ruvolo and Eaton, 2013)."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

from taskorder import limits
from taskorder.cells import Cell, check_positive, combinations, distinct
from taskorder.errors import TaskOrderError
from taskorder.learners import contract

if TYPE_CHECKING:
    from taskorder.data.catalog import Shape
    from taskorder.learners.engine import Engine
    from taskorder.problem import Problem
    from taskorder.seeds import Key

BASIS = 5_000  # the limit on (features + 1) * k, the side of the matrix that every step factorises


class Learner(contract.Learner):
    """k components; ridge on single-task fits; mu on codes; lam on the basis."""

    defaults: Mapping[str, Any] = {"k": 3, "ridge": 1.0, "mu": 0.007, "lam": 0.007}
    offers = (*contract.Learner.offers, "basis")
    has_kernels = configured = takes_raw_data = True
    takes_many_classes = False

    def engine(self, cell: Cell, problem: "Problem", key: "Key") -> "Engine":
        from taskorder.learners.ella.engine import EllaEngine

        return EllaEngine(problem, key, **cell)

    def model(self, cell: Cell, problem: "Problem", random_state: int | None) -> Any:
        from taskorder.learners.ella.model import ELLA

        return ELLA(**cell, loss=problem.loss, random_state=random_state)

    def grid(self, config: Mapping[str, Any]) -> list[list[Cell]]:
        """A group for each pair of mu and lambda."""
        grid = config["grid"]
        fits = combinations({axis: sorted(set(grid[axis])) for axis in ("k", "ridge")})
        pairs = sorted({(pair["mu"], pair["lam"]) for pair in grid["penalties"]})
        groups = [distinct([cell | {"mu": mu, "lam": lam} | self.parameters for cell in fits]) for mu, lam in pairs]
        return [group for i, group in enumerate(groups) if group not in groups[:i]]

    def given(self, config: Mapping[str, Any], dataset: Mapping[str, Any]) -> Cell | None:
        if config["hyperparameters"] == "fixed" or "cell" in dataset or self.parameters.keys() >= self.defaults.keys():
            return {**self.defaults, **config["cell"], **dataset.get("cell", {}), **self.parameters}
        return None

    def preferred(self, cells: Sequence[Cell], tasks: int, features: int) -> list[Cell]:
        """A basis that spans all weights shares nothing, and one of many columns to few tasks shares little."""
        kept = sorted(cells, key=lambda cell: [cell[key] for key in self.defaults])
        for most in (features, max(1, tasks // 4)):
            kept = [cell for cell in kept if cell["k"] <= most] or kept
        return kept

    def check(self, cell: Cell, tasks: int = 1, features: int = 0) -> None:
        if not isinstance(cell["k"], Integral) or cell["k"] < 1:
            raise TaskOrderError(f"k must be a whole number of at least 1, not {cell['k']!r}.")
        check_positive(cell, "ridge", "lam")
        check_positive(cell, "mu", or_zero=True)
        side = (features + 1) * int(cell["k"])
        limits.check_limit("(features + 1) x k", side, BASIS, "Lower k, or choose fewer features")
        limits.check_matrices(tasks, features)

    def caution(self, cell: Cell, features: int) -> str:
        if cell["k"] <= features:
            return ""
        return (
            f"With k = {cell['k']}, any basis spans all of a task's weights, so order can hardly matter, and these "
            "savings may compare noise. To study order, give a smaller k."
        )

    def costs(self, cell: Cell, shape: "Shape") -> contract.Costs:
        k, d = cell["k"], shape.features + 1
        factorise, code = 3e-5 + (k * d) ** 3 / 3 / contract.RATE, (k * d) ** 2 / 4 / contract.RATE + 1e-8 * k * k
        return contract.Costs(
            step=5e-5 + factorise,
            score=4 * code + shape.rows / shape.tasks * d / 2 / contract.RATE,
            trial=d**3 / contract.RATE + 8 * code + 12 * factorise / shape.tasks,
            loss=code,
            read=2e-6 + code + shape.rows / shape.tasks * d / contract.RATE,
            numbers=6 * shape.tasks * d * d + 8 * (k * d) ** 2,
        )
