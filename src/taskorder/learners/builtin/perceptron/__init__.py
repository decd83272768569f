"""Perceptrons for two classes, where a mistake on one task moves them all (Cavallanti, Dekel and Saha)."""

from collections.abc import Mapping, Sequence
from typing import Any

from taskorder.core import limits
from taskorder.core.names import canonical, parse
from taskorder.core.params import Params, check_choices, check_counts, check_positive
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.data.catalog import Shape
from taskorder.learners.base import learner
from taskorder.learners.builtin.perceptron.settings import LEARNED, Settings

RELATIONS = ("fixed", *LEARNED, "none")
RELATED_TASKS = 2_000  # learned relations are a matrix of tasks by tasks, which every mistake changes
ETAS = {"logdet": 1e-5, "von_neumann": 1e-7}
"""Unless one is given or tuned."""
_AXES: dict[str, dict[str, Sequence[Any]]] = {
    "logdet": {"eta": (1e-7, 1e-6, 1e-5, 1e-4)},
    "von_neumann": {"eta": (1e-9, 1e-8, 1e-7)},
    "none": {"C": (0.01, 0.1, 1.0, 10.0)},
}


class Learner(learner.Learner):
    """`relations` says how tasks share. With `labels=active` it asks only for some rows' labels."""

    model_class = "Perceptron"
    defaults: Mapping[str, Any] = {"relations": "fixed", "labels": "all"}
    options: Mapping[str, Any] = {"eta": None, "burn_in": 100, "step": "implicit", "C": 1.0, "tasks": None}
    has_kernels = True
    takes_many_classes = False

    def __init__(self, name: str, fixed: Mapping[str, Any]) -> None:
        super().__init__(name, fixed)
        self.axes = _AXES.get(self.default["relations"], {})
        if self.default["labels"] == "active":
            base, texts = parse(name)
            self.control = canonical(f"{base}[{','.join(f'{k}={v}' for k, v in texts.items() if k != 'labels')}]")

    def engine(self, params: Params, problem: Problem, key: Key) -> "learner.Engine":
        from taskorder.learners.builtin.perceptron.engine import PerceptronEngine

        settings = Settings(**self.settings(params))
        return PerceptronEngine(problem, key, settings._replace(eta=settings.eta or ETAS.get(settings.relations, 0)))

    def unfit(self, problem: Problem) -> str:
        return "it is a classifier, and they are regressions" if problem.loss == "squared" else super().unfit(problem)

    def check(self, params: Params, tasks: int = 1, features: int = 0) -> None:
        params = self.settings(params)
        check_choices(params, relations=RELATIONS, labels=("all", "active"), step=("implicit", "finite"))
        check_positive(params, "C", *([] if params["eta"] is None else ["eta"]))
        check_counts(params, "burn_in", least=0)
        if params["tasks"] is not None:
            check_counts(params, "tasks")
        self.check_used("eta", "eta" in self.axes, "relations=logdet or von_neumann")
        self.check_used("burn_in", params["relations"] in LEARNED, f"relations={' or '.join(LEARNED)}")
        for name in ("step", "C"):
            self.check_used(name, params["relations"] == "none", "relations=none")
        if params["relations"] in LEARNED:
            limits.check_limit("tasks", tasks, RELATED_TASKS, "Choose fewer, or give relations=fixed")

    def caution(self, params: Params, features: int) -> str:
        if params["relations"] not in LEARNED:
            return ""
        return (
            "A relation is learned only once a task has weights, so a held-out task takes none from the others, and "
            "these savings may compare noise."
        )

    def costs(self, params: Params, shape: Shape) -> learner.Costs:
        rows, d, pool = shape.rows / shape.tasks / 2, shape.features + 1, shape.tasks / 2
        mistake = 2e-5 + 4 * pool * pool * (d + pool) / learner.RATE if params["relations"] in LEARNED else 0
        step = 5e-5 + rows / 5 * (mistake + 5 * pool * d / learner.RATE)
        return learner.Costs(step, step + 3e-5, step, step, 3e-5, numbers=10 * shape.tasks * (shape.tasks + d))
