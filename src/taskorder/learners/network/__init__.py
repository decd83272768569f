"""One small ReLU network for all tasks: fine-tuned, or guarded by L2, EWC or replay."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from taskorder import limits
from taskorder.cells import Cell, check_choices, check_counts, check_positive
from taskorder.learners import contract

if TYPE_CHECKING:
    from taskorder.data.catalog import Shape
    from taskorder.learners.engine import Engine
    from taskorder.problem import Problem
    from taskorder.seeds import Key

METHODS = ("finetune", "l2", "ewc", "replay")
RATES = {"sgd": 0.1, "adam": 0.01}
"""Each optimizer's rate, unless one is given."""
STRENGTHS = {"l2": (0.001, 0.01, 0.1, 1.0, 10.0), "ewc": (0.1, 1.0, 10.0, 100.0, 1000.0)}
WEIGHTS = 20_000_000


class Learner(contract.Learner):
    """Each task gets `steps` updates on `batch` rows. Only the `strength` of a penalty is tuned."""

    defaults: Mapping[str, Any] = {
        "method": "finetune",
        "hidden": 32,
        "steps": 60,
        "batch": 32,
        "optimizer": "sgd",
        "rate": None,
    }
    options: Mapping[str, Any] = {"strength": 1.0, "memory": 40}
    trains_jointly = True

    def __init__(self, name: str, parameters: Mapping[str, Any]) -> None:
        super().__init__(name, parameters)
        strengths: Sequence[float] | None = STRENGTHS.get(parameters.get("method", ""))
        self.axes = {"strength": strengths} if strengths else {}

    @property
    def default(self) -> Cell:
        cell = super().default
        return cell | {"rate": RATES.get(cell["optimizer"])} if cell["rate"] is None else cell

    def engine(self, cell: Cell, problem: "Problem", key: "Key") -> "Engine":
        from taskorder.learners.network.engine import NetworkEngine, Settings

        settings = Settings(**self.settings(cell))
        return NetworkEngine(problem, key, settings._replace(rate=settings.rate or RATES[settings.optimizer]))

    def model(self, cell: Cell, problem: "Problem", random_state: int | None) -> Any:
        from taskorder.learners.network.model import Network

        return Network(
            **cell, loss=problem.loss, heads=problem.heads, classes=problem.labels, random_state=random_state
        )

    def check(self, cell: Cell, tasks: int = 1, features: int = 0) -> None:
        cell = self.settings(cell)
        check_choices(cell, method=METHODS, optimizer=RATES)
        check_counts(cell, "hidden", "steps", "batch", "memory")
        check_positive(cell, "strength", or_zero=True)
        if cell["rate"] is not None:
            check_positive(cell, "rate")
        self.check_used("strength", cell["method"] in STRENGTHS, "method=l2 or ewc")
        self.check_used("memory", cell["method"] == "replay", "method=replay")
        limits.check_limit("hidden x features", cell["hidden"] * max(1, features), WEIGHTS, "Lower hidden")
        limits.check_limit("steps x batch", cell["steps"] * cell["batch"], WEIGHTS, "Lower steps or batch")

    def costs(self, cell: Cell, shape: "Shape") -> contract.Costs:
        weights, rows = cell["hidden"] * (shape.features + 1), shape.rows / shape.tasks / 2
        update = (1 if cell["method"] == "finetune" else 1.7) * weights * (cell["batch"] + 30) / 3 / contract.RATE
        step, read = cell["steps"] * (3e-5 + update), 2e-5 + weights * rows / 3 / contract.RATE
        trial = cell["steps"] * (2e-6 + update)  # when many are trained at once
        return contract.Costs(step, trial + read, trial, trial + read, read, numbers=10**7 + 8 * shape.tasks * weights)
