"""A learner's study within a budget, as `advise`, `order` and `compare` all make it."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from taskorder.advice.request import Request
from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params, params_text
from taskorder.data.splits import Parts
from taskorder.experiment.budget import in_memory
from taskorder.experiment.budget.study import Study
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.learner import Learner
from taskorder.numerics.metrics import metric_of
from taskorder.orderers.base import Orderer
from taskorder.pipeline.collect.few_runs import FewRuns
from taskorder.pipeline.plan.config import defaults


class Budgeted:
    """Making one trains nothing. Each learner has the whole budget, and `seeds` is the most that it may buy."""

    def __init__(
        self,
        request: Request,
        learners: Sequence[Learner],
        orderers: Sequence[Orderer],
        budget: int,
        seeds: int | None = None,
    ) -> None:
        if isinstance(budget, bool) or not isinstance(budget, Integral):
            raise TaskOrderError(f"The budget must be a whole number of trainings, not {budget!r}.")
        if not request.problem.retention:
            raise TaskOrderError("A budget is for the retention protocol. Leave the protocol out, or the budget.")
        self.request: Request = request
        self.runs: FewRuns = FewRuns(
            request.dataset, metric_of(request.problem).name, {each.name: each for each in orderers}
        )
        self.params: dict[str, Params] = {}
        self.parts: dict[str, Parts] = {}
        self.studies: dict[str, Study[Any]] = {}
        parts = Parts.of(request.tasks, request.seed, request.heads)
        for learner in learners:
            learner.require(request.problem)
            self.params[learner.name] = params = self._untuned(learner)
            own = self.parts[learner.name] = parts.scaled(
                request.scales(learner.takes_raw_data), request.tasks._components
            )
            limits = int(budget), request.seed, seeds or defaults("trainer")["repeats"]
            self.studies[learner.name] = in_memory.study_of(learner, params, own, orderers, *limits)

    def _untuned(self, learner: Learner) -> Params:
        """The setting of its grid that is most like its defaults."""
        grid, usual = self.request.param_grid(learner), {**getattr(learner, "declared", {}), **learner.default}
        params = max(grid, key=lambda params: sum(value == usual.get(key) for key, value in params.items()))
        if len(grid) > 1:
            self.request.listener.say(
                f"Within a budget nothing is tuned, so {learner.name} has {params_text(params)}. "
                "For other values, give them in its name."
            )
        return params

    def train(self) -> list[Engine]:
        """Each learner's model, in the order that wins for it."""
        engines = []
        for name, study in self.studies.items():
            with self.request.listener.job(f"Training {name}", study.most_trainings()) as advance:
                engines.append(in_memory.train(study, name, advance))
            self.runs.add(name, study.runs(), study.about() | {"cell": self.params[name]})
        return engines
