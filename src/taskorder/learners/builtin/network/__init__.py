"""One small ReLU network for all tasks: fine-tuned, or guarded by L2, EWC or replay."""

from collections.abc import Mapping, Sequence
from typing import Any

from taskorder.core import limits
from taskorder.core.params import Params, check_choices, check_counts, check_positive
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.data.catalog import Shape
from taskorder.learners.base import learner
from taskorder.learners.builtin.network.settings import RATES, Settings

METHODS = ("finetune", "l2", "ewc", "replay")
STRENGTHS = {"l2": (0.001, 0.01, 0.1, 1.0, 10.0), "ewc": (0.1, 1.0, 10.0, 100.0, 1000.0)}
WEIGHTS = 20_000_000


class Learner(learner.Learner):
    """Each task gets `steps` updates on `batch` rows. Only the `strength` of a penalty is tuned."""

    model_class = "Network"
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

    def __init__(self, name: str, fixed: Mapping[str, Any]) -> None:
        super().__init__(name, fixed)
        strengths: Sequence[float] | None = STRENGTHS.get(fixed.get("method", ""))
        self.axes = {"strength": strengths} if strengths else {}

    @property
    def default(self) -> Params:
        params = super().default
        return params | {"rate": RATES.get(params["optimizer"])} if params["rate"] is None else params

    def engine(self, params: Params, problem: Problem, key: Key) -> "learner.Engine":
        from taskorder.learners.builtin.network.engine import NetworkEngine

        settings = Settings(**self.settings(params))
        return NetworkEngine(problem, key, settings._replace(rate=settings.rate or RATES[settings.optimizer]))

    def check(self, params: Params, tasks: int = 1, features: int = 0) -> None:
        params = self.settings(params)
        check_choices(params, method=METHODS, optimizer=RATES)
        check_counts(params, "hidden", "steps", "batch", "memory")
        check_positive(params, "strength", or_zero=True)
        if params["rate"] is not None:
            check_positive(params, "rate")
        self.check_used("strength", params["method"] in STRENGTHS, "method=l2 or ewc")
        self.check_used("memory", params["method"] == "replay", "method=replay")
        limits.check_limit("hidden x features", params["hidden"] * max(1, features), WEIGHTS, "Lower hidden")
        limits.check_limit("steps x batch", params["steps"] * params["batch"], WEIGHTS, "Lower steps or batch")

    def costs(self, params: Params, shape: Shape) -> learner.Costs:
        weights, rows = params["hidden"] * (shape.features + 1), shape.rows / shape.tasks / 2
        update = (1 if params["method"] == "finetune" else 1.7) * weights * (params["batch"] + 30) / 3 / learner.RATE
        step, read = params["steps"] * (3e-5 + update), 2e-5 + weights * rows / 3 / learner.RATE
        trial = params["steps"] * (2e-6 + update)  # when many are trained at once
        return learner.Costs(step, trial + read, trial, trial + read, read, numbers=10**7 + 8 * shape.tasks * weights)
