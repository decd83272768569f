"""Each task is a sparse mix of a few shared components (Ruvolo and Eaton, 2013)."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from taskorder import limits
from taskorder.cells import Cell, check_choices, check_counts, check_positive, combinations, distinct
from taskorder.learners import contract

if TYPE_CHECKING:
    from taskorder.data.catalog import Shape
    from taskorder.learners.engine import Engine
    from taskorder.problem import Problem
    from taskorder.seeds import Key

STEPWISE_BASIS = 30_000  # (features + 1) * k, where the basis's system is only held, and a quarter of it at that
UPDATES = ("full", "incremental", "svd", "dual")


class Learner(contract.Learner):
    """k components; ridge on single-task fits; mu on codes; lam on the basis; and how the basis is updated."""

    defaults: Mapping[str, Any] = {"k": 3, "ridge": 1.0, "mu": 0.007, "lam": 0.007}
    options: Mapping[str, Any] = {"update": "full"}
    offers = (*contract.Learner.offers, "basis")
    has_kernels = configured = takes_raw_data = True
    takes_many_classes = False

    def engine(self, cell: Cell, problem: "Problem", key: "Key") -> "Engine":
        from taskorder.learners.ella.engine import FullEngine

        cell = self.settings(cell)
        if (update := cell.pop("update")) == "full":
            return FullEngine(problem, key, **cell)
        from taskorder.learners.ella.stepwise import StepwiseEngine  # it imports SciPy, which is slow

        return StepwiseEngine(problem, key, update, **cell)

    def model(self, cell: Cell, problem: "Problem", random_state: int | None) -> Any:
        from taskorder.learners.ella.model import ELLA, ELLAVariant

        return (ELLAVariant if "update" in cell else ELLA)(**cell, loss=problem.loss, random_state=random_state)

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

    def preferred(self, cells: Sequence[Cell], tasks: int | None, features: int) -> list[Cell]:
        return contract.sharing(sorted(cells, key=lambda cell: [cell[key] for key in self.defaults]), tasks, features)

    def check(self, cell: Cell, tasks: int = 1, features: int = 0) -> None:
        check_counts(cell, "k")
        check_choices(cell := self.settings(cell), update=UPDATES)
        check_positive(cell, "ridge", "lam")
        check_positive(cell, "mu", or_zero=True)
        side = (features + 1) * int(cell["k"])
        if cell["update"] == "full":
            limits.check_limit("(features + 1) x k", side, limits.BASIS, "Lower k, or use ella[update=incremental]")
        limits.check_limit("(features + 1) x k", side, STEPWISE_BASIS, "Lower k, or choose fewer features")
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
        trial, numbers = d**3 / contract.RATE + 8 * code + 12 * factorise / shape.tasks, 8 * (k * d) ** 2
        if (update := self.settings(cell)["update"]) != "full":
            column = 2e-5 + d**3 / 3 / contract.RATE
            if update != "incremental":
                column += 1e-4 + (5 * d**3 + shape.tasks * d * d) / contract.RATE
            factorise = trial = 3e-5 + k * column + 8 * code
            numbers = (k * d) ** 2
        return contract.Costs(
            step=5e-5 + factorise,
            score=4 * code + shape.rows / shape.tasks * d / 2 / contract.RATE,
            trial=trial,
            loss=code,
            read=2e-6 + code + shape.rows / shape.tasks * d / contract.RATE,
            numbers=6 * shape.tasks * d * d + numbers,
        )
