"""The order that the user gets, and the model that has learned it. Both are made from all rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from taskorder.advice.setup import Setup
from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params, params_text
from taskorder.core.seeds import stream
from taskorder.core.tasks import FEW_ROWS, TaskSet
from taskorder.data.heads import pose
from taskorder.data.scaling import Scaling
from taskorder.experiment.order import Ordering, class_order
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.learner import ZERO_CODES, Learner
from taskorder.learners.check import check_copies
from taskorder.numerics.evaluators import training_evaluator
from taskorder.orderers.base import Orderer
from taskorder.report.details import sorted_groups, trust

RESAMPLES = 10
"""To tell how firm its start is, the order is made again so often, each time from half of every task's rows."""


class ModelParts(NamedTuple):
    """What `advice.model` is made of."""

    description: str
    engine: Engine
    scaling: Scaling | None
    tasks: TaskSet
    """Unscaled."""

    @classmethod
    def of(
        cls, learner: Learner, params: Params, engine: Engine, scaling: Scaling | None, tasks: TaskSet
    ) -> "ModelParts":
        description = f"{learner.name} at {params_text(params)}" if params else learner.name
        return cls(description, engine, scaling, tasks)


class FinalOrder:
    """Making one runs the orderer on a tuned learner. Nothing is tested here, so all rows are scaled alike."""

    def __init__(self, setup: Setup, learner: Learner, params: Params, orderer: Orderer) -> None:
        self.setup = setup
        self.learner = learner
        self.params = params
        self.orderer = orderer
        self.given = setup.tasks
        """The tasks in the user's units. Where classes move, they are the new groups."""
        large = [task.name for task in self.given if len(task) >= FEW_ROWS]
        self.in_model = set(self.given.names if learner.is_users or len(large) < 2 else large)
        """The tasks that leave a trace in the model. One of very few rows could be read back from it."""
        self.scaling = self._scaling()
        scaled = self.scaling.of_set(self.given) if self.scaling else self.given
        self._pose(scaled)
        if learner.is_users and (warning := check_copies(learner, params, self.posed.tasks, self.problem)):
            setup.listener.note(warning)

        self.ordering = self._of_classes(scaled) if orderer.moves_classes else self._of(self.posed, setup.request.seed)
        steps = len(self.posed) if setup.request.goal is None else len(self.posed) - 1
        picks = dict(setup.listener.track("Ordering", self.ordering, steps))
        self._note_doubts()
        self.order = list(picks)
        self.scores = self._retained() if orderer.traits.whole_order else list(picks.values())

    def model(self) -> ModelParts:
        """Return the learner as the order leaves it. If some tasks must leave no trace, it learns the others anew."""
        engine = self.ordering.engine
        if len(self.in_model) < len(self.posed):
            goal = self.setup.request.goal
            learned = [name for name in self.order if name in self.in_model]
            received = [*learned, goal] if goal in self.in_model else learned
            engine = self.learner.start(self.params, self.problem, self.ordering.key)
            engine.receive(np.arange(len(received)), engine.batch([self.posed[str(name)] for name in received]))
            engine = engine.after(np.arange(len(learned)))
        return ModelParts.of(self.learner, self.params, engine, self.scaling, self.given)

    def resampled(self, steps: int) -> list[Sequence[str]]:
        """Return the first steps of the order under other seeds, each time from half of each task's rows.

        That is about as unsteady as a bootstrap.
        """
        orders: list[Sequence[str]] = []
        for number in self.setup.listener.track("Resampling", range(RESAMPLES), RESAMPLES):
            rng = stream(self.setup.request.seed, "resample", number)
            halves = self.posed._holding(task[rng.permutation(len(task))[::2]] for task in self.posed)
            ordering = self._of(halves, seed=int(rng.integers(2**31)))
            orders.append([name for name, _ in islice(ordering, steps)])
        return orders

    def _scaling(self) -> Scaling | None:
        tasks = self.given
        standardises = self.setup.standardises(self.learner.takes_raw_data)
        if not (standardises or tasks._components):
            return None
        in_model = [task for task in tasks if task.name in self.in_model]
        return Scaling.learn(in_model, tasks.loss, standardises, tasks._components)

    def _pose(self, scaled: TaskSet) -> None:
        """Set `posed` to the tasks with the labels that the learner gets, and `problem` to what it is told of them."""
        posed, self.problem = pose(scaled, self.setup.request.heads, self.setup.request.protocol)
        self.posed = scaled._holding(posed)

    def _of(self, tasks: TaskSet, seed: int) -> Ordering:
        key = seed, "basis"
        engine = self.learner.start(self.params, self.problem, key)
        return Ordering(tasks, self.orderer, engine, self.setup.request.goal, seed, key)

    def _of_classes(self, scaled: TaskSet) -> Ordering:
        """Let the orderer group the classes. From here on, the tasks are those that it has made."""
        seed = self.setup.request.seed
        key = seed, "basis"
        searched = self.learner.start(self.params, self.problem, key)
        groups, order = class_order(scaled, self.posed.tasks, self.orderer, searched, key)
        self.given = groups.task_set(self.given, order)
        self.in_model = set(self.given.names)
        self._pose(groups.task_set(scaled, order))
        ordering = replace(self._of(self.posed, seed), orderer=self.orderer.settled(self.given.names))
        ordering.engine.for_orderer = searched.for_orderer
        return ordering

    def _note_doubts(self) -> None:
        """Note what limits the meaning of this order."""
        note = self.setup.listener.note
        if self.ordering.learned_nothing:
            if self.setup.request.ella.mu is not None:
                raise TaskOrderError(ZERO_CODES)
            note("The best tuned model learns nothing from any task, because all of its codes are zero.")
        search = self.ordering.engine.for_orderer
        free_tasks = len(self.posed) - len(self.problem.first)
        if self.orderer.traits.trainings and search.trainings < free_tasks:
            note(
                "The budget is too small to compare two orders, so this is only the first order that the search "
                "would try."
            )
        if search.agreement is not None:
            note(trust(search.agreement))
        if self.setup.tasks.dealt and not self.orderer.moves_classes:
            note(sorted_groups(self.posed.names))

    def _retained(self) -> list[float]:
        """Return each task's score on its training rows at the end, in the order learned and in the target's units."""
        engine = self.ordering.engine
        metric = training_evaluator(self.problem).metric
        score = f"minus its {metric.label}" if metric.lower_is_better else f"its {metric.label}"
        self.setup.listener.note(
            f"The score column holds {score} on each task's training rows after all tasks are learned in this order."
        )
        unit = self.scaling.unit if self.scaling else 1
        return (unit * engine.view().present_score(list(engine.learned))).tolist()
