"""Which search a budget gets, and on which stand-ins. `rehearsal` and a study within a budget both choose here."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from taskorder.core.errors import TaskOrderError
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key, stream
from taskorder.core.tasks import Task
from taskorder.data.regrouping import Regrouping
from taskorder.learners.base.prefix_tree import Order, trainings_for_all
from taskorder.learners.base.roles import ViewEngine
from taskorder.learners.base.trainer import EngineTrainer, RegroupedTrainer
from taskorder.learners.registry import load
from taskorder.numerics.metrics import training_metric
from taskorder.orderers.base import NO_STAND_IN, names_a_trainer
from taskorder.orderers.search.guided import Guided
from taskorder.orderers.search.searches import Exhaustive, Screen, Search, random_orders, run
from taskorder.orderers.search.stand_ins import linear_screen

SCREEN = 1_000  # trainings of a learner that stands in


@dataclass(frozen=True)
class Space:
    """The orders of `numbers`, which are places among `tasks`. With `groups`, it is the orders of their classes.

    `tasks` hold training rows. `key` names the stream of all draws.
    """

    tasks: Sequence[Task]
    numbers: Order
    problem: Problem
    sign: int
    key: Key
    groups: Regrouping | None = None

    @property
    def names(self) -> list[str]:
        """By the tasks' numbers. Where classes move, there are ever more."""
        return self.groups.names if self.groups else [task.name for task in self.tasks]

    @property
    def first(self) -> Order:
        """Every order starts with these."""
        return tuple(task for task in self.problem.pinned([task.name for task in self.tasks]) if task in self.numbers)

    @property
    def trainings_for_all(self) -> float:
        """No budget is taken to cover all class orders."""
        return math.inf if self.groups else trainings_for_all(len(self.numbers), len(self.first))

    def drawn(self) -> Iterator[Order]:
        rng = stream(*self.key, "random orders")
        return self.groups.random_orders(rng) if self.groups else random_orders(self.numbers, rng, self.first)

    def search(self, budget: int, screen: Callable[[], Screen | None], hears_steps: bool = False) -> Search:
        if self.trainings_for_all <= budget:
            return Exhaustive(self.numbers, hears_steps, self.first)
        return Guided(self.drawn(), budget, screen, same_tasks=not self.groups, pinned=len(self.first))

    def of_stand_in(self, budget: int) -> Search:
        """The search on a learner that stands in. That has the linear stand-ins in its turn."""
        return self.search(max(budget, len(self.numbers)), self.screen, hears_steps=True)

    def screen(self, stand_in: str = "") -> Screen | None:
        """By the linear stand-ins, unless there are to be none."""
        if stand_in == NO_STAND_IN:
            return None
        rng = stream(*self.key, "screen")
        return linear_screen(self.groups or self.tasks, self.numbers, self.problem, self.sign, rng, self.first)

    def engine(self, stand_in: str) -> ViewEngine:
        if names_a_trainer(stand_in):
            raise TaskOrderError(f"{stand_in} can stand in only for a trainer. Give --trainer, or name a learner.")
        if not self.problem.features:
            raise TaskOrderError(f"The stand-in {stand_in} learns from features. Give a FILE, or name a trainer.")
        (learner := load(stand_in)).require(problem := self.groups.problem if self.groups else self.problem)
        return learner.engine(learner.default, problem, self.key)

    def trainer(self, engine: ViewEngine, numbers: Sequence[int] = ()) -> EngineTrainer | RegroupedTrainer:
        """It scores on the training rows. `numbers` are the tasks' in the engine, if they are not their places."""
        if self.groups:
            return RegroupedTrainer(engine, self.groups, lambda rows: training_metric(self.problem, rows))
        engine.receive(own := np.array(numbers or range(len(self.tasks))), engine.batch(self.tasks))
        return EngineTrainer(engine, own, validation=training_metric(self.problem, self.tasks))

    def run(self, search: Search, trainer: EngineTrainer | RegroupedTrainer) -> int:
        return run(search, trainer, self.sign, () if self.groups else range(len(self.tasks)))
