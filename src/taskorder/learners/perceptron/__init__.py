"""Perceptrons for two classes, where a mistake on one task moves them all (Cavallanti, Dekel and Saha)."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from taskorder import limits
from taskorder.cells import Cell, check_choices, check_counts, check_positive
from taskorder.learners import contract
from taskorder.names import canonical, parse

if TYPE_CHECKING:
    from taskorder.data.catalog import Shape
    from taskorder.learners.engine import Engine
    from taskorder.problem import Problem
    from taskorder.seeds import Key

LEARNED = ("logdet", "von_neumann", "covariance")
RELATIONS = ("fixed", *LEARNED, "none")
RELATED_TASKS = 2_000  # learned relations are a matrix of tasks by tasks, which every mistake changes
ETAS = {"logdet": 1e-5, "von_neumann": 1e-7}
"""Unless one is given or tuned."""
_AXES: dict[str, dict[str, Sequence[Any]]] = {
    "logdet": {"eta": (1e-7, 1e-6, 1e-5, 1e-4)},
    "von_neumann": {"eta": (1e-9, 1e-8, 1e-7)},
    "none": {"C": (0.01, 0.1, 1.0, 10.0)},
}


class Learner(contract.Learner):
    """`relations` says how tasks share. With `labels=active` it asks only for some rows' labels."""

    defaults: Mapping[str, Any] = {"relations": "fixed", "labels": "all"}
    options: Mapping[str, Any] = {"eta": None, "burn_in": 100, "step": "implicit", "C": 1.0, "tasks": None}
    has_kernels = True
    takes_many_classes = False

    def __init__(self, name: str, parameters: Mapping[str, Any]) -> None:
        super().__init__(name, parameters)
        self.axes = _AXES.get(self.default["relations"], {})
        if self.default["labels"] == "active":
            base, texts = parse(name)
            self.control = canonical(f"{base}[{','.join(f'{k}={v}' for k, v in texts.items() if k != 'labels')}]")

    def engine(self, cell: Cell, problem: "Problem", key: "Key") -> "Engine":
        from taskorder.learners.perceptron.engine import PerceptronEngine, Settings

        settings = Settings(**self.settings(cell))
        return PerceptronEngine(problem, key, settings._replace(eta=settings.eta or ETAS.get(settings.relations, 0)))

    def model(self, cell: Cell, problem: "Problem", random_state: int | None) -> Any:
        from taskorder.learners.perceptron.model import Perceptron

        return Perceptron(**cell, random_state=random_state)

    def unfit(self, problem: "Problem") -> str:
        return "it is a classifier, and they are regressions" if problem.loss == "squared" else super().unfit(problem)

    def check(self, cell: Cell, tasks: int = 1, features: int = 0) -> None:
        cell = self.settings(cell)
        check_choices(cell, relations=RELATIONS, labels=("all", "active"), step=("implicit", "finite"))
        check_positive(cell, "C", *([] if cell["eta"] is None else ["eta"]))
        check_counts(cell, "burn_in", least=0)
        if cell["tasks"] is not None:
            check_counts(cell, "tasks")
        self.check_used("eta", "eta" in self.axes, "relations=logdet or von_neumann")
        self.check_used("burn_in", cell["relations"] in LEARNED, f"relations={' or '.join(LEARNED)}")
        for name in ("step", "C"):
            self.check_used(name, cell["relations"] == "none", "relations=none")
        if cell["relations"] in LEARNED:
            limits.check_limit("tasks", tasks, RELATED_TASKS, "Choose fewer, or give relations=fixed")

    def caution(self, cell: Cell, features: int) -> str:
        if cell["relations"] not in LEARNED:
            return ""
        return (
            "A relation is learned only once a task has weights, so a held-out task takes none from the others, and "
            "these savings may compare noise."
        )

    def costs(self, cell: Cell, shape: "Shape") -> contract.Costs:
        rows, d, pool = shape.rows / shape.tasks / 2, shape.features + 1, shape.tasks / 2
        mistake = 2e-5 + 4 * pool * pool * (d + pool) / contract.RATE if cell["relations"] in LEARNED else 0
        step = 5e-5 + rows / 5 * (mistake + 5 * pool * d / contract.RATE)
        return contract.Costs(step, step + 3e-5, step, step, 3e-5, numbers=10 * shape.tasks * (shape.tasks + d))
