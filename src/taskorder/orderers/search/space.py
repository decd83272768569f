"""The orders that may be searched, which search a budget gets, and which stand-ins screen them."""

import functools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from taskorder.core.errors import TaskOrderError
from taskorder.core.objective import Objective
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key, stream
from taskorder.core.tasks import Task
from taskorder.data.regrouping import Regrouping
from taskorder.learners.base.prefix_tree import Order, affordable, every_order, trainings_for_all
from taskorder.learners.base.roles import ViewEngine
from taskorder.learners.base.trainer import EngineTrainer, RegroupedTrainer
from taskorder.learners.registry import load
from taskorder.numerics.evaluators import training_evaluator
from taskorder.orderers.base import NO_STAND_IN, names_a_trainer
from taskorder.orderers.search.driver import run
from taskorder.orderers.search.guided import Guided
from taskorder.orderers.search.precedence import Precedence
from taskorder.orderers.search.score_model import ScoreModel
from taskorder.orderers.search.searches import Listed, Screen, Search, random_orders
from taskorder.orderers.search.stand_ins import linear_screen

SCREEN_BUDGET = 1_000
"""The default trainings of a learner that stands in."""


@dataclass(frozen=True)
class Space:
    """All orders of some tasks, and the objective by which they are compared."""

    tasks: Sequence[Task]
    """With their training rows only."""
    numbers: Order
    """The places among `tasks` of those that are ordered."""
    problem: Problem
    key: Key
    """Names the stream of all random draws."""
    groups: Regrouping | None = None
    """If it is given, the classes may move between tasks too."""
    objective: Objective = field(default_factory=Objective)
    after: Mapping[int, Collection[int]] = field(default_factory=dict)
    """For some tasks, those that must be learned before."""
    only_scored: Sequence[str] = ()
    """The names of tasks that count in the objective, but are never learned. Their numbers follow the others'."""
    adapts: bool = True
    """If false, a search takes random orders whatever their scores, so that several learners get the same."""
    min_round_size: int = 1
    """The orders that a search tries side by side, after its first."""

    @property
    def names(self) -> list[str]:
        """The tasks' names, by their numbers. Where classes move, the list grows with each new group."""
        return self.groups.names if self.groups else [*(task.name for task in self.tasks), *self.only_scored]

    @property
    def unlearned(self) -> Order:
        """The numbers of the tasks that are only scored."""
        return tuple(range(len(self.tasks), len(self.tasks) + len(self.only_scored)))

    def names_of(self, order: Order) -> list[str]:
        names = self.names
        return [names[task] for task in order]

    @property
    def pinned(self) -> Order:
        """The tasks that every order starts with."""
        pinned = self.problem.pinned([task.name for task in self.tasks])
        return tuple(task for task in pinned if task in self.numbers)

    @functools.cached_property
    def precedence(self) -> Precedence:
        """What `after` and the pinned tasks ask for together. Where classes move, it asks for nothing."""
        after = {task: set(earlier) for task, earlier in self.after.items()}
        for task in () if self.groups else self.numbers:
            before = self.pinned[: self.pinned.index(task)] if task in self.pinned else self.pinned
            if before:
                after.setdefault(task, set()).update(before)
        return Precedence(self.numbers, after)

    @property
    def trainings_for_all(self) -> float:
        """The cost of trying every order. No budget is taken to cover all class orders."""
        if self.groups:
            return math.inf
        if self.after:
            return self.precedence.trainings_for_all
        return trainings_for_all(len(self.numbers), len(self.pinned))

    def every_order(self) -> list[Order]:
        return self.precedence.every_order if self.after else every_order(self.numbers, self.pinned)

    def drawn(self) -> Iterator[Order]:
        """Yield random orders. Every call yields the same."""
        rng = stream(*self.key, "random orders")
        if self.groups:
            return self.groups.random_orders(rng)
        if self.after:
            return self.precedence.random_orders(rng)
        return random_orders(self.numbers, rng, self.pinned)

    def search(self, budget: int, screen: Callable[[], Screen | None], hears_steps: bool = False) -> Search:
        """Return the search for a budget. `screen` is called only if that cannot try every order."""
        if self.trainings_for_all <= budget:
            return Listed(self.every_order(), self.objective, hears_steps)
        if not self.adapts:
            return Listed(affordable(self.drawn(), budget), self.objective, hears_steps)
        weights = [self.objective.weight(task) for task in range(max(self.numbers + self.unlearned) + 1)]
        model = None if self.groups else ScoreModel(weights, self.unlearned)
        return Guided(
            self.drawn(), self.objective, budget, screen, model, self.precedence, len(self.pinned), self.min_round_size
        )

    def stand_in_search(self, budget: int) -> Search:
        """Return the search on a learner that stands in. That search has the linear stand-ins in its turn."""
        space = replace(self, objective=self._stand_in_objective)
        return space.search(max(budget, len(self.numbers)), self.screen, hears_steps=True)

    def screen(self, stand_in: str = "") -> Screen | None:
        """Return what the linear stand-ins find, unless there are to be none."""
        if stand_in == NO_STAND_IN:
            return None
        rng = stream(*self.key, "screen")
        tasks = self.groups or self.tasks
        return linear_screen(tasks, self.numbers, self.problem, self._stand_in_objective, rng, self.pinned)

    @property
    def _stand_in_objective(self) -> Objective:
        """Scales and directions belong to the user's scores, and a stand-in has scores of its own."""
        return replace(self.objective, scales={}, negated=())

    def stand_in_engine(self, stand_in: str) -> ViewEngine:
        """Return the engine of the learner that is named as a stand-in, or refuse it."""
        if names_a_trainer(stand_in):
            raise TaskOrderError(f"{stand_in} can stand in only for a trainer. Give --trainer, or name a learner.")
        if not self.problem.features:
            raise TaskOrderError(f"The proxy model {stand_in} learns from features. Give a FILE, or name a trainer.")
        problem = self.groups.problem if self.groups else self.problem
        learner = load(stand_in)
        learner.require(problem)
        return learner.engine(learner.default, problem, self.key)

    def trainer(self, engine: ViewEngine, numbers: Sequence[int] = ()) -> EngineTrainer | RegroupedTrainer:
        """Return a trainer that scores on the training rows.

        `numbers` are the tasks' numbers in the engine, if those are not their places.
        """
        if self.groups:
            return RegroupedTrainer(engine, self.groups, training_evaluator(self.problem))
        in_engine = np.array(numbers or range(len(self.tasks)))
        engine.receive(in_engine, engine.batch(self.tasks))
        return EngineTrainer(engine, in_engine, validation=training_evaluator(self.problem)(self.tasks))

    def run(self, search: Search, trainer: EngineTrainer | RegroupedTrainer) -> int:
        """Carry a search out, and return its trainings. Tasks that were learned before count in the objective too."""
        return run(search, trainer, counted=() if self.groups else range(len(self.tasks)))
