"""A learner's study within a budget, as `advise`, `order` and `compare` all make it."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from taskorder.advice.request import Request
from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params, params_text
from taskorder.core.seeds import stream
from taskorder.core.tasks import TaskSet
from taskorder.data.deal import layout
from taskorder.data.heads import pose
from taskorder.data.splits import Parts, Split
from taskorder.experiment import order_free
from taskorder.experiment.budget import in_memory
from taskorder.experiment.budget.proposals import proposal, space_of, unplanned
from taskorder.experiment.budget.study import Study
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.prefix_tree import PER_TASK
from taskorder.learners.base.trainer import Trainer
from taskorder.numerics.metrics import metric_of
from taskorder.orderers.base import Orderer
from taskorder.pipeline.collect.few_runs import FewRuns
from taskorder.pipeline.plan.config import defaults
from taskorder.report.verdicts import sorted_groups

SETTINGS, CHECKS = 5, 7
"""A default budget has the search, one order for each of at most SETTINGS, CHECKS more, and one for the model."""


def has_default_budget(request: Request, learner: Learner, orderer: Orderer) -> bool:
    return request.problem.retention and learner.is_users and not unplanned(orderer)


def likeliest_first(request: Request, learner: Learner) -> list[Params]:
    """Its grid, from the settings that are most like its defaults."""
    usual, grid = {**getattr(learner, "declared", {}), **learner.default}, request.param_grid(learner)
    return sorted(grid, key=lambda params: -sum(value == usual.get(key) for key, value in params.items()))


def few_runs_of(request: Request, orderers: Sequence[Orderer]) -> FewRuns:
    """To which each learner's runs are added."""
    if request.tasks.dealt and not any(orderer.moves_classes for orderer in orderers):
        request.listener.say(sorted_groups(request.tasks.names))
    named = {each.name: each for each in orderers}
    return FewRuns(
        request.dataset, metric_of(request.problem).name, named, request.tasks._encoders, layout(request.tasks)
    )


class Budgeted:
    """Making one trains nothing. `seeds` is the most that the budget may buy.

    With no `budget`, it is the default for a user's class. There are then two seeds, and the model learns all rows
    in the end.
    """

    def __init__(
        self,
        request: Request,
        learner: Learner,
        orderers: Sequence[Orderer],
        budget: int | None,
        seeds: int | None = None,
    ) -> None:
        if isinstance(budget, bool) or not isinstance(budget, Integral | None):
            raise TaskOrderError(f"The budget must be a whole number of trainings, not {budget!r}.")
        if not request.problem.retention:
            raise TaskOrderError("A budget is for the retention protocol. Leave the protocol out, or the budget.")
        learner.require(request.problem)
        self.request, self.learner, self.is_default, size = request, learner, budget is None, len(request.tasks)
        parts = Parts.of(request.tasks, request.seed, request.heads)
        self.parts = parts.scaled(request.scales(learner.takes_raw_data), request.tasks._components)
        self.groups = self.parts.regrouping() if any(each.moves_classes for each in orderers) else None
        space = space_of(self.parts.train, self.parts.problem, request.seed, self.groups)
        self.grid, every = likeliest_first(request, learner), space.trainings_for_all
        searching = int(max(PER_TASK * size, min(every, sum(each.parameters.get("budget", 0) for each in orderers))))
        if budget is None:
            orderers, settings, seeds = [each.with_budget(searching) for each in orderers], SETTINGS, 2
        else:  # tuning gets half of what the search can spare
            settings = int(budget - (every if every <= budget else searching)) // (2 * size)
        self.tried = self.grid[: max(1, settings)]
        self.params = self.tried[0]
        self.beside = size * (len(self.tried) * bool(self.tried[1:]) + self.is_default)
        """The trainings of tuning and of the last model."""
        self.budget = searching + CHECKS * size + self.beside if budget is None else int(budget)
        proposals = {each.name: proposal(each, space) for each in orderers}
        limits = self.budget - self.beside, request.seed, seeds or defaults("trainer")["repeats"]
        self._study = lambda: Study(space, proposals, self._trainer, *limits)
        self.study: Study[Any] = self._study()

    @property
    def most_trainings(self) -> int:
        return self.study.most_trainings + self.beside

    @property
    def cost(self) -> str:
        most = f"at most {self.most_trainings:,} trainings of {self.learner.name}"
        return f"This takes {most}. The budget is {self.budget:,}."

    def _trainer(self, seed: int, params: Params | None = None) -> Trainer[Any]:
        return in_memory.trainer_of(self.learner, params or self.params, self.parts, self.groups, seed)

    def train(self, runs: FewRuns) -> tuple[Engine, TaskSet]:
        """It adds its runs, and gives the model in the winning order, with the tasks as that has them."""
        name, tasks = self.learner.name, self.request.tasks
        with self.request.listener.job(f"Training {name}", self.most_trainings) as advance:
            self._tune(advance)
            engine = in_memory.train(study := self.study, name, advance)
            about = study.about()
            about.update(cell=self.params, budget=self.budget, settings=len(self.grid))
            about["trainings"] += self.beside
            if self.groups:
                tasks = self.groups.task_set(tasks, study.winner)
            if self.is_default:
                engine = self._on_all_rows(tasks, about["winner"]["order"])
        parts = self.parts
        split = Split(parts.train, parts.test, parts.problem, parts.scaling.unit if parts.scaling else 1.0)
        chance = PreparedSplit(split, self.request.scenario(self.learner)).chance
        lines = order_free.of_parts(parts, self.request.tasks.names, self.request.seed)
        runs.add(name, study.runs(), about, dict(zip(study.names, chance.tolist(), strict=False)), lines)
        return engine, tasks

    def _tune(self, advance: Callable[[], object]) -> None:
        """By the validation scores of one random order, under a seed that no other run has."""
        if self.tried[1:]:
            order, seed = next(self.study.space.drawn()), self.request.seed + self.study.seeds
            self.params = max(
                self.tried, key=lambda each: in_memory.retained(self._trainer(seed, each), order, advance)
            )
            self.study = self._study()
        if len(self.tried) == len(self.grid) > 1:
            self.request.say_choice(self.learner, self.params)
        elif self.grid[1:]:
            self.request.listener.say(
                f"{self.learner.name} has {params_text(self.params)}. The budget allows trying only "
                f"{len(self.tried)} of its {len(self.grid)} settings. For other values, give them in its name."
            )

    def _on_all_rows(self, tasks: TaskSet, order: Sequence[str]) -> Engine:
        scaling = self.parts.scaling
        posed, problem = pose(scaling.of_set(tasks) if scaling else tasks, self.request.heads, "retention")
        engine, rng = in_memory.start(self.learner, self.params, problem, self.request.seed), stream(self.request.seed)
        engine.receive(np.arange(len(posed)), engine.batch([task[rng.permutation(len(task))] for task in posed]))
        return engine.after(np.array(list(map(tasks.names.index, order))))
