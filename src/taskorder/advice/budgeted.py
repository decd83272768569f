"""A learner that is tuned and searched within a budget of trainings, for `advise`, `order` and `compare` alike."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from taskorder.advice.listener import PlannedTrainings
from taskorder.advice.ordering import ModelParts
from taskorder.advice.setup import Setup
from taskorder.advice.tuning import note_choice
from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params, params_text
from taskorder.core.seeds import stream
from taskorder.core.tasks import TaskSet
from taskorder.data.deal import layout
from taskorder.data.heads import pose
from taskorder.data.splits import Parts, Split
from taskorder.experiment import order_free
from taskorder.experiment.budget import in_memory
from taskorder.experiment.budget.account import account_of, runs_of
from taskorder.experiment.budget.proposals import proposal, space_of, why_not_plannable
from taskorder.experiment.budget.study import Study
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.prefix_tree import SEARCH_ORDERS
from taskorder.orderers.base import Orderer
from taskorder.pipeline.collect.few_runs import FewRuns
from taskorder.pipeline.plan.config import defaults
from taskorder.report.details import sorted_groups

# Beside its search, the default budget of a user's class buys an order for each of so many settings,
DEFAULT_SETTINGS = 5
# so many further orders to check the winner, under so many seeds,
DEFAULT_CHECKING_ORDERS = 7
DEFAULT_SEEDS = 2
# and one order for the model that the user gets.


def has_default_budget(setup: Setup, learner: Learner, orderer: Orderer) -> bool:
    """Return whether a learner is held to a budget unasked. A user's class is, since its trainings may be dear."""
    return setup.problem.retention and learner.is_users and not why_not_plannable(orderer)


def likeliest_first(setup: Setup, learner: Learner) -> list[Params]:
    """Return the learner's grid, from the settings that are most like its defaults."""
    usual = {**getattr(learner, "declared", {}), **learner.default}

    def differences(params: Params) -> int:
        return sum(value != usual.get(key) for key, value in params.items())

    return sorted(setup.param_grid(learner), key=differences)


def collector_for(setup: Setup, orderers: Sequence[Orderer]) -> FewRuns:
    """Return an empty collector for this request's runs."""
    tasks = setup.tasks
    if tasks.dealt and not any(orderer.moves_classes for orderer in orderers):
        setup.listener.note(sorted_groups(tasks.names))
    by_name = {orderer.name: orderer for orderer in orderers}
    return FewRuns(setup.dataset, setup.metric, by_name, tasks._encoders, layout(tasks))


class Budgeted:
    """One learner's plan for the request's budget, or for the default budget. Making one trains nothing."""

    def __init__(self, setup: Setup, learner: Learner, orderers: Sequence[Orderer]) -> None:
        request = setup.request
        if isinstance(request.budget, bool) or not isinstance(request.budget, Integral | None):
            raise TaskOrderError(f"The budget must be a whole number of trainings, not {request.budget!r}.")
        if not setup.problem.retention:
            raise TaskOrderError(
                "A budget works only under the retention protocol. Leave out either the budget or the protocol."
            )
        learner.require(setup.problem)
        self.setup = setup
        self.learner = learner
        parts = Parts.of(setup.tasks, request.seed, request.heads)
        self.parts = parts.scaled(setup.standardises(learner.takes_raw_data), setup.tasks._components)
        groups = self.parts.regrouping() if any(orderer.moves_classes for orderer in orderers) else None
        self.space = space_of(self.parts.train, self.parts.problem, request.seed, groups)

        size = len(setup.tasks)
        named_budgets = sum(orderer.parameters.get("budget", 0) for orderer in orderers)
        searching = int(max(SEARCH_ORDERS * size, min(self.space.trainings_for_all, named_budgets)))
        self.grid = likeliest_first(setup, learner)
        self.settings = self.grid[: self._affordable_settings(searching)]
        """Those that tuning tries."""
        tuning_trainings = size * len(self.settings) if len(self.settings) > 1 else 0
        final_model_trainings = size if request.budget is None else 0
        self.reserved = tuning_trainings + final_model_trainings

        if request.budget is None:
            self.budget = searching + DEFAULT_CHECKING_ORDERS * size + self.reserved
            seeds = DEFAULT_SEEDS
            orderers = [orderer.with_budget(searching) for orderer in orderers]
        else:
            self.budget = int(request.budget)
            seeds = request.repeats or defaults("trainer")["repeats"]
        self.seeds = range(request.seed, request.seed + seeds)
        self.proposals = {orderer.name: proposal(orderer, self.space) for orderer in orderers}
        self.study = self._study(self.settings[0])

    def _affordable_settings(self, searching: int) -> int:
        """Return how many settings tuning may try, with one order each. It gets half of what the search can spare."""
        budget = self.setup.request.budget
        if budget is None:
            return DEFAULT_SETTINGS
        every_order = self.space.trainings_for_all
        spare = int(budget - (every_order if every_order <= budget else searching))
        return max(1, spare // 2 // len(self.setup.tasks))

    def _study(self, params: Params) -> Study[Any]:
        trainer_of = functools.partial(in_memory.trainer_of, self.learner, params, self.parts, self.space.groups)
        return Study(self.space, self.proposals, trainer_of, self.budget - self.reserved, self.seeds)

    @property
    def cost(self) -> PlannedTrainings:
        return PlannedTrainings(self.learner.name, self.study.most_trainings + self.reserved, self.budget)

    def train(self, collector: FewRuns) -> ModelParts:
        """Tune, carry the study out, and add its runs to the collector. Return the model in the winning order."""
        name = self.learner.name
        tasks = self.setup.tasks
        with self.setup.listener.job(f"Training {name}", self.cost.most) as advance:
            params = self._tuned(advance)
            if params != self.settings[0]:
                self.study = self._study(params)
            engine = in_memory.train(self.study, name, advance)
            if self.space.groups:
                tasks = self.space.groups.task_set(tasks, self.study.winner)
            if self.setup.request.budget is None:
                engine = self._on_all_rows(params, tasks, self.space.names_of(self.study.winner))
        account = account_of(self.study)
        account.update(cell=params, budget=self.budget, settings=len(self.grid))
        account["trainings"] += self.reserved
        lines = order_free.of_parts(self.parts, self.setup.tasks.names, self.setup.request.seed)
        collector.add(name, runs_of(self.study), account, self._chance(), lines)
        return ModelParts.of(self.learner, params, engine, self.parts.scaling, tasks)

    def _tuned(self, advance: Callable[[], object]) -> Params:
        """Return the setting that validates best after one random order, under a seed that no other run has."""
        params = self.settings[0]
        if len(self.settings) > 1:
            order = next(self.space.drawn())
            objective = replace(self.study.objective, reverse=False)

            def validated(setting: Params) -> float:
                trainer = in_memory.trainer_of(self.learner, setting, self.parts, self.space.groups, self.seeds.stop)
                return in_memory.validated(trainer, order, objective, advance)

            params = max(self.settings, key=validated)
        if len(self.settings) < len(self.grid):
            self.setup.listener.note(
                f"{self.learner.name} has {params_text(params)}. The budget allows trying only "
                f"{len(self.settings)} of its {len(self.grid)} settings. For other values, give them in its name."
            )
        elif len(self.grid) > 1:
            note_choice(self.setup, self.learner, params)
        return params

    def _on_all_rows(self, params: Params, tasks: TaskSet, order: Sequence[str]) -> Engine:
        """Return the learner after this order, with the validation and test rows learned too."""
        request = self.setup.request
        scaled = self.parts.scaling.of_set(tasks) if self.parts.scaling else tasks
        posed, problem = pose(scaled, request.heads, "retention")
        rng = stream(request.seed)
        engine = in_memory.start(self.learner, params, problem, request.seed)
        engine.receive(np.arange(len(posed)), engine.batch([task[rng.permutation(len(task))] for task in posed]))
        return engine.after(np.array([tasks.names.index(name) for name in order]))

    def _chance(self) -> dict[str, float]:
        """Return each task's chance level on its test rows."""
        parts = self.parts
        split = Split(parts.train, parts.test, parts.problem, parts.unit)
        levels = PreparedSplit(split, self.setup.scenario(self.learner)).chance
        return {task.name: level for task, level in zip(parts.train, levels.tolist(), strict=True)}
